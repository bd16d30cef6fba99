// A running decoding: sentences in slots, and the hypotheses that the last step extended.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cache.h"
#include "forward.h"
#include "predict.h"

namespace dragoman {

// For one caller at a time on each workspace.
// Bad arguments throw std::invalid_argument and change nothing.
class Decoding {
 public:
  Decoding(const Model& model, const Kernels& kernels, Workspace& workspace,
           const std::vector<int>& suppressed);

  // Makes this an ensemble: its steps and drops are the peer's too, and it predicts from the mean
  // of their logits, with no shortlist. The caller adds each sentence to both, as each reads it.
  void join(Decoding& peer, int start_id);

  // Encodes the sources into the lowest free slots, which it returns.
  std::vector<int> add(const std::vector<std::vector<int>>& sources);
  // Encodes a spectrogram, [frames, mel_bands] with an even number of frames, into a free slot.
  int listen(std::span<const float> spectrogram);
  // Gives a free slot the same source, with no work and no copy.
  int share(int slot);
  void drop(const std::vector<int>& slots);

  // Each encoder layer's output, as [layers, the tokens of all sources, d_model]. It takes no slot.
  void encode(const std::vector<std::vector<int>>& sources, std::span<float> out);

  // Row i appends tokens[i] to row parents[i] of the last step, or starts anew if that is -1.
  // Rows of the last step that are nobody's parent are forgotten.
  void step(std::span<const int32_t> slots, std::span<const int32_t> parents,
            std::span<const int32_t> tokens, const Prediction& prediction);

  // Where each of the decoder's inputs looks in that layer. For each pair of a source and a
  // target, a table [target, source] follows the last one in `out`.
  void align(const std::vector<std::vector<int>>& sources,
             const std::vector<std::vector<int>>& targets, int layer, float* out);
  // The same for a slot's source, and for single heads, each a layer and its number in that.
  // `out` is [heads, target, source].
  void watch(int slot, const std::vector<int>& target,
             const std::vector<std::pair<int, int>>& heads, std::span<float> out);

  size_t cached_tokens() const { return cache_.in_use(); }

 private:
  struct Row {
    int slot, position;
    Half* entry;  // null once its slot is dropped
  };

  struct Source {
    std::vector<int> ids;
    std::vector<Half*> entries;              // A sentence's hypotheses all share them.
    std::shared_ptr<Buffer<uint8_t>> heard;  // In place of those, for a spectrogram.
    int positions = 0;

    Token token(int id, int position, Half* entry, Entries context) const {
      return {id,
              position,
              entry,
              context,
              entries,
              heard ? heard->data() : nullptr,
              heard ? positions : 0};
    }
  };

  struct Member {
    Decoding* decoding;
    int start_id;
  };

  bool taken(int slot) const {
    return slot >= 0 && size_t(slot) < sources_.size() && sources_[slot].positions > 0;
  }
  void check(const std::vector<std::vector<int>>& sources) const;
  void check(std::span<const int32_t> slots, std::span<const int32_t> parents,
             std::span<const int32_t> tokens) const;
  void check_target(const std::vector<int>& target) const;
  int free_slot();
  void lay_out(int slot, const std::vector<int>& target, Half** path);
  void release(const std::vector<int>& slots);
  void extend(std::span<const int32_t> slots, std::span<const int32_t> parents);
  int arrange(const uint8_t* shortlisted);
  Rows decode(std::span<const int32_t> tokens);
  Peer follow(std::span<const int32_t> slots, std::span<const int32_t> parents,
              std::span<const int32_t> tokens, int start_id);

  const Model& model_;
  const Kernels kernels_;
  Workspace& workspace_;
  std::vector<uint8_t> suppressed_;
  Cache cache_;
  std::vector<Source> sources_;                             // by slot
  std::vector<std::shared_ptr<Buffer<uint8_t>>> memories_;  // Of spectrograms. They are reused.
  std::vector<Row> rows_;
  std::vector<Member> members_;  // the others of its ensemble

  // Kept only so that a step allocates nothing.
  std::vector<Row> next_rows_;
  std::vector<int> places_;
  std::vector<std::span<const int>> source_ids_;
  std::vector<Half*> paths_;
  std::vector<Token> tokens_;
  std::vector<Peer> peers_;
  std::vector<int32_t> own_tokens_;
  Buffer<uint8_t> states_;
};

}  // namespace dragoman
