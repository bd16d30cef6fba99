// Eight floats in two NEON registers. floats_avx2.h says what each operation does.
#pragma once

#include <arm_neon.h>

#include "kernels/kernels.h"

namespace dragoman {
namespace {

struct Floats {
  float32x4_t low, high;

  Floats() = default;
  Floats(float32x4_t low, float32x4_t high) : low(low), high(high) {}
  Floats(float x) : Floats(vdupq_n_f32(x), vdupq_n_f32(x)) {}
};

constexpr int kFloats = 8;

Floats operator+(Floats a, Floats b) { return {a.low + b.low, a.high + b.high}; }
Floats operator-(Floats a, Floats b) { return {a.low - b.low, a.high - b.high}; }
Floats operator*(Floats a, Floats b) { return {a.low * b.low, a.high * b.high}; }
Floats operator/(Floats a, Floats b) { return {a.low / b.low, a.high / b.high}; }
Floats operator-(Floats x) { return {-x.low, -x.high}; }
void operator+=(Floats& a, Floats b) { a = a + b; }

Floats load(const float* p) { return {vld1q_f32(p), vld1q_f32(p + 4)}; }
Floats load(const Half* p) {
  const float16x8_t x = vreinterpretq_f16_u16(vld1q_u16(p));
  return {vcvt_f32_f16(vget_low_f16(x)), vcvt_high_f32_f16(x)};
}
void store(float* p, Floats x) {
  vst1q_f32(p, x.low);
  vst1q_f32(p + 4, x.high);
}
void store(Half* p, Floats x) {
  vst1q_u16(p, vreinterpretq_u16_f16(vcvt_high_f16_f32(vcvt_f16_f32(x.low), x.high)));
}
Floats all(float x) { return x; }
Floats fma(Floats a, Floats b, Floats c) {
  return {vfmaq_f32(c.low, a.low, b.low), vfmaq_f32(c.high, a.high, b.high)};
}
Floats max(Floats a, Floats b) { return {vmaxnmq_f32(a.low, b.low), vmaxnmq_f32(a.high, b.high)}; }
Floats min(Floats a, Floats b) { return {vminnmq_f32(a.low, b.low), vminnmq_f32(a.high, b.high)}; }
Floats abs(Floats x) { return {vabsq_f32(x.low), vabsq_f32(x.high)}; }
Floats sqrt(Floats x) { return {vsqrtq_f32(x.low), vsqrtq_f32(x.high)}; }
Floats swap_neighbours(Floats x) { return {vrev64q_f32(x.low), vrev64q_f32(x.high)}; }
Floats swap_pairs(Floats x) { return {vextq_f32(x.low, x.low, 2), vextq_f32(x.high, x.high, 2)}; }
Floats swap_halves(Floats x) { return {x.high, x.low}; }
float first_lane(Floats x) { return vgetq_lane_f32(x.low, 0); }

Floats load_octets(const float* const* p) { return load(p[0]); }
template <class F>
Floats across_octets(Floats x, F) {
  return x;
}

Floats by_sign(Floats x, Floats positive, Floats negative) {
  return {vbslq_f32(vcltzq_f32(x.low), negative.low, positive.low),
          vbslq_f32(vcltzq_f32(x.high), negative.high, positive.high)};
}

uint32_t lanes_at_least(Floats x, Floats least) {
  const uint32x4_t low = {1, 2, 4, 8}, high = {16, 32, 64, 128};
  return vaddvq_u32((vcgeq_f32(x.low, least.low) & low) | (vcgeq_f32(x.high, least.high) & high));
}

Floats add_to_exponent(Floats x, Floats shifted) {
  const auto half = [](float32x4_t y, float32x4_t n) {
    const uint32x4_t exponent = vshlq_n_u32(vreinterpretq_u32_f32(n), 23);
    return vreinterpretq_f32_u32(vreinterpretq_u32_f32(y) + exponent);
  };
  return {half(x.low, shifted.low), half(x.high, shifted.high)};
}

Floats totals(const Floats* x) {
  const auto two = [&](int i) {
    return vpaddq_f32(x[i].low + x[i].high, x[i + 1].low + x[i + 1].high);
  };
  return {vpaddq_f32(two(0), two(2)), vpaddq_f32(two(4), two(6))};
}

int32_t round_block(Floats a, Floats b, Floats c, Floats d, int8_t* values) {
  const auto bytes = [](Floats x) {
    return vqmovn_s16(vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(x.low)), vcvtnq_s32_f32(x.high)));
  };
  const int8x16_t first = vcombine_s8(bytes(a), bytes(b)), second = vcombine_s8(bytes(c), bytes(d));
  vst1q_s8(values, first);
  vst1q_s8(values + 16, second);

  const int16x8_t pairs = vpadalq_s8(vpaddlq_s8(first), second);
  int16x4_t groups = vget_low_s16(pairs) + vget_high_s16(pairs);
  groups += vext_s16(groups, groups, 2);
  return vget_lane_s32(vreinterpret_s32_s16(groups), 0);
}

}  // namespace
}  // namespace dragoman
