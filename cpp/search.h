// Beam search's bookkeeping. Its plain twin is search/beam.py, whose stages and results it has.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "decoding.h"
#include "guide.h"
#include "timestamps.h"

namespace dragoman {

enum class Stopping { early, unbeaten_now, unbeaten_ever };

// How one sentence is searched. Lengths count tokens, the end token included.
struct Request {
  int beam = 1, given = 0, min_length = 0, limit = 1;
  double gap = INFINITY;
  bool shortlisted = false;
  double length_penalty = 1;
  bool paper_penalty = false;
  Stopping stopping = Stopping::early;
  double start_log_prob = 0, floor = -INFINITY;
  int no_repeat_ngram = 0;
  std::vector<int> prefix;  // The output begins with these tokens.
  Guide guide;
  Timestamps timestamps;
};

struct Hypothesis {
  std::vector<int> tokens;
  double log_prob, score;
  bool ended;
};

struct Result {
  int slot;
  std::vector<Hypothesis> hypotheses;  // best first
};

using Reward = std::pair<int32_t, double>;  // an id, and its bonus

// What a constraint says of the token that follows one hypothesis, as in search/constraints.py.
struct Limits {
  std::vector<int32_t> allowed, banned;  // An empty `allowed` allows all.
  std::vector<Reward> rewards;
  double backoff_penalty = 0;
};

// A row that continues a constrained one.
struct Heir {
  int row, parent, token;
};

class Search {
 public:
  Search(Decoding& decoding, int start_id, int end_id)
      : decoding_(decoding), start_id_(start_id), end_id_(end_id) {}

  // `slot` is one that the decoding has just given. Gives the sentence's row.
  int add(int slot, Request request);
  // Gives the former number of each row that is left.
  std::vector<int> drop(const std::vector<int>& slots);

  // Holds for the next step. The hypotheses that follow from such a row are not recombined.
  void constrain(int row, Limits limits);
  const std::vector<Heir>& heirs() const { return heirs_; }

  // Steps until a sentence is done, `seconds` have passed, or there are heirs to constrain.
  std::vector<Result> run(double seconds);

 private:
  struct Row {
    int slot, parent, token, length;
    int node;  // of its last token in the sentence's tree, or -1
    double log_prob;
    uint64_t suffix;  // its last three tokens
  };

  struct Node {
    int token, parent;
  };

  struct Sentence {
    Request request;
    std::vector<Node> tree;
    std::vector<Hypothesis> finished;

    double penalty(int length) const;
    std::vector<int> tokens(int node) const;
    void finish(const Row& row, bool ended);
    bool is_settled(const Row& best) const;
  };

  void complete_limits(int row);
  void predict();
  std::vector<Result> advance();
  void rank(int first, int last);
  void select(Sentence& sentence);
  bool recombines(const Row& candidate, size_t first) const;

  Decoding& decoding_;
  const int start_id_, end_id_;
  std::vector<Sentence> sentences_;  // by slot
  std::vector<Row> rows_;

  std::vector<Limits> limits_;        // by row
  std::vector<uint8_t> constrained_;  // by row
  std::vector<Heir> heirs_;

  // A step's tables, by row. They are kept only so that a step allocates nothing.
  std::vector<int32_t> slots_, parents_, tokens_, allowed_, banned_, wanted_, best_ids_;
  std::vector<uint8_t> shortlisted_;
  std::vector<float> best_log_probs_, wanted_log_probs_;
  std::vector<Row> candidates_, next_rows_;
  std::vector<int32_t> ids_;
  std::vector<double> scores_;
};

}  // namespace dragoman
