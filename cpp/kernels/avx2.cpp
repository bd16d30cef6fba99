// AVX2 with FMA and F16C. The AVX-512 tables use these too, for all but the product.
//
// Nothing here instantiates a template of the standard library: the linker could pick that copy
// for code that runs on any processor.
#include <immintrin.h>

#include "kernels/tiles.h"

namespace dragoman {
namespace {

struct Avx2 {
  using Vector = __m256i;
  static constexpr int kWidth = 8, kVectors = 2;
  static constexpr bool kWide = false;  // whether multiply_add sums in 32 bits

  static Vector load(const uint8_t* p) {
    return _mm256_load_si256(reinterpret_cast<const Vector*>(p));
  }
  static Vector broadcast(int32_t x) { return _mm256_set1_epi32(x); }
  static Vector multiply_add(Vector sum, Vector w, Vector a) {
    sum = _mm256_add_epi16(sum, _mm256_maddubs_epi16(w, a));
    asm("" : "+x"(sum));  // Or the compiler reorders the sums, and runs out of registers.
    return sum;
  }
  static Vector widen_add(Vector sum, Vector narrow) {
    return _mm256_add_epi32(sum, _mm256_madd_epi16(narrow, _mm256_set1_epi16(1)));
  }
  static void finish(Vector sum, float row_scale, const float* scale, const float* bias,
                     bool accumulate, float* out) {
    const __m256 y =
        _mm256_cvtepi32_ps(sum) * (row_scale * _mm256_loadu_ps(scale)) + _mm256_loadu_ps(bias);
    _mm256_storeu_ps(out, accumulate ? _mm256_loadu_ps(out) + y : y);
  }
};

using Floats = __m256;

Floats load(const float* p) { return _mm256_loadu_ps(p); }
Floats load(const Half* p) {
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(p)));
}
void store(float* p, Floats x) { _mm256_storeu_ps(p, x); }
Floats all(float x) { return _mm256_set1_ps(x); }
Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
Floats abs(Floats x) { return _mm256_andnot_ps(all(-0.f), x); }
Floats swap_neighbours(Floats x) { return _mm256_permute_ps(x, 0b10110001); }
Floats swap_pairs(Floats x) { return _mm256_permute_ps(x, 0b01001110); }
Floats swap_halves(Floats x) { return _mm256_permute2f128_ps(x, x, 1); }

float largest(Floats x) {
  x = max(x, swap_halves(x));
  x = max(x, swap_pairs(x));
  return max(x, swap_neighbours(x))[0];
}

float total(Floats x) {
  x += swap_halves(x);
  x += swap_pairs(x);
  return (x + swap_neighbours(x))[0];
}

// Lane i of the result is the total of x[i].
Floats totals(const Floats* x) {
  const Floats low = _mm256_hadd_ps(_mm256_hadd_ps(x[0], x[1]), _mm256_hadd_ps(x[2], x[3]));
  const Floats high = _mm256_hadd_ps(_mm256_hadd_ps(x[4], x[5]), _mm256_hadd_ps(x[6], x[7]));
  return _mm256_permute2f128_ps(low, high, 0x20) + _mm256_permute2f128_ps(low, high, 0x31);
}

// For x <= 0, as 2^n * 2^f. The floor keeps results, and their products, clear of the slow
// subnormal range.
Floats exp(Floats x) {
  const Floats t = max(x * 1.44269504f, all(-80));
  const Floats shifted = t + 0x1.8p23f;  // Leaves n, the nearest integer, in the low bits.
  const Floats f = t - (shifted - 0x1.8p23f);
  Floats y = fma(f, all(1.3400432e-3f), all(9.6760365e-3f));
  y = fma(y, f, all(5.5503272e-2f));
  y = fma(y, f, all(2.4022107e-1f));
  y = fma(y, f, all(6.9314719e-1f));
  y = fma(y, f, all(1));
  const __m256i exponent = _mm256_slli_epi32(_mm256_castps_si256(shifted), 23);
  return _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(y), exponent));
}

Floats sigmoid(Floats x) {
  const Floats e = exp(-abs(x));
  return _mm256_blendv_ps(all(1), e, x) / (1.f + e);
}

// The normal distribution function, by Abramowitz and Stegun's formula 26.2.17.
Floats normal(Floats x) {
  const Floats t = 1.f / fma(abs(x), all(0.2316419f), all(1));
  Floats y = fma(t, all(1.330274429f), all(-1.821255978f));
  y = fma(y, t, all(1.781477937f));
  y = fma(y, t, all(-0.356563782f));
  y = fma(y, t, all(0.319381530f));
  const Floats tail = y * t * 0.39894228f * exp(x * x * -0.5f);
  return _mm256_blendv_ps(1.f - tail, tail, x);
}

