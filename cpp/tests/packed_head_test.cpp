// Attention in int8 against the same in plain floats.
#include "packed_head.h"

#include "check.h"

namespace dragoman {
namespace {

Values plain_attention(const float* query, const Values& keys, const Values& values, int d_k) {
  Values weights(keys.size() / d_k), out(d_k);
  for (size_t at = 0; at < keys.size(); ++at) weights[at / d_k] += query[at % d_k] * keys[at];
  const float most = std::ranges::max(weights);
  float sum = 0;
  for (float& weight : weights) sum += weight = std::exp(weight - most);
  for (size_t at = 0; at < values.size(); ++at)
    out[at % d_k] += weights[at / d_k] / sum * values[at];
  return out;
}

}  // namespace

void test_packed_head(const Kernels& kernels) {
  Random random;
  for (const int count : {1, 37, 256, 300}) {
    const int d_k = count == 37 ? 2 * kPadding : kPadding,
              rows = random.between(1, PackedHead::kQueriesAtOnce);
    Values keys = random.normal(count * d_k), values = random.normal(count * d_k);
    // Real heads have such offsets, which would use up the range of 8 bits.
    for (int j = 0; j < count; ++j) keys[j * d_k] += 50, values[j * d_k + 1] += 50;
    const Values queries = random.normal(rows * d_k, 0.25f);
    Buffer<uint8_t> memory;
    Workspace::Local local;
    PackedHead::reserve(local, count, d_k);
    const PackedHead head(kernels, memory.reserve(PackedHead::bytes(count, d_k)), count, d_k);
    head.pack(keys.data(), values.data(), d_k, local);
    Values together(rows * d_k), alone(d_k);
    head.attend(queries.data(), d_k, rows, together.data(), d_k, local);
    for (int r = 0; r < rows; ++r) {
      head.attend(&queries[r * d_k], d_k, 1, alone.data(), d_k, local);
      CHECK(std::equal(alone.begin(), alone.end(), &together[r * d_k]));
      CHECK(close(alone, plain_attention(&queries[r * d_k], keys, values, d_k), 0.06f));
    }
  }
}

}  // namespace dragoman
