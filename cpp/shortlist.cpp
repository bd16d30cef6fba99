#include "shortlist.h"

#include <bit>

namespace dragoman {
namespace {

// An id is listed if its rough logit would be among so many best of the sample. That gives about
// Sketch::kStride times as many ids, and nothing has to be sorted or stored.
constexpr int kBestOfSample = 48;
constexpr int kBisections = 10;
constexpr int kSlice = 2048;  // Ids. Their listed columns fit into the second-level cache.
constexpr int kGroup = 6;     // Rows whose thresholds one task finds.
constexpr int kChunk = 256, kStride = kChunk + 16;

// Columns [first, first + count) of a product.
void multiply(const Kernels& kernels, const Rows& rows, const Matrix& matrix, int first, int count,
              float* out, size_t stride) {
  for (int c = 0; c < count; c += kernels.columns)
    kernels.product(
        {&matrix, first + c, rows.data, rows.stride, rows.count, out + c, stride, false});
}

int count_bits(const uint32_t* bits, int words) {
  int count = 0;
  for (int word = 0; word < words; ++word) count += std::popcount(bits[word]);
  return count;
}

// About the largest value that kBestOfSample of the sample reach, and no more than that. Bisection
// is several times as fast as selection here, since counting has no branch to mispredict.
float threshold_of(const Kernels& kernels, float* sample, int count, uint32_t* bits) {
  const int padded = round_up(count, kBlock);
  std::fill(sample + count, sample + padded, -INFINITY);
  const auto reaching = [&](float least) {
    kernels.at_least(sample, padded, least, bits);
    return count_bits(bits, padded / kBlock);
  };
  if (count < kBestOfSample) return -INFINITY;
  float high = kernels.maximum(sample, padded),
        low = *std::min_element(sample, sample + kBestOfSample);
  for (int round = 0; round < kBisections; ++round) {
    const float middle = (low + high) / 2;
    (reaching(middle) >= kBestOfSample ? low : high) = middle;
  }
  return low;
}

// Writes the ids whose bits are set, in order, and gives their count.
int listed_ids(const uint32_t* bits, int vocab_size, int32_t* ids) {
  int count = 0;
  // Words of 64 bits halve the loops, whose ends the processor cannot foresee.
  for (int first = 0; first < vocab_size; first += 64) {
    const uint64_t high = first + 32 < vocab_size ? bits[first / 32 + 1] : 0;
    for (uint64_t left = bits[first / 32] | high << 32; left; left &= left - 1)
      ids[count++] = first + std::countr_zero(left);
  }
  while (ids[count - 1] >= vocab_size) --count;
  return count;
}

void set_bits(uint32_t* bits, std::span<const int> ids, int vocab_size) {
  for (const int id : ids)
    if (id >= 0 && id < vocab_size) bits[id / 32] |= 1u << id % 32;
}

// The ids that a row has listed, and the integer sum of each one's product.
struct Listed {
  int32_t *ids, *sums;
  int count;
};

// Predicts a row from the true logits of its listed ids.
void rescore(const Model& model, const Choice& choice, int row, const Listed& listed,
             Workspace::Local& local) {
  const Prediction& p = choice.prediction;
  const int place = choice.places[row], vocab_size = model.shape.vocab_size;
  const int32_t *ids = listed.ids, *sums = listed.sums;
  const int count = listed.count, padded = round_up(count, kBlock);
  const auto known = [&](int id) { return id >= 0 && id < vocab_size; };
  const auto wanted = p.wanted.of(place);
  float* logits = local.logits.data();
  const float scale = reinterpret_cast<const RowHeader*>(choice.rows.row(row))->scale;
  for (int i = 0; i < count; ++i)
    logits[i] = float(sums[i]) * (scale * model.output.scale[ids[i]]) + model.output.bias[ids[i]];
  std::fill(logits + count, logits + padded, -INFINITY);

  const auto logit_of = [&](int id) {
    return logits[std::lower_bound(ids, ids + count, id) - ids];
  };
  for (size_t i = 0; i < wanted.size(); ++i)
    if (known(wanted[i]))
      p.wanted_log_probs[size_t(place) * p.wanted.width + i] = logit_of(wanted[i]);
  std::fill_n(local.best.data(), p.k, Best::kNobody);
  Best best(choice, row, local.best.data());
  const float most = choice.kernels.maximum(logits, padded);
  for (const int id : best.allowed())
    if (known(id)) best.offer(logit_of(id), id);
  if (best.allowed().empty())
    best.offer_all({logits, size_t(count)}, most, [&](int i) { return ids[i]; });
  best.finish(most, choice.kernels.sum_exp(logits, padded, most));
}

}  // namespace

void predict_sketched(const Model& model, const Choice& choice,
                      const std::span<const int>* sources) {
  const Sketch& sketch = model.sketch;
  const Kernels& kernels = choice.kernels;
  Workspace& work = choice.work;
  const int count = choice.rows.count, rank = sketch.projection.columns;
  const int columns = sketch.words.columns, vocab_size = model.shape.vocab_size;
  const size_t capacity = round_up(count, 32), words = round_up(columns / 32, 16);
  const size_t sample_stride = std::max(rank, sketch.sample.columns) + 16;
  const Rows sketched{work.sketched.reserve(capacity * quantised_bytes(rank)),
                      quantised_bytes(rank), count};
  float* thresholds = work.thresholds.reserve(capacity);
  uint32_t* listed = work.listed.reserve(capacity * words);
  const size_t outputs = model.output.columns;
  for (Workspace::Local& local : work.local) {
    local.logits.reserve(std::max({capacity * kStride, kGroup * sample_stride, outputs}));
    local.best.reserve(choice.prediction.k);
  }

  work.pool->run((count + kGroup - 1) / kGroup, [&](int group, int thread) {
    const int first = group * kGroup, size = std::min(kGroup, count - first);
    float* x = work.local[thread].logits.data();
    multiply(kernels, choice.rows.part(first, size), sketch.projection, 0, rank, x, sample_stride);
    for (int r = 0; r < size; ++r)
      kernels.quantise(x + r * sample_stride, rank, sketched.row(first + r));
    multiply(kernels, sketched.part(first, size), sketch.sample, 0, sketch.sample.columns, x,
             sample_stride);
    for (int r = 0; r < size; ++r)
      thresholds[first + r] = threshold_of(kernels, x + r * sample_stride, sketch.sampled,
                                           listed + (first + r) * words);
  });

  work.pool->run((columns + kChunk - 1) / kChunk, [&](int chunk, int thread) {
    const int first = chunk * kChunk, size = std::min(kChunk, columns - first);
    float* rough = work.local[thread].logits.data();
    multiply(kernels, sketched, sketch.words, first, size, rough, kStride);
    for (int r = 0; r < count; ++r)
      kernels.at_least(rough + r * kStride, size, thresholds[r], listed + r * words + first / 32);
  });

  std::vector<Listed> lists(count);
  size_t total = 0;
  for (int r = 0; r < count; ++r) {
    uint32_t* bits = listed + r * words;
    std::fill_n(bits, Sketch::kCommon / 32, ~0u);
    if (model.shape.tie_inputs) set_bits(bits, sources[r], vocab_size);
    set_bits(bits, choice.prediction.allowed.of(choice.places[r]), vocab_size);
    set_bits(bits, choice.prediction.wanted.of(choice.places[r]), vocab_size);
    total += lists[r].count = count_bits(bits, (vocab_size + 31) / 32);
  }
  int32_t* next = work.listed_ids.reserve(std::bit_ceil(2 * total));
  for (Listed& list : lists) {
    list.ids = next;
    list.sums = next + list.count;
    next += 2 * list.count;
  }
  work.pool->run(count, [&](int r, int) {
    lists[r].count = listed_ids(listed + r * words, vocab_size, lists[r].ids);
  });

  // Rows list many of the same ids. Taking a slice of the vocabulary for all rows in turn, each
  // column is read from memory once, and after that from the cache.
  const int slice = count == 1 && work.pool->threads() == 1 ? vocab_size : kSlice;
  work.pool->run((vocab_size + slice - 1) / slice, [&](int index, int) {
    for (int r = 0; r < count; ++r) {
      const Listed& list = lists[r];
      const int32_t* from = std::lower_bound(list.ids, list.ids + list.count, index * slice);
      const int32_t* to = std::lower_bound(list.ids, list.ids + list.count, (index + 1) * slice);
      kernels.dots({choice.rows.row(r), model.output.blocks, model.columns, from, int(to - from),
                    list.sums + (from - list.ids)});
    }
  });

  work.pool->run(
      count, [&](int r, int thread) { rescore(model, choice, r, lists[r], work.local[thread]); });
}

}  // namespace dragoman
