#include "model.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "matrix.h"

namespace dragoman {
namespace {

constexpr int kTabledPositions = 128;

// Deals out the model's memory in order, and fills each part if it is given tensors.
class Layout {
 public:
  Layout(const Shape& shape, uint8_t* base, const Model::Fetch* fetch)
      : shape_(shape), base_(base), fetch_(fetch) {}

  size_t size() const { return size_; }

  float* floats(const std::string& name, int count, int padded) {
    float* values = take<float>(padded);
    if (fetch_) {
      std::fill_n(values, padded, 0.f);
      std::ranges::copy(tensor(name, count, true), values);
    }
    return values;
  }

  Norm norm(const std::string& name) {
    float* gain = floats(name + ".weight", shape_.d_model, shape_.width());
    float* bias = floats(name + ".bias", shape_.d_model, shape_.width());
    return {gain, bias, shape_.d_model, !shape_.rms_norm, shape_.norm_epsilon};
  }

  Matrix matrix(const std::string& name, int outputs, int inputs) {
    Matrix matrix{round_up(outputs, kPadding), round_up(inputs, kPadding) / kBlock};
    matrix.scale = take<float>(matrix.columns);
    matrix.bias = take<float>(matrix.columns);
    matrix.weights = take<uint8_t>(size_t(matrix.columns) * matrix.blocks * kBlock);
    if (fetch_) {
      const auto fetched = tensor(name + ".bias", outputs, true);
      const std::vector<float> bias(fetched.begin(), fetched.end());
      pack(tensor(name + ".weight", size_t(outputs) * inputs, false).data(),
           bias.empty() ? nullptr : bias.data(), outputs, inputs, matrix);
    }
    return matrix;
  }

  void stack(const std::string& name, int layers, bool cross, Stack& stack) {
    const int d_model = shape_.d_model, inner = shape_.inner();
    stack.embedding_gain = floats(name + ".embedding.gain", d_model, shape_.width());
    stack.embedding_offset = floats(name + ".embedding.offset", d_model, shape_.width());
    if (shape_.positions == Positions::relative) {
      const int count = (2 * shape_.reach + 1) * round_up(shape_.heads, kLanes);
      stack.position_bias = floats(name + ".position_bias", count, count);
    }
    if (shape_.positions == Positions::learned) {
      const int count = shape_.max_positions * d_model;
      stack.positions = floats(name + ".positions.weight", count, count);
    }
    Norm previous = shape_.embedding_norm ? norm(name + ".embedding_norm") : Norm{};
    const auto sublayer = [&](const std::string& prefix, int outputs, int inputs) {
      const Norm own = norm(prefix + ".norm");
      Sublayer result{shape_.pre_norm ? own : previous, matrix(prefix + ".in", outputs, d_model),
                      inputs ? matrix(prefix + ".out", d_model, inputs) : Matrix{}};
      if (!shape_.pre_norm) result.damping = floats(prefix + ".damping", d_model, shape_.width());
      previous = own;
      return result;
    };
    const auto prefix = [&](int i) { return name + ".layers." + std::to_string(i); };
    stack.layers.resize(layers);
    for (int i = 0; i < layers; ++i) {
      Layer& layer = stack.layers[i];
      layer.self_attention = cross && shape_.recurrent
                                 ? sublayer(prefix(i) + ".recurrence", 2 * shape_.width(), 0)
                                 : sublayer(prefix(i) + ".self_attention", 3 * inner, inner);
      if (cross) layer.cross_attention = sublayer(prefix(i) + ".cross_attention", inner, inner);
      layer.feed_forward = sublayer(prefix(i) + ".feed_forward",
                                    (shape_.gated ? 2 : 1) * shape_.hidden(), shape_.hidden());
    }
    stack.norm = shape_.pre_norm ? norm(name + ".norm") : previous;
    // These come last, so that what a step reads is contiguous.
    for (int i = 0; cross && i < layers; ++i)
      stack.layers[i].memory = matrix(prefix(i) + ".cross_attention.memory", 2 * inner, d_model);
  }

  Sketch sketch() {
    const int rank = shape_.sketch_rank;
    const int sampled = (shape_.vocab_size - Sketch::kCommon - 1) / Sketch::kStride + 1;
    return {matrix("sketch.projection", rank, shape_.d_model),
            matrix("sketch.words", shape_.vocab_size, rank), matrix("sketch.sample", sampled, rank),
            sampled};
  }

  uint8_t* columns(const Matrix& output) {
    uint8_t* columns = take<uint8_t>(size_t(output.columns) * output.blocks * kBlock);
    if (fetch_) by_column(output, columns);
    return columns;
  }

