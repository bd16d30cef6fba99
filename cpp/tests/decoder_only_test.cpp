// Passes through random decoder-only models, in which every size needs padding.
#include <cstring>
#include <map>
#include <numeric>
#include <stdexcept>

#include "check.h"
#include "decoder_only/decoding.h"

namespace dragoman::decoder_only {
namespace {

using Ids = std::vector<int32_t>;
constexpr int kVocabulary = 61, kSpelt = 50, kCapacity = 64, kBest = 2;

// Its tensors are made when the model asks for them, and laid out as the importer does it.
class RandomWeights {
 public:
  RandomWeights(const Shape& shape, Random& random) : s_(shape), random_(random) {}

  std::span<const uint8_t> find(const std::string& name) {
    if (!tensors_.contains(name)) {
      if (name.ends_with(".weights") || name.ends_with(".scale"))
        add_matrix(name.substr(0, name.rfind('.')));
      else
        add_gain(name);
    }
    return tensors_.at(name);
  }

 private:
  // An axis is made of `parts` equal parts, each with padding of its own.
  struct Axis {
    int real, padded, parts = 1;

    int size() const { return round_up(padded * parts, kPadding); }
    bool has(int i) const { return i < padded * parts && i % padded < real; }
  };

  void add_matrix(const std::string& name) {
    const Axis stream{s_.d_model, s_.width()}, hidden{s_.d_ff, s_.hidden()};
    Axis out{s_.vocab_size, s_.vocab_size}, in = stream;
    if (name.ends_with("attention.in")) out = {s_.d_k, s_.head(), s_.heads + 2 * s_.kv_heads};
    if (name.ends_with("feed_forward.in")) out = {s_.d_ff, s_.hidden(), 2};
    if (name.ends_with(".out")) out = stream;
    if (name.ends_with("attention.out")) in = {s_.d_k, s_.head(), s_.heads};
    if (name.ends_with("feed_forward.out")) in = hidden;
    const int outputs = out.size(), inputs = in.size();
    Values rows(size_t(outputs) * inputs);
    for (int i = 0; i < int(rows.size()); ++i)
      if (out.has(i / inputs) && in.has(i % inputs))
        rows[i] = float(int(random_.engine() % 201) - 100) / 400;
    pack_mixed(portable_kernels(), rows.data(), outputs, inputs,
               add(name + ".weights", rows.size()),
               reinterpret_cast<float*>(add(name + ".scale", outputs * sizeof(float))));
  }

  void add_gain(const std::string& name) {
    const int size = name.ends_with("q_norm") || name.ends_with("k_norm") ? s_.d_k : s_.d_model;
    Values gain = random_.normal(size, 0.1f);
    if (!name.ends_with("offset"))
      for (float& each : gain) each += 1;
    gain.resize(round_up(size, kPadding));
    std::memcpy(add(name, gain.size() * sizeof(float)), gain.data(), gain.size() * sizeof(float));
  }

  uint8_t* add(const std::string& name, size_t bytes) {
    uint8_t* data = buffers_.emplace_back().reserve(bytes);
    tensors_[name] = {data, bytes};
    return data;
  }

