// Quantises and packs weights into the layout that kernels/kernels.h describes.
#pragma once

#include "kernels/kernels.h"

namespace dragoman {

// `weights` is [outputs, inputs], and `bias` is [outputs] or null. Each output has its own scale.
void pack(const float* weights, const float* bias, int outputs, int inputs, Matrix& matrix);

// Writes one output's weights to out[blocks * kBlock]: an embedding's lookup.
void unpack(const Matrix& matrix, int column, float* out);

}  // namespace dragoman
