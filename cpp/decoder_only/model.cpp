#include "decoder_only/model.h"

#include <algorithm>
#include <stdexcept>

#include "decoder_only/mixing.h"
#include "matrix.h"

namespace dragoman::decoder_only {
namespace {

const Shape& checked(const Shape& s) {
  const auto within = [](int value, int most) { return 0 < value && value <= most; };
  const auto is_rotation = [&](int i) { return 0 <= i && size_t(i) < s.frequencies.size(); };
  const auto has_pairs = [&](const auto& each) { return 2 * each.size() == size_t(s.d_k); };
  if (!within(s.vocab_size, 1 << 20) || !within(s.d_model, kWidestRow) ||
      !within(s.d_ff, kWidestRow) || !within(s.heads, 256) || !within(s.kv_heads, 256) ||
      !within(s.d_k, 256) || s.heads % s.kv_heads || s.rotations.empty() ||
      s.rotations.size() != s.windows.size() || !std::ranges::all_of(s.rotations, is_rotation) ||
      !std::ranges::all_of(s.frequencies, has_pairs) || std::ranges::min(s.windows) < 0)
    throw std::invalid_argument("the model's sizes do not fit together");
  return s;
}

}  // namespace

Model::Model(const Shape& given, const Find& find) : shape(checked(given)) {
  const int width = shape.width(), hidden = shape.hidden();
  const int projections = (shape.heads + 2 * shape.kv_heads) * shape.head();
  zeros_.resize(round_up(std::max({shape.vocab_size, width, 2 * hidden, projections}), kPadding));

  // The kernels' structs are also used for packing, and so are not const. Nothing here writes.
  const auto bytes = [&](const std::string& name, size_t size) {
    const std::span<const uint8_t> found = find(name);
    if (found.size() != size || reinterpret_cast<uintptr_t>(found.data()) % 64)
      throw std::invalid_argument("tensor " + name + " has the wrong size or place");
    return const_cast<uint8_t*>(found.data());
  };
  const auto floats = [&](const std::string& name, int count) {
    return reinterpret_cast<float*>(bytes(name, sizeof(float) * round_up(count, kPadding)));
  };
  const auto matrix = [&](const std::string& name, int outputs, int inputs) {
    const int columns = round_up(outputs, kPadding);
    return Matrix{columns, inputs / kBlock, bytes(name + ".weights", size_t(columns) * inputs),
                  floats(name + ".scale", columns), zeros_.data()};
  };
  const auto norm_of = [&](const std::string& name) {
    return Norm{floats(name, width), zeros_.data(), shape.d_model, false, shape.norm_epsilon};
  };
  const auto sublayer = [&](const std::string& name, int outputs, int inputs) {
    return Sublayer{norm_of(name + ".norm"), matrix(name + ".in", outputs, width),
                    matrix(name + ".out", width, inputs),
                    shape.output_norms ? norm_of(name + ".output_norm") : Norm{}};
  };

  embedding = matrix("embedding", shape.vocab_size, width);
  embedding_gain = floats("embedding.gain", width);
  embedding_offset = floats("embedding.offset", width);
  layers.resize(shape.rotations.size());
  for (size_t i = 0; i < layers.size(); ++i) {
    const std::string name = "layers." + std::to_string(i);
    layers[i].attention = sublayer(name + ".attention", projections, shape.inner());
    if (shape.head_norm != HeadNorm::none) {
      layers[i].query_gain = floats(name + ".attention.q_norm", shape.d_k);
      layers[i].key_gain = floats(name + ".attention.k_norm", shape.d_k);
    }
    layers[i].feed_forward = sublayer(name + ".feed_forward", 2 * hidden, hidden);
  }
  norm = norm_of("norm");
  output = shape.tie_output ? embedding : matrix("output", shape.vocab_size, width);
}

void pack_mixed(const Kernels& kernels, float* rows, int outputs, int inputs, uint8_t* weights,
                float* scale) {
  for (int r = 0; r < outputs; ++r) mix(kernels, rows + size_t(r) * inputs, inputs);
  std::vector<float> bias(outputs);
  Matrix matrix{outputs, inputs / kBlock, weights, scale, bias.data()};
  pack(rows, nullptr, outputs, inputs, matrix);
}

void unpack_mixed(const Kernels& kernels, const Matrix& matrix, int output, float* row) {
  unpack(matrix, output, row);
  unmix(kernels, row, matrix.blocks * kBlock);
}

}  // namespace dragoman::decoder_only