 private:
  template <class T>
  T* take(size_t count) {
    T* start = base_ ? reinterpret_cast<T*>(base_ + size_) : nullptr;
    size_ += (count * sizeof(T) + 63) / 64 * 64;
    return start;
  }

  std::span<const float> tensor(const std::string& name, size_t count, bool optional) const {
    const auto values = (*fetch_)(name);
    if (values.size() != count && !(optional && values.empty()))
      throw std::invalid_argument("tensor " + name + " has the wrong size");
    return values;
  }

  const Shape& shape_;
  uint8_t* base_;
  const Model::Fetch* fetch_;
  size_t size_ = 0;
};

}  // namespace

Model::Model(const Shape& s) : Model(s, {}) {}

Model::Model(const Shape& s, std::span<const uint8_t> saved) : shape(s) {
  if (std::min({s.source_vocab_size, s.vocab_size, s.d_model, s.d_ff, s.heads, s.d_k,
                s.encoder_layers}) < 1 ||
      s.decoder_layers < 0 || s.d_k % kLanes != 0 || s.reach < 0 || s.max_positions < 0 ||
      s.sketch_rank < 0 || s.sketch_rank % kPadding != 0 ||
      (s.sketch_rank && s.vocab_size <= Sketch::kCommon) ||
      (s.recurrent && s.inner() < s.width()) || s.mel_bands < 0 ||
      (s.mel_bands && (s.d_k % kPadding != 0 || s.positions != Positions::learned)) ||
      (s.tie_inputs && s.source_vocab_size != s.vocab_size))
    throw std::invalid_argument("impossible model shape");
  const size_t size = lay_out(nullptr);
  if (saved.data() && (saved.size() < size || reinterpret_cast<uintptr_t>(saved.data()) % 64 != 0))
    throw std::invalid_argument("the saved weights are too short, or not aligned");
  bytes_ = {saved.data() ? const_cast<uint8_t*>(saved.data()) : memory_.reserve(size), size};
  lay_out(nullptr);
  if (s.positions == Positions::relative || s.positions == Positions::learned) return;
  const int span =
      s.d_model / 2 - (s.positions == Positions::marian || s.positions == Positions::shifted);
  for (int i = 0; i < s.d_model / 2; ++i)
    frequencies_.push_back(float(std::pow(10000.0, -double(i) / span)));
  sinusoids_.resize(size_t(kTabledPositions) * s.d_model);
  for (int position = 0; position < kTabledPositions; ++position)
    compute_sinusoids(position, sinusoids_.data() + size_t(position) * s.d_model);
}

void Model::compute_sinusoids(int position, float* x) const {
  const bool interleaved = shape.positions == Positions::interleaved;
  const int half = int(frequencies_.size()), first = shape.positions == Positions::shifted ? 2 : 0;
  for (int i = 0; i < half; ++i) {
    const float angle = float(first + position) * frequencies_[i];
    x[interleaved ? 2 * i : i] += std::sin(angle);
    x[interleaved ? 2 * i + 1 : half + i] += std::cos(angle);
  }
}

void Model::add_sinusoids(int position, float* x) const {
  if (frequencies_.empty()) return;
  if (position >= kTabledPositions) return compute_sinusoids(position, x);
  const float* row = sinusoids_.data() + size_t(position) * shape.d_model;
  for (int i = 0, n = shape.d_model; i < n; ++i) x[i] += row[i];
}

void Model::pack(const Fetch& fetch) {
  if (!memory_.data()) throw std::invalid_argument("saved weights cannot be packed again");
  std::ranges::fill(bytes(), uint8_t(0));
  lay_out(&fetch);
}

size_t Model::lay_out(const Fetch* fetch) {
  Layout layout(shape, bytes_.data(), fetch);
  for (int i = 0; shape.mel_bands && i < 2; ++i)
    convolutions[i] = layout.matrix("convolutions." + std::to_string(i), shape.d_model,
                                    3 * (i ? shape.d_model : shape.mel_bands));
  layout.stack("encoder", shape.encoder_layers, false, encoder);
  if (shape.decoder_layers) layout.stack("decoder", shape.decoder_layers, true, decoder);
  output = layout.matrix("output", shape.vocab_size, shape.d_model);
  if (shape.sketch_rank) sketch = layout.sketch();
  if (shape.sketch_rank) columns = layout.columns(output);
  decoder.embedding = shape.tie_output
                          ? output
                          : layout.matrix("target_embedding", shape.vocab_size, shape.d_model);
  encoder.embedding =
      shape.tie_inputs ? decoder.embedding
                       : layout.matrix("source_embedding", shape.source_vocab_size, shape.d_model);
  return layout.size();
}

}  // namespace dragoman
