#include "gpu_check/second_look.h"

#include <fmt/core.h>

#include "gpu_check/twins.h"
#include "report/function_name.h"

namespace wg::gpu_check {
namespace {

constexpr std::chrono::seconds kMostTime(10);

}  // namespace

SecondLook::~SecondLook() {
  mirror_.reset();
  if (server_) server_->finish();
}

bool SecondLook::chooses(const forward::Launch& launch) {
  const Options& options = stage_.setup.options;
  if (count_of(launch.shape.grid) * count_of(launch.shape.block) > options.second_look_threads) {
    return false;
  }
  return looks_[{launch.image, launch.kernel}]++ < options.second_looks;
}

SecondLook::Outcome SecondLook::run(forward::Call& call, const forward::Launch& launch,
                                    const Operation& operation) {
  if (!server_) {
    device::ServerOptions options = stage_.setup.software;
    options.architecture.reset();
    options.observer = this;
    options.tell_user = [](std::string_view) {};  // The checkers tell of faults.
    server_ = std::make_unique<device::Server>(options);
    mirror_ = std::make_unique<forward::Mirror>(*server_, process_);
  }
  std::unique_lock lock(mutex_);
  operation_ = operation;
  stage_.gate.begin_second_look();
  lock.unlock();
  const auto end = [&] {
    lock.lock();
    has_ended_.wait(lock, [&] { return running_ == nullptr; });
    operation_ = nullptr;
    return stage_.gate.end_second_look();
  };
  forward::Mirror::Outcome outcome;
  try {
    // The user's own limit gives a finding, so it has to come first.
    const auto limit =
        std::chrono::milliseconds(static_cast<int64_t>(stage_.setup.checks.timeout_seconds * 1000));
    outcome = mirror_->run(call, launch, {.time_limit = kMostTime + limit});
  } catch (...) {
    end();
    throw;
  }
  const bool is_whole = outcome.end != forward::Mirror::Outcome::End::NotRun;
  if (!is_whole) {
    stage_.gate.not_checked(fmt::format("{}() on the software GPU, since {}",
                                        report::short_function_name(launch.kernel), outcome.why));
  }
  return {is_whole, end()};
}

void SecondLook::on_launch_start(device::Process& process, engine::Launch& launch) {
  const std::lock_guard lock(mutex_);
  if (!operation_ || running_ != nullptr) return;
  stage_.modules.insert(launch.kernel().module().ir);
  stage_.outline.mirrored = &process.objects();
  running_ = &launch;
  checked_ = std::make_unique<check::CheckedLaunch>(stage_.scene, stage_.checkers, launch,
                                                    operation_, stage_.setup.software.workers);
}

engine::Launch::Status SecondLook::run(device::Process& /*process*/, engine::Launch& launch,
                                       engine::WorkerPool& workers) {
  return &launch == running_ ? checked_->run(workers) : launch.run(workers);
}

void SecondLook::on_launch_end(device::Process& /*process*/, engine::Launch& launch) {
  const std::lock_guard lock(mutex_);
  if (&launch != running_) return;
  checked_->end();
  checked_.reset();
  stage_.outline.mirrored = nullptr;
  running_ = nullptr;
  has_ended_.notify_all();
}

}  // namespace wg::gpu_check
