#include "workspace.h"

#include <map>
#include <mutex>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace dragoman {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<int, Workspace> by_threads;
};

// Never freed. At exit nothing then waits for a thread, and a forked child, which has lost the
// threads and may have inherited held locks, simply starts afresh.
Registry* registry = [] {
#ifndef _WIN32
  pthread_atfork(nullptr, nullptr, [] { registry = new Registry; });
#endif
  return new Registry;
}();

}  // namespace

Workspace& Workspace::shared(int threads) {
  std::lock_guard lock(registry->mutex);
  return registry->by_threads.try_emplace(threads, threads).first->second;
}

}  // namespace dragoman
