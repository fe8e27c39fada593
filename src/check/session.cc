#include "check/session.h"

#include <map>
#include <mutex>

#include "check/checked_launch.h"
#include "check/host/call_findings.h"
#include "check/host/failed_calls.h"
#include "check/host/host_signals.h"
#include "check/host/inner_calls.h"
#include "check/host/leaks.h"
#include "check/host/pool_checker.h"
#include "check/host/spelling.h"
#include "check/host/stream_order.h"
#include "check/images/image_checker.h"
#include "check/memory/index_checker.h"

namespace wg::check {
namespace {

struct OpenLaunch {
  std::unique_ptr<CheckedLaunch> checked;
  std::mutex* checkers_mutex = nullptr;
};

// Of all processes. Only the thread that runs launches uses it.
using OpenLaunches = std::map<const engine::Launch*, OpenLaunch>;

// Passes one process's events to its checkers, one at a time.
class CheckedProcess final : public device::Listener {
 public:
  CheckedProcess(const Options& options, const device::Subject& subject, report::Sink& sink,
                 OpenLaunches& launches)
      : scene_(options, subject, sink), workers_(subject.workers), launches_(launches) {
    pools_ = add(std::make_unique<PoolChecker>(scene_, [this](const device::Allocation& part) {
      for (const std::unique_ptr<Checker>& checker : checkers_) checker->on_suballocate(part);
    }));
    // A launch's findings come in this order, so causes go before what follows from them.
    for (const auto make :
         {make_memory_checker, make_image_checker, make_definedness_checker, make_barrier_checker,
          make_matrix_checker, make_race_checker, make_progress_checker}) {
      add(make(scene_));
    }
    add(make_index_checker());
    if (options.nan) add(make_nan_checker(scene_));
    add(make_inner_call_checker());
    add(make_host_signal_checker(subject.clocks));
    stream_order_ = add(std::make_unique<StreamOrderChecker>(scene_));
  }

  void on_allocate(const device::Allocation& allocation) override {
    scene_.ledger.add(allocation);
    tell(&Checker::on_allocate, allocation);
  }

  void on_allocation_due(engine::Address base, const Order& operation) override {
    const std::lock_guard lock(mutex_);
    stream_order_->on_allocation_due(base, operation);
  }

  void on_export(engine::Address base) override { tell(&Checker::on_export, base); }

  void on_free_call(engine::Address base, const Call& call) override {
    scene_.ledger.note_free_call(base, call);
    if (call && is_reset(call->function)) {
      scene_.sink.not_checked("leaks of the allocations that " + call->function + " freed");
    }
  }

  void on_free(const device::Allocation& allocation, const Order& operation) override {
    tell(&Checker::on_free, allocation);
    const std::lock_guard lock(mutex_);
    stream_order_->on_release(allocation.object.base, operation);
    scene_.ledger.retire(allocation.object.base);
  }

  void on_transfer(const device::Transfer& transfer) override {
    tell(&Checker::on_transfer, transfer);
  }

  void on_launch(engine::Launch& launch, const Order& operation) override {
    const std::lock_guard lock(mutex_);
    auto checked = std::make_unique<CheckedLaunch>(scene_, checkers_, launch, operation, workers_);
    launches_[&launch] = {std::move(checked), &mutex_};
  }

  void on_note(const wire::CallFailed& failure, const Call& call) override {
    failures_.add(failure, call);
  }

  void on_note(const wire::Reaction& note, const Call& failed) override {
    failures_.on_reaction(note, failed);
  }

  void on_note(const wire::HostAccess& fault, const Call& call) override {
    scene_.sink.add(fault_finding(scene_, fault, call.get()));
  }

  void on_note(const wire::PoolNote& note, const Call& call) override {
    const std::lock_guard lock(mutex_);
    pools_->on_note(note, call);
  }

  void on_note(const wire::Exiting& note, const Call& /*call*/) override {
    scene_.exit = note.status == 0 ? Scene::Exit::Success : Scene::Exit::Failure;
    held_ = note.held;
  }

  void on_note(const wire::Unchecked& note, const Call& /*call*/) override {
    scene_.sink.not_checked(note.what);
  }

  void on_end(bool has_sticky_error) override {
    if (has_sticky_error) scene_.exit = Scene::Exit::AfterFault;
    tell(&Checker::on_exit);
    failures_.report_unexcused();
    report_leaks(scene_, held_);
  }

 private:
  template <class Some>
  Some* add(std::unique_ptr<Some> checker) {
    Some* added = checker.get();
    if (added != nullptr) checkers_.push_back(std::move(checker));
    return added;
  }

  template <class Method, class... Arguments>
  void tell(Method method, const Arguments&... arguments) {
    const std::lock_guard lock(mutex_);
    for (const std::unique_ptr<Checker>& checker : checkers_) (*checker.*method)(arguments...);
  }

  ProcessScene scene_;
  uint32_t workers_;
  OpenLaunches& launches_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Checker>> checkers_;
  PoolChecker* pools_ = nullptr;
  StreamOrderChecker* stream_order_ = nullptr;
  FailedCalls failures_{scene_};
  std::vector<engine::Address> held_;
};

class Session final : public device::Observer {
 public:
  Session(const Options& options, SinkOf sink_of)
      : options_(options), sink_of_(std::move(sink_of)) {}

  std::unique_ptr<device::Listener> listen(const device::Subject& subject) override {
    return std::make_unique<CheckedProcess>(options_, subject, sink_of_(subject.process.pid()),
                                            launches_);
  }

  engine::Launch::Status run(device::Process& /*process*/, engine::Launch& launch,
                             engine::WorkerPool& workers) override {
    return launches_.at(&launch).checked->run(workers);
  }

  void on_launch_end(device::Process& /*process*/, engine::Launch& launch) override {
    const auto found = launches_.find(&launch);
    if (found == launches_.end()) return;  // It failed as it was being set up.
    const std::lock_guard lock(*found->second.checkers_mutex);
    found->second.checked->end();
    launches_.erase(found);
  }

  // A debugger stops here, and the user should know why by then.
  void on_failure(device::Process& /*process*/, engine::Launch& launch) override {
    const OpenLaunch& open = launches_.at(&launch);
    const std::lock_guard lock(*open.checkers_mutex);
    open.checked->end();
  }

 private:
  const Options options_;
  SinkOf sink_of_;
  OpenLaunches launches_;
};

}  // namespace

std::unique_ptr<device::Observer> make_session(const Options& options, SinkOf sink_of) {
  return std::make_unique<Session>(options, std::move(sink_of));
}

}  // namespace wg::check
