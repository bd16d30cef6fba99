// The output projection, fused with the softmax and the choice of the best ids. A row's logits
// exist only a chunk at a time.
#pragma once

#include <algorithm>
#include <bit>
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

// Keeps the best ids that one row may choose, of those that it is offered in any order. A row with
// a list of allowed ids is to be offered only those.
class Best {
 public:
  static constexpr Candidate kNobody{-INFINITY, -1};

  // `kept` is [k], sorted, and starts out as nobody.
  Best(const Choice& choice, int row, Candidate* kept);

  // Offers the ids id_of(i) with the logits [i]. `logits` is padded to kBlock with -infinity, and
  // `most` is the largest of them.
  template <class F>
  void offer_all(std::span<const float> logits, float most, const F& id_of) {
    for (size_t first = 0; first < logits.size() && most >= least(); first += kBlock) {
      uint32_t bits;
      choice_.kernels.at_least(&logits[first], kBlock, least(), &bits);
      for (; bits; bits &= bits - 1)
        if (const size_t i = first + std::countr_zero(bits); i < logits.size())
          offer(logits[i], id_of(int(i)));
    }
  }
  void offer(float logit, int id) {
    if (logit >= least()) consider({logit, id});
  }
  std::span<const int32_t> allowed() const { return allowed_; }
  // Writes the row's results. The logits of its wanted ids are already in their place.
  void finish(float most, float sum);

 private:
  float least() const { return kept_.back().logit; }
  void consider(const Candidate& candidate);

  const Choice& choice_;
  const int place_;
  const std::span<Candidate> kept_;
  const std::span<const int32_t> allowed_, banned_;
};

void predict(const Choice& choice);

}  // namespace dragoman
