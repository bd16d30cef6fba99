#include "packed_head.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "products.h"

namespace dragoman {
namespace {

// So many weights share a scale. A sharp peak then costs only its neighbours their precision.
constexpr int kChunk = 256;

void mean_of(const float* rows, size_t stride, int count, int size, float* mean) {
  std::fill_n(mean, size, 0.f);
  for (int j = 0; j < count; ++j)
    for (int i = 0; i < size; ++i) mean[i] += rows[j * stride + i];
  for (int i = 0; i < size; ++i) mean[i] /= float(count);
}

}  // namespace

// The keys' weights, the values' weights, the keys' scales and biases, the values' scales by chunk,
// their bias of zeros, and their mean.
size_t PackedHead::bytes(int count, int d_k) {
  const size_t padded = round_up(count, kChunk);
  return 2 * padded * d_k + sizeof(float) * (2 * padded + (padded / kChunk + 2) * d_k);
}

void PackedHead::reserve(Workspace::Local& local, int count, int d_k) {
  const size_t scores = kQueriesAtOnce * stride_of(round_up(count, kChunk));
  local.attention.reserve(std::max(scores, (d_k + 1) * stride_of(std::max(kChunk, d_k))));
  local.quantised.reserve(kQueriesAtOnce * quantised_bytes(std::max(kChunk, d_k)));
}

PackedHead::PackedHead(const Kernels& kernels, uint8_t* memory, int count, int d_k)
    : kernels_(kernels),
      memory_(memory),
      count_(count),
      padded_(round_up(count, kChunk)),
      d_k_(d_k) {}

Matrix PackedHead::keys() const {
  float* scale = reinterpret_cast<float*>(memory_ + size_t(2) * padded_ * d_k_);
  return {padded_, d_k_ / kBlock, memory_, scale, scale + padded_};
}

Matrix PackedHead::values(int chunk) const {
  return {d_k_, kChunk / kBlock, memory_ + size_t(padded_ + chunk * kChunk) * d_k_,
          keys().bias + padded_ + chunk * d_k_, mean_value() - d_k_};
}

float* PackedHead::mean_value() const {
  return keys().bias + padded_ + (padded_ / kChunk + 1) * d_k_;
}

// A quantised row has the headroom that this set of kernels needs of a column too.
void PackedHead::pack_column(const float* x, const Matrix& matrix, int column, uint8_t* row) const {
  static_assert(kActivationNorm <= kWeightNorm && kZeroPoint == 0x80);
  kernels_.quantise(x, matrix.blocks * kBlock, row);
  matrix.scale[column] = reinterpret_cast<const RowHeader*>(row)->scale;
  const auto* blocks = reinterpret_cast<const Block*>(row + sizeof(RowHeader));
  uint8_t* weights = matrix.weights + weight_index(matrix.blocks, column, 0);
  for (int b = 0, count = matrix.blocks; b < count; ++b) {
    for (int k = 0; k < kBlock; k += 4, weights += 4 * kPanel) {
      uint32_t four;
      std::memcpy(&four, blocks[b].values + k, 4);
      four ^= 0x80808080;
      std::memcpy(weights, &four, 4);
    }
  }
}

void PackedHead::pack(const float* key_rows, const float* value_rows, size_t stride,
                      Workspace::Local& local) const {
  const int d_k = d_k_;
  float *scratch = local.attention.data(), *mean = mean_value();
  const Matrix matrix = keys();
  mean_of(key_rows, stride, count_, d_k, mean);
  for (int j = 0; j < padded_; ++j) {
    const float* key = key_rows + std::min(j, count_ - 1) * stride;
    for (int i = 0; i < d_k; ++i) scratch[i] = key[i] - mean[i];
    pack_column(scratch, matrix, j, local.quantised.data());
    matrix.bias[j] = j < count_ ? 0 : -INFINITY;
  }

  mean_of(value_rows, stride, count_, d_k, mean);
  std::fill_n(mean - d_k, d_k, 0.f);
  for (int first = 0; first < padded_; first += kChunk) {
    const int real = std::min(kChunk, count_ - first);
    if (real < kChunk) std::fill_n(scratch, d_k * stride_of(kChunk), 0.f);
    for (int j = 0; j < real; ++j)
      for (int i = 0; i < d_k; ++i)
        scratch[i * stride_of(kChunk) + j] = value_rows[(first + j) * stride + i] - mean[i];
    const Matrix chunk = values(first / kChunk);
    for (int i = 0; i < d_k; ++i)
      pack_column(scratch + i * stride_of(kChunk), chunk, i, local.quantised.data());
  }
}

const float* PackedHead::weights(int row, const Workspace::Local& local) const {
  return local.attention.data() + row * stride_of(padded_);
}

void PackedHead::attend(const float* queries, size_t query_stride, int rows, float* out,
                        size_t out_stride, Workspace::Local& local) const {
  uint8_t* quantised = local.quantised.data();
  const auto multiply = [&](const float* x, size_t stride, const Matrix& matrix, float* y,
                            size_t y_stride, bool accumulate) {
    const int size = matrix.blocks * kBlock;
    const size_t bytes = quantised_bytes(size);
    for (int r = 0; r < rows; ++r) kernels_.quantise(x + r * stride, size, quantised + r * bytes);
    for (int c = 0; c < matrix.columns; c += kernels_.columns)
      kernels_.product({&matrix, c, quantised, bytes, rows, y + c, y_stride, accumulate});
  };
  float *scores = local.attention.data(), sums[kQueriesAtOnce];
  const size_t stride = stride_of(padded_);
  multiply(queries, query_stride, keys(), scores, stride, false);
  for (int r = 0; r < rows; ++r) {
    float* own = scores + r * stride;
    sums[r] = kernels_.exponentiate(own, padded_, kernels_.maximum(own, padded_));
  }
  for (int first = 0; first < padded_; first += kChunk)
    multiply(scores + first, stride, values(first / kChunk), out, out_stride, first > 0);
  const float* mean = mean_value();
  for (int r = 0; r < rows; ++r, out += out_stride) {
    const float inverse = 1 / sums[r];
    for (int i = 0, d_k = d_k_; i < d_k; ++i) out[i] = out[i] * inverse + mean[i];
  }
}

}  // namespace dragoman
