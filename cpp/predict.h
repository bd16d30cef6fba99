// The output projection, fused with the softmax and the choice of the best ids. A row's logits
// exist only a chunk at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "products.h"
#include "workspace.h"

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

// Log-probabilities are those of the whole vocabulary or shortlist, whatever a row is allowed.
struct Prediction {
  int k;
  const uint8_t* shortlisted;  // [rows], or null for none
  IdLists allowed;             // An empty list allows all.
  IdLists banned, wanted;
  int32_t* ids;             // out: [rows, k], best first, ties by id; -1 where there are too few
  float* log_probs;         // out: [rows, k]
  float* wanted_log_probs;  // out: [rows, wanted.width]
};

// Another model of an ensemble, with its decoder's output for the same rows.
struct Peer {
  const Matrix* output;
  Rows rows;
};

// Some of a step's rows, on their way from the decoder's output to a Prediction.
struct Choice {
  const Matrix& output;
  int vocab_size;
  const Kernels& kernels;
  Workspace& work;
  std::span<const uint8_t> suppressed;  // by id: those never to be chosen
  const Prediction& prediction;
  Rows rows;
  const int* places;            // [rows.count]: each one's row of the prediction
  std::span<const Peer> peers;  // The logits are the mean of theirs and the model's.
};

// Keeps the best ids that one row may choose, of those that it is offered in any order.
class Best {
 public:
  static constexpr Candidate kNobody{-INFINITY, -1};

  // `kept` is [k], sorted, and starts out as nobody.
  Best(const Choice& choice, int row, Candidate* kept);

  float least() const { return kept_.back().logit; }
  void offer(float logit, int id) {
    if (logit >= least()) consider({logit, id});
  }
  // Writes the row's results. The logits of its wanted ids are already in their place.
  void finish(float most, float sum);

 private:
  void consider(const Candidate& candidate);

  const Choice& choice_;
  const int place_;
  const std::span<Candidate> kept_;
};

void predict(const Choice& choice);

}  // namespace dragoman
