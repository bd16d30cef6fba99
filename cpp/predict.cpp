#include "predict.h"

#include <cmath>

namespace dragoman {
namespace {

constexpr int kChunk =
    256;  // Fixed, so that the softmax sums in one order on any number of threads.
constexpr int kStride = kChunk + 16;
constexpr Candidate kNobody{-INFINITY, -1};

bool better(const Candidate& a, const Candidate& b) {
  return a.logit > b.logit || (a.logit == b.logit && a.id < b.id);
}

// `best` is sorted, best first.
void offer(const Candidate& candidate, std::span<Candidate> best) {
  if (!better(candidate, best.back())) return;
  size_t i = best.size() - 1;
  for (; i > 0 && better(candidate, best[i - 1]); --i) best[i] = best[i - 1];
  best[i] = candidate;
}

bool contains(std::span<const int32_t> ids, int id) {
  return std::ranges::find(ids, id) != ids.end();
}

// Takes what one row needs from its logits for the ids from `first` on.
void select(const Prediction& p, int row, std::span<const float> logits, float most, int first,
            std::span<const uint8_t> suppressed, std::span<Candidate> best) {
  const int end = first + int(logits.size());
  const auto wanted = p.wanted.of(row);
  for (size_t i = 0; i < wanted.size(); ++i)
    if (wanted[i] >= first && wanted[i] < end)
      p.wanted_log_probs[size_t(row) * p.wanted.width + i] = logits[wanted[i] - first];
  if (most < best.back().logit) return;

  const auto allowed = p.allowed.of(row), banned = p.banned.of(row);
  for (int id = first; id < end; ++id) {
    if (logits[id - first] < best.back().logit) continue;
    if (!suppressed[id] && (allowed.empty() || contains(allowed, id)) && !contains(banned, id))
      offer({logits[id - first], id}, best);
  }
}

}  // namespace

void predict(const Matrix& output, std::span<const uint8_t> suppressed, const Kernels& kernels,
             Workspace& work, const Rows& rows, const Prediction& p) {
  const int vocab_size = int(suppressed.size()), chunks = (output.columns + kChunk - 1) / kChunk;
  const size_t k = p.k, capacity = round_up(rows.count, 32);
  float* totals = work.chunk_totals.reserve(2 * chunks * capacity);  // [chunks, rows, (most, sum)]
  for (Workspace::Local& local : work.local) {
    local.logits.reserve(capacity * kStride);
    std::fill_n(local.best.reserve(capacity * k), rows.count * k, kNobody);
  }
  std::fill_n(p.wanted_log_probs, size_t(rows.count) * p.wanted.width, -INFINITY);
  const auto best_of = [&](int thread, int row) {
    return std::span(work.local[thread].best.data() + row * k, k);
  };

  work.pool.run(chunks, [&](int chunk, int thread) {
    const int first = chunk * kChunk;
    const int padded = std::min(kChunk, output.columns - first),
              real = std::min(kChunk, vocab_size - first);
    float* logits = work.local[thread].logits.data();
    for (int c = 0; c < padded; c += kernels.columns)
      kernels.product(
          {&output, first + c, rows.data, rows.stride, rows.count, logits + c, kStride, false});
    for (int r = 0; r < rows.count; ++r, logits += kStride) {
      std::fill(logits + real, logits + padded, -INFINITY);
      float* total = totals + 2 * (size_t(chunk) * rows.count + r);
      total[0] = kernels.maximum(logits, padded);
      total[1] = kernels.sum_exp(logits, padded, total[0]);
      select(p, r, {logits, size_t(real)}, total[0], first, suppressed, best_of(thread, r));
    }
  });

  work.pool.run(rows.count, [&](int r, int) {
    const auto total = [&](int chunk) { return totals + 2 * (size_t(chunk) * rows.count + r); };
    float most = -INFINITY, sum = 0;
    for (int c = 0; c < chunks; ++c) most = std::max(most, total(c)[0]);
    for (int c = 0; c < chunks; ++c)
      sum += total(c)[1] * std::exp(std::max(total(c)[0] - most, -60.f));
    const float log_sum = std::log(sum);

    const auto best = best_of(0, r);
    for (int thread = 1; thread < work.pool.threads(); ++thread)
      for (const Candidate& candidate : best_of(thread, r)) offer(candidate, best);
    for (size_t i = 0; i < k; ++i) {
      p.ids[r * k + i] = best[i].id;
      p.log_probs[r * k + i] = best[i].logit - most - log_sum;
    }
    for (float& wanted : std::span(p.wanted_log_probs + size_t(r) * p.wanted.width, p.wanted.width))
      wanted = wanted - most - log_sum;
  });
}

}  // namespace dragoman
