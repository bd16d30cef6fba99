// The int8 products, written once over an instruction set's operations `V`:
//
//   kWidth, kVectors   the columns in a Vector, and the Vectors across a tile
//   kWide              whether multiply_add sums in 32 bits; if not, widen_add follows each block
//   kSigned            whether load takes kZeroPoint off the weights, so that no offset is needed
//   wide_multiply_add  multiply_add, always in 32 bits
//   finish             scales the sums, adds the bias, and stores them
#pragma once

#include <cstring>

#include "kernels/kernels.h"

namespace dragoman {
namespace {

constexpr int kTileRows = 6;
constexpr int kRowsToFetchFor = 12;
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
    const int32_t offset = V::kWide && !V::kSigned ? headers[r]->offset : 0;
    DRAGOMAN_UNROLL
    for (int c = 0; c < C; ++c) sums[r][c] = V::broadcast(offset);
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
      for (int c = 0; c < C; ++c) {
        if constexpr (V::kWide)
          sums[r][c] = running[r][c];
        else
          sums[r][c] = V::widen_add(sums[r][c], running[r][c]);
      }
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

template <class V>
void sparse_product(const Product& p) {
  constexpr int C = kPadding / V::kWidth, kPanels = kPadding / kPanel;
  const Matrix& matrix = *p.matrix;
  const size_t panel_bytes = size_t(matrix.blocks) * kBlockBytes;
  const uint8_t* weights = matrix.weights + p.column / kPanel * panel_bytes;
  // Many rows between them read nearly all of the next columns. A few leave most of those alone.
  const uint8_t* ahead = weights + kPanels * panel_bytes;
  const uint8_t* end = ahead + (p.row_count >= kRowsToFetchFor ? kPanels * panel_bytes : 0);

  for (int r = 0; r < p.row_count; ++r) {
    const auto* header = reinterpret_cast<const SparseHeader*>(p.rows + r * p.row_bytes);
    const auto* quad = reinterpret_cast<const Quad*>(header + 1);
    typename V::Vector sums[C];
    DRAGOMAN_UNROLL
    for (int c = 0; c < C; ++c) sums[c] = V::broadcast(V::kSigned ? 0 : header->offset);
    for (const Quad* last = quad + header->quads; quad != last; ++quad) {
      if (ahead != end) {
        __builtin_prefetch(ahead, 0, 2);
        ahead += 64;
      }
      const auto a = V::broadcast(four_bytes(quad->values));
      const uint8_t* w = weights + quad->input * kPanel;
      DRAGOMAN_UNROLL
      for (int c = 0; c < C; ++c) {
        const int column = c * V::kWidth;
        const auto loaded = V::load(w + column / kPanel * panel_bytes + column % kPanel * 4);
        sums[c] = V::wide_multiply_add(sums[c], loaded, a);
      }
    }
    DRAGOMAN_UNROLL
    for (int c = 0; c < C; ++c) {
      const int column = p.column + c * V::kWidth;
      V::finish(sums[c], header->scale, matrix.scale + column, matrix.bias + column, p.accumulate,
                p.out + r * p.out_stride + c * V::kWidth);
    }
  }
}

// For a `V` whose Vector is no wider than a block, and which has load_values and total.
template <class V>
void dots(const Dots& d) {
  constexpr int kAhead = 6;  // Columns. They are scattered, and mostly not in the cache.
  const auto* header = reinterpret_cast<const RowHeader*>(d.row);
  const auto* blocks = reinterpret_cast<const Block*>(header + 1);
  const auto column = [&](int i) { return d.columns + size_t(d.chosen[i]) * d.blocks * kBlock; };
  for (int i = 0; i < d.count; ++i) {
    const uint8_t *w = column(i), *ahead = column(i + kAhead < d.count ? i + kAhead : i);
    typename V::Vector sums[2] = {V::broadcast(0), V::broadcast(0)};
    for (int b = 0; b < d.blocks; b += 2, w += 2 * kBlock) {
      __builtin_prefetch(ahead + b * kBlock);
      DRAGOMAN_UNROLL
      for (int k = 0; k < 2 * kBlock; k += 4 * V::kWidth) {
        const auto a = V::load_values(blocks[b + k / kBlock].values + k % kBlock);
        sums[k / kBlock] = V::wide_multiply_add(sums[k / kBlock], V::load(w + k), a);
      }
    }
    d.sums[i] = V::total(sums[0], sums[1]) + (V::kSigned ? 0 : header->offset);
  }
}

}  // namespace
}  // namespace dragoman
