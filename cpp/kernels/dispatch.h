#pragma once

#include <vector>

#include "kernels/kernels.h"

namespace dragoman {

// The kernels that this processor runs, fastest first.
inline std::vector<Kernels> supported_kernels() {
  std::vector<Kernels> found;
#ifdef DRAGOMAN_X86
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (__builtin_cpu_supports("avx512bw")) {
      if (__builtin_cpu_supports("avx512vnni")) found.push_back(avx512_vnni_kernels());
      found.push_back(avx512_kernels());
    }
    found.push_back(avx2_kernels());
  }
#endif
  found.push_back(portable_kernels());
  return found;
}

}  // namespace dragoman
