#include "debug/gpu/real_gpu.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "forward/conversation.h"
#include "forward/mirror.h"
#include "forward/mirrored_memory.h"
#include "report/function_name.h"

namespace wg::debug {
namespace {

namespace fwd = wire::forwarded;
using forward::Call;
using forward::Mirror;

bool holds_breakpoint(const Breakpoints& breakpoints, const CodeImage& image,
                      const forward::KernelReach& reach) {
  return std::ranges::any_of(breakpoints.inserted, [&](const auto& each) {
    const Address pc = each.first;
    return pc >= image.begin() && pc < image.end() &&
           std::ranges::any_of(reach.functions, [&](ir::FunctionId id) {
             if (image.module().functions()[id].is_external) return false;
             const ir::Function& function = image.module().function(id);
             return pc >= image.begin_of(function) && pc < image.end_of(function);
           });
  });
}

}  // namespace

class RealGpu::ProcessHooks final : public forward::Hooks {
 public:
  ProcessHooks(RealGpu& owner, forward::Process& process)
      : owner_(owner),
        pid_(process.pid),
        mirror_(owner.server_, process, /*is_debugged=*/true),
        picker_(owner.launches_) {
    const std::lock_guard lock(owner_.mutex_);
    owner_.mirrors_[pid_] = &mirror_;
  }

  ~ProcessHooks() override {
    const std::lock_guard lock(owner_.mutex_);
    std::erase_if(owner_.mirrors_, [&](const auto& each) { return each.second == &mirror_; });
  }

  // gdb may stop anywhere in the host's code, and be asked about memory.
  void on_allocate(Call& /*call*/, forward::Allocate& /*allocate*/) override { follow_later(); }
  void on_free(Call& /*call*/, forward::Free& /*free*/) override { follow_later(); }
  void on_done(Call& call) override {
    if (std::exchange(has_new_memory_, false) && !call.caller().is_past) mirror_.follow(call);
  }

  void on_copy(Call& call, forward::Copy& copy) override {
    // A variable is no allocation, and neither is the host's own memory.
    const auto memory = mirror_.memory();
    if (call.process().allocation_at(copy.to.address) != nullptr ||
        (memory && memory->holds(copy.to.address))) {
      distrust();
    }
  }
  void on_fill(Call& /*call*/, forward::Fill& /*fill*/) override { distrust(); }

  void on_order(Call& /*call*/, forward::Order& order) override {
    using enum forward::Order::Kind;
    if (order.kind == End) follow_later();
    if (order.kind == LaunchGraph && is_debugged()) warn_of_graph();
    if (order.kind == LaunchGraph || order.kind == Signal || order.kind == UnseenLaunch ||
        order.kind == UnseenWrite)
      distrust();
  }

  void on_launch(Call& call, forward::Launch& launch) override {
    if (!is_debugged()) return;
    if (runs_here(call, launch)) return call.finish(0);
    distrust();
    call.proceed();  // So that it is queued before another thread's launch can move here.
  }

 private:
  [[nodiscard]] bool is_debugged() const { return owner_.device_.debugged_process() == pid_; }

  void follow_later() { has_new_memory_ = is_debugged(); }

  void distrust() const {
    if (const auto memory = mirror_.memory()) memory->distrust();
  }

  void warn_of_graph() {
    const auto has_breakpoints = [&] {
      return !DeviceControl::Access(owner_.device_).breakpoints().inserted.empty();
    };
    if (has_warned_of_graph_ || !has_breakpoints()) return;
    has_warned_of_graph_ = true;
    owner_.tell_user_("a graph's kernels run on the real GPU, where gdb cannot stop in them.");
  }

