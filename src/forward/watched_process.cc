#include "forward/watched_process.h"

#include <cuda.h>
#include <fmt/core.h>

#include <optional>

#include "error/error.h"
#include "wire/messages.h"

namespace wg::forward {
namespace {

namespace fwd = wire::forwarded;

using wire::kIsOneOf;

void hook(Hooks& hooks, Call& call, Load& load) {
  hooks.on_load(call, load, call.process().modules.at(load.image));
}
void hook(Hooks& hooks, Call& call, Unload& unload) {
  if (Module* module = call.process().module_at(unload.image)) hooks.on_unload(call, *module);
}
void hook(Hooks& hooks, Call& call, Allocate& event) { hooks.on_allocate(call, event); }
void hook(Hooks& hooks, Call& call, Free& event) { hooks.on_free(call, event); }
void hook(Hooks& hooks, Call& call, Copy& event) { hooks.on_copy(call, event); }
void hook(Hooks& hooks, Call& call, Fill& event) { hooks.on_fill(call, event); }
void hook(Hooks& hooks, Call& call, Launch& event) { hooks.on_launch(call, event); }
void hook(Hooks& hooks, Call& call, GraphKernel& event) { hooks.on_graph_kernel(call, event); }
void hook(Hooks& hooks, Call& call, Order& event) { hooks.on_order(call, event); }
void hook(Hooks& hooks, Call& call, Failure& event) { hooks.on_failure(call, event); }
void hook(Hooks& hooks, Call& call, HostAccess& event) { hooks.on_host_access(call, event); }
void hook(Hooks& hooks, Call& call, Exit& event) { hooks.on_exit(call, event); }

void erase_range(Process& process, Address address, uint64_t size) {
  if (const Allocation* first = process.allocation_at(address)) {
    process.allocations.erase(Address{first->address});
  }
  process.allocations.erase(process.allocations.lower_bound(address),
                            process.allocations.lower_bound(address + size));
}

// These bring the process up to date. `asked` is the event as it came, and `done` as it ended.
void note(Call& call, const Load& /*asked*/, const Load& done, wire::Error error) {
  if (error != 0) call.process().modules.erase(done.image);
}

void note(Call& call, const Unload& asked, const Unload& /*done*/, wire::Error /*error*/) {
  call.process().modules.erase(asked.image);
}

void note(Call& call, const Allocate& asked, const Allocate& done, wire::Error error) {
  const uint64_t size = asked.has_pitch ? done.size : asked.size;
  if (error != 0 || size == 0) return;
  erase_range(call.process(), done.address, size);  // Freed in some way that was not seen.
  call.process().allocations[done.address] = {
      done.address, size, done.kind, call.caller().context, call.caller().device, call.origin()};
}

void note(Call& call, const Free& asked, const Free& /*done*/, wire::Error error) {
  if (error == 0 && asked.size != 0) erase_range(call.process(), asked.address, asked.size);
}

void note(Call& call, const Order& /*asked*/, const Order& done, wire::Error error) {
  if (error != 0 || done.kind != Order::Kind::End || done.flags != 0) return;
  ++call.process().contexts_ended;
  std::erase_if(call.process().allocations, [&](const auto& each) {
    return each.second.context == done.handle && fwd::ends_with_context(each.second.kind);
  });
  std::erase_if(call.process().modules, [&](const auto& each) {
    return !each.second.is_library && each.second.context == done.handle;
  });
}

template <class Event>
wire::Bytes encoded(const Event& event) {
  wire::Bytes bytes;
  wire::encode(event, bytes);
  return bytes;
}

}  // namespace

// One call on its way through the hooks.
template <class Event>
class WatchedProcess::Passage final : public Call {
 public:
  Passage(WatchedProcess& owner, Conversation& conversation, const fwd::Caller& caller, Event event)
      : owner_(owner),
        lock_(owner.mutex_),
        driver_(conversation),
        caller_(caller),
        event_(std::move(event)) {}

  void run() {
    if (!caller_.new_stack.empty() && !owner_.origins_.contains(caller_.stack)) {
      owner_.calls_.describe(caller_.new_stack[0]);
      const auto& call = owner_.calls_.at(owner_.origins_.size() + 1);
      owner_.origins_[caller_.stack] = {caller_.new_stack[0], call};
    }
    if constexpr (std::is_same_v<Event, Load>) {
      Module& module = process().modules.try_emplace(event_.image, event_).first->second;
      module.context = caller_.context;
    }
    const Event asked = event_;
    const wire::Error error = advance();
    if constexpr (requires { note(*this, asked, event_, error); })
      note(*this, asked, event_, error);
    if constexpr (std::is_same_v<Event, Free>) {
      // Another thread may have been given the address while the lock was free.
      const auto freed = process().allocations.find(asked.address);
      if (error == 0 && freed != process().allocations.end() && freed->second.serial <= serial_) {
        process().allocations.erase(freed);
      }
    }
    if constexpr (std::is_same_v<Event, Allocate>) {
      const auto made = process().allocations.find(event_.address);
      if (error == 0 && made != process().allocations.end())
        made->second.serial = ++process().allocations_made;
    }
    for (const std::unique_ptr<Hooks>& each : owner_.hooks_) guarded([&] { each->on_done(*this); });
    lock_.unlock();
    const bool has_event = is_left_to_program_ || std::is_same_v<Event, Allocate>;
    driver_.conversation().tell(
        fwd::Finish{error, has_event ? encoded(event_) : wire::Bytes(), is_left_to_program_});
  }

