// What the two files of bindings share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "kernels/kernels.h"

namespace nb = nanobind;

namespace dragoman {

template <class T, int Dimensions>
using Array = nb::ndarray<T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;
using Ids = Array<const int32_t, 1>;
using IdTable = std::optional<Array<const int32_t, 2>>;

inline Kernels kernels_named(const std::string& name) {
  for (const Kernels& kernels : supported_kernels())
    if (name == kernels.name) return kernels;
  throw std::invalid_argument("this processor cannot run " + name);
}

void bind_decoder_only(nb::module_& m);

}  // namespace dragoman