  const Shape& s_;
  Random& random_;
  std::vector<Buffer<uint8_t>> buffers_;
  std::map<std::string, std::span<const uint8_t>> tensors_;
};

// For each predicted row: the log-probabilities of three fixed ids, and the best ids with theirs.
std::vector<Values> forward(Decoding& decoding, const Ids& ids, const Ids& entries,
                            const Ids& parents, const Ids& predicted) {
  const size_t rows = predicted.size();
  Ids wanted, best(rows * kBest);
  for (size_t r = 0; r < rows; ++r) wanted.insert(wanted.end(), {0, 17, kVocabulary - 1});
  Values log_probs(rows * kBest), of_wanted(wanted.size());
  decoding.forward({ids, entries, parents, predicted}, {kBest,
                                                        nullptr,
                                                        {},
                                                        {},
                                                        {wanted.data(), 3},
                                                        best.data(),
                                                        log_probs.data(),
                                                        of_wanted.data()});
  std::vector<Values> results;
  for (size_t r = 0; r < rows; ++r) {
    Values& own = results.emplace_back(&of_wanted[3 * r], &of_wanted[3 * r] + 3);
    for (size_t i = r * kBest; i < (r + 1) * kBest; ++i) {
      CHECK(0 <= best[i] && best[i] < kSpelt && log_probs[i] < 0);
      own.insert(own.end(), {float(best[i]), log_probs[i]});
    }
  }
  return results;
}

Ids counting(int first, int count) {
  Ids ids(count);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

// One text, in one pass on one thread.
std::vector<Values> alone(const Model& model, const Kernels& kernels, const Ids& text) {
  Workspace workspace(1);
  Decoding decoding(model, kernels, workspace, kCapacity, kSpelt);
  const Ids all = counting(0, int(text.size()));
  return forward(decoding, text, all, counting(-1, int(text.size())), all);
}

// Two texts with one beginning and a third of its own, in scattered entries and random passes.
void check_trees(const Model& model, const Kernels& kernels, Random& random) {
  constexpr int kShared = kKeyBlock + 1;
  std::vector<Ids> texts = {Ids(kShared + 3), Ids(kShared + 2), Ids(3)};
  for (Ids& text : texts)
    for (int32_t& id : text) id = random.between(0, kVocabulary - 1);
  std::copy_n(texts[0].begin(), kShared, texts[1].begin());
  std::vector<std::vector<Values>> expected;
  for (const Ids& text : texts) expected.push_back(alone(model, kernels, text));

  Workspace workspace(1);
  Decoding decoding(model, kernels, workspace, kCapacity, kSpelt);
  Decoding other(model, kernels, workspace, 1, kSpelt);
  for (const int longest_pass : {4, kCapacity}) {  // The second round reuses the first's entries.
    Ids free = counting(0, kCapacity), ids, entries, parents, predicted, paths[3];
    std::vector<Values> due;
    const auto run = [&] {
      CHECK(forward(decoding, ids, entries, parents, predicted) == due);
      for (Ids* each : {&ids, &entries, &parents, &predicted}) each->clear();
      due.clear();
    };
    for (size_t at = 0; at < texts[0].size(); ++at) {
      if (at % 16 == 0) {
        workspace.set_threads(1 + int(at / 16));
        forward(other, {1}, {0}, {-1}, {0});  // Another decoding may use the scratch.
      }
      for (int t = 0; t < 3; ++t) {
        if (t == 1 && at < kShared) paths[1].push_back(paths[0][at]);
        if (at >= texts[t].size() || at < paths[t].size()) continue;
        if (at >= kShared || random.between(0, 2) == 0) {
          predicted.push_back(int(ids.size()));
          due.push_back(expected[t][at]);
        }
        std::swap(free.back(), free[random.between(0, int(free.size()) - 1)]);
        ids.push_back(texts[t][at]);
        entries.push_back(free.back());
        parents.push_back(at ? paths[t].back() : -1);
        paths[t].push_back(free.back());
        free.pop_back();
        if (random.between(1, longest_pass) == 1) run();
      }
    }
    run();
  }

  // The sets round to int8 differently, so they agree only roughly.
  const Ids start(texts[0].begin(), texts[0].begin() + 4);
  const Values twin = alone(model, portable_kernels(), start).back();
  for (int i = 0; i < 3; ++i) CHECK(std::abs(expected[0][3][i] - twin[i]) < 0.2f);
}

template <class F>
bool is_refused(const F& f) {
  try {
    f();
  } catch (const std::invalid_argument&) {
    return true;
  }
  return false;
}

void check_bad_passes(const Model& model, const Kernels& kernels) {
  Workspace workspace(2);
  Decoding decoding(model, kernels, workspace, kCapacity, kSpelt);
  CHECK(forward(decoding, {}, {}, {}, {}).empty());
  CHECK(forward(decoding, {5, 6, 7}, {0, 1, 2}, {-1, 0, 1}, {}).empty());
  const Values expected = alone(model, kernels, {5, 6, 7, 8}).back();
  const auto refuses = [&](const Ids& ids, const Ids& entries, const Ids& parents,
                           const Ids& predicted = {}) {
    return is_refused([&] { forward(decoding, ids, entries, parents, predicted); });
  };
  const auto is_intact = [&] {
    return forward(decoding, {8}, {3}, {2}, {0})[0] == expected && refuses({1}, {11}, {10});
  };

  // Each bad row follows two sound ones. Were they kept, one would spoil the text, and the other
  // would leave an entry that counts as used and holds nothing.
  const int rows[][3] = {
      {-1, 4, -1}, {kVocabulary, 4, -1},                                                // ids
      {1, -1, -1}, {1, kCapacity, -1},   {1, 10, -1},                                   // entries
      {1, 4, -2},  {1, 4, kCapacity},    {1, 4, 20},  {1, 4, 4}, {1, 0, 0}, {1, 4, 2},  // parents
  };
  for (const auto& [id, entry, parent] : rows)
    CHECK(refuses({1, 1, id}, {1, 10, entry}, {-1, -1, parent}) && is_intact());
  CHECK(refuses({1, 1}, {4, 1}, {2, 0}) && is_intact());  // The first row needs the second's entry.
  CHECK(refuses({1, 1}, {4}, {2, 4}) && refuses({1, 1}, {4, 5}, {2}));
  for (const Ids& predicted : {Ids{-1}, Ids{2}, Ids{1, 0}, Ids{1, 1}})
    CHECK(refuses({1, 1}, {4, 5}, {2, 4}, predicted));
  CHECK(forward(decoding, {}, {}, {}, {}).empty() && is_intact());

  // An entry that is reused ends its old text, even if it keeps its position.
  forward(decoding, {9}, {1}, {0}, {});
  CHECK(refuses({8}, {3}, {2}));
  CHECK(is_refused([&] { Decoding(model, kernels, workspace, 0, kSpelt); }));
}

void check_families(const Kernels& kernels) {
  Random random;
  for (const HeadNorm head_norm : {HeadNorm::none, HeadNorm::before, HeadNorm::after}) {
    const bool gemma = head_norm == HeadNorm::before, hunyuan = head_norm == HeadNorm::after;
    const Shape shape{.vocab_size = kVocabulary,
                      .d_model = 40,
                      .d_ff = hunyuan ? 130 : 50,  // The mixing of 192 values takes two transforms.
                      .heads = gemma ? 6 : 3,
                      .kv_heads = gemma     ? 2
                                  : hunyuan ? 1
                                            : 3,
                      .d_k = 6,
                      .norm_epsilon = 1e-5f,
                      .attention_scale = 0.4f,
                      .activation = gemma ? Activation::gelu_tanh : Activation::swish,
                      .head_norm = head_norm,
                      .output_norms = gemma,
                      .tie_output = !hunyuan,
                      .frequencies = {{1, 0.1f, 0.01f}, {1, 0.3f, 0.09f}},
                      .rotations = {0, gemma},
                      .windows = {gemma ? 2 : 0, 0}};
    RandomWeights weights(shape, random);
    const Model::Find find = [&](const std::string& name) { return weights.find(name); };
    const Model model(shape, find);
    check_trees(model, kernels, random);
    if (!gemma) continue;
    check_bad_passes(model, kernels);
    for (int Shape::* size : {&Shape::kv_heads, &Shape::d_k, &Shape::d_ff}) {
      Shape wrong = shape;
      wrong.*size *= 2;
      CHECK(is_refused([&] { Model(wrong, find); }));
    }
  }
}

}  // namespace
}  // namespace dragoman::decoder_only

void dragoman::test_decoder_only(const Kernels& kernels) { decoder_only::check_families(kernels); }
