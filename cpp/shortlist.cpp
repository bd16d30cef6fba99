#include "shortlist.h"

#include <array>
#include <bit>

namespace dragoman {
namespace {

// An id is listed if its rough logit would be among so many best of the sample. That gives about
// Sketch::kStride times as many ids, and nothing has to be sorted or stored.
constexpr int kBestOfSample = 48;
constexpr int kGroup = 6;  // Rows whose thresholds one task finds.
constexpr int kChunk = 256, kStride = kChunk + 16;

// Columns [first, first + count) of a product.
void multiply(const Kernels& kernels, const Rows& rows, const Matrix& matrix, int first, int count,
              float* out, size_t stride) {
  for (int c = 0; c < count; c += kernels.columns)
    kernels.product(
        {&matrix, first + c, rows.data, rows.stride, rows.count, out + c, stride, false});
}

float threshold_of(std::span<const float> sample) {
  std::array<float, kBestOfSample> best;
  best.fill(-INFINITY);
  for (const float logit : sample) {
    if (!(logit > best.back())) continue;
    size_t i = best.size() - 1;
    for (; i > 0 && logit > best[i - 1]; --i) best[i] = best[i - 1];
    best[i] = logit;
  }
  return best.back();
}

// Writes the ids whose bits are set, in order, and gives their count.
int listed_ids(const uint32_t* bits, int vocab_size, int32_t* ids) {
  int count = 0;
  for (int first = 0; first < vocab_size; first += 32)
    for (uint32_t left = bits[first / 32]; left; left &= left - 1)
      ids[count++] = first + std::countr_zero(left);
  while (ids[count - 1] >= vocab_size) --count;
  return count;
}

void set_bits(uint32_t* bits, std::span<const int> ids, int vocab_size) {
  for (const int id : ids)
    if (id >= 0 && id < vocab_size) bits[id / 32] |= 1u << id % 32;
}

// Predicts a row from the true logits of the ids whose bits are set, and of those that the row's
// constraints name.
void rescore(const Model& model, const Choice& choice, int row, uint32_t* bits,
             Workspace::Local& local) {
  const Prediction& p = choice.prediction;
  const int place = choice.places[row], vocab_size = model.shape.vocab_size;
  set_bits(bits, p.allowed.of(place), vocab_size);
  set_bits(bits, p.wanted.of(place), vocab_size);
  int32_t* ids = local.ids.data();
  const int count = listed_ids(bits, vocab_size, ids), padded = round_up(count, kBlock);
  const auto known = [&](int id) { return id >= 0 && id < vocab_size; };
  const auto wanted = p.wanted.of(place);
  int32_t* sums = local.sums.data();
  float* logits = local.logits.data();
  const uint8_t* state = choice.rows.row(row);
  choice.kernels.dots({state, model.output.blocks, model.columns, ids, count, sums});
  const float scale = reinterpret_cast<const RowHeader*>(state)->scale;
  for (int i = 0; i < count; ++i)
    logits[i] = float(sums[i]) * (scale * model.output.scale[ids[i]]) + model.output.bias[ids[i]];
  std::fill(logits + count, logits + padded, -INFINITY);

  for (size_t i = 0; i < wanted.size(); ++i)
    if (known(wanted[i]))
      p.wanted_log_probs[size_t(place) * p.wanted.width + i] =
          logits[std::lower_bound(ids, ids + count, wanted[i]) - ids];
  std::fill_n(local.best.data(), p.k, Best::kNobody);
  Best best(choice, row, local.best.data());
  for (int i = 0; i < count; ++i) best.offer(logits[i], ids[i]);
  const float most = choice.kernels.maximum(logits, padded);
  best.finish(most, choice.kernels.sum_exp(logits, padded, most));
}

}  // namespace

void predict_sketched(const Model& model, const Choice& choice,
                      const std::span<const int>* sources) {
  const Sketch& sketch = model.sketch;
  const Kernels& kernels = choice.kernels;
  Workspace& work = choice.work;
  const int count = choice.rows.count, rank = sketch.projection.columns;
  const int columns = sketch.words.columns;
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
    local.ids.reserve(outputs);
    local.sums.reserve(outputs);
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
      thresholds[first + r] = threshold_of({x + r * sample_stride, size_t(sketch.sampled)});
  });

  work.pool->run((columns + kChunk - 1) / kChunk, [&](int chunk, int thread) {
    const int first = chunk * kChunk, size = std::min(kChunk, columns - first);
    float* rough = work.local[thread].logits.data();
    multiply(kernels, sketched, sketch.words, first, size, rough, kStride);
    for (int r = 0; r < count; ++r)
      kernels.at_least(rough + r * kStride, size, thresholds[r], listed + r * words + first / 32);
  });

  work.pool->run(count, [&](int r, int thread) {
    uint32_t* bits = listed + r * words;
    std::fill_n(bits, Sketch::kCommon / 32, ~0u);
    if (model.shape.tie_inputs) set_bits(bits, sources[r], model.shape.vocab_size);
    rescore(model, choice, r, bits, work.local[thread]);
  });
}

}  // namespace dragoman
