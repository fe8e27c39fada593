#include "device/kernel_run.h"

#include <driver_types.h>

#include "error/error.h"

namespace wg::device {

using Status = engine::Launch::Status;

Job::Turn KernelRun::take_turn(engine::WorkerPool& workers) {
  LaunchResult result;
  try {
    if (!launch_ && !abandoned_) begin();
    const Status status = abandoned_ ? Status::Paused : run(workers);
    if (status == Status::Finished || status == Status::Failed) {
      result = explain(status == Status::Failed);
      if (status == Status::Finished) gpu_.observer.on_finished(launch_);
    } else if (!abandoned_) {
      if (status == Status::Paused) return Turn::Paused;
      order_.on_stall();
      return Turn::Stalled;
    }
  } catch (const InputError& error) {
    gpu_.reporter.fail(error.what());
    result.error = cudaErrorInvalidPtx;
  } catch (const std::bad_alloc&) {
    gpu_.reporter.fail("ran out of memory while running a kernel.");
    result.error = cudaErrorMemoryAllocation;
  }
  end(result);
  return Turn::Ended;
}

void KernelRun::begin() {
  engine::LaunchConfig& config = order_.config;
  id_ = config.id = ++gpu_.launch_count;
  services_ = std::make_shared<LaunchServices>(
      memory_.heap(order_.device), config.grid, config.block, order_.printf_limit,
      Standing{order_.device, order_.parent, std::move(order_.runtime)});
  services_->set_conditions_with(order_.set_condition);
  {
    const std::lock_guard lock(launch_mutex_);
    // What the launch refers to lasts as long as it does.
    launch_.reset(
        new engine::Launch(*order_.kernel, std::move(config), memory_.objects_for(order_.device),
                           *services_),
        [kernel = order_.kernel, services = services_](engine::Launch* launch) { delete launch; });
  }
  gpu_.observer.on_launch_start(*process_, *launch_);
  if (order_.on_start) order_.on_start(*launch_);
}

Status KernelRun::run(engine::WorkerPool& workers) {
  const Memory::InUse in_use(memory_);
  return gpu_.observer.run(*process_, *launch_, workers);
}

LaunchResult KernelRun::explain(bool failed) {
  KernelOutput output = services_->take_output();
  LaunchResult result{{std::move(output.printed), std::move(output.assertions)}};
  gpu_.reporter.tell(output.notice);
  gpu_.explain(gpu_.warnings.explain_new(*launch_));
  if (!failed) return result;

  const Failure failure = explain_failure(*launch_, *services_);
  // What Warpglass cannot run is no fault of the program's, and spoils no other kernel.
  result.sticky = launch_->fault().kind != engine::Fault::Kind::Unsupported;
  result.error = result.sticky ? failure.error : cudaErrorNotSupported;
  if (result.sticky) {
    gpu_.explain(failure.report);
  } else {
    gpu_.reporter.fail(failure.report);
  }
  gpu_.observer.on_failure(*process_, *launch_);
  return result;
}

void KernelRun::end(const LaunchResult& result) {
  if (launch_) gpu_.observer.on_launch_end(*process_, *launch_);
  {
    const std::lock_guard lock(launch_mutex_);
    launch_.reset();
  }
  services_.reset();
  order_.on_end(result);
}

void KernelRun::interrupt() {
  const std::lock_guard lock(launch_mutex_);
  if (launch_) launch_->interrupt();
}

// A family's launches count on having the executor to themselves.
uint64_t KernelRun::width() const {
  const bool is_alone = !gpu_.options.overlaps_launches || order_.runtime || order_.parent != 0;
  return is_alone ? kAllWorkers : order_.config.grid.count();
}

void KernelRun::abandon() {
  abandoned_ = true;
  interrupt();
}

}  // namespace wg::device
