// One pass of some tokens through the encoder or the decoder.
//
// Threads split the rows of an operation, or the columns of a product, and never a sum. A row's
// result therefore depends on neither the other rows nor the number of threads.
#pragma once

#include <functional>
#include <span>

#include "model.h"
#include "packed_head.h"
#include "products.h"
#include "workspace.h"

namespace dragoman {

using Entries = std::span<Half* const>;

struct Token {
  int id, position;
  Half* entry;              // where its own keys and values go
  Entries context, source;  // what its self- and cross-attention see
  // If the source is a spectrogram, it has no entries. Cross-attention then sees a PackedHead for
  // each layer and head, of so many positions.
  uint8_t* heard = nullptr;
  int positions = 0;
};

// One head's cross-attention for one token. Its weights are `stride` apart, and need not sum to 1.
struct Glance {
  int layer, row, head;
  const float* weights;
  int stride;
};
using Watcher = std::function<void(const Glance&)>;

class Forward {
 public:
  // With a `spectrogram`, [2 * tokens, mel_bands], the tokens are all of that one source's.
  Forward(const Model& model, const Kernels& kernels, Workspace& workspace,
          std::span<const Token> tokens, const float* spectrogram = nullptr);

  void encode();  // Leaves the cross-attention's keys and values where the tokens say.
  // Writes each encoder layer's output: a row of d_model for each token, and each layer
  // `layer_stride` values after the last.
  void states(float* out, size_t layer_stride);
  Rows decode();  // Gives the input of the output projection.
  // For the tokens of whole targets: shows the cross-attention of the layers up to that one.
  void watch(int last_layer, const Watcher& watcher);

 private:
  void embed(const Stack& stack);
  void convolve();
  Rows normalise(const Norm& norm, const float* damping = nullptr);
  void multiply(const Rows& rows, const Matrix& matrix, float* out, bool accumulate);
  void store_keys_and_values(int row, const float* from, size_t offset);
  void attend(int row, int thread, const float* query, Entries Token::* seen, size_t offset,
              const float* bias);
  void self_attention(const Stack& stack, const Sublayer& sublayer, size_t offset, bool apart);
  void pack_heads(const float* keys, size_t stride, uint8_t* heads);
  void attend_to_heads(size_t stride, int layer, const Watcher& watcher);
  void look_back(const Sublayer& sublayer, size_t offset, bool apart);  // in the decoder
  void cross_attention(const Sublayer& sublayer, int layer, const Watcher& watcher = {});
  void feed_forward(const Sublayer& sublayer);

  Rows rows(int size) const {
    return {work_.quantised.data(), quantised_bytes(size), int(tokens_.size())};
  }
  void quantise(int row, const float* x, int size);
  template <class F>
  void each_row(const F& f);
  template <class F>
  void each_light_row(const F& f);

  const Model& model_;
  const Shape& shape_;
  const Kernels& kernels_;
  Workspace& work_;
  std::span<const Token> tokens_;
  const float* spectrogram_;
  float *stream_, *projected_;
};

}  // namespace dragoman
