// Sixteen floats in AVX-512. floats_avx2.h says what each operation does.
// With DRAGOMAN_EMULATE, SIMDe stands in for the instructions, so that any x86 machine tests them.
#pragma once

#include <immintrin.h>

#ifdef DRAGOMAN_EMULATE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#undef _mm512_madd_epi16  // SIMDe 0.7.4 gives this alias the wrong arguments.
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#endif

#include "kernels/kernels.h"

namespace dragoman {
namespace {

using Floats = float __attribute__((vector_size(64)));
using Integers = int32_t __attribute__((vector_size(64)));
constexpr int kFloats = 16;

Floats load(const float* p) { return _mm512_loadu_ps(p); }
void store(float* p, Floats x) { _mm512_storeu_ps(p, x); }
Floats all(float x) { return _mm512_set1_ps(x); }
Floats fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
Floats max(Floats a, Floats b) { return _mm512_max_ps(a, b); }
Floats min(Floats a, Floats b) { return _mm512_min_ps(a, b); }
Floats abs(Floats x) { return _mm512_abs_ps(x); }
Floats sqrt(Floats x) { return _mm512_sqrt_ps(x); }
float first_lane(Floats x) { return x[0]; }

// Exchanges each lane i with the lane i ^ bit.
Floats swapped(Floats x, int bit) {
  return _mm512_permutexvar_ps(
      __m512i(Integers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} ^ bit), x);
}
Floats swap_neighbours(Floats x) { return swapped(x, 1); }
Floats swap_pairs(Floats x) { return swapped(x, 2); }
Floats swap_halves(Floats x) { return swapped(x, 4); }

Floats joined(__m256 low, __m256 high) {
  return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}
Floats load_octets(const float* const* p) {
  return joined(_mm256_loadu_ps(p[0]), _mm256_loadu_ps(p[1]));
}
template <class F>
Floats across_octets(Floats x, F f) {
  return f(x, swapped(x, 8));
}

#ifdef DRAGOMAN_EMULATE  // SIMDe 0.7.4 lacks these.
Floats load(const Half* p) {
  const auto* octets = reinterpret_cast<const __m128i*>(p);
  return joined(_mm256_cvtph_ps(_mm_loadu_si128(octets)),
                _mm256_cvtph_ps(_mm_loadu_si128(octets + 1)));
}
void store(Half* p, Floats x) {
  for (int i = 0; i < kFloats; ++i) p[i] = _cvtss_sh(x[i], _MM_FROUND_TO_NEAREST_INT);
}
#else
Floats load(const Half* p) {
  return _mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(p)));
}
void store(Half* p, Floats x) {
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(p), _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}
#endif

Floats by_sign(Floats x, Floats positive, Floats negative) {
  return Integers(x) < 0 ? negative : positive;
}

uint32_t lanes_at_least(Floats x, Floats least) { return _mm512_cmp_ps_mask(x, least, _CMP_GE_OQ); }

Floats add_to_exponent(Floats x, Floats shifted) {
  return Floats(Integers(x) + Integers(_mm512_slli_epi32(__m512i(shifted), 23)));
}

// The totals of N vectors, each spread over kFloats / N neighbouring lanes.
template <int N = kFloats, class Vector>
[[gnu::always_inline]] inline Vector totals(const Vector* x) {
  if constexpr (N == 1) {
    return x[0];
  } else {
    const Vector a = totals<N / 2>(x), b = totals<N / 2>(x + N / 2);
    return __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28,
                                   30) +
           __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
  }
}

// Rounds to bytes, and gives them as integers too.
Integers store_rounded(int8_t* p, Floats x) {
  const Floats bias = all(0x1.8p23f);  // Adding it leaves the nearest integer in the low bits.
  const Integers rounded = Integers(x + bias) - Integers(bias);
  _mm_storeu_si128(reinterpret_cast<__m128i*>(p), _mm512_cvtsepi32_epi8(__m512i(rounded)));
  return rounded;
}

}  // namespace
}  // namespace dragoman
