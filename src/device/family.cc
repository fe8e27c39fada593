#include "device/family.h"

#include <fmt/core.h>

#include <cstring>
#include <ranges>

#include "device/services/source_frames.h"
#include "error/error.h"

namespace wg::device {
namespace {

using wire::require;
using Kind = InnerWork::Stream::Kind;

// As many kernels as a GPU runs at once. Further children wait, however ready they are.
constexpr size_t kMostRunning = 128;

std::string name_of(InnerWork::Stream stream, const engine::Kernel& kernel) {
  const std::string owner = short_function_name(kernel.entry().name) + "()";
  switch (stream.kind) {
    case Kind::Tail:
      return "the tail stream of " + owner;
    case Kind::FireAndForget:
      return "the fire-and-forget stream of " + owner;
    case Kind::OfBlock:
      return fmt::format("the default stream of block {} of {}", stream.number, owner);
    case Kind::OfThread:
      return "a thread's own stream in " + owner;
    case Kind::Named:
      break;
  }
  return fmt::format("stream {} of {}", stream.number, owner);
}

std::byte* bytes_at(const engine::ObjectTable& objects, const wire::Place& place,
                    const wire::Extent& extent, wire::Grounds::Kind end) {
  const engine::ObjectTable::Span object = objects.span_at(place.address);
  if (object.size == 0)
    throw wire::Refusal{cudaErrorInvalidValue,
                        {end, {}, place.address, wire::reach(place, extent)}};
  return object.data + (place.address - object.base);
}

}  // namespace

Family::Family(Context& context, TaskId task, KernelRun::Order& order, int priority,
               std::shared_ptr<const Operation> operation)
    : context_(context),
      task_(task),
      kernel_(order.kernel),
      device_(order.device),
      priority_(priority),
      first_stream_(order.stream),
      call_(order.call),
      is_traced_(context.tracer_ && order.on_start),
      pending_ancestors_(order.pending_ancestors),
      operation_(std::move(operation)),
      runtime_(std::make_shared<DeviceRuntime>(
          *this, DeviceRuntime::Circumstances{device_, context.memory_.objects_for(device_),
                                              context.memory_.parameter_buffers(device_),
                                              context.settings_[device_].get(wire::Setting{
                                                  cudaLimitDevRuntimePendingLaunchCount}),
                                              pending_ancestors_})) {
  order.runtime = runtime_;
}

wire::Handle Family::stream_for(InnerWork::Stream stream) {
  wire::Handle& handle = streams_[stream];
  if (handle == 0) {
    handle = context_.new_handle(device_);
    context_.streams_.create_inner_stream(handle, task_,
                                          operation_ ? name_of(stream, *kernel_) : "");
  }
  return handle;
}

void Family::release(uint64_t launch) {
  if (context_.gone_ || context_.sticky_error_ != 0) return;
  for (InnerWork& work : runtime_->take_work()) {
    if (work.stream.kind == Kind::Tail) {
      tail_.push_back(std::move(work));
    } else {
      enqueue(work, launch);
    }
  }
}

void Family::end(uint64_t launch) {
  release(launch);
  Streams& streams = context_.streams_;
  if (context_.gone_ || (streams_.empty() && tail_.empty())) return streams.finish(task_);

  const wire::Handle tail = stream_for({Kind::Tail});
  for (const auto& [stream, handle] : streams_) {
    if (handle == tail) continue;
    streams.join(tail, handle);
    streams.destroy_stream(handle);
  }
  for (InnerWork& work : tail_) enqueue(work, launch);
  for (const auto& [event, handle] : events_) streams.destroy_event(handle);
  // A task of its own, so that the tail stream's has finished by the time that this one does.
  const StreamPoint last = streams.mark(tail);
  context_.tasks_.add({&last.task, 1}, [&streams, journal = context_.journal_.get(), last, tail,
                                        task = task_](TaskId) {
    if (journal != nullptr) journal->clocks().follow(task, *last.clock);
    streams.destroy_stream(tail);
    streams.finish(task);
    return Progress::Finished;
  });
}

void Family::enqueue(InnerWork& work, uint64_t launch) {
  Streams& streams = context_.streams_;
  const wire::Handle stream = stream_for(work.stream);
  const bool is_tail = work.stream.kind == Kind::Tail;
  if (operation_) {
    Launcher launcher{{}, operation_, work.number};
    if (is_tail) launcher = operation_->launcher ? *operation_->launcher : Launcher{};
    launcher.stack = std::move(work.stack);
    streams.set_launcher(stream, std::make_shared<Launcher>(std::move(launcher)));
  }
  if (auto* request = std::get_if<wire::Launch>(&work.what))
    return enqueue(stream, std::move(*request), launch, is_tail);
  if (const auto* transfer = std::get_if<InnerWork::Transfer>(&work.what))
    return enqueue(stream, *transfer);

  const auto [event, is_record] = std::get<InnerWork::EventUse>(work.what);
  wire::Handle& handle = events_[event];
  if (handle == 0) streams.create_event(handle = context_.new_handle(device_), false);
  is_record ? streams.record(handle, stream) : streams.wait(handle, stream);
}

void Family::enqueue(wire::Handle stream, wire::Launch request, uint64_t launch, bool is_tail) {
  DeviceKernel& kernel = context_.kernel_at(request.kernel);
  request.stream = first_stream_;
  KernelRun::Order order;
  try {
    order = context_.order_for(kernel, request);
  } catch (const wire::Refusal& refusal) {  // The host has changed the kernel's attributes since.
    return context_.refuse(wire::kNoTicket, refusal);
  }
  order.call = call_;
  order.parent = launch;
  // A tail launch takes its parent's place.
  order.pending_ancestors = pending_ancestors_ + (is_tail ? 0 : 1);
  if (is_traced_) order.on_start = context_.tracer_->on_launch(kernel, request, call_);
  context_.streams_.enqueue(stream, [&context = context_, priority = priority_,
                                     order = std::move(order)](TaskId task) mutable {
    if (context.running_.size() < kMostRunning && context.waiting_children_.empty()) {
      return context.start_launch(task, std::move(order), priority);
    }
    context.waiting_children_.emplace_back(
        [&context, task, priority, order = std::move(order)]() mutable {
          if (context.start_launch(task, std::move(order), priority) == Progress::Finished)
            context.streams_.finish(task);
        });
    return Progress::UnderWay;
  });
}

void Family::admit_waiting(Context& context) {
  auto& waiting = context.waiting_children_;
  if (context.gone_) waiting.clear();
  while (!waiting.empty() && context.running_.size() < kMostRunning) {
    const std::function<void()> start = std::move(waiting.front());
    waiting.pop_front();
    start();
  }
}

void Family::enqueue(wire::Handle stream, const InnerWork::Transfer& transfer) {
  std::optional<TimedTransfer> timing;
  if (is_traced_) {
    timing = {first_stream_,
              call_,
              wire::reach(wire::packed(transfer.extent), transfer.extent),
              !transfer.from,
              wire::MemoryKind::Device,
              wire::MemoryKind::Device};
  }
  const auto move = [&context = context_, transfer, device = device_](TaskId task) {
    using enum wire::Grounds::Kind;
    const engine::ObjectTable& objects = context.memory_.objects_for(device);
    std::byte* to = bytes_at(objects, transfer.to, transfer.extent, Target);
    const std::byte* from =
        transfer.from ? bytes_at(objects, *transfer.from, transfer.extent, Source) : nullptr;
    if (context.journal_) {
      using End = Transfer::End;
      context.journal_->transfer(task,
                                 transfer.from ? End{End::Kind::Known, *transfer.from} : End{},
                                 {End::Kind::Known, transfer.to}, transfer.extent);
    }
    context.gpu_.options.on_written(context, transfer.from, transfer.to, transfer.extent);
    wire::for_each_run(transfer.to, transfer.from.value_or(transfer.to), transfer.extent,
                       [&](uint64_t a, uint64_t b, uint64_t size) {
                         from != nullptr ? std::memmove(to + a, from + b, size)
                                         : std::memset(to + a, transfer.value, size);
                       });
  };
  context_.enqueue_transfer(stream, move, timing);
}

// The host's handle for the kernel, if it has one, since that has the attributes that it has set.
wire::KernelSignature Family::kernel_at(engine::Address function) {
  if (const auto known = kernels_.find(function); known != kernels_.end()) return known->second;
  const engine::LoadedModule& module = kernel_->module();
  const std::span<const ir::FunctionEntry> functions = module.ir->functions();
  const uint64_t id = (function - engine::kFunctionWindow) / engine::kFunctionSpacing;
  require(id < functions.size() && engine::function_address(id) == function &&
              functions[id].is_kernel && !functions[id].is_external,
          cudaErrorInvalidDeviceFunction,
          "the function is no kernel of this module, or its address was taken on the host");

  const std::lock_guard lock(context_.mutex_);
  for (const auto& [handle, kernel] : context_.kernels_ | std::views::reverse) {
    if (&kernel.code()->module() == &module && kernel.code()->entry().id == id) {
      return kernels_[function] = kernel.signature(handle);
    }
  }
  const Module* home = context_.modules_.home_of(module).first;
  require(home != nullptr, cudaErrorInvalidDeviceFunction, "its module has been unloaded");
  const wire::Handle handle = context_.new_handle(device_);
  const auto added =
      context_.kernels_.try_emplace(handle, *home, id, *context_.architecture_, device_).first;
  return kernels_[function] = added->second.signature(handle);
}

void Family::admit(const wire::Launch& launch) {
  const std::lock_guard lock(context_.mutex_);
  static_cast<void>(context_.kernel_at(launch.kernel).admit(launch));
}

wire::KernelAttributes Family::attributes(wire::Handle kernel) {
  const std::lock_guard lock(context_.mutex_);
  return context_.kernel_at(kernel).attributes();
}

int Family::occupancy(const wire::GetOccupancy& question) {
  const std::lock_guard lock(context_.mutex_);
  return context_.handle(question);
}

uint64_t Family::setting(wire::Setting which) {
  const std::lock_guard lock(context_.mutex_);
  if (which == wire::Setting{cudaLimitMallocHeapSize})
    return context_.memory_.heap(device_).limit();
  return context_.settings_[device_].get(which);
}

wire::DeviceDescription Family::description() {
  wire::DeviceDescription description = describe(*context_.architecture_);
  description.ids = context_.device_ids_;
  return description;
}

engine::Address Family::place_text(const std::string& text) {
  const std::lock_guard lock(context_.mutex_);
  engine::Address& address = context_.placed_texts_[{device_, text}];
  if (address != 0) return address;
  address = context_.memory_
                .allocate({.size = text.size() + 1,
                           .name = "the text of an error",
                           .is_variable = true,
                           .device = device_})
                .address;
  WG_INVARIANT(context_.memory_.write(address, std::as_bytes(std::span(text))));
  return address;
}

void Family::warn(const std::string& text, bool is_fault) {
  if (!is_fault || !context_.journal_) context_.gpu_.reporter.tell_once(text);
}

}  // namespace wg::device
