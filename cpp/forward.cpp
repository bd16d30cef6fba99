#include "forward.h"

#include <algorithm>
#include <cmath>

#include "matrix.h"

namespace dragoman {
namespace {

constexpr size_t kFewRows = 4;
// The sparse product is the faster while fewer of the quads than this are not zero.
constexpr float kSparseShare = 0.35f;

}  // namespace

Forward::Forward(const Model& model, const Kernels& kernels, Workspace& workspace,
                 std::span<const Token> tokens, const float* spectrogram)
    : model_(model),
      shape_(model.shape),
      kernels_(kernels),
      work_(workspace),
      tokens_(tokens),
      spectrogram_(spectrogram) {
  const int convolved =
      spectrogram ? 3 * std::max(shape_.width(), round_up(shape_.mel_bands, kPadding)) : 0;
  const int widest_input = std::max({shape_.width(), shape_.inner(), shape_.hidden(), convolved});
  const int widest_output =
      std::max({3 * shape_.inner(), (shape_.gated ? 2 : 1) * shape_.hidden(), convolved});
  size_t longest = 0;
  int heard = 0;
  for (const Token& token : tokens) {
    longest = std::max({longest, token.context.size(), token.source.size()});
    heard = std::max(heard, token.positions);
  }

  const size_t count = round_up(int(tokens.size()), 32);
  stream_ = work_.stream.reserve(count * stride_of(shape_.width()));
  projected_ = work_.projected.reserve(count * stride_of(widest_output));
  work_.quantised.reserve(count * quantised_bytes(widest_input));
  work_.sparse.reserve(count * sparse_bytes(shape_.hidden()));
  for (Workspace::Local& local : work_.local) {
    local.row.reserve(widest_input);
    local.attention.reserve(size_t(round_up(int(longest), 256)) * round_up(shape_.heads, kLanes));
    if (heard) PackedHead::reserve(local, heard, shape_.d_k);
  }
}

void Forward::encode() {
  embed(model_.encoder);
  for (const Layer& layer : model_.encoder.layers) {
    // The entries are not yet needed for cross-attention, so each layer borrows their start.
    self_attention(model_.encoder, layer.self_attention, 0, false);
    feed_forward(layer.feed_forward);
  }
  const Rows memory = normalise(model_.encoder.norm);
  for (size_t i = 0; i < model_.decoder.layers.size(); ++i) {
    const Matrix& matrix = model_.decoder.layers[i].memory;
    const size_t stride = stride_of(matrix.columns);
    multiply(memory, matrix, projected_, false);
    if (const Token& first = tokens_[0]; spectrogram_)
      pack_heads(projected_, stride,
                 first.heard + i * shape_.heads * PackedHead::bytes(first.positions, shape_.d_k));
    else
      each_row([&](int r, int) {
        store_keys_and_values(r, projected_ + r * stride, 2 * i * shape_.inner());
      });
  }
}

void Forward::states(float* out, size_t layer_stride) {
  const Stack& stack = model_.encoder;
  embed(stack);
  for (size_t i = 0; i < stack.layers.size(); ++i, out += layer_stride) {
    self_attention(stack, stack.layers[i].self_attention, 0, false);
    feed_forward(stack.layers[i].feed_forward);
    // The norm that ends a post-norm layer is kept with what follows it.
    const Norm* norm = i + 1 == stack.layers.size() ? &stack.norm
                       : shape_.pre_norm            ? nullptr
                                                    : &stack.layers[i + 1].self_attention.norm;
    each_row([&](int r, int thread) {
      float* x = stream_ + r * stride_of(shape_.width());
      float* y = norm ? work_.local[thread].row.data() : x;
      if (norm) kernels_.normalise(*norm, x, shape_.width(), y);
      std::copy_n(y, shape_.d_model, out + size_t(r) * shape_.d_model);
    });
  }
}

Rows Forward::decode() {
  embed(model_.decoder);
  for (int i = 0; i < shape_.decoder_layers; ++i) {
    const Layer& layer = model_.decoder.layers[i];
    look_back(layer.self_attention, size_t(2) * i * shape_.inner(), true);
    cross_attention(layer.cross_attention, i);
    feed_forward(layer.feed_forward);
  }
  return normalise(model_.decoder.norm);
}

void Forward::watch(int last_layer, const Watcher& watcher) {
  embed(model_.decoder);
  for (int i = 0; i <= last_layer; ++i) {
    const Layer& layer = model_.decoder.layers[i];
    look_back(layer.self_attention, size_t(2) * i * shape_.inner(), false);
    cross_attention(layer.cross_attention, i, watcher);
    if (i < last_layer) feed_forward(layer.feed_forward);
  }
}

template <class F>
void Forward::each_row(const F& f) {
  work_.pool->run(int(tokens_.size()), f);
}

// For work on a row that is over sooner than another thread could be told of it.
template <class F>
void Forward::each_light_row(const F& f) {
  if (tokens_.size() > kFewRows) return each_row(f);
  for (int r = 0; r < int(tokens_.size()); ++r) f(r, 0);
}

void Forward::quantise(int row, const float* x, int size) {
  kernels_.quantise(x, size, work_.quantised.data() + row * quantised_bytes(size));
}

void Forward::embed(const Stack& stack) {
  if (spectrogram_) return convolve();
  const int width = shape_.width();
  const bool starts_blank = &stack == &model_.decoder && !shape_.start_embedding;
  // A column is scattered over its panel, and lies in one piece in the shortlists' copy.
  const uint8_t* columns =
      stack.embedding.weights == model_.output.weights ? model_.columns : nullptr;
  each_light_row([&](int r, int) {
    const int id = tokens_[r].id, position = tokens_[r].position;
    float* x = stream_ + r * stride_of(width);
    if (columns) {
      const uint8_t* w = columns + size_t(id) * width;
      const float scale = stack.embedding.scale[id];
      for (int i = 0; i < width; ++i) x[i] = float(w[i] - kZeroPoint) * scale;
    } else {
      unpack(stack.embedding, id, x);
    }
    const float *gain = stack.embedding_gain, *offset = stack.embedding_offset;
    for (int i = 0; i < width; ++i) x[i] = x[i] * gain[i] + offset[i];
    if (starts_blank && position == 0) std::fill_n(x, width, 0.f);
    for (int i = 0; stack.positions && i < shape_.d_model; ++i)
      x[i] += stack.positions[size_t(position) * shape_.d_model + i];
    model_.add_sinusoids(position, x);
  });
}

// Two convolutions of width 3, of which the second has a stride of 2. Each is a product with rows
// of three frames. The first is done for the even frames and then for the odd ones.
void Forward::convolve() {
  const int count = int(tokens_.size()), width = shape_.width(), bands = shape_.mel_bands;
  const size_t stride = stride_of(width);
  const auto apply = [&](const Matrix& matrix, int size, int odd, float* out, const auto& frame) {
    const int inputs = matrix.blocks * kBlock;
    each_row([&](int r, int thread) {
      float* x = work_.local[thread].row.data();
      std::fill_n(x, inputs, 0.f);
      for (int i = 0; i < 3; ++i)
        if (const int at = 2 * r + odd + i - 1; at >= 0 && at < 2 * count)
          std::copy_n(frame(at), size, x + i * size);
      quantise(r, x, inputs);
    });
    multiply(rows(inputs), matrix, out, false);
    each_row(
        [&](int r, int) { kernels_.activate(Activation::gelu, out + r * stride, nullptr, width); });
  };
  for (int odd = 0; odd < 2; ++odd)
    apply(model_.convolutions[0], bands, odd, projected_ + odd * count * stride,
          [&](int at) { return spectrogram_ + size_t(at) * bands; });
  apply(model_.convolutions[1], shape_.d_model, 0, stream_,
        [&](int at) { return projected_ + (at % 2 * count + at / 2) * stride; });
  each_row([&](int r, int) {
    const float* position = model_.encoder.positions + size_t(r) * shape_.d_model;
    for (int i = 0; i < shape_.d_model; ++i) stream_[r * stride + i] += position[i];
  });
}

Rows Forward::normalise(const Norm& norm, const float* damping) {
  const int width = shape_.width();
  each_light_row([&](int r, int thread) {
    float* x = stream_ + r * stride_of(width);
    float* y = shape_.pre_norm ? work_.local[thread].row.data() : x;
    if (norm.gain) kernels_.normalise(norm, x, width, y);
    if (damping) {
      y = work_.local[thread].row.data();
      for (int i = 0; i < width; ++i) y[i] = x[i] * damping[i];
    }
    quantise(r, y, width);
  });
  return rows(width);
}

void Forward::multiply(const Rows& rows, const Matrix& matrix, float* out, bool accumulate) {
  share_out(*work_.pool, kernels_.product, kernels_.columns, rows, matrix, out, accumulate);
}

void Forward::store_keys_and_values(int row, const float* from, size_t offset) {
  kernels_.to_half(from, 2 * shape_.inner(), tokens_[row].entry + offset);
}

void Forward::attend(int row, int thread, const float* query, Entries Token::* seen, size_t offset,
                     const float* bias) {
  const Entries entries = tokens_[row].*seen;
  // The next row mostly belongs to the same sentence, and then its keys are at hand.
  const Entries next = size_t(row) + 1 < tokens_.size() ? tokens_[row + 1].*seen : entries;
  const int fetched = next[0] == entries[0] ? 0 : int(next.size());
  Workspace::Local& local = work_.local[thread];
  float* heads = local.row.data();
  kernels_.attend({query, entries.data(), int(entries.size()), offset, offset + shape_.inner(),
                   shape_.heads, shape_.d_k, bias, shape_.reach, tokens_[row].position,
                   local.attention.data(), heads, next.data(), fetched});
  std::fill(heads + shape_.heads * shape_.d_k, heads + shape_.inner(), 0.f);
  quantise(row, heads, shape_.inner());
}

void Forward::self_attention(const Stack& stack, const Sublayer& sublayer, size_t offset,
                             bool apart) {
  multiply(normalise(sublayer.norm, sublayer.damping), sublayer.in, projected_, false);
  const size_t stride = stride_of(sublayer.in.columns);
  if (spectrogram_) {
    // The source's memory is not yet needed for cross-attention, so each layer borrows its start.
    pack_heads(projected_ + shape_.inner(), stride, tokens_[0].heard);
    attend_to_heads(stride, 0, {});
    return multiply(rows(shape_.inner()), sublayer.out, stream_, true);
  }
  const auto store = [&](int r, int) {
    store_keys_and_values(r, projected_ + r * stride + shape_.inner(), offset);
  };
  // Unless the tokens are apart, they see one another, and all keys must be there first.
  if (!apart) each_row(store);
  each_row([&](int r, int thread) {
    if (apart) store(r, thread);
    attend(r, thread, projected_ + r * stride, &Token::context, offset, stack.position_bias);
  });
  multiply(rows(shape_.inner()), sublayer.out, stream_, true);
}

// Each token's values follow its keys.
void Forward::pack_heads(const float* keys, size_t stride, uint8_t* heads) {
  const int count = int(tokens_.size()), d_k = shape_.d_k;
  work_.pool->run(shape_.heads, [&](int h, int thread) {
    PackedHead(kernels_, heads + h * PackedHead::bytes(count, d_k), count, d_k)
        .pack(keys + h * d_k, keys + shape_.inner() + h * d_k, stride, work_.local[thread]);
  });
}

// From the queries in `projected_` to the quantised input of W^O.
void Forward::attend_to_heads(size_t stride, int layer, const Watcher& watcher) {
  const int count = int(tokens_.size()), d_k = shape_.d_k, inner = shape_.inner();
  // The rows of one source go through a head together, which is then read once for all of them.
  std::vector<int> firsts{0};
  for (int r = 1; r <= count; ++r)
    if (r == count || tokens_[r].heard != tokens_[r - 1].heard ||
        r - firsts.back() == PackedHead::kQueriesAtOnce)
      firsts.push_back(r);
  const int groups = int(firsts.size()) - 1;
  float* attended = work_.attended.reserve(count * stride_of(inner));
  work_.pool->run(shape_.heads * groups, [&](int task, int thread) {
    const int h = task / groups, first = firsts[task % groups],
              size = firsts[task % groups + 1] - first;
    const Token& token = tokens_[first];
    const size_t at = (size_t(layer) * shape_.heads + h) * PackedHead::bytes(token.positions, d_k);
    const PackedHead head(kernels_, token.heard + at, token.positions, d_k);
    Workspace::Local& local = work_.local[thread];
    head.attend(projected_ + first * stride + h * d_k, stride, size,
                attended + first * stride_of(inner) + h * d_k, stride_of(inner), local);
    for (int r = 0; watcher && r < size; ++r)
      watcher({layer, first + r, h, head.weights(r, local), 1});
  });
  each_light_row([&](int r, int) { quantise(r, attended + r * stride_of(inner), inner); });
}

void Forward::look_back(const Sublayer& sublayer, size_t offset, bool apart) {
  if (!shape_.recurrent) return self_attention(model_.decoder, sublayer, offset, apart);
  multiply(normalise(sublayer.norm, sublayer.damping), sublayer.in, projected_, false);
  const int width = shape_.width();
  const auto recur = [&](int r, int) {
    // An entry keeps the cell where it would keep keys and values, in full precision.
    const auto cell = [&](Half* entry) { return reinterpret_cast<float*>(entry + offset); };
    const Token& token = tokens_[r];
    if (token.position == 0)
      std::fill_n(cell(token.entry), width, 0.f);
    else
      std::copy_n(cell(token.context[token.context.size() - 2]), width, cell(token.entry));
    const float* x = projected_ + r * stride_of(sublayer.in.columns);
    kernels_.recur(x, x + width, width, cell(token.entry), stream_ + r * stride_of(width));
  };
  if (apart) return each_light_row(recur);
  for (int r = 0; r < int(tokens_.size()); ++r) recur(r, 0);
}

void Forward::cross_attention(const Sublayer& sublayer, int layer, const Watcher& watcher) {
  multiply(normalise(sublayer.norm, sublayer.damping), sublayer.in, projected_, false);
  const size_t stride = stride_of(sublayer.in.columns);
  const auto attend_to_entries = [&](int r, int thread) {
    attend(r, thread, projected_ + r * stride, &Token::source, size_t(2) * layer * shape_.inner(),
           nullptr);
    const float* weights = work_.local[thread].attention.data();
    for (int h = 0; watcher && h < shape_.heads; ++h)
      watcher(
          {layer, r, h, weights + attention_index(int(tokens_[r].source.size()), 0, h), kLanes});
  };
  if (shape_.mel_bands)
    attend_to_heads(stride, layer, watcher);
  else
    each_row(attend_to_entries);
  multiply(rows(shape_.inner()), sublayer.out, stream_, true);
}

void Forward::feed_forward(const Sublayer& sublayer) {
  const int hidden = shape_.hidden();
  const bool has_zeros = shape_.activation == Activation::relu;
  const Rows dense = rows(hidden), sparse{work_.sparse.data(), sparse_bytes(hidden), dense.count};
  multiply(normalise(sublayer.norm, sublayer.damping), sublayer.in, projected_, false);
  each_row([&](int r, int) {
    float* x = projected_ + r * stride_of(sublayer.in.columns);
    kernels_.activate(shape_.activation, x, shape_.gated ? x + hidden : nullptr, hidden);
    quantise(r, x, hidden);
    if (has_zeros) kernels_.sparsen(dense.row(r), hidden, sparse.row(r));
  });

  // Both products give the same sums, so the choice may depend on all the rows.
  size_t quads = 0;
  for (int r = 0; has_zeros && r < sparse.count; ++r)
    quads += reinterpret_cast<const SparseHeader*>(sparse.row(r))->quads;
  if (has_zeros && float(quads) < kSparseShare * float(dense.count) * float(hidden / 4))
    share_out(*work_.pool, kernels_.sparse_product, kPadding, sparse, sublayer.out, stream_, true);
  else
    multiply(dense, sublayer.out, stream_, true);
}

}  // namespace dragoman
