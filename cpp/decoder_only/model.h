// A decoder-only Transformer's packed weights. They stay where they lie, as in a mapped file.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kernels/kernels.h"

namespace dragoman::decoder_only {

enum class HeadNorm { none, before, after };  // the rotation

struct Shape {
  int vocab_size = 0, d_model = 0, d_ff = 0, heads = 0, kv_heads = 0, d_k = 0;
  float norm_epsilon = 0, attention_scale = 1;
  Activation activation = Activation::swish;
  HeadNorm head_norm = HeadNorm::none;
  bool output_norms = false, tie_output = true;
  std::vector<std::vector<float>> frequencies;  // [rotations, d_k / 2]
  std::vector<int> rotations, windows;          // by layer; a window of 0 is none

  // Padded widths.
  int width() const { return round_up(d_model, kPadding); }
  int head() const { return round_up(d_k, kLanes); }
  int inner() const { return round_up(heads * head(), kPadding); }
  int hidden() const { return round_up(d_ff, kPadding); }
};

// Every matrix's inputs are mixed, as mixing.h describes.
struct Sublayer {
  Norm norm;
  Matrix in, out;
  Norm output_norm;  // Only with output_norms.
};

struct Layer {
  Sublayer attention;  // in: W^Q, W^K and W^V side by side
  const float *query_gain = nullptr, *key_gain = nullptr;
  Sublayer feed_forward;  // in: the gate and W_up side by side
};

class Model {
 public:
  // Gives a tensor's bytes by its name. They are aligned to 64, and have to outlive the model.
  using Find = std::function<std::span<const uint8_t>(const std::string&)>;

  Model(const Shape& shape, const Find& find);
  Model(const Model&) = delete;

  const Shape shape;
  Matrix embedding;  // A token's vector is its unmixed column times the gain, plus the offset.
  const float *embedding_gain = nullptr, *embedding_offset = nullptr;
  std::vector<Layer> layers;
  Norm norm;
  Matrix output;

 private:
  std::vector<float> zeros_;  // These models have no biases, and the kernels add one.
};

// Mixes and packs `rows` [outputs, inputs], which it overwrites. Both sizes are padded.
void pack_mixed(const Kernels& kernels, float* rows, int outputs, int inputs, uint8_t* weights,
                float* scale);
// The reverse, for the matrix's column `output`.
void unpack_mixed(const Kernels& kernels, const Matrix& matrix, int output, float* row);

}  // namespace dragoman::decoder_only
