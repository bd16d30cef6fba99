// Threads and scratch memory, which every model and decoding of a process shares in turn.
#pragma once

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

  Pool pool;  // Whoever has its turn has the scratch too.

  Buffer<float> stream, projected;              // [rows, width]; [rows, a product's columns]
  Buffer<uint8_t> quantised, sparse, sketched;  // each [rows]
  Buffer<float> chunk_totals, thresholds;
  Buffer<uint32_t> listed;  // [rows, a bit for each id]

  struct alignas(64) Local {
    Buffer<float> row, attention, logits;
    Buffer<Candidate> best;
    Buffer<int32_t> ids, sums;
  };
  std::vector<Local> local;  // by thread
};

}  // namespace dragoman
