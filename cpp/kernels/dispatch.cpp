// Asks the processor, and the system, which instruction sets may be used.
#include "kernels/kernels.h"

#if defined(DRAGOMAN_X86)
#include <cpuid.h>
#elif defined(DRAGOMAN_ARM) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace dragoman {
namespace {

#if defined(DRAGOMAN_X86)

// Not __builtin_cpu_supports, which knows AVX-VNNI only in some compilers, and does not link in
// all.
std::vector<Kernels> fast_kernels() {
  struct Leaf {
    unsigned a = 0, b = 0, c = 0, d = 0;
    Leaf(unsigned leaf, unsigned part) { __get_cpuid_count(leaf, part, &a, &b, &c, &d); }
  };
  const auto has = [](unsigned bits, int bit) { return bits >> bit & 1; };
  const Leaf basic(1, 0), extended(7, 0), later(7, 1);
  const bool fma = has(basic.c, 12), xgetbv = has(basic.c, 27), f16c = has(basic.c, 29);
  if (!fma || !xgetbv || !f16c || !has(extended.b, 5)) return {};

  unsigned saved, high;  // The registers that the system saves.
  asm volatile("xgetbv" : "=a"(saved), "=d"(high) : "c"(0));
  if ((saved & 0x6) != 0x6) return {};
  const bool avx512 = (saved & 0xe0) == 0xe0 && has(extended.b, 16) && has(extended.b, 30);

  std::vector<Kernels> found;
  if (avx512 && has(extended.c, 11)) found.push_back(avx512_vnni_kernels());
  if (extended.a >= 1 && has(later.a, 4)) found.push_back(avx_vnni_kernels());
  if (avx512) found.push_back(avx512_kernels());
  found.push_back(avx2_kernels());
  return found;
}

#elif defined(DRAGOMAN_ARM) && defined(__linux__)

std::vector<Kernels> fast_kernels() {
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) return {neon_kernels()};
  return {};
}

#elif defined(DRAGOMAN_ARM) && defined(__APPLE__)

std::vector<Kernels> fast_kernels() { return {neon_kernels()}; }  // Every Arm Mac has them.

#else

std::vector<Kernels> fast_kernels() { return {}; }

#endif

}  // namespace

std::vector<Kernels> supported_kernels() {
  static const std::vector<Kernels> found = [] {
    std::vector<Kernels> all = fast_kernels();
    all.push_back(portable_kernels());
    return all;
  }();
  return found;
}

}  // namespace dragoman
