// The products for AVX2, and with DRAGOMAN_VNNI for AVX-VNNI: the build compiles both.
// With DRAGOMAN_EMULATE, SIMDe stands in for the VNNI instruction.
#include <immintrin.h>
#ifdef DRAGOMAN_EMULATE
#include <simde/x86/avx512/dpbusd.h>
#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
#endif

#include "kernels/table.h"

namespace dragoman {
namespace {

struct Avx2 {
  using Vector = __m256i;
  static constexpr int kWidth = 8, kVectors = 2;
  static constexpr bool kWide = false, kSigned = false;

  static Vector load(const uint8_t* p) {
    return _mm256_load_si256(reinterpret_cast<const Vector*>(p));
  }
  static Vector load_values(const int8_t* p) {
    return _mm256_loadu_si256(reinterpret_cast<const Vector*>(p));
  }
  static Vector broadcast(int32_t x) { return _mm256_set1_epi32(x); }
  static Vector multiply_add(Vector sum, Vector w, Vector a) {
    sum = _mm256_add_epi16(sum, _mm256_maddubs_epi16(w, a));
    asm("" : "+x"(sum));  // Or the compiler reorders the sums, and runs out of registers.
    return sum;
  }
  static Vector widen_add(Vector sum, Vector narrow) {
    return _mm256_add_epi32(sum, _mm256_madd_epi16(narrow, _mm256_set1_epi16(1)));
  }
  static Vector wide_multiply_add(Vector sum, Vector w, Vector a) {
    return widen_add(sum, _mm256_maddubs_epi16(w, a));
  }
  static int32_t total(Vector a, Vector b) {
    const Vector both = _mm256_add_epi32(a, b);
    __m128i x = _mm_add_epi32(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1));
    x = _mm_add_epi32(x, _mm_shuffle_epi32(x, 0b01001110));
    return _mm_cvtsi128_si32(_mm_add_epi32(x, _mm_shuffle_epi32(x, 0b10110001)));
  }
  static void finish(Vector sum, float row_scale, const float* scale, const float* bias,
                     bool accumulate, float* out) {
    const __m256 y =
        _mm256_cvtepi32_ps(sum) * (row_scale * _mm256_loadu_ps(scale)) + _mm256_loadu_ps(bias);
    _mm256_storeu_ps(out, accumulate ? _mm256_loadu_ps(out) + y : y);
  }
};

#ifdef DRAGOMAN_VNNI
struct AvxVnni : Avx2 {
  static constexpr bool kWide = true;

  static Vector multiply_add(Vector sum, Vector w, Vector a) {
    sum = _mm256_dpbusd_avx_epi32(sum, w, a);
    asm("" : "+x"(sum));
    return sum;
  }
  static Vector wide_multiply_add(Vector sum, Vector w, Vector a) {
    return multiply_add(sum, w, a);
  }
};
#endif

}  // namespace

#ifdef DRAGOMAN_VNNI
Kernels avx_vnni_kernels() { return table<AvxVnni>("avx-vnni"); }
#else
Kernels avx2_kernels() { return table<Avx2>("avx2"); }
#endif

}  // namespace dragoman
