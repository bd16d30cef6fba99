// Passes of tokens through a decoder-only model, and their cache of keys and values.
//
// Each token has an entry of the cache, and names the entry of the token before it. So texts form a
// tree, and one pass serves alike a prompt, the next token of many outputs, and a tree of proposed
// tokens. The caller decides which entries are in use.
//
// A token's result depends on neither the other tokens of its pass nor the number of threads.
#pragma once

#include "decoder_only/model.h"
#include "predict.h"

namespace dragoman::decoder_only {

struct Pass {
  std::span<const int32_t> ids, entries;
  std::span<const int32_t> parents;    // -1 at a text's start. It may be an earlier row's entry.
  std::span<const int32_t> predicted;  // The rows whose next token is wanted, in rising order.
};

class Decoding {
 public:
  // Memory is taken only for the entries that get used. Ids from `spelt` on are never chosen.
  Decoding(const Model& model, const Kernels& kernels, Workspace& workspace, int capacity,
           int spelt);

  // A pass that is refused, with std::invalid_argument, leaves the cache as it was.
  void forward(const Pass& pass, const Prediction& prediction);

 private:
  struct Token {
    Half* entry;
    size_t context;  // where its ancestors' entries, and then its own, start in contexts_
    int position;
    size_t turns;  // where its cosines and sines start in turns_
  };

  // An entry's place in the tree.
  struct Link {
    int32_t parent = -1, position = -1;  // The position is -1 until the entry is used.
    int64_t written = 0;  // By clock_. A parent that is younger than its child has been reused.
  };

  void begin(const Pass& pass);
  void link(const Pass& pass);
  void list_tokens(std::span<const int32_t> entries);
  void reserve_scratch();
  void embed(std::span<const int32_t> ids);
  Rows normalise(const Norm& norm);
  void multiply(const Rows& rows, const Matrix& matrix);
  void add_to_stream(const Sublayer& sublayer, const Rows& rows);
  void store_keys_and_values(int layer);
  void turn(float* head, const float* turns, const float* gain) const;
  void keep_only(std::span<const int32_t> rows, size_t projected_stride);
  Rows attend(int layer);
  Rows activate(const Matrix& projection);
  void quantise(int row, float* x, int size);

  Rows rows(int size) const {
    return {work_.quantised.data(), quantised_bytes(size), int(tokens_.size())};
  }
  // Where in an entry a head's key starts. Its value follows it.
  size_t offset_of(int layer, int kv_head) const {
    return (size_t(layer) * shape_.kv_heads + kv_head) * 2 * shape_.head();
  }
  template <class F>
  void each_row(const F& f) {
    work_.pool->run(int(tokens_.size()), f);
  }

  const Model& model_;
  const Shape& shape_;
  const Kernels kernels_;
  Workspace& work_;
  std::vector<uint8_t> suppressed_;

  const size_t entry_size_;
  Buffer<Half> cache_;
  std::vector<Link> links_;  // by entry
  int64_t clock_ = 0;        // It counts the tokens of all passes.

  std::vector<Token> tokens_;
  std::vector<const Half*> contexts_;
  std::vector<float> turns_;  // for each token, [rotations, cosines and sines, d_k / 2]
  std::vector<int> places_;
  float *stream_ = nullptr, *projected_ = nullptr, *attended_ = nullptr;
};

}  // namespace dragoman::decoder_only
