#include "decoder_only/mixing.h"

#include <bit>
#include <cmath>
#include <random>

namespace dragoman {
namespace {

// The standard fixes the numbers of this generator. Each of the two transforms has its own signs.
const float* signs(int transform) {
  static const std::vector<float> all = [] {
    std::mt19937 generator(1);
    std::vector<float> values(2 * kWidestRow);
    for (float& value : values) value = generator() >> 31 ? -1.f : 1.f;
    return values;
  }();
  return all.data() + transform * kWidestRow;
}

}  // namespace

// A Hadamard transform needs a power of two. Any other row gets two transforms, which overlap: one
// on its start and one on its end.
void mix(const Kernels& kernels, float* x, int size) {
  const int part = int(std::bit_floor(unsigned(size)));
  const float scale = 1 / std::sqrt(float(part));
  kernels.hadamard(x, signs(0), scale, part);
  if (part < size) kernels.hadamard(x + size - part, signs(1), scale, part);
}

void unmix(const Kernels& kernels, float* x, int size) {
  const int part = int(std::bit_floor(unsigned(size)));
  for (int transform = part < size ? 1 : 0; transform >= 0; --transform) {
    float* own = transform ? x + size - part : x;
    kernels.hadamard(own, nullptr, 1 / std::sqrt(float(part)), part);
    for (int i = 0; i < part; ++i) own[i] *= signs(transform)[i];
  }
}

}  // namespace dragoman
