// The kernels on rows of floats, written once over eight lanes.
#pragma once

#include "kernels/floats.h"

namespace dragoman {
namespace {

float largest(Floats x) {
  x = max(x, swap_halves(x));
  x = max(x, swap_pairs(x));
  return first_lane(max(x, swap_neighbours(x)));
}

float total(Floats x) {
  x += swap_halves(x);
  x += swap_pairs(x);
  return first_lane(x + swap_neighbours(x));
}

// For x <= 0, as 2^n * 2^f. The floor keeps results, and their products, clear of the slow
// subnormal range.
Floats exp(Floats x) {
  const Floats t = max(x * 1.44269504f, all(-80));
  const Floats shifted = t + 0x1.8p23f;  // Leaves n, the nearest integer, in the low bits.
  const Floats f = t - (shifted - 0x1.8p23f);
  Floats y = fma(f, all(1.3400432e-3f), all(9.6760365e-3f));
  y = fma(y, f, all(5.5503272e-2f));
  y = fma(y, f, all(2.4022107e-1f));
  y = fma(y, f, all(6.9314719e-1f));
  y = fma(y, f, all(1));
  return add_to_exponent(y, shifted);
}

Floats sigmoid(Floats x) {
  const Floats e = exp(-abs(x));
  return by_sign(x, all(1), e) / (1.f + e);
}

// The normal distribution function, by Abramowitz and Stegun's formula 26.2.17.
Floats normal(Floats x) {
  const Floats t = 1.f / fma(abs(x), all(0.2316419f), all(1));
  Floats y = fma(t, all(1.330274429f), all(-1.821255978f));
  y = fma(y, t, all(1.781477937f));
  y = fma(y, t, all(-0.356563782f));
  y = fma(y, t, all(0.319381530f));
  const Floats tail = y * t * 0.39894228f * exp(x * x * -0.5f);
  return by_sign(x, 1.f - tail, tail);
}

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
  Floats most = all(1e-18f);
  for (int k = 0; k < size; k += kBlock) {
    const auto two = [&](int i) { return max(abs(load(x + k + i)), abs(load(x + k + i + 8))); };
    most = max(most, max(two(0), two(16)));
  }
  round_row(x, size, largest(most) / 127, row);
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

void normalise(const Norm& norm, const float* x, int size, float* out) {
  const auto sum_of = [&](auto term) {
    Floats sums[4] = {};
    for (int k = 0; k < size; k += kBlock) {
      DRAGOMAN_UNROLL
      for (int i = 0; i < 4; ++i) sums[i] += term(load(x + k + 8 * i));
    }
    return total((sums[0] + sums[1]) + (sums[2] + sums[3]));
  };
  const float mean = norm.centre ? sum_of([](Floats v) { return v; }) / float(norm.size) : 0;
  const float padding = float(size - norm.size) * mean * mean;
  const float squares = sum_of([&](Floats v) { return (v - mean) * (v - mean); }) - padding;
  const Floats inverse = 1.f / sqrt(max(all(squares / float(norm.size)), all(0)) + norm.epsilon);
  for (int i = 0; i < size; i += 8)
    store(out + i, fma((load(x + i) - mean) * inverse, load(norm.gain + i), load(norm.bias + i)));
}

void activate(Activation kind, float* x, const float* gate, int size) {
  const auto apply = [&](auto f) {
    for (int i = 0; i < size; i += 8)
      store(x + i, gate ? f(load(x + i)) * load(gate + i) : f(load(x + i)));
  };
  switch (kind) {
    case Activation::relu: return apply([](Floats v) { return max(v, all(0)); });
    case Activation::gelu: return apply([](Floats v) { return v * normal(v); });
    case Activation::gelu_tanh:  // (1 + tanh u) / 2 is the sigmoid of 2u.
      return apply(
          [](Floats v) { return v * sigmoid(v * fma(v * v, all(0.07135482f), all(1.59576912f))); });
    case Activation::swish: return apply([](Floats v) { return v * sigmoid(v); });
  }
}

void recur(const float* x, const float* gate, int size, float* cell, float* stream) {
  for (int i = 0; i < size; i += 8) {
    const Floats c = fma(sigmoid(load(gate + i)), load(cell + i) - load(x + i), load(x + i));
    store(cell + i, c);
    store(stream + i, load(stream + i) + max(c, all(0)));
  }
}

void to_half(const float* x, int size, Half* out) {
  for (int i = 0; i < size; i += 8) store(out + i, min(max(load(x + i), all(-65504)), all(65504)));
}

float maximum(const float* x, int size) {
  Floats most = load(x);
  for (int k = 0; k < size; k += kBlock)
    most =
        max(most, max(max(load(x + k), load(x + k + 8)), max(load(x + k + 16), load(x + k + 24))));
  return largest(most);
}

float sum_exp(const float* x, int size, float shift) {
  Floats sum = all(0);
  for (int k = 0; k < size; k += kBlock) {
    const auto term = [&](int i) { return exp(load(x + k + i) - shift); };
    sum += (term(0) + term(8)) + (term(16) + term(24));
  }
  return total(sum);
}

void at_least(const float* x, int size, float least, uint32_t* bits) {
  for (int k = 0; k < size; k += kBlock) {
    const auto eight = [&](int i) { return lanes_at_least(load(x + k + i), all(least)) << i; };
    bits[k / kBlock] = eight(0) | eight(8) | eight(16) | eight(24);
  }
}

}  // namespace
}  // namespace dragoman
