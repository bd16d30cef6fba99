// The attention of many queries to the same keys, written once over any number of lanes.
//
// A spectrogram has 1,500 positions, so its attention is a third of the encoder's arithmetic. Here
// both Q K^T and its product with V are tiled like any product of matrices.
#pragma once

#include "kernels/rows.h"

namespace dragoman {
namespace {

constexpr int kTileVectors =
    kFloats == 16 ? 4 : 2;  // The sums fill three quarters of the registers.

// out[r, c] = scales[r] * (a[r, :] . b[:, c]), for kQueriesAtOnce rows and kPadding columns.
void multiply_panel(const float* const* a, const float* b, int depth, const float* scales,
                    float* const* out, int column) {
  for (int first = 0; first < kPadding; first += kTileVectors * kFloats) {
    Floats sums[kQueriesAtOnce][kTileVectors] = {};
    for (int k = 0; k < depth; ++k) {
      Floats row[kTileVectors];
      DRAGOMAN_UNROLL
      for (int c = 0; c < kTileVectors; ++c) row[c] = load(b + k * kPadding + first + c * kFloats);
      DRAGOMAN_UNROLL
      for (int r = 0; r < kQueriesAtOnce; ++r) {
        const Floats factor = all(a[r][k]);
        DRAGOMAN_UNROLL
        for (int c = 0; c < kTileVectors; ++c) sums[r][c] = fma(factor, row[c], sums[r][c]);
      }
    }
    DRAGOMAN_UNROLL
    for (int r = 0; r < kQueriesAtOnce; ++r) {
      DRAGOMAN_UNROLL
      for (int c = 0; c < kTileVectors; ++c)
        store(out[r] + column + first + c * kFloats, scales ? sums[r][c] * scales[r] : sums[r][c]);
    }
  }
}

void attend_all(const AttendAll& a) {
  const int padded = round_up(a.key_count, kPadding);
  for (int first = 0; first < a.count; first += kQueriesAtOnce) {
    const float* queries[kQueriesAtOnce];
    float *weights[kQueriesAtOnce], *out[kQueriesAtOnce], inverses[kQueriesAtOnce];
    for (int r = 0; r < kQueriesAtOnce; ++r) {
      const int query = first + r < a.count ? first + r : first;  // A short tile repeats a query.
      queries[r] = a.queries + query * a.query_stride;
      out[r] = a.out + query * a.out_stride;
      weights[r] = a.weights + r * attend_all_stride(a.key_count);
    }
    for (int j = 0; j < padded; j += kPadding)
      multiply_panel(queries, a.keys + size_t(j) * a.d_k, a.d_k, nullptr, weights, j);
    for (int r = 0; r < kQueriesAtOnce; ++r) {
      for (int j = a.key_count; j < padded; ++j) weights[r][j] = -__builtin_inff();
      const float most = maximum(weights[r], padded);
      Floats sum = all(0);
      for (int j = 0; j < padded; j += kFloats) {
        const Floats e = exp(load(weights[r] + j) - most);
        store(weights[r] + j, e);
        sum += e;
      }
      inverses[r] = 1 / total(sum);
    }
    for (int i = 0; i < a.d_k; i += kPadding)
      multiply_panel(weights, a.values + size_t(i) * padded, a.key_count, inverses, out, i);
  }
}

}  // namespace
}  // namespace dragoman
