// Eight floats in AVX2, with FMA and F16C.
#pragma once

#include <immintrin.h>

#include "kernels/kernels.h"

namespace dragoman {
namespace {

using Floats = __m256;
constexpr int kFloats = 8;

Floats load(const float* p) { return _mm256_loadu_ps(p); }
Floats load(const Half* p) {
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(p)));
}
void store(float* p, Floats x) { _mm256_storeu_ps(p, x); }
Floats all(float x) { return _mm256_set1_ps(x); }
Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
Floats abs(Floats x) { return _mm256_andnot_ps(all(-0.f), x); }
Floats swap_neighbours(Floats x) { return _mm256_permute_ps(x, 0b10110001); }
Floats swap_pairs(Floats x) { return _mm256_permute_ps(x, 0b01001110); }
Floats swap_halves(Floats x) { return _mm256_permute2f128_ps(x, x, 1); }
Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
Floats sqrt(Floats x) { return _mm256_sqrt_ps(x); }
float first_lane(Floats x) { return x[0]; }

// A vector is made of octets, which have eight lanes each. This one is a single octet.
Floats load_octets(const float* const* p) { return load(p[0]); }
// Combines the octets with `f`, and puts the result in each of them.
template <class F>
Floats across_octets(Floats x, F) {
  return x;
}

void store(Half* p, Floats x) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(p), _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

Floats by_sign(Floats x, Floats positive, Floats negative) {
  return _mm256_blendv_ps(positive, negative, x);
}

// Bit i says whether lane i is.
uint32_t lanes_at_least(Floats x, Floats least) {
  return _mm256_movemask_ps(_mm256_cmp_ps(x, least, _CMP_GE_OQ));
}

// x * 2^n, where n is the integer in the low bits of `shifted`.
Floats add_to_exponent(Floats x, Floats shifted) {
  const __m256i exponent = _mm256_slli_epi32(_mm256_castps_si256(shifted), 23);
  return _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(x), exponent));
}

// Lane i of the result is the total of x[i].
Floats totals(const Floats* x) {
  const Floats low = _mm256_hadd_ps(_mm256_hadd_ps(x[0], x[1]), _mm256_hadd_ps(x[2], x[3]));
  const Floats high = _mm256_hadd_ps(_mm256_hadd_ps(x[4], x[5]), _mm256_hadd_ps(x[6], x[7]));
  return _mm256_permute2f128_ps(low, high, 0x20) + _mm256_permute2f128_ps(low, high, 0x31);
}

// Rounds a block to bytes, and gives the sums of its two groups in the low and the high 16 bits.
int32_t round_block(Floats a, Floats b, Floats c, Floats d, int8_t* values) {
  const __m256i shuffled =
      _mm256_packs_epi16(_mm256_packs_epi32(_mm256_cvtps_epi32(a), _mm256_cvtps_epi32(b)),
                         _mm256_packs_epi32(_mm256_cvtps_epi32(c), _mm256_cvtps_epi32(d)));
  const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(values),
                      _mm256_permutevar8x32_epi32(shuffled, order));

  const __m256i pairs = _mm256_maddubs_epi16(_mm256_set1_epi8(1), shuffled);
  __m128i groups = _mm_add_epi16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
  groups = _mm_add_epi16(groups, _mm_shuffle_epi32(groups, 0b01001110));
  groups = _mm_add_epi16(groups, _mm_shuffle_epi32(groups, 0b10110001));
  return _mm_cvtsi128_si32(groups);
}

}  // namespace
}  // namespace dragoman