void quantise(const float* x, int size, uint8_t* row) {
  Floats pair = all(0), square = all(0);
  for (int k = 0; k < size; k += kBlock) {
    Floats squares = all(0), pairs = all(0);
    DRAGOMAN_UNROLL
    for (int i = 0; i < kBlock; i += 8) {
      const Floats v = load(x + k + i);
      pairs = max(pairs, max(abs(v), abs(v + swap_neighbours(v))));
      squares = fma(v, v, squares);
    }
    squares += swap_neighbours(squares);
    square = max(square, squares + swap_halves(squares));
    pair = max(pair, pairs);
  }
  const Floats by_norm = _mm256_sqrt_ps(square) / float(kActivationNorm - kRoundingNorm);
  const float scale = largest(max(max(pair / float(kPairSum - 1), by_norm), all(1e-20f)));
  const Floats inverse = all(1 / scale);

  auto* header = reinterpret_cast<RowHeader*>(row);
  auto* block = reinterpret_cast<Block*>(header + 1);
  int32_t sum = 0;
  for (int k = 0; k < size; k += kBlock, ++block) {
    const auto rounded = [&](int i) { return _mm256_cvtps_epi32(load(x + k + i) * inverse); };
    const __m256i shuffled = _mm256_packs_epi16(_mm256_packs_epi32(rounded(0), rounded(8)),
                                                _mm256_packs_epi32(rounded(16), rounded(24)));
    const __m256i values =
        _mm256_permutevar8x32_epi32(shuffled, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(block->values), values);

    const __m256i pairs = _mm256_maddubs_epi16(_mm256_set1_epi8(1), shuffled);
    __m128i groups =
        _mm_add_epi16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
    groups = _mm_add_epi16(groups, _mm_shuffle_epi32(groups, 0b01001110));
    groups = _mm_add_epi16(groups, _mm_shuffle_epi32(groups, 0b10110001));
    const int32_t both = _mm_cvtsi128_si32(groups);
    const int first = int16_t(both), second = both >> 16;
    block->offsets[0] = uint16_t(-kZeroPoint * first);
    block->offsets[1] = uint16_t(-kZeroPoint * second);
    sum += first + second;
  }
  *header = {scale, -kZeroPoint * sum};
}

void normalise(const Norm& norm, const float* x, int size, float* out) {
  const auto sum_of = [&](auto term) {
    Floats sums[4] = {};
    for (int k = 0; k < size; k += kBlock) {
      DRAGOMAN_UNROLL
      for (int i = 0; i < 4; ++i) sums[i] += term(load(x + k + 8 * i));
    }
    return total((sums[0] + sums[1]) + (sums[2] + sums[3]));
  };
  const float mean = norm.centre ? sum_of([](Floats v) { return v; }) / float(norm.size) : 0;
  const float padding = float(size - norm.size) * mean * mean;
  const float squares = sum_of([&](Floats v) { return (v - mean) * (v - mean); }) - padding;
  const Floats inverse =
      1.f / _mm256_sqrt_ps(max(all(squares / float(norm.size)), all(0)) + norm.epsilon);
  for (int i = 0; i < size; i += 8)
    store(out + i, fma((load(x + i) - mean) * inverse, load(norm.gain + i), load(norm.bias + i)));
}

void activate(Activation kind, float* x, const float* gate, int size) {
  const auto apply = [&](auto f) {
    for (int i = 0; i < size; i += 8)
      store(x + i, gate ? f(load(x + i)) * load(gate + i) : f(load(x + i)));
  };
  switch (kind) {
    case Activation::relu: return apply([](Floats v) { return max(v, all(0)); });
    case Activation::gelu: return apply([](Floats v) { return v * normal(v); });
    case Activation::gelu_tanh:  // (1 + tanh u) / 2 is the sigmoid of 2u.
      return apply(
          [](Floats v) { return v * sigmoid(v * fma(v * v, all(0.07135482f), all(1.59576912f))); });
    case Activation::swish: return apply([](Floats v) { return v * sigmoid(v); });
  }
}

void to_half(const float* x, int size, Half* out) {
  for (int i = 0; i < size; i += 8) {
    const Floats finite = _mm256_min_ps(max(load(x + i), all(-65504)), all(65504));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + i),
                     _mm256_cvtps_ph(finite, _MM_FROUND_TO_NEAREST_INT));
  }
}