  // True if it has, with its results written back.
  bool runs_here(Call& call, const forward::Launch& launch) {
    if (!picker_.picks(launch.kernel)) return false;
    const Mirror::Kernel& kernel = mirror_.kernel_of(call, launch);
    if (kernel.is_in_new_module) call.driver().conversation().ask(fwd::Announce{});
    if (!may_stop_in(kernel)) return false;

    const Mirror::Outcome outcome = mirror_.run(call, launch, {.keeps_results = true});
    const std::string name = report::short_function_name(launch.kernel);
    if (outcome.end == Mirror::Outcome::End::Faulted) {
      owner_.tell_user_(fmt::format(
          "{} has faulted on the software GPU, and nothing that it wrote is kept. It now runs on "
          "the real one.",
          name));
    } else if (outcome.end == Mirror::Outcome::End::NotRun &&
               told_.emplace(name, outcome.why).second) {
      owner_.tell_user_(fmt::format("{} runs on the real GPU, where gdb cannot stop in it: {}.",
                                    name, outcome.why));
    }
    return outcome.end == Mirror::Outcome::End::Finished;
  }

  // Any kernel may come to a watched address, through a pointer that it computes.
  bool may_stop_in(const Mirror::Kernel& kernel) const {
    const DeviceControl::Access access(owner_.device_);
    const Breakpoints& breakpoints = access.breakpoints();
    const auto is_global = [](const Watchpoint& each) {
      return !each.in_register && engine::space_of(each.address) == ir::Space::Global;
    };
    if (owner_.device_.is_checking() || access.events().stop_at_entry ||
        std::ranges::any_of(breakpoints.watched, is_global)) {
      return true;
    }
    return kernel.code && kernel.handle != 0 &&
           holds_breakpoint(breakpoints, image_of(kernel.code), kernel.reach);
  }

  const CodeImage& image_of(const std::shared_ptr<const ptx::LinkedModule>& code) const {
    const CodeImage*& known = images_[code];
    if (known == nullptr) known = &owner_.device_.catalog().image_of(code);
    return *known;
  }

  RealGpu& owner_;
  const int pid_;
  Mirror mirror_;
  forward::LaunchPicker picker_;
  bool has_new_memory_ = false;
  bool has_warned_of_graph_ = false;
  mutable std::map<std::shared_ptr<const ptx::LinkedModule>, const CodeImage*> images_;
  std::set<std::pair<std::string, std::string>> told_;
};

RealGpu::RealGpu(forward::LaunchChoice launches, DeviceControl& device, device::Server& server,
                 std::function<void(std::string_view)> tell_user)
    : launches_(std::move(launches)),
      device_(device),
      server_(server),
      tell_user_(std::move(tell_user)),
      service_({.interests = fwd::kForDebugger | (device.is_checking() ? fwd::kStacks : 0),
                .hooks_for =
                    [this](forward::Process& process) {
                      std::vector<std::unique_ptr<forward::Hooks>> hooks;
                      hooks.push_back(std::make_unique<ProcessHooks>(*this, process));
                      return hooks;
                    },
                .tell_user = tell_user_}) {
  DeviceControl::Access(device_).memory().use_real_gpu(
      {std::bind_front(&RealGpu::fetch, this), std::bind_front(&RealGpu::leave_stop, this)});
}

RealGpu::~RealGpu() { DeviceControl::Access(device_).memory().use_real_gpu({}); }

std::shared_ptr<forward::MirroredMemory> RealGpu::memory() {
  const std::lock_guard lock(mutex_);
  const auto found = mirrors_.find(device_.debugged_process());
  return found == mirrors_.end() ? nullptr : found->second->memory();
}

std::string RealGpu::fetch(Address address, uint64_t size, bool is_write) {
  const std::shared_ptr<forward::MirroredMemory> mirrored = memory();
  return mirrored ? mirrored->fetch_for_debugger(address, size, is_write) : "";
}

void RealGpu::leave_stop() {
  const std::shared_ptr<forward::MirroredMemory> mirrored = memory();
  if (mirrored && !mirrored->leave_stop()) {
    tell_user_("a change that gdb made to device memory could not be written to the GPU.");
  }
}

}  // namespace wg::debug
