// The mixing of rows, and tiled attention, which only decoder-only models use.
#include <cstring>
#include <numeric>

#include "check.h"
#include "decoder_only/mixing.h"

namespace dragoman {
namespace {

const Kernels twin = portable_kernels();

bool same_bits(const Values& a, const Values& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(float)) == 0;
}

void test_hadamard(const Kernels& kernels, Random& random) {
  for (int size = kPadding; size <= 8192; size *= 2) {
    Values signs = random.normal(size);
    for (float& sign : signs) sign = sign < 0 ? -1 : 1;
    for (const float* own : {static_cast<float*>(nullptr), signs.data()}) {
      Values ours = random.normal(size), theirs = ours;
      kernels.hadamard(ours.data(), own, 0.3f, size);
      twin.hadamard(theirs.data(), own, 0.3f, size);
      CHECK(same_bits(ours, theirs));
    }
  }
}

Values mixed(const Kernels& kernels, Values x) {
  mix(kernels, x.data(), int(x.size()));
  return x;
}

void test_mixing(const Kernels& kernels, int size, Random& random) {
  const auto dot = [](const Values& a, const Values& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const Values x = random.normal(size), y = random.normal(size);
  Values ours = mixed(kernels, x);
  CHECK(same_bits(ours, mixed(twin, x)));
  CHECK(std::abs(dot(ours, ours) / dot(x, x) - 1) < 1e-5);
  CHECK(std::abs(dot(ours, mixed(kernels, y)) - dot(x, y)) < 1e-4 * std::sqrt(size));
  unmix(kernels, ours.data(), size);
  CHECK(close(ours, x, 1e-5f));

  for (const int place : {0, size / 2, size - 1}) {
    Values outlier(size);
    outlier[place] = std::sqrt(float(size));
    for (const float value : mixed(kernels, outlier)) CHECK(std::abs(value) < 7);
  }
}

// If these change, every model folder that was imported before gives nonsense. They were worked out
// in float64, with NumPy's Mersenne Twister and whole Hadamard matrices.
void test_stored_format(const Kernels& kernels) {
  const auto some = [&](int size) {
    Values x(size);
    for (int i = 0; i < size; ++i) x[i] = float(i % 7 + 1);
    x = mixed(kernels, x);
    return Values{x[0], x[1], x[size / 2], x[size - 1]};
  };
  CHECK(close(some(64), {1.375f, 5.625f, 5.625f, -0.625f}, 1e-5f));
  CHECK(close(some(192), {3.093592f, 2.386485f, 0.207265f, 7.842672f}, 1e-5f));
  CHECK(close(some(576), {1.546796f, -7.73398f, 3.366343f, 1.412147f}, 1e-5f));
}

using Path = std::vector<const Half*>;

struct Asked {
  Values vector;
  Path path;
  int first;
};

// Each buffer has just the size that kernels.h asks for, so that a sanitizer sees any overrun. The
// NaNs show if a kernel relies on what they held.
std::vector<Values> attended(const Kernels& kernels, const std::vector<Asked>& tile, int d_k) {
  std::vector<Values> weights, out(tile.size(), Values(d_k, NAN));
  std::vector<Query> queries;
  for (size_t q = 0; q < tile.size(); ++q) {
    const int count = int(tile[q].path.size());
    float* own = weights.emplace_back(round_up(count, kKeyBlock), NAN).data();
    queries.push_back(
        {tile[q].vector.data(), tile[q].path.data(), tile[q].first, count, own, out[q].data()});
  }
  Values scratch(kKeyBlock * d_k, NAN);
  kernels.attend_tile({queries.data(), int(queries.size()), size_t(kLanes), size_t(kLanes + d_k),
                       d_k, 1 / std::sqrt(float(d_k)), scratch.data()});
  return out;
}

// Two texts share a beginning, and a third shares nothing. `memory` has room for their entries.
constexpr int kLength = 2 * kKeyBlock + 6, kTexts = 3;

void test_attend_tile(const Kernels& kernels, int d_k, const Half* memory, Random& random) {
  const int shared = random.between(1, kLength);
  Path texts[kTexts];
  for (int t = 0; t < kTexts; ++t)
    for (int j = 0; j < kLength; ++j)
      texts[t].push_back(memory + ((t == 1 && j < shared ? 0 : t) * kLength + j) * kLanes);

  std::vector<Asked> tile;
  for (const int t : {0, 0, 1, 2, 0}) {
    const int edges[] = {1, kKeyBlock, kKeyBlock + 1, kLength, random.between(1, kLength)};
    const int count = edges[std::min(random.between(0, 6), 4)];
    const int first = random.between(0, 1) ? 0 : random.between(0, count - 1);
    // The heads of a group see the same entries. A sharp query leaves most weights at zero.
    for (int head = random.between(1, 2); head > 0; --head)
      tile.push_back({random.normal(d_k, random.between(0, 5) ? 1 : 40),
                      Path(texts[t].begin(), texts[t].begin() + count), first});
  }
  const auto together = attended(kernels, tile, d_k), expected = attended(twin, tile, d_k);
  for (size_t q = 0; q < tile.size(); ++q) {
    CHECK(close(together[q], expected[q], 2e-4f));
    CHECK(same_bits(attended(kernels, {tile[q]}, d_k)[0], together[q]));
  }
}

}  // namespace

void test_decoder_only_kernels(const Kernels& kernels) {
  Random random;
  test_hadamard(kernels, random);
  for (const int size : {64, 192, 576, 960, 2048, 2048 + 64, 6144})
    test_mixing(kernels, size, random);
  Values widest(kWidestRow - kPadding, 1);
  mix(kernels, widest.data(), int(widest.size()));
  unmix(kernels, widest.data(), int(widest.size()));
  CHECK(close(widest, Values(widest.size(), 1), 1e-5f));
  test_stored_format(kernels);

  // The entries overlap, which a kernel that only reads them cannot tell.
  constexpr int kWidestHead = 256;
  std::vector<Half> memory(round_up(kTexts * kLength * kLanes + 2 * kWidestHead, kBlock));
  twin.to_half(random.normal(memory.size()).data(), int(memory.size()), memory.data());
  for (int d_k = kLanes; d_k <= kWidestHead; d_k += kLanes)
    test_attend_tile(kernels, d_k, memory.data(), random);
}

}  // namespace dragoman
