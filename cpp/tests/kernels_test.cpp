// Each kernel against its portable twin, on seeded random inputs and on the worst ones.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <string_view>

#include "buffer.h"
#include "check.h"
#include "decoder_only/mixing.h"
#include "matrix.h"

namespace dragoman {
namespace {

const Kernels twin = portable_kernels();

constexpr int kPatterns = 7;

// Weights and activations of one pattern line up, which gives the largest sums there are.
Values pattern(int kind, int size, Random& random) {
  Values values = random.normal(size);
  const float sign = random.between(0, 1) ? 127 : -127;
  for (int k = 0; k < size; ++k) {
    if (kind == 1) values[k] = sign;
    if (kind == 2) values[k] = values[k] > 0 ? 127 : -127;
    if (kind == 3) values[k] = k % 2 ? sign : -sign;
    if (kind == 4) values[k] = k % kBlock < 4 ? sign : 0;
    if (kind == 5)
      values[k] = k % kBlock == 0 || k % kBlock == 2 ? sign : k % kBlock == 4 ? sign * 0.86f : 0;
    if (kind == 6) values[k] = 0;
  }
  return values;
}

// Rows need no headroom on the sets whose products sum in 32 bits.
bool is_wide(const Kernels& kernels) {
  const std::string_view name = kernels.name;
  return name.ends_with("vnni") || name == "neon" || name == "portable";
}

void check_quantised(const uint8_t* row, const Values& x, bool has_headroom) {
  const auto* header = reinterpret_cast<const RowHeader*>(row);
  const auto* blocks = reinterpret_cast<const Block*>(header + 1);
  int total = 0;
  for (size_t b = 0; b < x.size() / kBlock; ++b) {
    int sums[2] = {}, squares[2] = {};
    for (int k = 0; k < kBlock; ++k) {
      const int value = blocks[b].values[k];
      CHECK(std::abs(value * header->scale - x[b * kBlock + k]) <= 0.501f * header->scale);
      CHECK(!has_headroom || std::abs(value + blocks[b].values[k ^ 1]) <= kPairSum);
      sums[group_of(k)] += value;
      squares[group_of(k)] += value * value;
    }
    for (int g : {0, 1}) {
      CHECK(!has_headroom || squares[g] <= kActivationNorm * kActivationNorm);
      CHECK(!has_headroom || blocks[b].offsets[g] == uint16_t(-kZeroPoint * sums[g]));
      total += sums[g];
    }
  }
  CHECK(header->offset == -kZeroPoint * total);
}

// `expected` is the row's product with the whole matrix.
void check_dots(const Kernels& kernels, const Matrix& matrix, const uint8_t* row,
                const float* expected, Random& random) {
  Buffer<uint8_t> columns;
  by_column(matrix, columns.reserve(size_t(matrix.columns) * matrix.blocks * kBlock));
  std::vector<int32_t> chosen(random.between(1, 60)), sums(chosen.size());
  std::ranges::generate(chosen, [&] { return random.between(0, matrix.columns - 1); });
  kernels.dots({row, matrix.blocks, columns.data(), chosen.data(), int(sums.size()), sums.data()});
  const float scale = reinterpret_cast<const RowHeader*>(row)->scale;
  for (size_t i = 0; i < sums.size(); ++i) {
    const int c = chosen[i];
    CHECK(float(sums[i]) * (scale * matrix.scale[c]) + matrix.bias[c] == expected[c]);
  }
}

void test_product(const Kernels& kernels, Random& random) {
  int least_weight = 0, most_weight = 0, least_value = 0, most_value = 0;
  for (int rows = 1; rows <= 40; ++rows) {
    const int inputs = kPadding * random.between(1, 9), columns = 2 * kPadding;
    Values weights, scale(columns), packed_bias(columns), bias = random.normal(columns);
    for (int c = 0; c < columns; ++c)
      std::ranges::copy(pattern(c % kPatterns, inputs, random), std::back_inserter(weights));
    Buffer<uint8_t> packed, quantised, reference;
    Matrix matrix{columns, inputs / kBlock, packed.reserve(size_t(columns) * inputs), scale.data(),
                  packed_bias.data()};
    pack(weights.data(), bias.data(), columns, inputs, matrix);
    const auto [least, most] =
        std::minmax_element(packed.data(), packed.data() + packed.capacity());
    least_weight = *least - kZeroPoint;
    most_weight = *most - kZeroPoint;

    const size_t stride = quantised_bytes(inputs);
    quantised.reserve(rows * stride);
    for (int r = 0; r < rows; ++r) {
      const Values x = pattern(r % kPatterns, inputs, random);
      uint8_t* row = quantised.data() + r * stride;
      kernels.quantise(x.data(), inputs, row);
      check_quantised(row, x, !is_wide(kernels));
      (is_wide(kernels) ? twin.quantise : quantise_with_headroom)(x.data(), inputs,
                                                                  reference.reserve(stride));
      const float ours = reinterpret_cast<RowHeader*>(row)->scale;
      CHECK(std::abs(ours / reinterpret_cast<RowHeader*>(reference.data())->scale - 1) < 1e-6f);
      const int first = reinterpret_cast<Block*>(row + sizeof(RowHeader))->values[0];
      least_value = std::min(least_value, first);
      most_value = std::max(most_value, first);
    }

    const Values before = random.normal(size_t(rows) * columns);
    const auto multiply = [&](const Kernels& with) {
      Values out = before;
      for (int c = 0; c < columns; c += with.columns)
        with.product(
            {&matrix, c, quantised.data(), stride, rows, out.data() + c, columns, rows % 2 == 0});
      return out;
    };
    const Values expected = multiply(twin);
    CHECK(multiply(kernels) == expected);

    Buffer<uint8_t> sparse;
    sparse.reserve(rows * sparse_bytes(inputs));
    for (int r = 0; r < rows; ++r)
      kernels.sparsen(quantised.data() + r * stride, inputs,
                      sparse.data() + r * sparse_bytes(inputs));
    Values out = before;
    for (int c = 0; c < columns; c += kPadding)
      kernels.sparse_product({&matrix, c, sparse.data(), sparse_bytes(inputs), rows, out.data() + c,
                              columns, rows % 2 == 0});
    CHECK(out == expected);
    if (rows % 2 == 1)
      check_dots(kernels, matrix, quantised.data() + (rows - 1) * stride,
                 &expected[size_t(rows - 1) * columns], random);
  }
  CHECK(least_weight == -127 && most_weight == 127 && least_value == -127 && most_value == 127);
}

// The largest sums that a set's own rows can give.
void test_fine_product(const Kernels& kernels, int rows, int inputs, Random& random) {
  const size_t stride = quantised_bytes(inputs);
  Buffer<uint8_t> packed, quantised, reference;
  quantised.reserve(rows * stride);
  for (int r = 0; r < rows; ++r) {
    const Values x = pattern((r + 1) % kPatterns, inputs, random);
    uint8_t* row = quantised.data() + r * stride;
    kernels.quantise(x.data(), inputs, row);
    check_quantised(row, x, !is_wide(kernels));
    if (!is_wide(kernels)) continue;
    twin.quantise(x.data(), inputs, reference.reserve(stride));
    CHECK(std::memcmp(row, reference.data(), sizeof(RowHeader)) == 0);
    for (size_t at = sizeof(RowHeader), b = 0; b < x.size() / kBlock; ++b, at += sizeof(Block))
      CHECK(std::memcmp(row + at, reference.data() + at, kBlock) == 0);
  }
  const auto* first = reinterpret_cast<Block*>(quantised.data() + sizeof(RowHeader));
  CHECK(!is_wide(kernels) || std::abs(first->values[0] + first->values[1]) == 2 * 127);

  Values weights, scale(kPadding), bias(kPadding);
  for (int c = 0; c < kPatterns; ++c)
    std::ranges::copy(pattern(c, inputs, random), std::back_inserter(weights));
  Matrix matrix{kPadding, inputs / kBlock, packed.reserve(size_t(kPadding) * inputs), scale.data(),
                bias.data()};
  pack(weights.data(), nullptr, kPatterns, inputs, matrix);
  const auto multiply = [&](const Kernels& with) {
    Values out(size_t(rows) * kPadding);
    for (int c = 0; c < kPadding; c += with.columns)
      with.product({&matrix, c, quantised.data(), stride, rows, out.data() + c, kPadding, false});
    return out;
  };
  CHECK(multiply(kernels) == multiply(twin));
}

void test_rows(const Kernels& kernels, Random& random) {
  const int size = kPadding * random.between(1, 8), real = size - random.between(0, kPadding - 2);
  Values x = random.normal(size, 4), gain = random.normal(size), bias = random.normal(size);
  const auto both = [&](auto f, float tolerance) {
    Values ours = x, theirs = x;
    f(kernels, ours);
    f(twin, theirs);
    return close(ours, theirs, tolerance);
  };

  x[0] = 300;
  x[1] = -300;
  for (Activation kind :
       {Activation::relu, Activation::gelu, Activation::gelu_tanh, Activation::swish})
    for (const float* gate : {static_cast<float*>(nullptr), gain.data()})
      CHECK(both([&](const Kernels& k, Values& v) { k.activate(kind, v.data(), gate, size); },
                 1e-5f));

  Values cells[2] = {bias, bias}, streams[2] = {gain, gain};
  kernels.recur(gain.data(), x.data(), size, cells[0].data(), streams[0].data());
  twin.recur(gain.data(), x.data(), size, cells[1].data(), streams[1].data());
  CHECK(close(cells[0], cells[1], 1e-5f) && close(streams[0], streams[1], 1e-5f));

  for (Values* padded : {&x, &gain, &bias}) std::fill(padded->begin() + real, padded->end(), 0.f);
  for (bool centre : {false, true}) {
    const Norm norm{gain.data(), bias.data(), real, centre, 1e-5f};
    CHECK(both([&](const Kernels& k, Values& v) { k.normalise(norm, v.data(), size, v.data()); },
               1e-4f));
  }

  x = random.normal(size, 6);
  x[size - 1] = -INFINITY;
  const float most = kernels.maximum(x.data(), size);
  CHECK(most == twin.maximum(x.data(), size));
  CHECK(
      close({kernels.sum_exp(x.data(), size, most)}, {twin.sum_exp(x.data(), size, most)}, 1e-5f));
  Values raised = x, expected = x;
  CHECK(close({kernels.exponentiate(raised.data(), size, most)},
              {twin.exponentiate(expected.data(), size, most)}, 1e-5f));
  CHECK(close(raised, expected, 1e-5f));

  std::vector<uint32_t> bits(size / 32, ~0u);
  kernels.at_least(x.data(), size, x[3], bits.data());
  for (int i = 0; i < size; ++i) CHECK(bool(bits[i / 32] >> i % 32 & 1) == (x[i] >= x[3]));

  x[0] = 1e9f;
  x[1] = 0x1p-20f;
  std::vector<Half> ours(size), theirs(size);
  kernels.to_half(x.data(), size, ours.data());
  twin.to_half(x.data(), size, theirs.data());
  CHECK(ours == theirs && ours[0] == 0x7bff && ours[1] == 16);
}

void test_attend(const Kernels& kernels, Random& random) {
  const int heads = random.between(1, 18), d_k = kLanes * random.between(1, 17),
            count = random.between(1, 40);
  const int inner = round_up(heads * d_k, kPadding), padded = round_up(heads, kLanes), reach = 5;
  std::vector<Half> memory(size_t(count) * 2 * inner);
  twin.to_half(random.normal(memory.size()).data(), int(memory.size()), memory.data());
  std::vector<const Half*> entries;
  for (int j = 0; j < count; ++j) entries.push_back(memory.data() + size_t(j) * 2 * inner);
  const Values query = random.normal(inner, 0.3f), table = random.normal((2 * reach + 1) * padded);
  const float* bias = random.between(0, 1) ? table.data() : nullptr;
  const int position = random.between(0, count - 1);

  const auto attend = [&](const Kernels& with) {
    Values weights(size_t(count + 1) * padded), out(size_t(heads) * d_k);
    with.attend({query.data(), entries.data(), count, 0, size_t(inner), heads, d_k, bias, reach,
                 position, weights.data(), out.data(), entries.data() + 1, count - 1});
    for (int j = 0; j < count; ++j)
      for (int h = 0; h < heads; ++h) out.push_back(weights[attention_index(count, j, h)]);
    return out;
  };
  CHECK(close(attend(kernels), attend(twin), 1e-4f));
}

}  // namespace

void test_kernels(const Kernels& kernels) {
  Random random;
  test_product(kernels, random);
  for (int rows = 1; rows <= 15; ++rows)
    test_fine_product(kernels, rows, kPadding * random.between(1, 5), random);
  test_fine_product(kernels, 1, kWidestRow, random);
  for (int trial = 0; trial < 100; ++trial) {
    test_rows(kernels, random);
    test_attend(kernels, random);
  }
}

}  // namespace dragoman
