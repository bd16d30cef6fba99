// Tests each set of kernels that can run here, and prints its name.
#include "check.h"

int main() {
  using namespace dragoman;
#ifdef DRAGOMAN_EMULATE
  const std::vector<Kernels> all = {avx512_vnni_kernels(), avx_vnni_kernels(), avx512_kernels()};
#else
  const std::vector<Kernels> all = supported_kernels();
#endif
  for (const Kernels& kernels : all) {
    test_kernels(kernels);
    test_decoding(kernels);
    test_packed_head(kernels);
    test_decoder_only_kernels(kernels);
    test_decoder_only(kernels);
    std::puts(kernels.name);
  }
}
