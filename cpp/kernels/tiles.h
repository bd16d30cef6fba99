// The int8 product, written once over an instruction set's vector operations `V`.
#pragma once

#include <cstring>

#include "kernels/kernels.h"

#define DRAGOMAN_UNROLL _Pragma("GCC unroll 8")

namespace dragoman {
namespace {

constexpr int kTileRows = 6;
constexpr int kBlockBytes = kBlock * kPanel;

inline int32_t four_bytes(const void* p) {
  int32_t value;
  std::memcpy(&value, p, sizeof value);
  return value;
}

// R rows by V::kVectors vectors of columns. `ahead` names weights that will be wanted soon.
template <class V, int R>
void tile(const Product& p, int first_row, const uint8_t* ahead, int ahead_step) {
  using Vector = typename V::Vector;
  constexpr int C = V::kVectors;
  const Matrix& matrix = *p.matrix;
  const size_t panel_bytes = size_t(matrix.blocks) * kBlockBytes;
  const uint8_t* weights = matrix.weights + p.column / kPanel * panel_bytes;

  const RowHeader* headers[R];
  Vector sums[R][C];
  DRAGOMAN_UNROLL
  for (int r = 0; r < R; ++r) {
    headers[r] = reinterpret_cast<const RowHeader*>(p.rows + (first_row + r) * p.row_bytes);
    DRAGOMAN_UNROLL
    for (int c = 0; c < C; ++c) sums[r][c] = V::broadcast(V::kWide ? headers[r]->offset : 0);
  }

  for (int b = 0; b < matrix.blocks; ++b, weights += kBlockBytes, ahead += ahead_step) {
    const auto block = [&](int r) { return reinterpret_cast<const Block*>(headers[r] + 1) + b; };
    for (int line = 0; line < ahead_step; line += 64) __builtin_prefetch(ahead + line, 0, 2);

    Vector running[R][C];
    DRAGOMAN_UNROLL
    for (int r = 0; r < R; ++r) {
      DRAGOMAN_UNROLL
      for (int c = 0; c < C; ++c)
        running[r][c] = V::kWide ? sums[r][c] : V::broadcast(four_bytes(block(r)->offsets));
    }
    DRAGOMAN_UNROLL
    for (int k = 0; k < kBlock; k += 4) {
      Vector w[C];
      DRAGOMAN_UNROLL
      for (int c = 0; c < C; ++c) {
        const int column = c * V::kWidth;
        w[c] = V::load(weights + column / kPanel * panel_bytes + k * kPanel + column % kPanel * 4);
      }
      DRAGOMAN_UNROLL
      for (int r = 0; r < R; ++r) {
        const Vector a = V::broadcast(four_bytes(block(r)->values + k));
        DRAGOMAN_UNROLL
        for (int c = 0; c < C; ++c) running[r][c] = V::multiply_add(running[r][c], w[c], a);
      }
    }
    DRAGOMAN_UNROLL
    for (int r = 0; r < R; ++r) {
      DRAGOMAN_UNROLL
      for (int c = 0; c < C; ++c)
        sums[r][c] = V::kWide ? running[r][c] : V::widen_add(sums[r][c], running[r][c]);
    }
  }

  DRAGOMAN_UNROLL
  for (int r = 0; r < R; ++r) {
    DRAGOMAN_UNROLL
    for (int c = 0; c < C; ++c) {
      const int column = p.column + c * V::kWidth;
      float* out = p.out + (first_row + r) * p.out_stride + c * V::kWidth;
      V::finish(sums[r][c], headers[r]->scale, matrix.scale + column, matrix.bias + column,
                p.accumulate, out);
    }
  }
}

template <class V>
void product(const Product& p) {
  static constexpr decltype(&tile<V, 1>) by_rows[kTileRows] = {tile<V, 1>, tile<V, 2>, tile<V, 3>,
                                                               tile<V, 4>, tile<V, 5>, tile<V, 6>};
  constexpr int kPanels = V::kVectors * V::kWidth / kPanel;
  const int tiles = (p.row_count + kTileRows - 1) / kTileRows;
  // The tiles share out the fetching of the next columns, so that memory is read all the while.
  const int blocks = p.matrix->blocks;
  const int ahead_step = round_up((kPanels * kBlockBytes + tiles - 1) / tiles, 64);
  const uint8_t* next =
      p.matrix->weights + size_t(p.column / kPanel + kPanels) * blocks * kBlockBytes;
  for (int t = 0, row = 0; t < tiles; ++t) {
    const int rows = (p.row_count - row) / (tiles - t);
    const bool fetched = t * ahead_step >= kPanels * kBlockBytes;
    by_rows[rows - 1](p, row, fetched ? next : next + size_t(t) * blocks * ahead_step,
                      fetched ? 0 : ahead_step);
    row += rows;
  }
}

}  // namespace
}  // namespace dragoman
