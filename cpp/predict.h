// The output projection, fused with the softmax and the choice of the best ids. A row's logits
// exist only a chunk at a time.
#pragma once

#include <algorithm>
#include <span>

#include "forward.h"

namespace dragoman {

// A list of ids for each row, padded with -1.
struct IdLists {
  const int32_t* ids = nullptr;
  int width = 0;

  std::span<const int32_t> of(int row) const {
    const int32_t* first = ids + size_t(row) * width;
    return {first, std::find(first, first + width, -1)};
  }
};

// Log-probabilities are those of the whole vocabulary, whatever a row is allowed.
struct Prediction {
  int k;
  IdLists allowed;  // An empty list allows all.
  IdLists banned, wanted;
  int32_t* ids;             // out: [rows, k], best first, ties by id; -1 where there are too few
  float* log_probs;         // out: [rows, k]
  float* wanted_log_probs;  // out: [rows, wanted.width]
};

// `suppressed` has a flag for each id of the vocabulary, set for those never to be chosen.
void predict(const Matrix& output, std::span<const uint8_t> suppressed, const Kernels& kernels,
             Workspace& workspace, const Rows& rows, const Prediction& prediction);

}  // namespace dragoman
