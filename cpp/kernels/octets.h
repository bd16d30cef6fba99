// The kernels on rows of floats that are written for eight lanes. AVX-512 uses those of AVX2.
#pragma once

#include "kernels/rows.h"

namespace dragoman {
namespace {

static_assert(kFloats == 8);

void round_row(const float* x, int size, float scale, uint8_t* row) {
  const Floats inverse = all(1 / scale);
  auto* header = reinterpret_cast<RowHeader*>(row);
  auto* block = reinterpret_cast<Block*>(header + 1);
  int32_t sum = 0;
  for (int k = 0; k < size; k += kBlock, ++block) {
    const auto scaled = [&](int i) { return load(x + k + i) * inverse; };
    const int32_t both = round_block(scaled(0), scaled(8), scaled(16), scaled(24), block->values);
    const int first = int16_t(both), second = both >> 16;
    block->offsets[0] = uint16_t(-kZeroPoint * first);
    block->offsets[1] = uint16_t(-kZeroPoint * second);
    sum += first + second;
  }
  *header = {scale, -kZeroPoint * sum};
}

void quantise(const float* x, int size, uint8_t* row) {
  Floats pair = all(0), square = all(0);
  for (int k = 0; k < size; k += kBlock) {
    Floats squares = all(0), pairs = all(0);
    DRAGOMAN_UNROLL
    for (int i = 0; i < kBlock; i += 8) {
      const Floats v = load(x + k + i);
      pairs = max(pairs, max(abs(v), abs(v + swap_neighbours(v))));
      squares = fma(v, v, squares);
    }
    squares += swap_neighbours(squares);
    square = max(square, squares + swap_halves(squares));
    pair = max(pair, pairs);
  }
  const Floats by_norm = sqrt(square) / float(kActivationNorm - kRoundingNorm);
  const float scale = largest(max(max(pair / float(kPairSum - 1), by_norm), all(1e-20f)));
  round_row(x, size, scale, row);
}

void quantise_fully(const float* x, int size, uint8_t* row) {
  round_row(x, size, full_scale(x, size), row);
}

// The stages of a Hadamard transform that combine N vectors.
template <int N>
void butterflies(Floats (&v)[N]) {
  DRAGOMAN_UNROLL
  for (int apart = 1; apart < N; apart *= 2) {
    DRAGOMAN_UNROLL
    for (int i = 0; i < N; ++i) {
      if (i & apart) continue;
      const Floats a = v[i], b = v[i + apart];
      v[i] = a + b;
      v[i + apart] = a - b;
    }
  }
}

// Runs the stages from the distance `apart` on, several at a time while they are in registers.
template <int N>
void hadamard_stages(float* x, int size, int apart) {
  for (; apart * N <= size; apart *= N) {
    for (int start = 0; start < size; start += apart * N) {
      for (int k = start; k < start + apart; k += 8) {
        Floats v[N];
        DRAGOMAN_UNROLL
        for (int i = 0; i < N; ++i) v[i] = load(x + k + i * apart);
        butterflies(v);
        DRAGOMAN_UNROLL
        for (int i = 0; i < N; ++i) store(x + k + i * apart, v[i]);
      }
    }
  }
  if constexpr (N > 2) hadamard_stages<N / 2>(x, size, apart);
}

void hadamard(float* x, const float* signs, float scale, int size) {
  static constexpr float kSigns[3][8] = {
      {1, -1, 1, -1, 1, -1, 1, -1}, {1, 1, -1, -1, 1, 1, -1, -1}, {1, 1, 1, 1, -1, -1, -1, -1}};
  for (int k = 0; k < size; k += 8) {
    Floats v = load(x + k) * scale;
    if (signs) v = v * load(signs + k);
    v = fma(v, load(kSigns[0]), swap_neighbours(v));
    v = fma(v, load(kSigns[1]), swap_pairs(v));
    store(x + k, fma(v, load(kSigns[2]), swap_halves(v)));
  }
  hadamard_stages<8>(x, size, 8);
}

}  // namespace
}  // namespace dragoman
