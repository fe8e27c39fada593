#include "engine/worker_pool.h"

#include <chrono>

#include "error/error.h"

namespace wg::engine {
namespace {

// Launches mostly come in a row. A thread that slept between them would be slow to wake, and might
// wake on the core of the one that woke it.
void wait_for_change(const std::atomic<uint32_t>& value, uint32_t old) {
  constexpr std::chrono::microseconds kWakefulness{1000};
  const auto end = std::chrono::steady_clock::now() + kWakefulness;
  while (value == old && std::chrono::steady_clock::now() < end) std::this_thread::yield();
  value.wait(old);
}

}  // namespace

WorkerPool::WorkerPool(uint32_t size) : mailboxes_(size) { WG_INVARIANT(size > 0); }

WorkerPool::~WorkerPool() {
  job_ = nullptr;
  for (Mailbox& mailbox : mailboxes_) {
    ++mailbox.posted;
    mailbox.posted.notify_one();
  }
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::run(uint32_t count, const std::function<void(uint32_t)>& job) {
  WG_INVARIANT(count > 0 && count <= size());
  for (auto worker = static_cast<uint32_t>(threads_.size() + 1); worker < count; ++worker) {
    threads_.emplace_back([this, worker] { serve(worker); });
  }
  job_ = &job;
  unfinished_ = count - 1;
  for (uint32_t worker = 1; worker < count; ++worker) {
    ++mailboxes_[worker].posted;
    mailboxes_[worker].posted.notify_one();
  }
  job(0);
  for (uint32_t left = unfinished_; left != 0; left = unfinished_)
    wait_for_change(unfinished_, left);
}

void WorkerPool::serve(uint32_t worker) {
  for (uint32_t served = 0;; ++served) {
    wait_for_change(mailboxes_[worker].posted, served);
    if (job_ == nullptr) return;
    (*job_)(worker);
    if (--unfinished_ == 0) unfinished_.notify_one();
  }
}

}  // namespace wg::engine
