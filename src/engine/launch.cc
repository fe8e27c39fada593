#include "engine/launch.h"

#include <algorithm>
#include <exception>
#include <set>

#include "engine/worker.h"
#include "engine/worker_pool.h"
#include "error/error.h"

namespace wg::engine {

struct Launch::Snapshot {
  Worker::Snapshot worker;
  std::vector<CacheLine> arguments;  // A debugger may write to them.
};

struct Launch::State {
  State(const Kernel& kernel, LaunchConfig config, const ObjectTable& objects, Services& services)
      : context(kernel, std::move(config), objects, services) {}

  void make_workers(Decoding decoding, uint64_t count) {
    context.prepare(decoding);
    coordination.workers = std::clamp<uint64_t>(context.config.clusters(), 1, count);
    // Workers that it does not need may be running another launch.
    context.has_one_worker = count == 1;
    context.most_held_bytes = most_held_bytes(context, coordination.workers);
    share_out_blocks(context, coordination);
    for (uint32_t index = 0; index < coordination.workers; ++index) {
      workers.push_back(std::make_unique<Worker>(context, coordination, index));
    }
  }

  // An exception may not leave a thread of the pool, so it waits here for the caller.
  void run_workers(WorkerPool& pool) {
    std::vector<std::exception_ptr> errors(workers.size());
    pool.run(workers.size(), [&](uint32_t index) {
      try {
        workers[index]->run();
      } catch (...) {
        errors[index] = std::current_exception();
        coordination.stop = true;
      }
    });
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
  }

  // Lets the next run go on. An interrupt that comes meanwhile is not lost.
  void rearm() {
    coordination.idle_workers = 0;
    coordination.stop = false;
    if (interrupted && !watcher_takes_interrupts) coordination.stop = true;
  }

  [[nodiscard]] const Fault* first_fault() const {
    const Fault* first = nullptr;
    for (const auto& worker : workers) {
      const std::optional<Fault>& fault = worker->executor.fault;
      if (fault && (first == nullptr || fault->thread.block < first->thread.block)) first = &*fault;
    }
    return first;
  }

  [[nodiscard]] Worker& only_worker() const {
    WG_INVARIANT(workers.size() == 1);
    return *workers[0];
  }

