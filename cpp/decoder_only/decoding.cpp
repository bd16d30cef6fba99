#include "decoder_only/decoding.h"

#include <numeric>
#include <stdexcept>
#include <utility>

#include "decoder_only/mixing.h"

namespace dragoman::decoder_only {
namespace {

constexpr int kTileQueries = 32;  // So many queries share the keys and values that they all see.
constexpr size_t kCacheLine = 64 / sizeof(Half);

void require(bool condition, const char* otherwise) {
  if (!condition) throw std::invalid_argument(otherwise);
}

// Plain loops in eight lanes, which the compiler turns into vector instructions.
void normalise_head(float* x, const float* gain, int d_k, float epsilon) {
  float squares[kLanes] = {};
  for (int i = 0; i < d_k; i += kLanes)  // The padding is zero.
    for (int lane = 0; lane < kLanes; ++lane) squares[lane] += x[i + lane] * x[i + lane];
  const float mean = std::accumulate(squares, squares + kLanes, 0.f) / float(d_k);
  const float inverse = 1 / std::sqrt(mean + epsilon);
  for (int i = 0; i < d_k; ++i) x[i] *= inverse * gain[i];
}

}  // namespace

Decoding::Decoding(const Model& model, const Kernels& kernels, Workspace& workspace, int capacity,
                   int spelt)
    : model_(model),
      shape_(model.shape),
      kernels_(kernels),
      work_(workspace),
      suppressed_(shape_.vocab_size),
      // The spare line keeps the same head of different entries in different sets of the cache.
      entry_size_((offset_of(int(model.layers.size()), 0) / kCacheLine + 1) * kCacheLine) {
  require(capacity > 0 && spelt > 0, "the cache and the vocabulary cannot be empty");
  std::fill(suppressed_.begin() + std::min(spelt, shape_.vocab_size), suppressed_.end(), 1);
  cache_.reserve(capacity * entry_size_);
  links_.resize(capacity);
}

void Decoding::forward(const Pass& pass, const Prediction& prediction) {
  begin(pass);
  embed(pass.ids);
  for (int i = 0; i < int(model_.layers.size()); ++i) {
    const Layer& layer = model_.layers[i];
    multiply(normalise(layer.attention.norm), layer.attention.in);
    store_keys_and_values(i);
    // Of a token that predicts nothing, the last layer's key and value are all that is needed.
    if (&layer == &model_.layers.back())
      keep_only(pass.predicted, stride_of(layer.attention.in.columns));
    if (tokens_.empty()) return;
    add_to_stream(layer.attention, attend(i));
    multiply(normalise(layer.feed_forward.norm), layer.feed_forward.in);
    add_to_stream(layer.feed_forward, activate(layer.feed_forward.in));
  }
  places_.resize(tokens_.size());
  std::iota(places_.begin(), places_.end(), 0);
  std::fill_n(prediction.wanted_log_probs, tokens_.size() * prediction.wanted.width, -INFINITY);
  predict({model_.output,
           shape_.vocab_size,
           kernels_,
           work_,
           suppressed_,
           prediction,
           normalise(model_.norm),
           places_.data(),
           {}});
}

void Decoding::begin(const Pass& pass) {
  const int count = int(pass.ids.size()), capacity = int(links_.size());
  require(pass.entries.size() == pass.ids.size() && pass.parents.size() == pass.ids.size(),
          "a table does not match the rows");
  for (int last = -1; const int row : pass.predicted)
    require(std::exchange(last, row) < row && row < count, "the predicted rows are out of order");
  std::vector<Link> before(count);
  for (int r = 0; r < count; ++r) {
    const int entry = pass.entries[r], parent = pass.parents[r];
    require(0 <= pass.ids[r] && pass.ids[r] < shape_.vocab_size, "an id is not in the vocabulary");
    require(0 <= entry && entry < capacity && -1 <= parent && parent < capacity,
            "an entry is not in the cache");
    before[r] = links_[entry];
  }
  try {
    link(pass);
    list_tokens(pass.entries);
    reserve_scratch();
  } catch (...) {
    for (int r = 0; r < count; ++r) links_[pass.entries[r]] = before[r];
    throw;
  }
}

void Decoding::link(const Pass& pass) {
  const int64_t start = clock_;
  for (size_t r = 0; r < pass.entries.size(); ++r) {
    const int parent = pass.parents[r];
    Link& own = links_[pass.entries[r]];
    require(parent == -1 || links_[parent].position >= 0, "an entry is not in the cache");
    require(own.written <= start, "two tokens of a pass have the same entry");
    own = {parent, parent == -1 ? 0 : links_[parent].position + 1, ++clock_};
  }
}

void Decoding::list_tokens(std::span<const int32_t> entries) {
  tokens_.clear();
  contexts_.clear();
  turns_.clear();
  for (const int entry : entries) {
    const int position = links_[entry].position;
    const size_t context = contexts_.size();
    tokens_.push_back({cache_.data() + entry * entry_size_, context, position, turns_.size()});
    contexts_.resize(context + position + 1);
    for (int at = position, own = entry; at >= 0; --at, own = links_[own].parent) {
      require(at == 0 || links_[links_[own].parent].written < links_[own].written,
              "an entry was reused while a text needed it");
      contexts_[context + at] = cache_.data() + own * entry_size_;
    }
    for (const std::vector<float>& frequencies : shape_.frequencies) {
      for (const float each : frequencies) turns_.push_back(std::cos(float(position) * each));
      for (const float each : frequencies) turns_.push_back(std::sin(float(position) * each));
    }
  }
}

void Decoding::reserve_scratch() {
  int longest = 0;
  for (const Token& token : tokens_) longest = std::max(longest, token.position + 1);
  const Layer& layer = model_.layers[0];
  const int widest_input = std::max({shape_.width(), shape_.inner(), shape_.hidden()});
  const int widest_output =
      std::max({shape_.width(), layer.attention.in.columns, layer.feed_forward.in.columns});
  const size_t room = round_up(int(tokens_.size()), 32);
  const int queries = std::max(kTileQueries, shape_.heads / shape_.kv_heads);
  work_.ready();
  stream_ = work_.stream.reserve(room * stride_of(shape_.width()));
  projected_ = work_.projected.reserve(room * stride_of(widest_output));
  attended_ = work_.attended.reserve(room * stride_of(shape_.inner()));
  work_.quantised.reserve(room * quantised_bytes(widest_input));
  for (Workspace::Local& local : work_.local) {
    local.row.reserve(std::max(widest_input, kKeyBlock * shape_.head()));
    local.attention.reserve(size_t(queries) * round_up(longest, 256));
    local.queries.reserve(queries);
  }
}

void Decoding::embed(std::span<const int32_t> ids) {
  each_row([&](int r, int) {
    float* x = stream_ + r * stride_of(shape_.width());
    unpack_mixed(kernels_, model_.embedding, ids[r], x);
    for (int i = 0; i < shape_.width(); ++i)
      x[i] = x[i] * model_.embedding_gain[i] + model_.embedding_offset[i];
  });
}

void Decoding::quantise(int row, float* x, int size) {
  mix(kernels_, x, size);
  kernels_.quantise(x, size, rows(size).row(row));
}

Rows Decoding::normalise(const Norm& norm) {
  const int width = shape_.width();
  each_row([&](int r, int thread) {
    float* y = work_.local[thread].row.data();
    kernels_.normalise(norm, stream_ + r * stride_of(width), width, y);
    quantise(r, y, width);
  });
  return rows(width);
}

void Decoding::multiply(const Rows& rows, const Matrix& matrix) {
  share_out(*work_.pool, kernels_.product, kernels_.columns, rows, matrix, projected_, false);
}

void Decoding::add_to_stream(const Sublayer& sublayer, const Rows& rows) {
  if (!shape_.output_norms)
    return share_out(*work_.pool, kernels_.product, kernels_.columns, rows, sublayer.out, stream_,
                     true);
  const int width = shape_.width();
  multiply(rows, sublayer.out);
  each_row([&](int r, int) {
    float *x = stream_ + r * stride_of(width), *y = projected_ + r * stride_of(width);
    kernels_.normalise(sublayer.output_norm, y, width, y);
    for (int i = 0; i < width; ++i) x[i] += y[i];
  });
}

// Gives a query or a key its position, and its norm if it has one.
void Decoding::turn(float* head, const float* turns, const float* gain) const {
  const int d_k = shape_.d_k, half = d_k / 2;
  if (shape_.head_norm == HeadNorm::before) normalise_head(head, gain, d_k, shape_.norm_epsilon);
  for (int i = 0; i < half; ++i) {
    const float a = head[i], b = head[half + i], cosine = turns[i], sine = turns[half + i];
    head[i] = a * cosine - b * sine;
    head[half + i] = b * cosine + a * sine;
  }
  if (shape_.head_norm == HeadNorm::after) normalise_head(head, gain, d_k, shape_.norm_epsilon);
}

// The queries stay in projected_, ready for attention.
void Decoding::store_keys_and_values(int layer) {
  const Layer& own = model_.layers[layer];
  const int head = shape_.head();
  each_row([&](int r, int) {
    const float* turns = turns_.data() + tokens_[r].turns + shape_.rotations[layer] * shape_.d_k;
    float* queries = projected_ + r * stride_of(own.attention.in.columns);
    float *keys = queries + shape_.heads * head, *values = keys + shape_.kv_heads * head;
    for (int h = 0; h < shape_.heads; ++h) turn(queries + h * head, turns, own.query_gain);
    for (int h = 0; h < shape_.kv_heads; ++h) {
      Half* entry = tokens_[r].entry + offset_of(layer, h);
      turn(keys + h * head, turns, own.key_gain);
      kernels_.to_half(keys + h * head, head, entry);
      kernels_.to_half(values + h * head, head, entry + head);
    }
  });
}

void Decoding::keep_only(std::span<const int32_t> rows, size_t projected_stride) {
  const size_t stride = stride_of(shape_.width());
  for (size_t r = 0; r < rows.size(); ++r) {
    const size_t from = rows[r];
    if (from == r) continue;
    tokens_[r] = tokens_[from];
    std::copy_n(stream_ + from * stride, shape_.width(), stream_ + r * stride);
    std::copy_n(projected_ + from * projected_stride, shape_.heads * shape_.head(),
                projected_ + r * projected_stride);
  }
  tokens_.resize(rows.size());
}

Rows Decoding::attend(int layer) {
  const int head = shape_.head(), inner = shape_.inner(), window = shape_.windows[layer];
  const int group = shape_.heads / shape_.kv_heads, count = int(tokens_.size());
  const int tile_rows = std::max(1, kTileQueries / group);
  const int tiles = (count + tile_rows - 1) / tile_rows;
  const size_t stride = stride_of(model_.layers[layer].attention.in.columns);
  work_.pool->run(tiles * shape_.kv_heads, [&](int task, int thread) {
    const int tile = task / shape_.kv_heads, kv_head = task % shape_.kv_heads;
    Workspace::Local& local = work_.local[thread];
    Query *queries = local.queries.data(), *next = queries;
    float* weights = local.attention.data();
    for (int r = count * tile / tiles; r < count * (tile + 1) / tiles; ++r) {
      const int seen = tokens_[r].position + 1, first = window ? std::max(0, seen - window) : 0;
      for (int h = kv_head * group; h < (kv_head + 1) * group; ++h) {
        *next++ = {projected_ + r * stride + h * head,
                   contexts_.data() + tokens_[r].context,
                   first,
                   seen,
                   weights,
                   attended_ + r * stride_of(inner) + h * head};
        weights += round_up(seen, kKeyBlock);
      }
    }
    const size_t keys = offset_of(layer, kv_head);
    kernels_.attend_tile({queries, int(next - queries), keys, keys + head, head,
                          shape_.attention_scale, local.row.data()});
  });
  each_row([&](int r, int) {
    float* x = attended_ + r * stride_of(inner);
    std::fill(x + shape_.heads * head, x + inner, 0.f);
    quantise(r, x, inner);
  });
  return rows(inner);
}

Rows Decoding::activate(const Matrix& projection) {
  const int hidden = shape_.hidden();
  each_row([&](int r, int) {
    float* x = projected_ + r * stride_of(projection.columns);
    kernels_.activate(shape_.activation, x, x + hidden, hidden);
    quantise(r, x, hidden);
  });
  return rows(hidden);
}

}  // namespace dragoman::decoder_only
