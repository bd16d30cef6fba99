// Spreads the few huge values of a row over all of it, so that one int8 scale suits the row.
//
// The mixing is orthogonal: random signs, and then a Hadamard transform (Ashkboos et al. 2024,
// QuaRot). Weights are mixed in the same way when they are packed, so a product does not change.
// Model folders store mixed weights, so the signs and the order of the steps are part of that
// format.
#pragma once

#include "kernels/kernels.h"

namespace dragoman {

constexpr int kWidestRow = 1 << 16;

// `size` is a multiple of kPadding. Every instruction set gives the same bits.
void mix(const Kernels& kernels, float* x, int size);
void unmix(const Kernels& kernels, float* x, int size);

}  // namespace dragoman
