// Whole decodings of random models: this is what the sanitizers watch.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

#include "check.h"
#include "search.h"

namespace dragoman {
namespace {

constexpr int kVocabulary = 1201, kBest = 3;

void fill(Model& model, Random& random) {
  const Shape& s = model.shape;
  std::vector<float> values;
  const int sampled = model.sketch.sampled;
  model.pack([&](const std::string& name) {
    const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
    const int inputs = has("convolutions")       ? 3 * (has(".0.") ? s.mel_bands : s.d_model)
                       : has("feed_forward.out") ? s.hidden()
                       : has("attention.out")    ? s.inner()
                       : has("sketch.words") || has("sketch.sample") ? s.sketch_rank
                                                                     : s.d_model;
    const int outputs = has(".norm") || has(".embedding.") || has("damping") ? 1
                        : has("sketch.projection")                           ? s.sketch_rank
                        : has("sketch.sample")                               ? sampled
                        : has("recurrence")                                  ? 2 * s.width()
                        : has(".out.") || has("convolutions")                ? s.d_model
                        : has("positions")                                   ? s.max_positions
                        : has("feed_forward")    ? (s.gated ? 2 : 1) * s.hidden()
                        : has("self_attention")  ? 3 * s.inner()
                        : has("memory")          ? 2 * s.inner()
                        : has("cross_attention") ? s.inner()
                                                 : kVocabulary;
    values = random.normal(has("bias") ? 0 : size_t(outputs) * inputs, has(".norm") ? 1 : 0.2f);
    // Few of these units then fire, which calls for the sparse product.
    if (name == "decoder.layers.0.feed_forward.in.bias") values.assign(outputs, -3);
    return std::span<const float>(values);
  });
}

// Each sentence keeps two hypotheses that keep changing parents. Returns its log-probabilities.
std::vector<std::vector<float>> decode(const Model& model, const Kernels& kernels, int threads,
                                       const std::vector<std::vector<int>>& sources) {
  Workspace workspace(threads);
  Decoding decoding(model, kernels, workspace, {0});
  const std::vector<int> taken = decoding.add(sources);
  const size_t rows = 2 * sources.size();
  std::vector<int32_t> slots, parents(rows, -1), tokens(rows, 1), ids(rows * kBest);
  for (size_t r = 0; r < rows; ++r) slots.push_back(taken[r / 2]);
  const auto shortlisted = std::make_unique<uint8_t[]>(rows);
  for (size_t r = 1; r < rows; r += 2) shortlisted[r] = true;
  std::vector<float> log_probs(rows * kBest);
  std::vector<std::vector<float>> results(sources.size());
  for (int step = 0; step < 8; ++step) {
    const Prediction prediction{kBest,      shortlisted.get(), {},     {}, {},
                                ids.data(), log_probs.data(),  nullptr};
    workspace.set_threads(threads + step / 3);
    Decoding(model, kernels, workspace, {}).add({{1, 2}});  // Another one may use the scratch.
    decoding.step(slots, parents, tokens, prediction);
    for (size_t r = 0; r < rows; ++r) {
      CHECK(ids[r * kBest] > 0 && log_probs[r * kBest] < 0 &&
            log_probs[r * kBest] >= log_probs[r * kBest + 1]);
      results[r / 2].push_back(log_probs[r * kBest]);
      parents[r] = int(step % 2 ? r ^ 1 : r & ~size_t(1));
      tokens[r] = ids[parents[r] * kBest + r % 2];
    }
  }
  const std::vector<std::vector<int>> targets(sources.size(), std::vector<int>(50, 7));
  std::vector<float> alone, together;
  for (const auto& source : sources) {
    std::vector<float> weights(50 * source.size());
    decoding.align({source}, {targets[0]}, 1, weights.data());
    CHECK(std::abs(std::accumulate(weights.begin(), weights.end(), 0.0) - 50) < 1e-3);
    alone.insert(alone.end(), weights.begin(), weights.end());
  }
  together.resize(alone.size());
  decoding.align(sources, targets, 1, together.data());
  CHECK(together == alone);
  decoding.drop(taken);
  CHECK(decoding.cached_tokens() == 0);
  return results;
}

void check_search(const Model& model, const Kernels& kernels,
                  const std::vector<std::vector<int>>& sources) {
  Workspace workspace(2);
  Decoding decoding(model, kernels, workspace, {0});
  Search search(decoding, 0, 1);
  const std::vector<int> slots = decoding.add(sources);
  for (const int slot : slots)
    search.add(
        slot,
        {.beam = 1 + slot, .limit = 6, .gap = 3, .shortlisted = slot % 2 == 0, .prefix = {700, 9}});
  search.drop({slots.back()});
  for (size_t left = slots.size() - 1; left > 0;)
    for (const Result& result : search.run(0)) {
      const std::vector<int>& tokens = result.hypotheses.at(0).tokens;
      CHECK(tokens.size() >= 2 && tokens.size() <= 6 && tokens[0] == 700 && tokens[1] == 9);
      --left;
    }
  CHECK(decoding.cached_tokens() == 0);
}

// With itself a model predicts what it does alone, also where the two share their scratch.
void check_ensemble(const Model& model, const Kernels& kernels,
                    const std::vector<std::vector<int>>& sources) {
  const auto predicted = [&](bool joined) {
    Workspace workspace(2);
    Decoding first(model, kernels, workspace, {0}), peer(model, kernels, workspace, {0});
    const std::vector<int> slots = first.add(sources);
    if (joined) {
      first.join(peer, 1);
      peer.add(sources);
    }
    const size_t rows = slots.size();
    std::vector<int32_t> parents(rows, -1), tokens(rows, 1), ids(rows * kBest);
    std::vector<float> log_probs(rows * kBest), all;
    for (int step = 0; step < 3; ++step) {
      first.step(slots, parents, tokens,
                 {kBest, nullptr, {}, {}, {}, ids.data(), log_probs.data(), nullptr});
      all.insert(all.end(), log_probs.begin(), log_probs.end());
      std::iota(parents.begin(), parents.end(), 0);
      for (size_t r = 0; r < rows; ++r) tokens[r] = ids[r * kBest];
    }
    first.drop(slots);
    CHECK(first.cached_tokens() == 0 && peer.cached_tokens() == 0);
    return all;
  };
  CHECK(predicted(true) == predicted(false));
}

// Searches spectrograms with the rules of times, and gives the last one's result and attention.
Values listen(const Model& model, const Kernels& kernels, int threads,
              const std::vector<Values>& sounds) {
  constexpr int kFirstTime = 1000;
  Workspace workspace(threads);
  std::vector<int> times(kVocabulary - kFirstTime);
  std::iota(times.begin(), times.end(), kFirstTime);
  Decoding decoding(model, kernels, workspace, times);
  Search search(decoding, 991, 990);
  int heard = 0, slot = 0;
  for (const Values& sound : sounds) {
    slot = decoding.share(heard = decoding.listen(sound));
    search.add(slot, {.beam = 3,
                      .limit = 6,
                      .prefix = {},
                      .guide = {},
                      .timestamps = {kFirstTime, int(times.size()), 9, 0}});
  }
  std::vector<int> tokens;
  for (size_t done = 0; done < sounds.size();)
    for (const Result& result : search.run(1))
      if (++done; result.slot == slot) tokens = result.hypotheses[0].tokens;
  CHECK(tokens[0] >= kFirstTime && tokens[0] <= kFirstTime + 9);
  Values found(tokens.size() * sounds.back().size() / model.shape.mel_bands / 2);
  decoding.watch(heard, tokens, {{1, 1}}, found);
  found.insert(found.end(), tokens.begin(), tokens.end());
  return found;
}

void check_listening(const Kernels& kernels, Random& random) {
  Model model({.source_vocab_size = kVocabulary,
               .vocab_size = kVocabulary,
               .d_model = 40,
               .d_ff = 50,
               .heads = 2,
               .d_k = kPadding,
               .encoder_layers = 1,
               .decoder_layers = 2,
               .pre_norm = true,
               .norm_epsilon = 1e-5f,
               .positions = Positions::learned,
               .activation = Activation::gelu,
               .max_positions = 30,
               .mel_bands = 70});
  fill(model, random);
  const Values sound = random.normal(2 * 27 * 70);
  CHECK(listen(model, kernels, 3, {random.normal(2 * 70), sound}) ==
        listen(model, kernels, 1, {sound}));
}

}  // namespace

void test_decoding(const Kernels& kernels) {
  Random random;
  for (int family = 0; family < 3; ++family) {
    const bool t5 = family == 1, student = family == 2;
    Model model({.source_vocab_size = kVocabulary,
                 .vocab_size = kVocabulary,
                 .d_model = 40,
                 .d_ff = 70,
                 .heads = 3,
                 .d_k = 8,
                 .encoder_layers = 2,
                 .decoder_layers = 2,
                 .pre_norm = t5,
                 .rms_norm = t5,
                 .norm_epsilon = 1e-5f,
                 .positions = t5 ? Positions::relative : Positions::halves,
                 .reach = 4,
                 .gated = t5,
                 .tie_output = !t5,
                 .sketch_rank = t5 || student ? kPadding : 0,
                 .recurrent = student,
                 .start_embedding = !student});
    fill(model, random);
    std::vector<std::vector<int>> sources;
    for (int length : {1, 7, 260, 3, 20}) {
      sources.emplace_back(length);
      std::ranges::generate(sources.back(), [&] { return random.between(0, kVocabulary - 1); });
    }
    const auto together = decode(model, kernels, 1, sources);
    Model borrowed(model.shape, model.bytes());
    check_search(model, kernels, sources);
    check_ensemble(model, kernels, sources);
    std::vector<std::thread> callers;
    for (size_t i = 0; i < sources.size(); ++i)
      callers.emplace_back(
          [&, i] { CHECK(decode(borrowed, kernels, 2 + i % 2, {sources[i]})[0] == together[i]); });
    for (std::thread& caller : callers) caller.join();
  }
  check_listening(kernels, random);
}

}  // namespace dragoman
