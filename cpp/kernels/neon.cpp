// The products for Arm NEON with its dot-product instructions.
#include <arm_neon.h>

#include "kernels/table.h"

namespace dragoman {
namespace {

struct Neon {
  using Vector = int32x4_t;
  static constexpr int kWidth = 4, kVectors = 4;
  static constexpr bool kWide = true, kSigned = true;

  static Vector load(const uint8_t* p) {
    return vreinterpretq_s32_u8(veorq_u8(vld1q_u8(p), vdupq_n_u8(kZeroPoint)));
  }
  static Vector load_values(const int8_t* p) { return vreinterpretq_s32_s8(vld1q_s8(p)); }
  static Vector broadcast(int32_t x) { return vdupq_n_s32(x); }
  static Vector multiply_add(Vector sum, Vector w, Vector a) {
    return vdotq_s32(sum, vreinterpretq_s8_s32(w), vreinterpretq_s8_s32(a));
  }
  static Vector wide_multiply_add(Vector sum, Vector w, Vector a) {
    return multiply_add(sum, w, a);
  }
  static int32_t total(Vector a, Vector b) { return vaddvq_s32(a + b); }
  static void finish(Vector sum, float row_scale, const float* scale, const float* bias,
                     bool accumulate, float* out) {
    const float32x4_t y =
        vcvtq_f32_s32(sum) * vmulq_n_f32(vld1q_f32(scale), row_scale) + vld1q_f32(bias);
    vst1q_f32(out, accumulate ? vld1q_f32(out) + y : y);
  }
};

}  // namespace

Kernels neon_kernels() { return table<Neon>("neon"); }

}  // namespace dragoman
