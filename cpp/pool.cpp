#include "pool.h"

#include <chrono>

namespace dragoman {
namespace {

// Long enough to bridge the loops of a step, which are too short to sleep between.
constexpr std::chrono::microseconds kPatience{200};

// Waits a moment, and now and then offers the core to a thread that has work.
void relax(unsigned& spins) {
  if (++spins % 128 == 0) std::this_thread::yield();
#ifdef DRAGOMAN_X86
  __builtin_ia32_pause();
#endif
}

}  // namespace

Pool::Pool(int threads) : shares_(threads) {
  try {
    for (int thread = 1; thread < threads; ++thread)
      helpers_.emplace_back(&Pool::serve, this, thread);
  } catch (...) {
    stop();
    throw;
  }
}

Pool::~Pool() { stop(); }

void Pool::stop() {
  {
    std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void Pool::share_out(int count) {
  for (int t = 0; t < threads(); ++t) {
    shares_[t].next.store(int(int64_t(count) * t / threads()), std::memory_order_relaxed);
    shares_[t].end = int(int64_t(count) * (t + 1) / threads());
  }
  ++epoch_;
  if (sleeping_ > 0) {
    std::lock_guard lock(mutex_);
    wake_.notify_all();
  }
  work(0);
  ++epoch_;
  for (unsigned spins = 0; working_ > 0;) relax(spins);
}

void Pool::work(int thread) {
  for (int t = 0; t < threads(); ++t) {
    Share& share = shares_[(thread + t) % threads()];
    for (int i; (i = share.next.fetch_add(1, std::memory_order_relaxed)) < share.end;)
      call_(context_, i, thread);
  }
}

void Pool::serve(int thread) {
  uint64_t done = 0, open = 0;
  const auto called = [&] {
    open = epoch_;
    return stopping_ || (open % 2 == 1 && open != done);
  };
  while (true) {
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    for (unsigned spins = 0; !called(); relax(spins)) {
      if (spins % 128 == 127 && std::chrono::steady_clock::now() > deadline) {
        // Any new loop wakes it, even one that has closed by now: more are about to follow.
        const uint64_t seen = open;
        std::unique_lock lock(mutex_);
        ++sleeping_;
        wake_.wait(lock, [&] { return stopping_ || epoch_ != seen; });
        --sleeping_;
        break;
      }
    }
    if (stopping_) return;
    if (open % 2 == 0 || open == done) continue;
    ++working_;
    if (epoch_ == open) work(thread);
    --working_;
    done = open;
  }
}

}  // namespace dragoman
