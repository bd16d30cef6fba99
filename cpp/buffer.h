// Aligned memory for weights, caches and scratch.
#pragma once

#include <cstddef>
#include <memory>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace dragoman {

constexpr size_t kHugePage = size_t(2) << 20;

template <class T>
class Buffer {
 public:
  // Room for `count` values. What it held is lost if it has to grow.
  T* reserve(size_t count) {
    if (count > capacity_) {
      const size_t bytes = count * sizeof(T);
      const std::align_val_t alignment{bytes >= kHugePage ? kHugePage : 64};
      data_.reset();
      capacity_ = 0;
      data_ = {static_cast<T*>(::operator new(bytes, alignment)), Free{alignment}};
      capacity_ = count;
#ifdef MADV_HUGEPAGE
      // Each step streams through all the weights, and small pages would flood the TLB.
      if (bytes >= kHugePage) madvise(data_.get(), bytes, MADV_HUGEPAGE);
#endif
    }
    return data_.get();
  }
  T* data() const { return data_.get(); }
  size_t capacity() const { return capacity_; }

 private:
  struct Free {
    std::align_val_t alignment;
    void operator()(T* p) const { ::operator delete(p, alignment); }
  };
  std::unique_ptr<T, Free> data_;
  size_t capacity_ = 0;
};

}  // namespace dragoman
