// The products for AVX-512BW, and with DRAGOMAN_VNNI for AVX-512 VNNI: the build compiles both.
// With DRAGOMAN_EMULATE, SIMDe stands in for the instructions, so that any x86 machine tests them.
#ifdef DRAGOMAN_EMULATE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#undef _mm512_madd_epi16  // SIMDe 0.7.4 gives this alias the wrong arguments.
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#else
#include <immintrin.h>
#endif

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
    // Plain loops, which the compiler turns into single instructions, and which need no emulation.
    int32_t sums[kWidth];
    float y[kWidth];
    std::memcpy(sums, &sum, sizeof sums);
    for (int c = 0; c < kWidth; ++c) y[c] = float(sums[c]) * (row_scale * scale[c]) + bias[c];
    const __m512 result = _mm512_loadu_ps(y);
    _mm512_storeu_ps(out, accumulate ? _mm512_add_ps(_mm512_loadu_ps(out), result) : result);
  }
};

// The other kernels are bound by memory, and stay those of AVX2.
Kernels table(const char* name) {
  Kernels kernels = avx2_kernels();
  kernels.name = name;
  kernels.columns = Avx512::kVectors * Avx512::kWidth;
  kernels.product = product<Avx512>;
  kernels.sparse_product = sparse_product<Avx512>;
  if (Avx512::kWide) kernels.quantise_finely = avx2_quantise_fully;
  return kernels;
}

}  // namespace

#ifdef DRAGOMAN_VNNI
Kernels avx512_vnni_kernels() { return table("avx512-vnni"); }
#else
Kernels avx512_kernels() { return table("avx512"); }
#endif

}  // namespace dragoman
