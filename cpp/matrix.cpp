#include "matrix.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace dragoman {
namespace {

// The finest scale that keeps values within 127 and groups within kWeightNorm.
float scale_of(const float* w, int inputs) {
  float most = 0, square = 0;
  for (int start = 0; start < inputs; start += kBlock) {
    float squares[2] = {};
    for (int k = start; k < std::min(start + kBlock, inputs); ++k) {
      most = std::max(most, std::abs(w[k]));
      squares[group_of(k)] += w[k] * w[k];
    }
    square = std::max({square, squares[0], squares[1]});
  }
  return std::max({most / 127, std::sqrt(square) / (kWeightNorm - kRoundingNorm), 1e-12f});
}

}  // namespace

void pack(const float* weights, const float* bias, int outputs, int inputs, Matrix& matrix) {
  std::fill_n(matrix.weights, size_t(matrix.columns) * matrix.blocks * kBlock, uint8_t(kZeroPoint));
  std::fill_n(matrix.scale, matrix.columns, 0.f);
  std::fill_n(matrix.bias, matrix.columns, 0.f);
  for (int c = 0; c < outputs; ++c) {
    const float* w = weights + size_t(c) * inputs;
    matrix.scale[c] = scale_of(w, inputs);
    if (bias) matrix.bias[c] = bias[c];
    for (int k = 0; k < inputs; ++k)
      matrix.weights[weight_index(matrix.blocks, c, k)] =
          uint8_t(std::lrint(w[k] / matrix.scale[c]) + kZeroPoint);
  }
}

void unpack(const Matrix& matrix, int column, float* out) {
  const float scale = matrix.scale[column];
  const uint8_t* w = matrix.weights + weight_index(matrix.blocks, column, 0);
  for (int b = 0; b < matrix.blocks; ++b, w += kBlock * kPanel, out += kBlock) {
    uint8_t block[kBlock];  // Once they are together, the compiler converts several at a time.
    for (int k = 0; k < kBlock; k += 4) std::memcpy(block + k, w + k * kPanel, 4);
    for (int k = 0; k < kBlock; ++k) out[k] = float(block[k] - kZeroPoint) * scale;
  }
}

void by_column(const Matrix& matrix, uint8_t* columns) {
  for (int c = 0; c < matrix.columns; ++c)
    for (int k = 0; k < matrix.blocks * kBlock; k += 4, columns += 4)
      std::memcpy(columns, matrix.weights + weight_index(matrix.blocks, c, k), 4);
}

}  // namespace dragoman