  LaunchContext context;
  Coordination coordination;
  std::atomic<bool> interrupted = false;
  std::atomic<bool> watcher_takes_interrupts = false;
  std::vector<std::unique_ptr<Worker>> workers;
};

Launch::Launch(const Kernel& kernel, LaunchConfig config, const ObjectTable& objects,
               Services& services)
    : state_(std::make_unique<State>(kernel, std::move(config), objects, services)) {}

Launch::~Launch() = default;

void Launch::watch(std::span<Watcher* const> one_for_each_worker) {
  WG_INVARIANT(state_->workers.empty() && !one_for_each_worker.empty());
  state_->make_workers(Decoding::Watched, one_for_each_worker.size());
  for (size_t index = 0; index < state_->workers.size(); ++index) {
    state_->workers[index]->executor.watcher = one_for_each_worker[index];
  }
}

void Launch::monitor(std::span<Monitor* const> one_for_each_worker) {
  if (state_->workers.empty())
    state_->make_workers(Decoding::Monitored, one_for_each_worker.size());
  WG_INVARIANT(state_->workers.size() <= one_for_each_worker.size());
  for (size_t index = 0; index < state_->workers.size(); ++index) {
    state_->workers[index]->executor.monitor = one_for_each_worker[index];
  }
}

Monitor* Launch::only_monitor() const { return state_->only_worker().executor.monitor; }

Launch::Status Launch::run(WorkerPool& workers) {
  State& state = *state_;
  if (state.workers.empty()) state.make_workers(Decoding::Fast, workers.size());
  if (state.first_fault() != nullptr) return Status::Failed;
  state.rearm();
  state.run_workers(workers);

  const bool interrupted = !state.watcher_takes_interrupts && take_interrupt();
  if (state.first_fault() != nullptr) return Status::Failed;
  bool finished = state.coordination.has_handed_out(config().clusters());
  bool paused = interrupted;
  for (const auto& worker : state.workers) {
    finished &= worker->is_drained();
    paused |= worker->paused && worker->executor.watcher != nullptr;
  }
  if (finished) return Status::Finished;
  return paused ? Status::Paused : Status::Stalled;
}

Launch::Status Launch::run_warp(ThreadId id) {
  State& state = *state_;
  if (state.first_fault() != nullptr) return Status::Failed;
  state.rearm();
  const Executor::Outcome outcome = state.only_worker().run_warp(id);
  if (outcome == Executor::Outcome::Failed) return Status::Failed;
  if (outcome != Executor::Outcome::Paused) return Status::Stalled;
  if (!state.watcher_takes_interrupts) state.interrupted = false;
  return Status::Paused;
}

void Launch::interrupt() {
  state_->interrupted = true;
  if (!state_->watcher_takes_interrupts) state_->coordination.stop = true;
}

void Launch::leave_interrupts_to_watcher() { state_->watcher_takes_interrupts = true; }

bool Launch::take_interrupt() {
  return state_->interrupted.load(std::memory_order_relaxed) && state_->interrupted.exchange(false);
}

std::shared_ptr<const Launch::Snapshot> Launch::snapshot() const {
  return std::make_shared<const Snapshot>(state_->only_worker().snapshot(),
                                          state_->context.arguments);
}

uint64_t Launch::snapshot_bytes() const { return state_->only_worker().snapshot_bytes(); }

void Launch::restore(const Snapshot& snapshot) {
  state_->only_worker().restore(snapshot.worker);
  state_->context.arguments = snapshot.arguments;
}

const Kernel& Launch::kernel() const { return state_->context.kernel; }

const LaunchConfig& Launch::config() const { return state_->context.config; }

const Fault& Launch::fault() const {
  const Fault* fault = state_->first_fault();
  WG_INVARIANT(fault != nullptr);
  return *fault;
}

std::vector<Fault> Launch::warnings() const {
  std::vector<Fault> all;
  for (const auto& worker : state_->workers) {
    all.insert(all.end(), worker->executor.warnings.begin(), worker->executor.warnings.end());
  }
  std::stable_sort(all.begin(), all.end(), [](const Fault& one, const Fault& other) {
    return one.thread.block < other.thread.block;
  });
  std::vector<Fault> firsts;
  std::set<CodePlace> places;
  for (Fault& warning : all) {
    if (places.insert(warning.stack.front()).second) firsts.push_back(std::move(warning));
  }
  return firsts;
}

const LaunchContext& Launch::context() const { return state_->context; }

std::vector<Block*> Launch::resident_blocks() const {
  std::vector<Block*> blocks;
  for (const auto& worker : state_->workers) {
    for (const std::unique_ptr<Block>& block : worker->resident()) blocks.push_back(block.get());
  }
  std::sort(blocks.begin(), blocks.end(),
            [](const Block* one, const Block* other) { return one->rank < other->rank; });
  return blocks;
}

void Launch::fail(Fault fault) { state_->workers.at(0)->executor.fault = std::move(fault); }

bool Launch::has_failed() const { return state_->first_fault() != nullptr; }

Launch::BlockState Launch::block_state(uint64_t block) const {
  return state_->only_worker().state_of(block);
}

std::optional<ThreadView> Launch::thread(ThreadId id) {
  WG_INVARIANT(id.block < config().grid.count() && id.thread < config().block.count());
  Block* block = state_->only_worker().find_or_start(id.block);
  if (block == nullptr) return std::nullopt;
  return ThreadView(state_->context, *block, id.thread);
}

void Launch::prefer(std::optional<ThreadId> id) { state_->only_worker().prefer(id); }

}  // namespace wg::engine
