// The little that the engine's tests need. pytest builds and runs them: tests/test_cpp.py.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "kernels/kernels.h"

#define CHECK(condition)                                                   \
  do {                                                                     \
    if (!(condition)) {                                                    \
      std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
      std::exit(1);                                                        \
    }                                                                      \
  } while (false)

namespace dragoman {

using Values = std::vector<float>;

inline bool close(const Values& a, const Values& b, float tolerance) {
  return std::ranges::equal(
      a, b, [&](float x, float y) { return std::abs(x - y) <= tolerance * (1 + std::abs(y)); });
}

struct Random {
  std::mt19937 engine{1};

  int between(int least, int most) { return std::uniform_int_distribution(least, most)(engine); }
  std::vector<float> normal(size_t count, float deviation = 1) {
    std::vector<float> values(count);
    std::normal_distribution<float> distribution(0, deviation);
    for (float& value : values) value = distribution(engine);
    return values;
  }
};

void test_kernels(const Kernels& kernels);
void test_decoding(const Kernels& kernels);
void test_packed_head(const Kernels& kernels);
void test_decoder_only_kernels(const Kernels& kernels);
void test_decoder_only(const Kernels& kernels);

}  // namespace dragoman
