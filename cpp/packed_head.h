// One head's keys and values for a long source, in int8 and laid out like the model's matrices.
//
// A spectrogram has 1,500 positions. In floats its attention would cost more than all the
// encoder's products, and each step of the decoder would read twice as much memory. Here Q K^T
// and the product with V are done by the kernels of those products.
//
// Keys and values are stored without their mean. The softmax cancels that of the keys. That of the
// values is added afterwards, and so stands in for the weights that are too small for 8 bits.
#pragma once

#include "kernels/kernels.h"
#include "workspace.h"

namespace dragoman {

class PackedHead {
 public:
  static constexpr int kQueriesAtOnce = 12;

  // `d_k` is a multiple of kPadding. Each thread's scratch has to be reserved before any use.
  static size_t bytes(int count, int d_k);
  static void reserve(Workspace::Local& local, int count, int d_k);

  PackedHead(const Kernels& kernels, uint8_t* memory, int count, int d_k);

  // Each is [count, d_k], with rows that are `stride` apart.
  void pack(const float* keys, const float* values, size_t stride, Workspace::Local& local) const;

  // For up to kQueriesAtOnce queries. Each one's result depends on that query alone.
  void attend(const float* queries, size_t query_stride, int rows, float* out, size_t out_stride,
              Workspace::Local& local) const;
  // Afterwards a query's weights are here, as multiples of the largest.
  const float* weights(int row, const Workspace::Local& local) const;

 private:
  Matrix keys() const;
  Matrix values(int chunk) const;
  float* mean_value() const;
  void pack_column(const float* x, const Matrix& matrix, int column, uint8_t* scratch) const;

  const Kernels& kernels_;
  uint8_t* memory_;
  int count_, padded_, d_k_;
};

}  // namespace dragoman
