// One query's attention, written once over any number of lanes. d_k is a multiple of kFloats.
//
// Entries are scattered, which defeats the processor's own prefetching. So the pass over the keys
// fetches the values, and the pass over the values fetches the keys of the next query.
#pragma once

#include "kernels/rows.h"

namespace dragoman {
namespace {

constexpr int kKeysAtOnce = kFloats / kLanes;
constexpr int kLineHalves = 32;

// N vectors of one head's output, which start at `at`.
template <int N>
void weigh_values(const Attend& a, const float* weights, int at) {
  Floats sums[N] = {};
  for (int j = 0; j < a.count; ++j) {
    const Floats weight = all(weights[j * kLanes]);
    const Half* values = a.entries[j] + a.values + at;
    if (j < a.next_count) {
      DRAGOMAN_UNROLL
      for (int i = 0; i < N * kFloats; i += kLineHalves)
        __builtin_prefetch(a.next_entries[j] + a.keys + at + i, 0, 2);
    }
    DRAGOMAN_UNROLL
    for (int i = 0; i < N; ++i) sums[i] = fma(weight, load(values + kFloats * i), sums[i]);
  }
  DRAGOMAN_UNROLL
  for (int i = 0; i < N; ++i) store(a.out + at + kFloats * i, sums[i]);
}

// The softmax of H heads from `first` on. An octet is a key, and a lane of it is a head, so a key
// is read from end to end.
template <int H>
void weigh_keys(const Attend& a, int first) {
  const int d_k = a.d_k, start = first * d_k, last = a.count - 1;
  const float* query = a.query + start;
  float* weights = a.weights + attention_index(a.count, 0, first);
  const auto entry = [&](int j) { return a.entries[j < last ? j : last] + start; };
  Floats most = all(-__builtin_inff());
  for (int j = 0; j <= last; j += kKeysAtOnce) {
    Floats dots[kFloats] = {};
    const Half *own[kKeysAtOnce], *later[kKeysAtOnce];
    const float* biases[kKeysAtOnce];
    DRAGOMAN_UNROLL
    for (int k = 0; k < kKeysAtOnce; ++k) {
      own[k] = entry(j + k);
      later[k] = entry(j + k + 2);
      const int distance = (j + k < last ? j + k : last) - a.position;
      const int clipped = distance < -a.reach ? -a.reach : distance > a.reach ? a.reach : distance;
      if (a.bias) biases[k] = a.bias + (clipped + a.reach) * round_up(a.heads, kLanes) + first;
    }
    for (int i = 0; i < d_k; i += kFloats) {
      DRAGOMAN_UNROLL
      for (int k = 0; k < kKeysAtOnce; ++k) {
        DRAGOMAN_UNROLL
        for (int line = 0; line < kFloats * H; line += kLineHalves) {
          __builtin_prefetch(later[k] + a.keys + i * H + line);
          __builtin_prefetch(own[k] + a.values + i * H + line, 0, 2);
        }
      }
      DRAGOMAN_UNROLL
      for (int h = 0; h < H; ++h) {
        const int at = h * d_k + i;
        DRAGOMAN_UNROLL
        for (int k = 0; k < kKeysAtOnce; ++k)
          dots[k * kLanes + h] =
              fma(load(query + at), load(own[k] + a.keys + at), dots[k * kLanes + h]);
      }
    }
    const Floats scores = a.bias ? totals(dots) + load_octets(biases) : totals(dots);
    store(weights + j * kLanes, scores);
    most = max(most, scores);
  }

  // The last key has been scored twice if the vector had room for one more.
  const int size = round_up(a.count, kKeysAtOnce) * kLanes;
  for (int i = a.count * kLanes; i < size; ++i) weights[i] = -__builtin_inff();
  most = across_octets(most, max);
  Floats sum = all(0);
  for (int i = 0; i < size; i += kFloats) {
    const Floats e = exp(load(weights + i) - most);
    store(weights + i, e);
    sum += e;
  }
  const Floats inverse = 1.f / across_octets(sum, plus);
  for (int i = 0; i < size; i += kFloats) store(weights + i, load(weights + i) * inverse);
}

void attend(const Attend& a) {
  static constexpr decltype(&weigh_keys<1>) by_heads[kLanes] = {
      weigh_keys<1>, weigh_keys<2>, weigh_keys<3>, weigh_keys<4>,
      weigh_keys<5>, weigh_keys<6>, weigh_keys<7>, weigh_keys<8>};
  static constexpr decltype(&weigh_values<1>) by_vectors[8] = {
      weigh_values<1>, weigh_values<2>, weigh_values<3>, weigh_values<4>,
      weigh_values<5>, weigh_values<6>, weigh_values<7>, weigh_values<8>};
  const auto up_to_eight = [](int n) { return (n < 8 ? n : 8) - 1; };
  for (int h = 0; h < a.heads; h += kLanes) by_heads[up_to_eight(a.heads - h)](a, h);
  for (int h = 0; h < a.heads; ++h)
    for (int i = 0; i < a.d_k; i += 8 * kFloats)
      by_vectors[up_to_eight((a.d_k - i) / kFloats)](a, a.weights + attention_index(a.count, 0, h),
                                                     h * a.d_k + i);
}

}  // namespace
}  // namespace dragoman
