// The requests that load modules, describe kernels and launch them.
#include <driver_types.h>
#include <fmt/core.h>

#include <algorithm>

#include "device/context.h"
#include "device/family.h"
#include "error/error.h"

namespace wg::device {
namespace {

using wire::require;

// Cooperative groups find their barrier through %envreg1 (the high half) and %envreg2.
constexpr uint64_t kGridWorkspaceBytes = 64;

engine::Dim3 dim3_of(wire::Size3 size) { return {size.x, size.y, size.z}; }

}  // namespace

void Context::handle(wire::AddModule request) { modules_.add(std::move(request)); }

wire::Allocation Context::handle(const wire::GetVariable& request) {
  const Module& module = modules_.load(request.module, *architecture_, device_);
  const std::optional<uint32_t> index = module.linked->find_variable(request.name);
  const std::vector<engine::Address>& addresses = module.loaded.at(device_)->variable_addresses;
  require(index && addresses[*index] != 0, cudaErrorInvalidSymbol,
          "the device code has no such variable");
  return memory_.get(addresses[*index], 1).allocation;
}

wire::KernelSignature Context::handle(const wire::GetKernel& request) {
  const Module& module = modules_.load(request.module, *architecture_, device_);
  const std::optional<ir::FunctionId> id = module.linked->find_function(request.name);
  if (!id || !module.linked->functions()[*id].is_kernel) {
    throw InputError(fmt::format(
        "the PTX in {} has no kernel {}.\n  Build every .cu file with PTX, as `-arch=sm_{}` does.",
        module.owner, ir::demangle(request.name), architecture_->number));
  }
  const wire::Handle handle = new_handle();
  return kernels_.try_emplace(handle, module, *id, *architecture_, device_)
      .first->second.signature(handle);
}

DeviceKernel& Context::kernel_at(wire::Handle kernel) {
  const auto found = kernels_.find(kernel);
  require(found != kernels_.end(), cudaErrorInvalidResourceHandle);
  return found->second;
}

wire::KernelAttributes Context::handle(wire::GetKernelAttributes request) {
  return kernel_at(request.kernel).attributes();
}

void Context::handle(wire::SetKernelAttribute request) {
  kernel_at(request.kernel).set_attribute(request.attribute, request.value);
}

int32_t Context::handle(wire::GetOccupancy request) {
  return kernel_at(request.kernel)
      .blocks_per_multiprocessor(request.threads, request.dynamic_shared_bytes);
}

uint64_t Context::handle(wire::GetSharedHeadroom request) {
  return kernel_at(request.kernel).shared_headroom(request.threads, request.blocks);
}

int32_t Context::handle(const wire::GetClusterOccupancy& request) {
  return kernel_at(request.launch.kernel).cluster_occupancy(request);
}

wire::Size3 Context::handle(const wire::CheckLaunch& request) {
  DeviceKernel& kernel = kernel_at(request.launch.kernel);
  (void)kernel.admit(request.launch);
  return kernel.clusters().cluster_for(request.launch).value_or(wire::Size3{});
}

KernelRun::Order Context::order_for(DeviceKernel& kernel, wire::Launch& request) {
  const int device = wire::device_of(request.kernel);
  require(wire::device_of(request.stream) == device, cudaErrorInvalidResourceHandle,
          "the stream is device ", wire::device_of(request.stream),
          "'s, and the current device is ", device);
  const uint32_t resident_blocks = kernel.admit(request);
  const std::optional<wire::Size3> cluster = kernel.clusters().cluster_for(request);
  return {.kernel = kernel.code(),
          .config = {.grid = dim3_of(request.grid),
                     .block = dim3_of(request.block),
                     .dynamic_shared_bytes = static_cast<uint32_t>(request.dynamic_shared_bytes),
                     .arguments = std::move(request.arguments),
                     .multiprocessors = static_cast<uint32_t>(architecture_->multiprocessors),
                     .resident_blocks = resident_blocks,
                     .seed = gpu_.options.seed,
                     .cluster = dim3_of(cluster.value_or(wire::Size3{})),
                     .has_clusters = cluster.has_value(),
                     .starts_early = request.starts_early},
          .printf_limit = settings_[device].printf_limit(),
          .device = device,
          .stream = request.stream,
          .call = call_};
}

wire::Size3 Context::handle(wire::Launch request) {
  DeviceKernel& kernel = kernel_at(request.kernel);
  const int priority = streams_.priority(request.stream);
  KernelRun::Order order = order_for(kernel, request);
  if (tracer_ && tracer_->is_on()) order.on_start = tracer_->on_launch(kernel, request, call_);

  const engine::Dim3 cluster = order.config.cluster;
  engine::Address workspace = 0;
  if (request.cooperative) {
    workspace =
        memory_
            .allocate(
                {.size = kGridWorkspaceBytes, .name = "the grid's barrier", .device = order.device})
            .address;
    if (journal_) journal_->add(Allocation::Kind::Own, workspace);
    order.config.environment[1] = static_cast<uint32_t>(workspace >> 32);
    order.config.environment[2] = static_cast<uint32_t>(workspace);
  }
  streams_.enqueue(request.stream, [=, this, order = std::move(order)](TaskId task) mutable {
    return start_launch(task, std::move(order), priority);
  });
  if (request.cooperative) enqueue_transfer(request.stream, [=, this](TaskId) { free(workspace); });
  return {cluster.x, cluster.y, cluster.z};
}

Progress Context::start_launch(TaskId task, KernelRun::Order order, int priority) {
  if (sticky_error_ != 0) return Progress::Finished;
  const auto operation = journal_ ? journal_->clocks().operation(task) : nullptr;
  std::shared_ptr<Family> family;
  if (nesting_modules_.contains(&order.kernel->module())) {
    family = std::make_shared<Family>(*this, task, order, priority, operation);
  }
  if (journal_) {
    order.on_start = [this, operation](engine::Launch& launch) {
      journal_->listener().on_launch(launch, operation);
    };
  }
  order.set_condition = [this, task](uint64_t condition, uint32_t value) {
    const std::lock_guard lock(mutex_);
    return graphs_.set_condition(task, condition, value);
  };
  order.on_stall = [this, task] {
    const std::lock_guard lock(mutex_);
    Running& running = running_.at(task);
    running.stalled = true;
    // It may be waiting for a child.
    if (running.family) running.family->release(running.run->id());
    count_active_launches();
  };
  order.on_end = [this, task](const LaunchResult& result) {
    const std::lock_guard lock(mutex_);
    end_launch(task, result);
  };
  const int device = order.device;
  const auto run = std::make_shared<KernelRun>(gpu_, shared_from_this(), memory_, std::move(order));
  running_[task] = {.run = run, .device = device, .family = std::move(family)};
  ++active_launches_;
  gpu_.executor.submit(run, priority);
  return Progress::UnderWay;
}

void Context::end_launch(TaskId task, const LaunchResult& result) {
  const Running ended = std::move(running_.extract(task).mapped());
  ++changes_;
  output_.for_stdout += result.output.for_stdout;
  output_.for_stderr += result.output.for_stderr;
  if (result.error != 0 && !result.sticky)
    refuse(wire::kNoTicket, {result.error, {wire::Grounds::Kind::Told}});
  if (result.sticky && sticky_error_ == 0) sticky_error_ = result.error;
  for (auto& [other, running] : running_) {
    running.stalled = false;  // This launch may have been what it was waiting for.
    if (result.sticky) running.run->abandon();
  }
  ended.family ? ended.family->end(ended.run->id()) : streams_.finish(task);
  Family::admit_waiting(*this);
  count_active_launches();
  release_paced();
  release_if_done();
}

void Context::count_active_launches() {
  active_launches_ = std::count_if(running_.begin(), running_.end(),
                                   [](const auto& each) { return !each.second.stalled; });
  launches_changed_.notify_all();
}

}  // namespace wg::device
