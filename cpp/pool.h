// Threads that share out loops of independent tasks.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace dragoman {

// A lock that one thread may take, and another give back.
class Turn {
 public:
  void lock();
  void unlock();

 private:
  bool taken_ = false;
  std::mutex mutex_;
  std::condition_variable free_;
};

class Pool {
 public:
  explicit Pool(int threads);  // The calling thread is one of them.
  ~Pool();

  int threads() const { return int(shares_.size()); }

  // Calls task(i, thread) for each i below count. Tasks must not throw. The caller has the turn.
  template <class Task>
  void run(int count, const Task& task) {
    if (count <= 1 || threads() == 1) {
      for (int i = 0; i < count; ++i) task(i, 0);
      return;
    }
    context_ = &task;
    call_ = [](const void* context, int i, int thread) {
      (*static_cast<const Task*>(context))(i, thread);
    };
    share_out(count);
  }

  // Runs `job` with the turn. A helper leads it while the caller does `meanwhile`, after which the
  // caller takes that helper's place, so no core waits for the caller's own work. `meanwhile` may
  // wait for the turn.
  void overlap(const std::function<void()>& job, const std::function<void()>& meanwhile);

  Turn turn;

 private:
  struct Errand {
    enum State { alone, joined, done };
    const std::function<void()>& job;
    std::atomic<State> state{alone};
    std::exception_ptr error{};
  };

  // A thread works through a range of its own, which keeps its reads sequential, and then
  // helps with the others'. A thread that is late or descheduled thus holds nobody up.
  struct alignas(64) Share {
    std::atomic<int> next{0};
    int end = 0;
  };

  void share_out(int count);
  void wake();
  void work(int thread);
  void help(int thread, uint64_t& done);
  void lead(Errand& errand);
  void join(Errand& errand);
  void serve(int thread);
  void stop();

  std::vector<Share> shares_;
  const void* context_ = nullptr;
  void (*call_)(const void*, int, int) = nullptr;

  alignas(64) std::atomic<uint64_t> epoch_{0};  // Odd while a loop is open.
  alignas(64) std::atomic<int> working_{0};
  alignas(64) std::atomic<int> sleeping_{0};
  std::atomic<Errand*> errand_{nullptr};  // For the first helper.
  std::atomic<bool> stopping_{false};
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> helpers_;
};

}  // namespace dragoman
