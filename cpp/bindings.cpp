// The Python module dragoman._engine. Its stub, _engine.pyi, documents it.
#include "bindings.h"

#include "search.h"

using namespace dragoman;

namespace {

void pack(Model& model, const nb::callable& fetch) {
  std::optional<Array<const float, 1>> held;
  model.pack([&](const std::string& name) {
    held = nb::cast<decltype(held)>(fetch(name));
    return held ? std::span(held->data(), held->size()) : std::span<const float>();
  });
}

void step(Decoding& decoding, const Ids& slots, const Ids& parents, const Ids& tokens,
          const std::optional<Array<const bool, 1>>& shortlisted, const IdTable& allowed,
          const IdTable& banned, const IdTable& wanted, const Array<int32_t, 2>& ids,
          const Array<float, 2>& log_probs, const Array<float, 2>& wanted_log_probs) {
  const auto check = [&](const auto& table, size_t width) {
    if (table.shape(0) != slots.size() || table.shape(1) != width)
      throw std::invalid_argument("a table does not match the rows");
  };
  const auto lists = [&](const IdTable& table) {
    if (!table) return IdLists{};
    check(*table, table->shape(1));
    return IdLists{table->data(), int(table->shape(1))};
  };
  if (shortlisted && shortlisted->size() != slots.size())
    throw std::invalid_argument("the flags do not match the rows");
  const Prediction prediction{
      int(ids.shape(1)),
      shortlisted ? reinterpret_cast<const uint8_t*>(shortlisted->data()) : nullptr,
      lists(allowed),
      lists(banned),
      lists(wanted),
      ids.data(),
      log_probs.data(),
      wanted_log_probs.data()};
  check(ids, prediction.k);
  check(log_probs, prediction.k);
  check(wanted_log_probs, prediction.wanted.width);
  nb::gil_scoped_release unlocked;
  decoding.step({slots.data(), slots.size()}, {parents.data(), parents.size()},
                {tokens.data(), tokens.size()}, prediction);
}

void encode(Decoding& decoding, const std::vector<std::vector<int>>& sources,
            const Array<float, 3>& out) {
  nb::gil_scoped_release unlocked;
  decoding.encode(sources, {out.data(), out.size()});
}

int listen_to(Decoding& decoding, const Array<const float, 2>& spectrogram) {
  nb::gil_scoped_release unlocked;
  return decoding.listen({spectrogram.data(), spectrogram.size()});
}

void watch(Decoding& decoding, int slot, const std::vector<int>& target,
           const std::vector<std::pair<int, int>>& heads, const Array<float, 3>& out) {
  nb::gil_scoped_release unlocked;
  decoding.watch(slot, target, heads, {out.data(), out.size()});
}

void align(Decoding& decoding, const std::vector<std::vector<int>>& sources,
           const std::vector<std::vector<int>>& targets, int layer, const Array<float, 1>& out) {
  size_t size = 0;
  for (size_t i = 0; i < std::min(sources.size(), targets.size()); ++i)
    size += sources[i].size() * targets[i].size();
  if (out.size() != size) throw std::invalid_argument("the table does not match the tokens");
  nb::gil_scoped_release unlocked;
  decoding.align(sources, targets, layer, out.data());
}

auto as_tuples(std::vector<Result> results) {
  using Found = std::tuple<std::vector<int>, double, double, bool>;
  std::vector<std::tuple<int, std::vector<Found>>> tuples;
  for (Result& result : results) {
    std::vector<Found> found;
    for (Hypothesis& h : result.hypotheses)
      found.emplace_back(std::move(h.tokens), h.log_prob, h.score, h.ended);
    tuples.emplace_back(result.slot, std::move(found));
  }
  return tuples;
}

void bind_search(nb::module_& m) {
  using namespace nb::literals;
  nb::enum_<Stopping>(m, "Stopping")
      .value("early", Stopping::early)
      .value("unbeaten_now", Stopping::unbeaten_now)
      .value("unbeaten_ever", Stopping::unbeaten_ever);
  nb::class_<Guide>(m, "Guide")
      .def(nb::init<>())
      .def("__init__",
           [](Guide* guide, const Ids& tokens, const Array<const int32_t, 2>& before,
              const Array<const float, 2>& weights, double power, double reuse, int start) {
             new (guide) Guide({tokens.data(), tokens.size()}, {before.data(), before.size()},
                               {weights.data(), weights.size()}, power, reuse, start);
           });

  nb::class_<Timestamps>(m, "Timestamps").def(nb::init<int, int, int, int>());

  nb::class_<Search>(m, "Search")
      .def(nb::init<Decoding&, int, int>(), nb::keep_alive<1, 2>())
      .def(
          "add",
          [](Search& search, int slot, int beam, int given, int min_length, int limit, double gap,
             bool shortlisted, double length_penalty, bool paper_penalty, Stopping stopping,
             double start_log_prob, double floor, int no_repeat_ngram, std::vector<int> prefix,
             Guide guide, Timestamps timestamps) {
            return search.add(slot,
                              {beam, given, min_length, limit, gap, shortlisted, length_penalty,
                               paper_penalty, stopping, start_log_prob, floor, no_repeat_ngram,
                               std::move(prefix), std::move(guide), timestamps});
          },
          "slot"_a, "beam"_a, "given"_a, "min_length"_a, "limit"_a, "gap"_a, "shortlisted"_a,
          "length_penalty"_a, "paper_penalty"_a, "stopping"_a, "start_log_prob"_a, "floor"_a,
          "no_repeat_ngram"_a, "prefix"_a, "guide"_a, "timestamps"_a)
      .def("drop", &Search::drop)
      .def(
          "run", [](Search& search, double seconds) { return as_tuples(search.run(seconds)); },
          nb::call_guard<nb::gil_scoped_release>())
      .def("constrain",
           [](Search& search, int row, std::vector<int32_t> allowed, std::vector<int32_t> banned,
              std::vector<Reward> rewards, double backoff_penalty) {
             search.constrain(
                 row, {std::move(allowed), std::move(banned), std::move(rewards), backoff_penalty});
           })
      .def("heirs", [](Search& search) {
        std::vector<std::tuple<int, int, int>> heirs;
        for (const Heir& heir : search.heirs())
          heirs.emplace_back(heir.row, heir.parent, heir.token);
        return heirs;
      });
}

}  // namespace

