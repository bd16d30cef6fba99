// The attention of several queries to one head of keys and values, written once over any number of
// lanes. d_k is a multiple of kFloats.
//
// The keys are taken a block at a time. Neighbouring queries mostly see the same block, since they
// belong to one prompt or share a prefix. Such a block is fetched and widened to floats only once.
// A query's arithmetic is the same either way, so its result does not depend on its neighbours.
#pragma once

#include "kernels/rows.h"

namespace dragoman {
namespace {

// Calls f(query, the block's first key, its number of keys, row), where row(j) points to the key
// or value j of the block, in floats or in halves. `offset` says where in an entry that starts.
template <class F>
void each_block(const AttendTile& a, size_t offset, const F& f) {
  int longest = 0;
  for (int q = 0; q < a.count; ++q)
    longest = a.queries[q].count > longest ? a.queries[q].count : longest;
  for (int start = 0; start < longest; start += kKeyBlock) {
    const auto size = [&](const Query& query) {
      const int left = query.first >= start + kKeyBlock ? 0 : query.count - start;
      return left < kKeyBlock ? left : kKeyBlock;
    };
    // In a tree, an entry determines all those before it. So the last one stands for the block.
    const auto last = [&](const Query& query) {
      return size(query) > 0 ? query.entries[start + size(query) - 1] : nullptr;
    };
    const Half* widened = nullptr;
    for (int q = 0; q < a.count; ++q) {
      const Query& query = a.queries[q];
      const int n = size(query);
      if (n <= 0) continue;
      const auto in_halves = [&](int j) { return query.entries[start + j] + offset; };
      const auto in_floats = [&](int j) { return a.scratch + j * a.d_k; };
      if (last(query) != widened) {
        // Entries are scattered, which defeats the processor's own prefetching.
        for (int j = 0; j < n; ++j) {
          for (int i = 0; i < a.d_k; i += 32) {
            __builtin_prefetch(in_halves(j) + i);
            __builtin_prefetch(in_halves(j) + a.d_k + i, 0, 2);
          }
        }
        if (q + 1 == a.count || last(a.queries[q + 1]) != last(query)) {
          f(query, start, n, in_halves);
          continue;
        }
        for (int j = 0; j < n; ++j)
          for (int i = 0; i < a.d_k; i += kFloats) store(in_floats(j) + i, load(in_halves(j) + i));
        widened = last(query);
      }
      f(query, start, n, in_floats);
    }
  }
}

template <class Row>
void score_keys(const AttendTile& a, const Query& query, int start, int n, const Row& row) {
  for (int j = 0; j < n; j += kFloats) {
    decltype(row(0)) keys[kFloats];
    DRAGOMAN_UNROLL
    for (int k = 0; k < kFloats; ++k) keys[k] = row(j + k < n ? j + k : j);
    Floats dots[kFloats] = {};
    for (int i = 0; i < a.d_k; i += kFloats) {
      const Floats own = load(query.vector + i);
      DRAGOMAN_UNROLL
      for (int k = 0; k < kFloats; ++k) dots[k] = fma(own, load(keys[k] + i), dots[k]);
    }
    store(query.weights + start + j, totals(dots) * a.scale);
  }
}

void softmax(const Query& query) {
  const int start = query.first / kKeyBlock * kKeyBlock, end = round_up(query.count, kKeyBlock);
  float* weights = query.weights;
  for (int j = start; j < query.first; ++j) weights[j] = -__builtin_inff();
  for (int j = query.count; j < end; ++j) weights[j] = -__builtin_inff();
  const float most = maximum(weights + start, end - start);
  Floats sum = all(0);
  for (int j = start; j < end; j += kFloats) {
    const Floats e = exp(load(weights + j) - most);
    store(weights + j, e);
    sum += e;
  }
  const Floats inverse = all(1 / total(sum));
  for (int j = start; j < end; j += kFloats) store(weights + j, load(weights + j) * inverse);
}

// Adds a block's values to N vectors of the output, which start at `at`.
template <int N, class Row>
void add_values(const Query& query, int start, int n, const Row& row, int at) {
  Floats sums[N];
  DRAGOMAN_UNROLL
  for (int i = 0; i < N; ++i) sums[i] = load(query.out + at + kFloats * i);
  for (int j = query.first > start ? query.first - start : 0; j < n; ++j) {
    const Floats weight = all(query.weights[start + j]);
    const auto* value = row(j) + at;
    DRAGOMAN_UNROLL
    for (int i = 0; i < N; ++i) sums[i] = fma(weight, load(value + kFloats * i), sums[i]);
  }
  DRAGOMAN_UNROLL
  for (int i = 0; i < N; ++i) store(query.out + at + kFloats * i, sums[i]);
}

void attend_tile(const AttendTile& a) {
  each_block(a, a.keys, [&](const Query& query, int start, int n, const auto& row) {
    score_keys(a, query, start, n, row);
  });
  for (int q = 0; q < a.count; ++q) {
    softmax(a.queries[q]);
    for (int i = 0; i < a.d_k; i += kFloats) store(a.queries[q].out + i, all(0));
  }
  each_block(a, a.values, [&](const Query& query, int start, int n, const auto& row) {
    int at = 0;
    for (; at + 64 <= a.d_k; at += 64) add_values<64 / kFloats>(query, start, n, row, at);
    for (; at < a.d_k; at += kFloats) add_values<1>(query, start, n, row, at);
  });
}

}  // namespace
}  // namespace dragoman
