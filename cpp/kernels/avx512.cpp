// The kernels for AVX-512BW, and with DRAGOMAN_VNNI for AVX-512 VNNI: the build compiles both.
#define DRAGOMAN_AVX512

#include "kernels/attention.h"
#include "kernels/attention_tiles.h"
#include "kernels/tiles.h"

namespace dragoman {
namespace {

struct Avx512 {
  using Vector = __m512i;
  static constexpr int kWidth = 16, kVectors = 4;
  static constexpr bool kSigned = false;
#ifdef DRAGOMAN_VNNI
  static constexpr bool kWide = true;
#else
  static constexpr bool kWide = false;
#endif

  static Vector load(const uint8_t* p) { return _mm512_loadu_si512(p); }
  static Vector broadcast(int32_t x) { return _mm512_set1_epi32(x); }
  static Vector multiply_add(Vector sum, Vector w, Vector a) {
#ifdef DRAGOMAN_VNNI
    sum = _mm512_dpbusd_epi32(sum, w, a);
#else
    sum = _mm512_add_epi16(sum, _mm512_maddubs_epi16(w, a));
#endif
#ifndef DRAGOMAN_EMULATE
    asm("" : "+v"(sum));  // Or the compiler reorders the sums, and runs out of registers.
#endif
    return sum;
  }
  static Vector widen_add(Vector sum, Vector narrow) {
    return _mm512_add_epi32(sum, _mm512_madd_epi16(narrow, _mm512_set1_epi16(1)));
  }
  static Vector wide_multiply_add(Vector sum, Vector w, Vector a) {
    return kWide ? multiply_add(sum, w, a) : widen_add(sum, _mm512_maddubs_epi16(w, a));
  }
  static void finish(Vector sum, float row_scale, const float* scale, const float* bias,
                     bool accumulate, float* out) {
    const Floats y =
        __builtin_convertvector(Integers(sum), Floats) * (row_scale * dragoman::load(scale)) +
        dragoman::load(bias);
    store(out, accumulate ? dragoman::load(out) + y : y);
  }
};

// Sixteen columns at a time, whose sums are then totalled together.
void wide_dots(const Dots& d) {
  const auto* header = reinterpret_cast<const RowHeader*>(d.row);
  const auto* blocks = reinterpret_cast<const Block*>(header + 1);
  for (int first = 0; first < d.count; first += kFloats) {
    const uint8_t* columns[kFloats];
    DRAGOMAN_UNROLL
    for (int c = 0; c < kFloats; ++c)
      columns[c] =
          d.columns + size_t(d.chosen[first + c < d.count ? first + c : first]) * d.blocks * kBlock;
    // The columns are scattered, so the processor would not fetch the next ones by itself.
    for (int c = first + kFloats; c < first + 2 * kFloats && c < d.count; ++c)
      __builtin_prefetch(d.columns + size_t(d.chosen[c]) * d.blocks * kBlock, 0, 2);
    Integers sums[kFloats] = {};
    for (int b = 0; b < d.blocks; b += 2) {
      const float* values[] = {reinterpret_cast<const float*>(blocks[b].values),
                               reinterpret_cast<const float*>(blocks[b + 1].values)};
      const auto a = __m512i(load_octets(values));
      DRAGOMAN_UNROLL
      for (int c = 0; c < kFloats; ++c)
        sums[c] = Integers(
            Avx512::wide_multiply_add(__m512i(sums[c]), Avx512::load(columns[c] + b * kBlock), a));
    }
    const Integers found = totals(sums);
    for (int c = 0; c < kFloats && first + c < d.count; ++c)
      d.sums[first + c] = found[c] + header->offset;
  }
}

// It packs the quads that are not zero with one instruction for each block.
void wide_sparsen(const uint8_t* row, int size, uint8_t* sparse) {
  const auto* blocks = reinterpret_cast<const Block*>(row + sizeof(RowHeader));
  auto* quads = reinterpret_cast<Quad*>(sparse + sizeof(SparseHeader));
  int32_t count = 0;
  for (int b = 0; b < size / kBlock; ++b) {
    using Eight = int32_t __attribute__((vector_size(32)));
    Eight values;
    std::memcpy(&values, blocks[b].values, kBlock);
    const Eight inputs = Eight{0, 4, 8, 12, 16, 20, 24, 28} + b * kBlock;
    const auto both = __m512i(__builtin_shufflevector(values, inputs, 0, 8, 1, 9, 2, 10, 3, 11, 4,
                                                      12, 5, 13, 6, 14, 7, 15));
    const auto kept = _mm512_test_epi64_mask(both, _mm512_set1_epi64(0xffffffff));
    _mm512_storeu_si512(quads + count, _mm512_maskz_compress_epi64(kept, both));
    count += __builtin_popcount(kept);
  }
  *reinterpret_cast<SparseHeader*>(sparse) = {*reinterpret_cast<const RowHeader*>(row), count};
}

void quantise_fully(const float* x, int size, uint8_t* row) {
  const float scale = full_scale(x, size), inverse = 1 / scale;
  auto* header = reinterpret_cast<RowHeader*>(row);
  auto* block = reinterpret_cast<Block*>(header + 1);
  Integers sums = {};
  for (int k = 0; k < size; k += kBlock, ++block)
    sums += store_rounded(block->values, load(x + k) * inverse) +
            store_rounded(block->values + kFloats, load(x + k + kFloats) * inverse);
  // The sum is below 2^24, and so exact in a float.
  *header = {scale, -kZeroPoint * int32_t(total(__builtin_convertvector(sums, Floats)))};
}

Kernels table(const char* name) {
  static const Kernels narrow = avx2_kernels();
  Kernels kernels = narrow;
  kernels.name = name;
  kernels.columns = Avx512::kVectors * Avx512::kWidth;
  kernels.product = product<Avx512>;
  kernels.sparse_product = sparse_product<Avx512>;
  kernels.dots = wide_dots;
  kernels.sparsen = wide_sparsen;
  if (Avx512::kWide) kernels.quantise = quantise_fully;
  kernels.normalise = normalise;
  kernels.activate = activate;
  kernels.recur = recur;
  kernels.to_half = to_half;
  kernels.attend = [](const Attend& a) { (a.d_k % kFloats ? narrow.attend : attend)(a); };
  kernels.attend_tile = [](const AttendTile& a) {
    (a.d_k % kFloats ? narrow.attend_tile : attend_tile)(a);
  };
  kernels.maximum = maximum;
  kernels.sum_exp = sum_exp;
  kernels.at_least = at_least;
  return kernels;
}

}  // namespace

#ifdef DRAGOMAN_VNNI
Kernels avx512_vnni_kernels() { return table("avx512-vnni"); }
#else
Kernels avx512_kernels() { return table("avx512"); }
#endif

}  // namespace dragoman
