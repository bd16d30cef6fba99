// The table of kernels for an instruction set whose products are in `V`.
#pragma once

#include "kernels/attention.h"
#include "kernels/attention_tiles.h"
#include "kernels/octets.h"
#include "kernels/tiles.h"

namespace dragoman {
namespace {

template <class V>
Kernels table(const char* name) {
  return {.name = name,
          .columns = V::kVectors * V::kWidth,
          .product = product<V>,
          .sparse_product = sparse_product<V>,
          .dots = dots<V>,
          .sparsen = sparsen,
          .quantise = V::kWide ? quantise_fully : quantise,
          .hadamard = hadamard,
          .normalise = normalise,
          .activate = activate,
          .recur = recur,
          .to_half = to_half,
          .attend = attend,
          .attend_tile = attend_tile,
          .maximum = maximum,
          .sum_exp = sum_exp,
          .exponentiate = exponentiate,
          .at_least = at_least};
}

}  // namespace
}  // namespace dragoman
