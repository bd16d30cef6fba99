// The keys and values of a decoding. An entry holds one token's, for all decoder layers.
//
// A target token's entry points to the entry before it, so hypotheses form a tree: reordering
// beams moves no data, and a prefix is stored once, for as long as any hypothesis needs it.
// All entries are the same size, so reusing them never fragments memory.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "buffer.h"
#include "kernels/kernels.h"

namespace dragoman {

class Cache {
 public:
  explicit Cache(size_t halves) : entry_bytes_(sizeof(Link) + halves * sizeof(Half)) {}

  Cache(const Cache&) = delete;

  // A new entry, held once, which in turn holds `parent`.
  Half* make(Half* parent) {
    if (free_.empty()) grow();
    Half* entry = free_.back();
    free_.pop_back();
    link(entry) = {parent, 1};
    if (parent) ++link(parent).holders;
    return entry;
  }

  void release(Half* entry) {
    for (; entry && --link(entry).holders == 0; entry = parent(entry)) free_.push_back(entry);
  }

  void forget_parent(Half* entry) { release(std::exchange(link(entry).parent, nullptr)); }

  static Half* parent(Half* entry) { return link(entry).parent; }
  size_t in_use() const { return made_ - free_.size(); }

 private:
  struct alignas(64) Link {
    Half* parent;
    int holders;
  };

  static Link& link(Half* entry) { return reinterpret_cast<Link*>(entry)[-1]; }

  void grow() {
    const size_t bytes = std::max(kHugePage, entry_bytes_);
    uint8_t* start = chunks_.emplace_back().reserve(bytes);
    for (size_t i = bytes / entry_bytes_; i-- > 0; ++made_)
      free_.push_back(reinterpret_cast<Half*>(start + i * entry_bytes_ + sizeof(Link)));
  }

  size_t entry_bytes_, made_ = 0;
  std::vector<Buffer<uint8_t>> chunks_;
  std::vector<Half*> free_;
};

}  // namespace dragoman