NB_MODULE(_engine, m) {
  using namespace nb::literals;
  nb::set_leak_warnings(false);  // A daemon thread may hold a decoding at exit.
  m.attr("LANES") = kLanes;
  m.attr("PADDING") = kPadding;
  m.attr("COMMON_IDS") = Sketch::kCommon;
  m.attr("SAMPLE_STRIDE") = Sketch::kStride;
  m.def("instruction_sets", [] {
    std::vector<std::string> names;
    for (const Kernels& kernels : supported_kernels()) names.emplace_back(kernels.name);
    return names;
  });

  nb::enum_<Positions>(m, "Positions")
      .value("interleaved", Positions::interleaved)
      .value("halves", Positions::halves)
      .value("marian", Positions::marian)
      .value("shifted", Positions::shifted)
      .value("learned", Positions::learned)
      .value("relative", Positions::relative);
  nb::enum_<Activation>(m, "Activation")
      .value("relu", Activation::relu)
      .value("gelu", Activation::gelu)
      .value("gelu_tanh", Activation::gelu_tanh)
      .value("swish", Activation::swish);

  nb::class_<Shape>(m, "Shape")
      .def(nb::init<int, int, int, int, int, int, int, int, bool, bool, float, Positions, int,
                    Activation, bool, bool, bool, int, bool, int, bool, bool, int>(),
           "source_vocab_size"_a, "vocab_size"_a, "d_model"_a, "d_ff"_a, "heads"_a, "d_k"_a,
           "encoder_layers"_a, "decoder_layers"_a, "pre_norm"_a, "rms_norm"_a, "norm_epsilon"_a,
           "positions"_a, "reach"_a, "activation"_a, "gated"_a, "tie_inputs"_a, "tie_output"_a,
           "max_positions"_a, "embedding_norm"_a, "sketch_rank"_a, "recurrent"_a,
           "start_embedding"_a, "mel_bands"_a);

  nb::class_<Model>(m, "Model")
      .def(nb::init<const Shape&>())
      .def(
          "__init__",
          [](Model* self, const Shape& shape, const Array<const uint8_t, 1>& saved) {
            new (self) Model(shape, {saved.data(), saved.size()});
          },
          "shape"_a, "saved"_a.noconvert(), nb::keep_alive<1, 3>())
      .def("pack", pack)
      .def(
          "memory",
          [](Model& model) {
            return nb::ndarray<nb::memview, uint8_t, nb::ndim<1>>(model.bytes().data(),
                                                                  {model.bytes().size()});
          },
          nb::rv_policy::reference_internal);

  nb::class_<Workspace>(m, "Workspace")
      .def(nb::init<int>())
      .def("set_threads", &Workspace::set_threads);

  nb::class_<Decoding>(m, "Decoding")
      .def(
          "__init__",
          [](Decoding* self, const Model& model, const std::string& instruction_set,
             Workspace& workspace, const std::vector<int>& suppressed) {
            new (self) Decoding(model, kernels_named(instruction_set), workspace, suppressed);
          },
          nb::keep_alive<1, 2>(), nb::keep_alive<1, 4>())
      .def("join", &Decoding::join, nb::keep_alive<1, 2>())
      .def("add", &Decoding::add, nb::call_guard<nb::gil_scoped_release>())
      .def("listen", listen_to)
      .def("share", &Decoding::share)
      .def("drop", &Decoding::drop)
      .def("watch", watch, "slot"_a, "target"_a, "heads"_a, "out"_a.noconvert())
      .def("encode", encode, "sources"_a, "out"_a.noconvert())
      .def("step", step, "slots"_a, "parents"_a, "tokens"_a, "shortlisted"_a.none(),
           "allowed"_a.none(), "banned"_a.none(), "wanted"_a.none(), "ids"_a.noconvert(),
           "log_probs"_a.noconvert(), "wanted_log_probs"_a.noconvert())
      .def("align", align, "sources"_a, "targets"_a, "layer"_a, "out"_a.noconvert())
      .def("cached_tokens", &Decoding::cached_tokens);
  bind_search(m);
  bind_decoder_only(m);
}
