#include "products.h"

#include <algorithm>

namespace dragoman {
namespace {

constexpr int kRowsInCache = 192;  // A product takes so many rows at a time, to keep them in L2.

}  // namespace

void share_out(Pool& pool, void (*kernel)(const Product&), int columns, const Rows& rows,
               const Matrix& matrix, float* out, bool accumulate) {
  const size_t stride = stride_of(matrix.columns);
  const int strips = matrix.columns / columns;
  const int parts = std::max((rows.count + kRowsInCache - 1) / kRowsInCache,
                             std::min(rows.count, pool.threads() / strips));
  pool.run(parts * strips, [&](int task, int) {
    const int part = task / strips, column = task % strips * columns;
    const int first = rows.count * part / parts, last = rows.count * (part + 1) / parts;
    kernel({&matrix, column, rows.row(first), rows.stride, last - first,
            out + first * stride + column, stride, accumulate});
  });
}

}  // namespace dragoman
