// A vector of kFloats floats, with the operations that rows.h and attention.h are written in.
//
// Kernels instantiate no template of the standard library, and have internal linkage: the linker
// could otherwise pick their copy for code that runs on any processor.
#pragma once

#ifdef __aarch64__
#include "kernels/floats_neon.h"
#elif defined(DRAGOMAN_AVX512)
#include "kernels/floats_avx512.h"
#else
#include "kernels/floats_avx2.h"
#endif
