// Plain loops for any processor: the twins that tests hold every other kernel to.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/kernels.h"

namespace dragoman {
namespace {

// Adds the products of four inputs with a panel's columns.
void multiply_add(const Matrix& matrix, int column, int input, const int8_t* a, int32_t* sums) {
  const uint8_t* w = matrix.weights + weight_index(matrix.blocks, column, input);
  for (int c = 0; c < kPanel; ++c)
    for (int i = 0; i < 4; ++i) sums[c] += a[i] * (w[4 * c + i] - kZeroPoint);
}

void finish(const Product& p, int row, int first, float row_scale, const int32_t* sums) {
  float* out = p.out + row * p.out_stride + first;
  for (int c = 0; c < kPanel; ++c) {
    const int column = p.column + first + c;
    const float y = float(sums[c]) * (row_scale * p.matrix->scale[column]) + p.matrix->bias[column];
    out[c] = p.accumulate ? out[c] + y : y;
  }
}

void product(const Product& p) {
  for (int r = 0; r < p.row_count; ++r) {
    const auto* header = reinterpret_cast<const RowHeader*>(p.rows + r * p.row_bytes);
    const auto* blocks = reinterpret_cast<const Block*>(header + 1);
    int32_t sums[kPanel] = {};
    for (int k = 0; k < p.matrix->blocks * kBlock; k += 4)
      multiply_add(*p.matrix, p.column, k, blocks[k / kBlock].values + k % kBlock, sums);
    finish(p, r, 0, header->scale, sums);
  }
}

void sparse_product(const Product& p) {
  for (int r = 0; r < p.row_count; ++r) {
    const auto* header = reinterpret_cast<const SparseHeader*>(p.rows + r * p.row_bytes);
    const auto* quads = reinterpret_cast<const Quad*>(header + 1);
    for (int first = 0; first < kPadding; first += kPanel) {
      int32_t sums[kPanel] = {};
      for (int q = 0; q < header->quads; ++q)
        multiply_add(*p.matrix, p.column + first, quads[q].input, quads[q].values, sums);
      finish(p, r, first, header->scale, sums);
    }
  }
}

void dots(const Dots& d) {
  const auto* blocks = reinterpret_cast<const Block*>(d.row + sizeof(RowHeader));
  for (int i = 0; i < d.count; ++i) {
    const uint8_t* w = d.columns + size_t(d.chosen[i]) * d.blocks * kBlock;
    int32_t sum = 0;
    for (int b = 0; b < d.blocks; ++b)
      for (int k = 0; k < kBlock; ++k) sum += blocks[b].values[k] * (*w++ - kZeroPoint);
    d.sums[i] = sum;
  }
}

void round_row(const float* x, int size, float scale, uint8_t* row) {
  auto* header = reinterpret_cast<RowHeader*>(row);
  *header = {scale, 0};
  const float inverse = 1 / scale;
  auto* blocks = reinterpret_cast<Block*>(header + 1);
  for (int b = 0; b < size / kBlock; ++b) {
    blocks[b] = {};
    for (int k = 0; k < kBlock; ++k) {
      const auto value = int8_t(std::lrint(x[b * kBlock + k] * inverse));
      blocks[b].values[k] = value;
      blocks[b].offsets[group_of(k)] -= uint16_t(kZeroPoint * value);
      header->offset -= kZeroPoint * value;
    }
  }
}

void quantise(const float* x, int size, uint8_t* row) {
  float most = 1e-18f;
  for (int i = 0; i < size; ++i) most = std::max(most, std::abs(x[i]));
  round_row(x, size, most / 127, row);
}

void hadamard(float* x, const float* signs, float scale, int size) {
  for (int i = 0; i < size; ++i) x[i] *= signs ? scale * signs[i] : scale;
  for (int apart = 1; apart < size; apart *= 2) {
    for (int start = 0; start < size; start += 2 * apart) {
      for (int i = start; i < start + apart; ++i) {
        const float a = x[i], b = x[i + apart];
        x[i] = a + b;
        x[i + apart] = a - b;
      }
    }
  }
}

void normalise(const Norm& norm, const float* x, int size, float* out) {
  float mean = 0, variance = 0;
  if (norm.centre) {
    for (int i = 0; i < norm.size; ++i) mean += x[i];
    mean /= float(norm.size);
  }
  for (int i = 0; i < norm.size; ++i) variance += (x[i] - mean) * (x[i] - mean);
  const float inverse = 1 / std::sqrt(variance / float(norm.size) + norm.epsilon);
  for (int i = 0; i < size; ++i) out[i] = (x[i] - mean) * inverse * norm.gain[i] + norm.bias[i];
}

float activation(Activation kind, float x) {
  switch (kind) {
    case Activation::relu: return std::max(x, 0.f);
    case Activation::gelu: return x / 2 * (1 + std::erf(x * 0.70710678f));
    case Activation::gelu_tanh:
      return x / 2 * (1 + std::tanh(0.79788456f * (x + 0.044715f * x * x * x)));
    case Activation::swish: return x / (1 + std::exp(-x));
  }
  return x;
}

void activate(Activation kind, float* x, const float* gate, int size) {
  for (int i = 0; i < size; ++i) x[i] = activation(kind, x[i]) * (gate ? gate[i] : 1);
}

void recur(const float* x, const float* gate, int size, float* cell, float* stream) {
  for (int i = 0; i < size; ++i) {
    const float f = 1 / (1 + std::exp(-gate[i]));
    cell[i] = f * cell[i] + (1 - f) * x[i];
    stream[i] += std::max(cell[i], 0.f);
  }
}

// Scaling by 2^-112 lines binary32's exponent up with binary16's, subnormal numbers included.
void to_half(const float* x, int size, Half* out) {
  for (int i = 0; i < size; ++i) {
    const auto bits = std::bit_cast<uint32_t>(std::min(65504.f, std::abs(x[i])) * 0x1p-112f);
    const uint32_t nearest_even = (bits + 0xfff + (bits >> 13 & 1)) >> 13;
    out[i] = Half(nearest_even | (std::signbit(x[i]) ? 0x8000 : 0));
  }
}

float from_half(Half h) {
  return std::bit_cast<float>(uint32_t(h & 0x8000) << 16 | uint32_t(h & 0x7fff) << 13) * 0x1p112f;
}

void attend(const Attend& a) {
  const int padded = round_up(a.heads, kLanes);
  for (int h = 0; h < a.heads; ++h) {
    const int head = h * a.d_k;
    const auto weight = [&](int j) -> float& { return a.weights[attention_index(a.count, j, h)]; };
    float most = -INFINITY, total = 0;
    for (int j = 0; j < a.count; ++j) {
      float score = 0;
      for (int i = head; i < head + a.d_k; ++i)
        score += a.query[i] * from_half(a.entries[j][a.keys + i]);
      if (a.bias)
        score += a.bias[(std::clamp(j - a.position, -a.reach, a.reach) + a.reach) * padded + h];
      weight(j) = score;
      most = std::max(most, score);
    }
    for (int j = 0; j < a.count; ++j) total += weight(j) = std::exp(weight(j) - most);
    std::fill_n(a.out + head, a.d_k, 0.f);
    for (int j = 0; j < a.count; ++j) {
      weight(j) /= total;
      for (int i = head; i < head + a.d_k; ++i)
        a.out[i] += weight(j) * from_half(a.entries[j][a.values + i]);
    }
  }
}

void attend_tile(const AttendTile& a) {
  for (const Query* query = a.queries; query < a.queries + a.count; ++query) {
    float most = -INFINITY, total = 0, *weights = query->weights;
    for (int j = query->first; j < query->count; ++j) {
      float score = 0;
      for (int i = 0; i < a.d_k; ++i)
        score += query->vector[i] * from_half(query->entries[j][a.keys + i]);
      most = std::max(most, weights[j] = score * a.scale);
    }
    for (int j = query->first; j < query->count; ++j)
      total += weights[j] = std::exp(weights[j] - most);
    std::fill_n(query->out, a.d_k, 0.f);
    for (int j = query->first; j < query->count; ++j)
      for (int i = 0; i < a.d_k; ++i)
        query->out[i] += weights[j] / total * from_half(query->entries[j][a.values + i]);
  }
}

float maximum(const float* x, int size) { return *std::max_element(x, x + size); }

float sum_exp(const float* x, int size, float shift) {
  float total = 0;
  for (int i = 0; i < size; ++i) total += std::exp(x[i] - shift);
  return total;
}

float exponentiate(float* x, int size, float shift) {
  float total = 0;
  for (int i = 0; i < size; ++i) total += x[i] = std::exp(x[i] - shift);
  return total;
}

void at_least(const float* x, int size, float least, uint32_t* bits) {
  std::fill_n(bits, size / 32, 0);
  for (int i = 0; i < size; ++i) bits[i / 32] |= uint32_t(x[i] >= least) << i % 32;
}

}  // namespace

void quantise_with_headroom(const float* x, int size, uint8_t* row) {
  float pair = 0, square = 0;
  for (int start = 0; start < size; start += kBlock) {
    float squares[2] = {};
    for (int k = start; k < start + kBlock; ++k) {
      pair = std::max({pair, std::abs(x[k]), std::abs(x[k] + x[k ^ 1])});
      squares[group_of(k)] += x[k] * x[k];
    }
    square = std::max({square, squares[0], squares[1]});
  }
  const float by_norm = std::sqrt(square) / (kActivationNorm - kRoundingNorm);
  round_row(x, size, std::max({pair / (kPairSum - 1), by_norm, 1e-20f}), row);
}

void sparsen(const uint8_t* row, int size, uint8_t* sparse) {
  const auto* blocks = reinterpret_cast<const Block*>(row + sizeof(RowHeader));
  auto* quads = reinterpret_cast<Quad*>(sparse + sizeof(SparseHeader));
  int32_t count = 0;
  for (int b = 0; b < size / kBlock; ++b) {
    DRAGOMAN_UNROLL
    for (int k = 0; k < kBlock; k += 4) {
      // Each is written, and then kept or not: a branch here could not be predicted.
      int32_t values;
      std::memcpy(&values, blocks[b].values + k, 4);
      std::memcpy(quads[count].values, &values, 4);
      quads[count].input = b * kBlock + k;
      count += values != 0;
    }
  }
  *reinterpret_cast<SparseHeader*>(sparse) = {*reinterpret_cast<const RowHeader*>(row), count};
}

Kernels portable_kernels() {
  return {"portable", kPanel,      product,   sparse_product, dots,         sparsen,
          quantise,   hadamard,    normalise, activate,       recur,        to_half,
          attend,     attend_tile, maximum,   sum_exp,        exponentiate, at_least};
}

}  // namespace dragoman
