#include "predict.h"

namespace dragoman {
namespace {

// Fixed, so that the softmax sums in one order on any number of threads.
constexpr int kChunk = 256;
constexpr int kStride = kChunk + 16;

bool better(const Candidate& a, const Candidate& b) {
  return a.logit > b.logit || (a.logit == b.logit && a.id < b.id);
}

bool contains(std::span<const int32_t> ids, int id) {
  return std::ranges::find(ids, id) != ids.end();
}

// `logits` are those of the ids from `first` on.
void take_wanted(const Prediction& p, int place, std::span<const float> logits, int first) {
  const auto wanted = p.wanted.of(place);
  for (size_t i = 0; i < wanted.size(); ++i)
    if (const auto at = size_t(wanted[i] - first); at < logits.size())
      p.wanted_log_probs[size_t(place) * p.wanted.width + i] = logits[at];
}

// `logits` is [rows, kStride], for so many ids from `first` on.
void project(const Kernels& kernels, const Peer& of, int first, int count, float* logits) {
  const Rows& rows = of.rows;
  for (int c = 0; c < count; c += kernels.columns)
    kernels.product(
        {of.output, first + c, rows.data, rows.stride, rows.count, logits + c, kStride, false});
}

// A running mean, which leaves the logits just as they are if all models agree.
void mix_in_peers(const Choice& choice, int first, int count, float* logits, float* scratch) {
  for (size_t peer = 0; peer < choice.peers.size(); ++peer) {
    project(choice.kernels, choice.peers[peer], first, count, scratch);
    const float share = 1.f / float(peer + 2);
    for (size_t row = 0; row < size_t(choice.rows.count) * kStride; row += kStride)
      for (size_t i = row; i < row + count; ++i) logits[i] += (scratch[i] - logits[i]) * share;
  }
}

}  // namespace

Best::Best(const Choice& choice, int row, Candidate* kept)
    : choice_(choice),
      place_(choice.places[row]),
      kept_(kept, choice.prediction.k),
      allowed_(choice.prediction.allowed.of(place_)),
      banned_(choice.prediction.banned.of(place_)) {}

void Best::consider(const Candidate& candidate) {
  if (!better(candidate, kept_.back()) || choice_.suppressed[candidate.id] ||
      contains(banned_, candidate.id) ||
      (!allowed_.empty() && std::ranges::count(kept_, candidate.id, &Candidate::id)))
    return;
  size_t i = kept_.size() - 1;
  for (; i > 0 && better(candidate, kept_[i - 1]); --i) kept_[i] = kept_[i - 1];
  kept_[i] = candidate;
}

void Best::finish(float most, float sum) {
  const Prediction& p = choice_.prediction;
  const float log_sum = std::log(sum);
  for (int i = 0; i < p.k; ++i) {
    p.ids[size_t(place_) * p.k + i] = kept_[i].id;
    p.log_probs[size_t(place_) * p.k + i] = kept_[i].logit - most - log_sum;
  }
  float* wanted = p.wanted_log_probs + size_t(place_) * p.wanted.width;
  for (int i = 0; i < p.wanted.width; ++i) wanted[i] = wanted[i] - most - log_sum;
}

void predict(const Choice& choice) {
  const Matrix& output = choice.output;
  const Kernels& kernels = choice.kernels;
  const Rows& rows = choice.rows;
  Workspace& work = choice.work;
  const int vocab_size = choice.vocab_size;
  const int chunks = (output.columns + kChunk - 1) / kChunk;
  const size_t k = choice.prediction.k, capacity = round_up(rows.count, 32);
  float* totals = work.chunk_totals.reserve(2 * chunks * capacity);  // [chunks, rows, (most, sum)]
  for (Workspace::Local& local : work.local) {
    local.logits.reserve((choice.peers.empty() ? 1 : 2) * capacity * kStride);
    std::fill_n(local.best.reserve(capacity * k), rows.count * k, Best::kNobody);
  }
  // Whisper wants all its times, which are the last ids. The chunks before them need not look.
  int least_wanted = vocab_size;
  for (int r = 0; r < rows.count; ++r)
    for (const int id : choice.prediction.wanted.of(choice.places[r]))
      least_wanted = std::min(least_wanted, id);
  const auto kept = [&](int thread, int row) { return work.local[thread].best.data() + row * k; };

  work.pool->run(chunks, [&](int chunk, int thread) {
    const int first = chunk * kChunk;
    const int padded = std::min(kChunk, output.columns - first),
              real = std::min(kChunk, vocab_size - first);
    float* logits = work.local[thread].logits.data();
    project(kernels, {&output, rows}, first, padded, logits);
    mix_in_peers(choice, first, padded, logits, logits + capacity * kStride);
    for (int r = 0; r < rows.count; ++r, logits += kStride) {
      std::fill(logits + real, logits + padded, -INFINITY);
      float* total = totals + 2 * (size_t(chunk) * rows.count + r);
      total[0] = kernels.maximum(logits, padded);
      total[1] = kernels.sum_exp(logits, padded, total[0]);
      if (first + real > least_wanted)
        take_wanted(choice.prediction, choice.places[r], {logits, size_t(real)}, first);
      Best best(choice, r, kept(thread, r));
      for (const int id : best.allowed())
        if (id >= first && id < first + real) best.offer(logits[id - first], id);
      if (best.allowed().empty())
        best.offer_all({logits, size_t(real)}, total[0], [&](int i) { return first + i; });
    }
  });

  work.pool->run(rows.count, [&](int r, int) {
    const auto total = [&](int chunk) { return totals + 2 * (size_t(chunk) * rows.count + r); };
    float most = -INFINITY, sum = 0;
    for (int c = 0; c < chunks; ++c) most = std::max(most, total(c)[0]);
    for (int c = 0; c < chunks; ++c)
      sum += total(c)[1] * std::exp(std::max(total(c)[0] - most, -60.f));

    Best best(choice, r, kept(0, r));
    for (int thread = 1; thread < work.pool->threads(); ++thread)
      for (const Candidate& other : std::span(kept(thread, r), k))
        if (other.id >= 0) best.offer(other.logit, other.id);
    best.finish(most, sum);
  });
}

}  // namespace dragoman
