// The threads that run blocks.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace wg::engine {

// The caller of run() is worker 0, and other threads start when first needed. One run() at a time.
class WorkerPool {
 public:
  explicit WorkerPool(uint32_t size);
  ~WorkerPool();
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(mailboxes_.size()); }
  // Calls job(0) ... job(count - 1), each on its own thread, and waits for them all.
  void run(uint32_t count, const std::function<void(uint32_t)>& job);

 private:
  struct alignas(64) Mailbox {
    std::atomic<uint32_t> posted = 0;
  };

  void serve(uint32_t worker);

  const std::function<void(uint32_t)>* job_ = nullptr;  // Null tells the threads to end.
  std::vector<Mailbox> mailboxes_;
  std::atomic<uint32_t> unfinished_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace wg::engine
