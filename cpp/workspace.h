// The threads and the scratch memory of one replica. Its decodings use it one after another.
#pragma once

#include <memory>
#include <vector>

#include "buffer.h"
#include "kernels/kernels.h"
#include "pool.h"

namespace dragoman {

struct Candidate {
  float logit;
  int32_t id;
};

struct Workspace {
  explicit Workspace(int threads) { set_threads(threads); }
  ~Workspace() { abandon_inherited_pool(); }

  // The caller's thread is one of them. Results do not depend on their number.
  void set_threads(int threads);
  // Comes before each use, so that a forked child starts threads of its own.
  Workspace& ready() {
    set_threads(int(local.size()));
    return *this;
  }

  std::unique_ptr<Pool> pool;

  Buffer<float> stream, projected;              // [rows, width]; [rows, a product's columns]
  Buffer<float> attended;                       // [rows, heads * d_k]
  Buffer<uint8_t> quantised, sparse, sketched;  // each [rows]
  Buffer<float> chunk_totals, thresholds;
  Buffer<uint32_t> listed;  // [rows, a bit for each id]
  Buffer<int32_t> listed_ids;

  struct alignas(64) Local {
    Buffer<float> row, attention, logits;
    Buffer<uint8_t> quantised;
    Buffer<Candidate> best;
    Buffer<Query> queries;
  };
  std::vector<Local> local;  // by thread

 private:
  void abandon_inherited_pool();
  long process_ = 0;  // that started the pool
};

}  // namespace dragoman
