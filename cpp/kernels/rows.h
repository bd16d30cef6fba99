// The kernels on rows of floats, written once over any number of lanes.
#pragma once

#include "kernels/floats.h"

namespace dragoman {
namespace {

float largest(Floats x) {
  x = across_octets(x, max);
  x = max(x, swap_halves(x));
  x = max(x, swap_pairs(x));
  return first_lane(max(x, swap_neighbours(x)));
}

Floats plus(Floats a, Floats b) { return a + b; }

float total(Floats x) {
  x = across_octets(x, plus);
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

void normalise(const Norm& norm, const float* x, int size, float* out) {
  const auto sum_of = [&](auto term) {
    Floats sums[4] = {};
    for (int k = 0; k < size; k += 4 * kFloats) {
      DRAGOMAN_UNROLL
      for (int i = 0; i < 4; ++i) sums[i] += term(load(x + k + kFloats * i));
    }
    return total((sums[0] + sums[1]) + (sums[2] + sums[3]));
  };
  const float mean = norm.centre ? sum_of([](Floats v) { return v; }) / float(norm.size) : 0;
  const float padding = float(size - norm.size) * mean * mean;
  const float squares = sum_of([&](Floats v) { return (v - mean) * (v - mean); }) - padding;
  const Floats inverse = 1.f / sqrt(max(all(squares / float(norm.size)), all(0)) + norm.epsilon);
  for (int i = 0; i < size; i += kFloats)
    store(out + i, fma((load(x + i) - mean) * inverse, load(norm.gain + i), load(norm.bias + i)));
}

void activate(Activation kind, float* x, const float* gate, int size) {
  const auto apply = [&](auto f) {
    for (int i = 0; i < size; i += kFloats)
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
  for (int i = 0; i < size; i += kFloats) {
    const Floats c = fma(sigmoid(load(gate + i)), load(cell + i) - load(x + i), load(x + i));
    store(cell + i, c);
    store(stream + i, load(stream + i) + max(c, all(0)));
  }
}

void to_half(const float* x, int size, Half* out) {
  for (int i = 0; i < size; i += kFloats)
    store(out + i, min(max(load(x + i), all(-65504)), all(65504)));
}

// Combines f(k) for the vectors of the block that starts at k.
template <int N = kBlock / kFloats, class Combine, class F>
Floats over_block(int k, Combine combine, const F& f) {
  if constexpr (N == 1)
    return f(k);
  else
    return combine(over_block<N / 2>(k, combine, f),
                   over_block<N / 2>(k + N / 2 * kFloats, combine, f));
}

float maximum(const float* x, int size) {
  Floats most = load(x);
  for (int k = 0; k < size; k += kBlock)
    most = max(most, over_block(k, max, [&](int i) { return load(x + i); }));
  return largest(most);
}

float sum_exp(const float* x, int size, float shift) {
  Floats sum = all(0);
  for (int k = 0; k < size; k += kBlock)
    sum += over_block(k, plus, [&](int i) { return exp(load(x + i) - shift); });
  return total(sum);
}

float exponentiate(float* x, int size, float shift) {
  Floats sum = all(0);
  for (int k = 0; k < size; k += kBlock)
    sum += over_block(k, plus, [&](int i) {
      const Floats e = exp(load(x + i) - shift);
      store(x + i, e);
      return e;
    });
  return total(sum);
}

void at_least(const float* x, int size, float least, uint32_t* bits) {
  for (int k = 0; k < size; k += kBlock) {
    uint32_t word = 0;
    DRAGOMAN_UNROLL
    for (int i = 0; i < kBlock; i += kFloats)
      word |= lanes_at_least(load(x + k + i), all(least)) << i;
    bits[k / kBlock] = word;
  }
}

// The scale that gives a row all 8 bits.
float full_scale(const float* x, int size) {
  Floats most = all(1e-18f);
  for (int k = 0; k < size; k += kBlock)
    most = max(most, over_block(k, max, [&](int i) { return abs(load(x + i)); }));
  return largest(most) / 127;
}

}  // namespace
}  // namespace dragoman
