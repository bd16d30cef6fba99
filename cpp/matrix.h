// Puts weights into the layouts that kernels/kernels.h describes.
#pragma once

#include "kernels/kernels.h"

namespace dragoman {

// `weights` is [outputs, inputs], and `bias` is [outputs] or null. Each output has its own scale.
void pack(const float* weights, const float* bias, int outputs, int inputs, Matrix& matrix);

// Writes one output's weights to out[blocks * kBlock]: an embedding's lookup.
void unpack(const Matrix& matrix, int column, float* out);

// Writes every column's weights in one piece, as Dots wants them.
void by_column(const Matrix& matrix, uint8_t* columns);

}  // namespace dragoman
