// A Transformer's packed weights: immutable once filled, and shared by all threads.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "buffer.h"
#include "kernels/kernels.h"

namespace dragoman {

enum class Positions { interleaved, halves, marian, shifted, learned, relative };

struct Shape {
  int source_vocab_size = 0, vocab_size = 0;
  int d_model = 0, d_ff = 0, heads = 0, d_k = 0;  // d_k is a multiple of kLanes
  int encoder_layers = 0, decoder_layers = 0;     // A model with no decoder can only encode.
  bool pre_norm = false, rms_norm = false;
  float norm_epsilon = 0;
  Positions positions = Positions::interleaved;
  int reach = 0;  // Relative positions further apart than this share one bias.
  Activation activation = Activation::relu;
  bool gated = false, tie_inputs = true, tie_output = true;
  int max_positions = 0;        // of a learned table
  bool embedding_norm = false;  // only in a post-norm model
  int sketch_rank = 0;          // a multiple of kPadding; 0 for no sketch
  bool recurrent = false;       // The decoder has an SSRU in place of self-attention.
  bool start_embedding = true;  // If not, the decoder's first input is its position alone.
  int mel_bands = 0;  // If set, the source is a spectrogram, and d_k a multiple of kPadding.

  bool has_position(size_t position) const {
    return positions != Positions::learned || position < size_t(max_positions);
  }

  // Padded widths.
  int width() const { return round_up(d_model, kPadding); }
  int inner() const { return round_up(heads * d_k, kPadding); }
  int hidden() const { return round_up(d_ff, kPadding); }
};

// `norm` comes before the sublayer. In a post-norm model it is thus the one that ends the
// previous sublayer, and it replaces the residual stream.
struct Sublayer {
  Norm norm;
  Matrix in, out;
  // After the residual only: scales what `in` reads of the norm, and not the stream itself.
  const float* damping = nullptr;
};

struct Layer {
  Sublayer self_attention;   // in: W^Q, W^K and W^V side by side, or an SSRU's W and W_f
  Sublayer cross_attention;  // in: W^Q
  Matrix memory;             // the cross-attention's W^K and W^V
  Sublayer feed_forward;     // in: W_1, and the gate beside it
};

struct Stack {
  Matrix embedding;  // A token's vector is its column times the gain, plus the offset.
  float *embedding_gain = nullptr, *embedding_offset = nullptr;
  float* position_bias = nullptr;  // [2 * reach + 1, padded heads]
  float* positions = nullptr;      // [max_positions, d_model]
  std::vector<Layer> layers;
  Norm norm;
};

// A low-rank stand-in for the output projection, from which shortlist.h chooses ids.
struct Sketch {
  static constexpr int kCommon = 128;  // The first ids are the commonest, and always listed.
  static constexpr int kStride = 16;   // Of the others, one in so many is in the sample.

  Matrix projection;  // d_model -> rank
  Matrix words;       // rank -> vocabulary
  Matrix sample;      // some columns of `words`
  int sampled = 0;    // how many
};

class Model {
 public:
  // Gives a float tensor by name, flattened, or an empty span for one that the model lacks.
  // Each result is used before the next call.
  using Fetch = std::function<std::span<const float>(const std::string&)>;

  // Lays the weights out in bytes(). They are then filled by pack(), or from a saved copy.
  explicit Model(const Shape& shape);
  // Reads the weights where they lie, as in a mapped file. `saved` begins with a copy of bytes(),
  // is aligned to 64 bytes, and has to outlive the model.
  Model(const Shape& shape, std::span<const uint8_t> saved);
  void pack(const Fetch& fetch);
  std::span<uint8_t> bytes() const { return bytes_; }

  const Shape shape;
  Stack encoder, decoder;
  Matrix convolutions[2];  // Over a spectrogram. A column reads three frames, one after another.
  Matrix output;
  Sketch sketch;
  uint8_t* columns = nullptr;  // With a sketch: the output projection again, as Dots wants it.

  // Adds the sinusoids of a position to x[d_model], if the model has any.
  void add_sinusoids(int position, float* x) const;

 private:
  size_t lay_out(const Fetch* fetch);
  void compute_sinusoids(int position, float* x) const;

  std::vector<float> frequencies_;
  std::vector<float> sinusoids_;  // [the first positions, d_model]
  Buffer<uint8_t> memory_;        // empty if the weights lie elsewhere
  std::span<uint8_t> bytes_;
};

}  // namespace dragoman
