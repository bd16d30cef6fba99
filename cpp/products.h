// Shares a matrix product out among threads. They split its columns and rows, and never a sum.
#pragma once

#include "kernels/kernels.h"
#include "pool.h"

namespace dragoman {

// Quantised rows in the workspace, valid until the next pass.
struct Rows {
  uint8_t* data;
  size_t stride;
  int count;

  uint8_t* row(int r) const { return data + r * stride; }
  Rows part(int first, int size) const { return {row(first), stride, size}; }
};

// Rows of a power-of-two length would all fall into the same few sets of the processor's cache.
inline size_t stride_of(int columns) { return size_t(columns) + 16; }

// A whole product, by a kernel that makes so many columns at a time. `out` has a row of
// stride_of(matrix.columns) for each of `rows`.
void share_out(Pool& pool, void (*kernel)(const Product&), int columns, const Rows& rows,
               const Matrix& matrix, float* out, bool accumulate);

}  // namespace dragoman
