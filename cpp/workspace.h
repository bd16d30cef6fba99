// Threads and scratch memory, which every model and decoding of a process shares in turn.
#pragma once

#include <mutex>
#include <vector>

#include "buffer.h"
#include "pool.h"

namespace dragoman {

struct Candidate {
  float logit;
  int32_t id;
};

struct Workspace {
  explicit Workspace(int threads) : pool(threads), local(threads) {}

  // The process's workspace of this many threads. A forked child gets new ones.
  static Workspace& shared(int threads);

  std::mutex turn;  // Held for the length of an `add` or a `step`.
  Pool pool;

  Buffer<float> stream, projected;  // [rows, width]; [rows, a product's columns]
  Buffer<uint8_t> quantised;        // [rows]
  Buffer<float> chunk_totals;

  struct alignas(64) Local {
    Buffer<float> row, attention, logits;
    Buffer<Candidate> best;
  };
  std::vector<Local> local;  // by thread
};

}  // namespace dragoman
