// The formats that kernels share, and the table of kernels that each instruction set fills.
//
// Without VNNI the fastest multiply (vpmaddubsw) gives 16-bit sums, and widening each of them
// halves the speed. So both operands are quantised with headroom. Of a block of 32 values, the
// 16 that meet in one 16-bit lane form a group. A group of weights has a Euclidean norm of at
// most kWeightNorm, and a group of activations at most kActivationNorm. By Cauchy-Schwarz their
// dot product fits 16 bits, so a kernel widens once a block, and every sum is still exact.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#define DRAGOMAN_UNROLL _Pragma("GCC unroll 16")

namespace dragoman {

constexpr int kBlock = 32;
constexpr int kPanel = 16;    // Columns stored together: four values of each fill a cache line.
constexpr int kPadding = 64;  // Rows of floats, and the columns of matrices, are padded to this.
constexpr int kLanes = 8;     // d_k is a multiple of this, and tables by head are padded to it.
constexpr int kZeroPoint = 128;

constexpr int kWeightNorm = 192;
constexpr int kActivationNorm = 170;
constexpr int kRoundingNorm = 2;  // The most that rounding adds to a group's norm: sqrt(16) / 2.
constexpr int kPairSum = 128;     // Bounds the sum of two neighbours, or vpmaddubsw saturates.
static_assert(kWeightNorm * kActivationNorm <= INT16_MAX && 255 * kPairSum <= INT16_MAX);

using Half = uint16_t;  // IEEE binary16

// A quantised row of activations is a RowHeader followed by Blocks. Weights are stored unsigned,
// plus kZeroPoint; the offsets cancel that.
struct RowHeader {
  float scale;
  int32_t offset;  // -kZeroPoint * (sum of the row)
};

struct Block {
  int8_t values[kBlock];
  uint16_t offsets[2];  // -kZeroPoint * (sum of the group), modulo 2^16; only with headroom
};

// A row that is mostly zero, as after a ReLU, is also kept as a SparseHeader followed by Quads.
struct SparseHeader : RowHeader {
  int32_t quads;
};

struct Quad {
  int8_t values[4];  // Not all are zero.
  int32_t input;     // of the first
};

struct Matrix {
  int columns = 0;             // a multiple of kPadding
  int blocks = 0;              // inputs / kBlock
  uint8_t* weights = nullptr;  // [columns / kPanel, inputs / 4, kPanel, 4]
  float* scale = nullptr;      // [columns]
  float* bias = nullptr;       // [columns]
};

// out[r, c] (+)= rows[r] . matrix[column + c] + bias, for c below Kernels::columns. With sparse
// rows, c is below kPadding.
struct Product {
  const Matrix* matrix;
  int column;
  const uint8_t* rows;
  size_t row_bytes;
  int row_count;
  float* out;
  size_t out_stride;
  bool accumulate;
};

// The integer sums of one row with some of a matrix's columns.
struct Dots {
  const uint8_t* row;
  int blocks;
  const uint8_t* columns;  // [any, blocks * kBlock]: each column's weights in one piece
  const int32_t* chosen;   // [count]
  int count;
  int32_t* sums;  // out: [count]
};

struct Norm {
  float* gain = nullptr;  // [padded size], zero in the padding; null for no norm
  float* bias = nullptr;
  int size = 0;
  bool centre = true;  // layer norm; otherwise RMS norm
  float epsilon = 0;
};

// One query's attention over `count` cache entries. Scores are not scaled: W^Q holds that factor.
struct Attend {
  const float* query;          // [heads, d_k]
  const Half* const* entries;  // [count]
  int count;
  size_t keys, values;  // where in an entry its [heads, d_k] keys and values start
  int heads, d_k;
  const float* bias;  // [2 * reach + 1, padded heads] by key position - query position, or null
  int reach, position;
  float* weights;  // out, after the softmax: see attention_index
  float* out;      // out: [heads, d_k]
  // The entries that the next call will read at the same offsets. They are only prefetched.
  const Half* const* next_entries = nullptr;
  int next_count = 0;
};

constexpr int kKeyBlock = 32;

// One head's query. It sees the entries from `first` up to `count`.
struct Query {
  const float* vector;         // [d_k]
  const Half* const* entries;  // [count]; they are a path in a tree of entries, from its root
  int first, count;
  float* weights;  // scratch: [count], padded to kKeyBlock
  float* out;      // out: [d_k]
};

// Some queries that attend to the same head of keys and values.
struct AttendTile {
  const Query* queries;
  int count;
  size_t keys, values;  // where in an entry that head's key and value start
  int d_k;
  float scale;     // of the scores
  float* scratch;  // [kKeyBlock, d_k]
};

enum class Activation { relu, gelu, gelu_tanh, swish };

// Every size is a multiple of kBlock, and that of a norm or a quantised row one of kPadding.
struct Kernels {
  const char* name;
  int columns;
  void (*product)(const Product&);
  void (*sparse_product)(const Product&);
  void (*dots)(const Dots&);
  // Writes the sparse form of a quantised row of `size` values.
  void (*sparsen)(const uint8_t* row, int size, uint8_t* sparse);
  // Uses all 8 bits if this set's products sum in 32 bits, and so need no headroom.
  void (*quantise)(const float* x, int size, uint8_t* row);
  // x = scale * H (signs * x), where `size` is a power of two from 64. `signs` may be null.
  void (*hadamard)(float* x, const float* signs, float scale, int size);
  void (*normalise)(const Norm&, const float* x, int size, float* out);
  void (*activate)(Activation, float* x, const float* gate, int size);  // gate may be null
  // An SSRU: cell = f * cell + (1 - f) * x, where f is the gate's sigmoid; stream += relu(cell).
  void (*recur)(const float* x, const float* gate, int size, float* cell, float* stream);
  void (*to_half)(const float* x, int size, Half* out);
  void (*attend)(const Attend&);
  void (*attend_tile)(const AttendTile&);
  float (*maximum)(const float* x, int size);
  float (*sum_exp)(const float* x, int size, float shift);  // sum of exp(x - shift)
  float (*exponentiate)(float* x, int size, float shift);   // x = exp(x - shift); gives their sum
  void (*at_least)(const float* x, int size, float least, uint32_t* bits);  // a bit for each x
};

Kernels portable_kernels();
Kernels avx2_kernels();
Kernels avx_vnni_kernels();
Kernels avx512_kernels();
Kernels avx512_vnni_kernels();
Kernels neon_kernels();

// Portable, and also the twins of two kernels that not every set has a version of.
void sparsen(const uint8_t* row, int size, uint8_t* sparse);
void quantise_with_headroom(const float* x, int size, uint8_t* row);

std::vector<Kernels> supported_kernels();  // Those that this processor runs, fastest first.

// Internal linkage: a copy compiled for one instruction set must not serve another.
static constexpr int round_up(int n, int multiple) {
  return (n + multiple - 1) / multiple * multiple;
}
static constexpr int group_of(int input) { return input / 2 % 2; }
static constexpr size_t quantised_bytes(int size) {
  return round_up(sizeof(RowHeader) + size / kBlock * sizeof(Block), 64);
}
static constexpr size_t sparse_bytes(int size) {
  return round_up(sizeof(SparseHeader) + size / 4 * sizeof(Quad), 64);
}
// Attend::weights is [padded heads / kLanes, count padded to an even number, kLanes].
static constexpr size_t attention_index(int count, int entry, int head) {
  return (size_t(head / kLanes) * round_up(count, 2) + entry) * kLanes + head % kLanes;
}
static constexpr size_t weight_index(int blocks, int column, int input) {
  return (size_t(column / kPanel) * blocks * kBlock + input / 4 * 4) * kPanel +
         column % kPanel * 4 + input % 4;
}

}  // namespace dragoman