// N vectors of one head's output, which start at `at`.
template <int N>
void weigh_values(const Attend& a, const float* weights, int padded, int at) {
  Floats sums[N] = {};
  for (int j = 0; j < a.count; ++j) {
    const Floats weight = all(weights[j * padded]);
    const Half* values = a.entries[j] + a.values + at;
    DRAGOMAN_UNROLL
    for (int i = 0; i < N; ++i) sums[i] = fma(weight, load(values + 8 * i), sums[i]);
  }
  DRAGOMAN_UNROLL
  for (int i = 0; i < N; ++i) store(a.out + at + 8 * i, sums[i]);
}

// The softmax of H heads from `first` on. A lane is a head, so a key is read from end to end.
template <int H>
void weigh_keys(const Attend& a, int first, int padded) {
  const int d_k = a.d_k, start = first * d_k;
  const float* query = a.query + start;
  float* weights = a.weights + first;
  Floats most = all(-__builtin_inff());
  for (int j = 0; j < a.count; ++j) {
    const Half* key = a.entries[j] + a.keys + start;
    // Entries are scattered, which defeats the processor's own prefetching.
    const Half* next_key = a.entries[j + 2 < a.count ? j + 2 : j] + a.keys + start;
    const Half* value = a.entries[j] + a.values + start;
    Floats dots[kLanes] = {};
    for (int i = 0; i < d_k; i += 8) {
      for (int line = 0; line < 8 * H; line += 32) {
        __builtin_prefetch(next_key + i * H + line);
        __builtin_prefetch(value + i * H + line, 0, 2);
      }
      DRAGOMAN_UNROLL
      for (int h = 0; h < H; ++h)
        dots[h] = fma(load(query + h * d_k + i), load(key + h * d_k + i), dots[h]);
    }
    Floats scores = totals(dots);
    if (a.bias) {
      const int distance = j - a.position;
      const int clipped = distance < -a.reach ? -a.reach : distance > a.reach ? a.reach : distance;
      scores += load(a.bias + (clipped + a.reach) * padded + first);
    }
    store(weights + j * padded, scores);
    most = max(most, scores);
  }
  Floats sum = all(0);
  for (int j = 0; j < a.count; ++j) {
    const Floats e = exp(load(weights + j * padded) - most);
    store(weights + j * padded, e);
    sum += e;
  }
  const Floats inverse = 1.f / sum;
  for (int j = 0; j < a.count; ++j)
    store(weights + j * padded, load(weights + j * padded) * inverse);
}

void attend(const Attend& a) {
  static constexpr decltype(&weigh_keys<1>) by_heads[kLanes] = {
      weigh_keys<1>, weigh_keys<2>, weigh_keys<3>, weigh_keys<4>,
      weigh_keys<5>, weigh_keys<6>, weigh_keys<7>, weigh_keys<8>};
  static constexpr decltype(&weigh_values<1>) by_vectors[8] = {
      weigh_values<1>, weigh_values<2>, weigh_values<3>, weigh_values<4>,
      weigh_values<5>, weigh_values<6>, weigh_values<7>, weigh_values<8>};
  const auto up_to_eight = [](int n) { return (n < 8 ? n : 8) - 1; };
  const int padded = round_up(a.heads, kLanes);
  for (int h = 0; h < a.heads; h += kLanes) by_heads[up_to_eight(a.heads - h)](a, h, padded);
  for (int h = 0; h < a.heads; ++h)
    for (int i = 0; i < a.d_k; i += 64)
      by_vectors[up_to_eight((a.d_k - i) / 8)](a, a.weights + h, padded, h * a.d_k + i);
}

float maximum(const float* x, int size) {
  Floats most = load(x);
  for (int k = 0; k < size; k += kBlock)
    most =
        max(most, max(max(load(x + k), load(x + k + 8)), max(load(x + k + 16), load(x + k + 24))));
  return largest(most);
}

float sum_exp(const float* x, int size, float shift) {
  Floats sum = all(0);
  for (int k = 0; k < size; k += kBlock) {
    const auto term = [&](int i) { return exp(load(x + k + i) - shift); };
    sum += (term(0) + term(8)) + (term(16) + term(24));
  }
  return total(sum);
}

}  // namespace

Kernels avx2_kernels() {
  return {"avx2",        Avx2::kVectors * Avx2::kWidth,
          product<Avx2>, quantise,
          normalise,     activate,
          to_half,       attend,
          maximum,       sum_exp};
}

}  // namespace dragoman
