#include "device/context.h"

#include <driver_types.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "device/services/device_runtime.h"
#include "error/error.h"

namespace wg::device {
namespace {

using wire::kIsOneOf;
using wire::require;
using wire::Setting;

// The requests that a sticky error does not turn down.
template <class Request>
constexpr bool kServedAfterFault =
    kIsOneOf<Request, wire::Hello, wire::Complain, wire::AddModule, wire::Reset, wire::Resume,
             wire::Settle, wire::DescribeCall, wire::CallFailed, wire::Reaction, wire::HostAccess,
             wire::PoolNote, wire::Unchecked, wire::Exiting, wire::CallTimed, wire::RangeBegun,
             wire::RangeEnded, wire::SwitchProfiler>;

// How long the work of a checked process that has crashed may go on. It is often what the host
// should have waited for.
constexpr std::chrono::seconds kGraceAfterCrash{2};

}  // namespace

Context::Context(Gpu& gpu, wire::Descriptor socket, int pid)
    : gpu_(gpu),
      pid_(pid),
      link_(std::move(socket), memory_.store_descriptor(), memory_.host_pages_descriptor()),
      journal_(gpu.options.checking
                   ? std::make_unique<Journal>(gpu.observer, *this, memory_, gpu.options.workers)
                   : nullptr),
      tracer_(gpu.options.trace ? gpu.options.trace(pid) : nullptr),
      modules_(memory_, [this](const auto& module) { on_module(module); }) {}

void Context::on_module(const std::shared_ptr<const engine::LoadedModule>& module) {
  for (const engine::Address address : module->variable_addresses) {
    if (journal_ && address != 0) journal_->add(Allocation::Kind::Variable, address);
  }
  const auto is_runtimes = [](const ir::FunctionEntry& each) {
    return each.is_external && DeviceRuntime::owns(each.name);
  };
  if (std::ranges::any_of(module->ir->functions(), is_runtimes))
    nesting_modules_.insert(module.get());
  gpu_.observer.on_module(*this, module);
}

bool Context::read(engine::Address address, std::span<std::byte> into) {
  return memory_.read(address, into);
}

bool Context::write(engine::Address address, std::span<const std::byte> from) {
  return memory_.write(address, from);
}

bool Context::busy() { return !gone_ && (link_.has_input() || active_launches_ > 0); }

std::optional<Process::Standstill> Context::standstill() {
  const std::lock_guard lock(mutex_);
  if (gone_ || unanswered_ == 0 || !with_client_.empty() || !sharing_.awaited.empty() ||
      link_.has_input())
    return std::nullopt;
  // Another process may yet write what a kernel waits for.
  const bool shares_memory =
      !sharing_.exported.empty() || !sharing_.opened.empty() || !sharing_.pools.empty();
  // That folder has a link for each thread, and two more. One thread is the client's own.
  struct stat threads {};
  const bool is_known = stat(fmt::format("/proc/{}/task", pid_).c_str(), &threads) == 0;
  return Standstill{static_cast<uint32_t>(running_.size()), changes_,
                    shares_memory || !is_known || threads.st_nlink != unanswered_ + 3};
}

void Context::serve() {
  gpu_.observer.on_connect(shared_from_this());
  try {
    link_.serve({.on_request = [this](const wire::Frame& frame) { dispatch(frame); },
                 .on_host_fault = [this](wire::Address address) { explain_host_fault(address); }});
  } catch (const wire::Malformed& error) {
    gpu_.reporter.fail(fmt::format("dropped process {}, which sent {}.", pid_, error.what()));
  } catch (const std::bad_alloc&) {
    gpu_.reporter.fail(fmt::format("ran out of memory while serving process {}.", pid_));
  }
  disconnect();
  gpu_.observer.on_disconnect(*this);
}

void Context::enter(wire::CallId call) {
  call_ = call;
  if (journal_) journal_->enter(call);
}

void Context::dispatch(const wire::Frame& frame) {
  const std::lock_guard lock(mutex_);
  ++changes_;
  if (frame.ticket != wire::kNoTicket) ++unanswered_;
  if (frame.device >= std::max<size_t>(device_ids_.size(), 1))
    throw wire::Malformed("a request for an unknown device");
  device_ = static_cast<int>(frame.device);
  enter(frame.call);
  try {
    wire::Decoder(frame.body).visit_alternative<wire::Request>([&](auto request) {
      this->answer(std::move(request), frame.ticket);
    });
  } catch (const wire::Refusal& refusal) {
    refuse(frame.ticket, refusal);
  } catch (const InputError& error) {
    gpu_.reporter.fail(error.what());
    refuse(frame.ticket, {cudaErrorNoKernelImageForDevice, {wire::Grounds::Kind::Told}});
  }
  release_paced();
}

template <class Request>
void Context::answer(Request request, Ticket ticket) {
  if (!kIsOneOf<Request, wire::AddModule> &&
      kIsOneOf<Request, wire::Hello> != (architecture_ == nullptr)) {
    throw wire::Malformed("a request out of turn");
  }
  if (!kServedAfterFault<Request>) wire::require_no(sticky_error_);

  if constexpr (requires { handle(request, ticket); }) {
    handle(request, ticket);
  } else if constexpr (std::is_same_v<typename Request::Reply, wire::Nothing>) {
    handle(std::move(request));
    reply(ticket, wire::Nothing{});
  } else {
    reply<typename Request::Reply>(ticket, handle(std::move(request)));
  }
}

void Context::refuse(Ticket ticket, const wire::Refusal& refusal) {
  const auto& [error, grounds] = refusal;
  if (ticket != wire::kNoTicket) {
    return reply(ticket, wire::Nothing{},
                 error == sticky_error_ ? take_outcome()
                                        : wire::Outcome{.error = error, .grounds = grounds});
  }
  if (unreported_error_ == 0) unreported_error_ = error;
  if (journal_ && grounds.kind != wire::Grounds::Kind::Told)
    handle(wire::CallFailed{error, grounds});
}

wire::Outcome Context::take_outcome() {
  const wire::Error unreported = std::exchange(unreported_error_, 0);
  return {sticky_error_ != 0 ? sticky_error_ : unreported, sticky_error_,
          std::exchange(output_, {})};
}

void Context::explain_host_fault(engine::Address address) {
  const std::optional<engine::MemoryObject> nearest = objects().nearest(address);
  std::string text = fmt::format("host code touched device address {:#x}", address);
  if (nearest) {
    const auto offset = static_cast<int64_t>(address - nearest->base);
    text += fmt::format(", at offset {} of {} ({} bytes{})", offset, nearest->name, nearest->size,
                        nearest->retired ? ", already freed" : "");
  }
  text += ".";
  if (!nearest || !nearest->host_visible) {
    text +=
        "\n  The host cannot read or write device memory. Copy it with cudaMemcpy, or allocate it "
        "with cudaMallocManaged.";
  }
  gpu_.reporter.tell(text);
}

void Context::disconnect() {
  link_.close();
  std::unique_lock lock(mutex_);
  if (journal_ && !has_exited_) {
    launches_changed_.wait_for(lock, kGraceAfterCrash, [&] { return active_launches_ == 0; });
  }
  gone_ = true;
  gpu_.exports.remove_all_of(this);
  tasks_.clear();
  for (const auto& [task, running] : running_) running.run->abandon();
  release_if_done();
  // A checker or profiler has had its say by the time that the server has finished.
  if (journal_ || tracer_) launches_changed_.wait(lock, [&] { return running_.empty(); });
}

// An observer may keep the context for much longer than this.
void Context::release_if_done() {
  if (!gone_ || !running_.empty()) return;
  if (journal_) journal_->end(sticky_error_ != 0);
  if (tracer_) tracer_->on_end();
  waiting_children_.clear();
  kernels_.clear();
  modules_.clear();
  virtual_.clear();
  memory_.free_everything();
}

wire::DeviceDescription Context::handle(const wire::Hello& request) {
  const std::optional<uint32_t> chosen = gpu_.options.architecture;
  architecture_ = chosen ? &architecture(*chosen) : &modules_.best_architecture();
  for (const Architecture& each : architectures()) {
    if (each.number <= request.architecture) architecture_ = &each;
  }
  wire::DeviceDescription description = describe(*architecture_);
  const std::optional<uint64_t> cap = gpu_.options.device_memory;
  description.total_memory = std::min(description.total_memory, cap.value_or(UINT64_MAX));
  choose_devices(request);
  description.ids = device_ids_;
  memory_.set_capacity(description.total_memory, cap.has_value());
  if (tracer_) tracer_->on_hello(*architecture_, description);
  return description;
}

void Context::handle(const wire::Complain& request) { gpu_.reporter.fail(request.text); }

uint64_t Context::handle(wire::GetSetting request) {
  if (request.setting == Setting{cudaLimitMallocHeapSize}) return memory_.heap(device_).limit();
  if (request.setting == Setting::CurrentPool) return pools_.current(device_);
  return settings_[device_].get(request.setting);
}

void Context::handle(wire::SetSetting request) {
  if (request.setting == Setting{cudaLimitMallocHeapSize}) {
    require(request.value <= memory_.free_bytes(device_), cudaErrorMemoryAllocation, "a heap of ",
            request.value, " bytes; ", memory_.free_bytes(device_), " are free");
    require(memory_.heap(device_).set_limit(request.value),
            "the heap's size cannot change once a kernel has used it");
  } else if (request.setting == Setting::CurrentPool) {
    pools_.make_current(device_, request.value);
  } else {
    settings_[device_].set(request.setting, request.value);
  }
}

void Context::handle(wire::Reset /*request*/, Ticket ticket) {
  after(wire::Scope::Device, wire::only(device_), [this, ticket, device = device_] {
    // Another thread has launched something since, which CUDA forbids.
    if (std::ranges::any_of(running_,
                            [&](const auto& each) { return each.second.device == device; })) {
      return refuse(ticket, {cudaErrorIllegalState,
                             {.text = "another thread has launched a kernel meanwhile"}});
    }
    if (journal_) journal_->reset(device);
    streams_.reset(device);
    memory_.reset(device);
    reset_sharing(device);
    expose_after_reset();
    graphs_.memory().after_reset();
    modules_.reset(device);
    for (auto& [handle, kernel] : kernels_) {
      if (wire::device_of(handle) == device) kernel.reset_attributes();
    }
    settings_[device] = {};
    pools_.reset(device);
    if (settings_.size() == 1) hints_ = {};
    // As on hardware, a process whose kernel has faulted does not get the device back.
    if (sticky_error_ != 0) sticky_error_ = cudaErrorDevicesUnavailable;
    reply(ticket, wire::Nothing{}, {.output = take_outcome().output});
  });
}

}  // namespace wg::device