  [[nodiscard]] const fwd::Caller& caller() const override { return caller_; }
  [[nodiscard]] std::shared_ptr<const device::HostCall> origin() const override {
    return caller_.stack != 0 ? known_origin().call : nullptr;
  }
  [[nodiscard]] const wire::DescribeCall* description() const override {
    return caller_.stack != 0 ? &known_origin().description : nullptr;
  }
  [[nodiscard]] Process& process() override { return owner_.process_; }
  [[nodiscard]] Driver& driver() override { return driver_; }

  [[nodiscard]] uint32_t architecture() override {
    uint32_t& known = process().architectures[caller_.device];
    if (known != 0) return known;
    int major = 0;
    int minor = 0;
    driver_.call("cuDeviceGetAttribute",
                 {&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, caller_.device});
    driver_.call("cuDeviceGetAttribute",
                 {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, caller_.device});
    return known = major * 10 + minor;
  }

  wire::Error proceed() override {
    is_awaited_ = true;
    return advance();
  }

  void finish(wire::Error error) override { result_ = error; }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): once for each of the hooks.
  wire::Error advance() {
    if (depth_ >= owner_.hooks_.size()) return *(result_ = make());
    result_.reset();
    const size_t own = depth_++;
    guarded([&] { hook(*owner_.hooks_[own], *this, event_); });
    depth_ = own + 1;
    if (!result_) advance();
    depth_ = own;
    return *result_;
  }

  template <class Work>
  void guarded(Work work) {
    try {
      work();
    } catch (const InputError& error) {
      owner_.reporter_.fail(error.what());
    } catch (const DriverError& error) {
      owner_.reporter_.fail(
          fmt::format("could not do its part in {}: {}.", caller_.function, error.what()));
    } catch (const wire::Refusal& refusal) {
      owner_.reporter_.fail(fmt::format("the software GPU could not follow {}: error {}. {}",
                                        caller_.function, refusal.error, refusal.grounds.text));
    }
  }

  [[nodiscard]] const Origin& known_origin() const {
    const auto found = owner_.origins_.find(caller_.stack);
    if (found == owner_.origins_.end()) throw wire::Malformed("a call from an unknown stack");
    return found->second;
  }

  wire::Error make() {
    // A result that nobody looks at is not worth a round trip.
    is_left_to_program_ = kIsOneOf<Event, Copy, Fill, Launch> && !is_awaited_;
    wire::Error error = 0;
    if (!is_left_to_program_ && !kIsOneOf<Event, Failure, Exit, HostAccess> && !caller_.is_past) {
      constexpr bool kMayWait = kIsOneOf<Event, Copy, Free, Order>;
      if (kMayWait) lock_.unlock();
      const fwd::Answer answer = driver_.conversation().ask(fwd::Proceed{encoded(event_)});
      if (kMayWait) lock_.lock();
      if (kMayWait && owner_.has_ended_) throw ProcessGone{};
      if (answer.outputs.size() != 1) throw wire::Malformed("a call without its results");
      event_ = wire::Decoder(answer.outputs[0]).read<Event>();
      error = answer.error;
    }
    if constexpr (std::is_same_v<Event, Load>)
      process().modules.at(event_.image).handle = event_.handle;
    return error;
  }

  WatchedProcess& owner_;
  std::unique_lock<std::mutex> lock_;
  Driver driver_;
  const fwd::Caller& caller_;
  Event event_;
  const uint64_t serial_ = owner_.process_.allocations_made;
  size_t depth_ = 0;
  bool is_awaited_ = false;
  bool is_left_to_program_ = false;
  std::optional<wire::Error> result_;
};

WatchedProcess::WatchedProcess(int pid, const ServiceOptions& options, device::Reporter& reporter)
    : reporter_(reporter), process_{.pid = pid} {
  if (options.hooks_for) hooks_ = options.hooks_for(process_);
}

void WatchedProcess::serve(Conversation& conversation, std::span<const std::byte> message) {
  wire::Decoder decoder(message);
  const auto caller = decoder.read<fwd::Caller>();
  decoder.visit_alternative<fwd::Event>([&]<class Event>(Event event) {
    Passage<Event> passage(*this, conversation, caller, std::move(event));
    if (has_ended_) throw ProcessGone{};
    passage.run();
  });
}

void WatchedProcess::end() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(has_ended_, true)) return;
  for (const std::unique_ptr<Hooks>& each : hooks_) each->on_end();
}

}  // namespace wg::forward
