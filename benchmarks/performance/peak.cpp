// Prints the processor's int8 peak in GOP/s: multiply-adds from registers, on argv[1] threads.
// Build it with -march=native. Without VNNI, this is the engine's own instruction pair, which
// sums in 16 bits. The usual three instructions, which widen every sum, reach about half of it.
#include <immintrin.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#if defined(__AVX512VNNI__)
using Vector = __m512i;
#define MULTIPLY_ADD(sum, a, b) _mm512_dpbusd_epi32(sum, a, b)
#elif defined(__AVX512BW__)
using Vector = __m512i;
#define MULTIPLY_ADD(sum, a, b) _mm512_add_epi16(sum, _mm512_maddubs_epi16(a, b))
#else
using Vector = __m256i;
#define MULTIPLY_ADD(sum, a, b) _mm256_add_epi16(sum, _mm256_maddubs_epi16(a, b))
#endif

constexpr long kRounds = 20'000'000;
constexpr int kSums = 12;

void multiply() {
  Vector sums[kSums] = {}, a = {}, b = {};
  for (long round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (Vector& sum : sums) {
      asm volatile("" : "+v"(a), "+v"(b));
      sum = MULTIPLY_ADD(sum, a, b);
      asm volatile("" : "+v"(sum));
    }
  }
}

int main(int argc, char** argv) {
  const int count = argc > 1 ? std::atoi(argv[1]) : 1;
  double best = 0;
  for (int attempt = 0; attempt < 15; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::thread> threads;
    for (int i = 0; i < count; ++i) threads.emplace_back(multiply);
    for (std::thread& thread : threads) thread.join();
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, 2.0 * sizeof(Vector) * kSums * kRounds * count / seconds.count() / 1e9);
  }
  std::printf("%.1f\n", best);
}
