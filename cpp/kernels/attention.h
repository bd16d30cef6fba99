// One query's attention, written once over eight lanes.
#pragma once

#include "kernels/rows.h"

namespace dragoman {
namespace {

// N vectors of one head's output, which start at `at`.
template <int N>
void weigh_values(const Attend& a, const float* weights, int padded, int at) {
  Floats sums[N] = {};
  for (int j = 0; j < a.count; ++j) {
    const Floats weight = all(weights[j * padded]);
    const Half* values = a.entries[j] + a.values + at;
    DRAGOMAN_UNROLL
    for (int i = 0; i < N; ++i) sums[i] = fma(weight, load(values + 8 * i), sums[i]);
  }
  DRAGOMAN_UNROLL
  for (int i = 0; i < N; ++i) store(a.out + at + 8 * i, sums[i]);
}

// The softmax of H heads from `first` on. A lane is a head, so a key is read from end to end.
template <int H>
void weigh_keys(const Attend& a, int first, int padded) {
  const int d_k = a.d_k, start = first * d_k;
  const float* query = a.query + start;
  float* weights = a.weights + first;
  Floats most = all(-__builtin_inff());
  for (int j = 0; j < a.count; ++j) {
    const Half* key = a.entries[j] + a.keys + start;
    // Entries are scattered, which defeats the processor's own prefetching.
    const Half* next_key = a.entries[j + 2 < a.count ? j + 2 : j] + a.keys + start;
    const Half* value = a.entries[j] + a.values + start;
    Floats dots[kLanes] = {};
    for (int i = 0; i < d_k; i += 8) {
      for (int line = 0; line < 8 * H; line += 32) {
        __builtin_prefetch(next_key + i * H + line);
        __builtin_prefetch(value + i * H + line, 0, 2);
      }
      DRAGOMAN_UNROLL
      for (int h = 0; h < H; ++h)
        dots[h] = fma(load(query + h * d_k + i), load(key + h * d_k + i), dots[h]);
    }
    Floats scores = totals(dots);
    if (a.bias) {
      const int distance = j - a.position;
      const int clipped = distance < -a.reach ? -a.reach : distance > a.reach ? a.reach : distance;
      scores += load(a.bias + (clipped + a.reach) * padded + first);
    }
    store(weights + j * padded, scores);
    most = max(most, scores);
  }
  Floats sum = all(0);
  for (int j = 0; j < a.count; ++j) {
    const Floats e = exp(load(weights + j * padded) - most);
    store(weights + j * padded, e);
    sum += e;
  }
  const Floats inverse = 1.f / sum;
  for (int j = 0; j < a.count; ++j)
    store(weights + j * padded, load(weights + j * padded) * inverse);
}

void attend(const Attend& a) {
  static constexpr decltype(&weigh_keys<1>) by_heads[kLanes] = {
      weigh_keys<1>, weigh_keys<2>, weigh_keys<3>, weigh_keys<4>,
      weigh_keys<5>, weigh_keys<6>, weigh_keys<7>, weigh_keys<8>};
  static constexpr decltype(&weigh_values<1>) by_vectors[8] = {
      weigh_values<1>, weigh_values<2>, weigh_values<3>, weigh_values<4>,
      weigh_values<5>, weigh_values<6>, weigh_values<7>, weigh_values<8>};
  const auto up_to_eight = [](int n) { return (n < 8 ? n : 8) - 1; };
  const int padded = round_up(a.heads, kLanes);
  for (int h = 0; h < a.heads; h += kLanes) by_heads[up_to_eight(a.heads - h)](a, h, padded);
  for (int h = 0; h < a.heads; ++h)
    for (int i = 0; i < a.d_k; i += 64)
      by_vectors[up_to_eight((a.d_k - i) / 8)](a, a.weights + h, padded, h * a.d_k + i);
}

}  // namespace
}  // namespace dragoman
