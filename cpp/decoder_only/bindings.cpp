// The decoder-only models' part of the Python module. _engine.pyi documents it.
#include "bindings.h"

#include "decoder_only/decoding.h"
#include "decoder_only/mixing.h"

namespace dragoman {
namespace {

namespace own = decoder_only;
using Bytes = Array<const uint8_t, 1>;

void pack_mixed(const std::string& instruction_set, const Array<float, 2>& rows,
                const Array<uint8_t, 1>& weights, const Array<float, 1>& scale) {
  const size_t outputs = rows.shape(0), inputs = rows.shape(1);
  if (outputs % kPadding || inputs % kPadding || !inputs || inputs > kWidestRow ||
      outputs > 1 << 21 || weights.size() != rows.size() || scale.size() != outputs)
    throw std::invalid_argument("the tables do not match the matrix");
  const Kernels kernels = kernels_named(instruction_set);
  nb::gil_scoped_release unlocked;
  own::pack_mixed(kernels, rows.data(), int(outputs), int(inputs), weights.data(), scale.data());
}

// `place` gives a tensor's start and end in `memory`, by its name.
void make_model(own::Model* self, const own::Shape& shape, const Bytes& memory,
                const nb::callable& place) {
  new (self) own::Model(shape, [&](const std::string& name) {
    const auto [start, end] = nb::cast<std::tuple<size_t, size_t>>(place(name));
    if (start > end || end > memory.size())
      throw std::invalid_argument("tensor " + name + " is not in the file");
    return std::span(memory.data() + start, end - start);
  });
}

void forward(own::Decoding& decoding, const Ids& tokens, const Ids& entries, const Ids& parents,
             const Ids& predicted, const Array<const int32_t, 2>& wanted,
             const Array<int32_t, 2>& ids, const Array<float, 2>& log_probs,
             const Array<float, 2>& wanted_log_probs) {
  const auto fits = [&](const auto& table, size_t width) {
    return table.shape(0) == predicted.size() && table.shape(1) == width;
  };
  const size_t k = ids.shape(1), width = wanted.shape(1);
  if (!k || !fits(ids, k) || !fits(log_probs, k) || !fits(wanted, width) ||
      !fits(wanted_log_probs, width))
    throw std::invalid_argument("a table does not match the rows");
  const auto span = [](const Ids& each) { return std::span(each.data(), each.size()); };
  nb::gil_scoped_release unlocked;
  decoding.forward({span(tokens), span(entries), span(parents), span(predicted)},
                   {int(k),
                    nullptr,
                    {},
                    {},
                    {wanted.data(), int(width)},
                    ids.data(),
                    log_probs.data(),
                    wanted_log_probs.data()});
}

}  // namespace

void bind_decoder_only(nb::module_& m) {
  using namespace nb::literals;
  nb::enum_<own::HeadNorm>(m, "HeadNorm")
      .value("none", own::HeadNorm::none)
      .value("before", own::HeadNorm::before)
      .value("after", own::HeadNorm::after);
  nb::class_<own::Shape>(m, "DecoderShape")
      .def(nb::init<int, int, int, int, int, int, float, float, Activation, own::HeadNorm, bool,
                    bool, std::vector<std::vector<float>>, std::vector<int>, std::vector<int>>(),
           "vocab_size"_a, "d_model"_a, "d_ff"_a, "heads"_a, "kv_heads"_a, "d_k"_a,
           "norm_epsilon"_a, "attention_scale"_a, "activation"_a, "head_norm"_a, "output_norms"_a,
           "tie_output"_a, "frequencies"_a, "rotations"_a, "windows"_a);
  nb::class_<own::Model>(m, "DecoderModel")
      .def("__init__", make_model, "shape"_a, "memory"_a.noconvert(), "place"_a,
           nb::keep_alive<1, 3>());
  nb::class_<own::Decoding>(m, "DecoderDecoding")
      .def(
          "__init__",
          [](own::Decoding* self, const own::Model& model, const std::string& instruction_set,
             Workspace& workspace, int capacity, int spelt) {
            new (self)
                own::Decoding(model, kernels_named(instruction_set), workspace, capacity, spelt);
          },
          nb::keep_alive<1, 2>(), nb::keep_alive<1, 4>())
      .def("forward", forward, "tokens"_a, "entries"_a, "parents"_a, "predicted"_a, "wanted"_a,
           "ids"_a.noconvert(), "log_probs"_a.noconvert(), "wanted_log_probs"_a.noconvert());
  m.def("pack_mixed", pack_mixed, "instruction_set"_a, "rows"_a.noconvert(),
        "weights"_a.noconvert(), "scale"_a.noconvert());
}

}  // namespace dragoman
