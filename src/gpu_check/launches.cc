#include "gpu_check/launches.h"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "report/wording.h"
#include "wire/words.h"

namespace wg::gpu_check {
namespace {

// So that a long queue of launches shows its findings as it goes.
constexpr uint32_t kLaunchesBetweenLooks = 256;
constexpr size_t kMostOpenLaunches = 1 << 14;
constexpr size_t kMostArrivals = 1024;
constexpr uint64_t kMarksAtOnce = 16 << 20;
constexpr std::chrono::seconds kTimeAtExit(60);

}  // namespace

Launches::Launches(Stage& stage, forward::Process& process, Objects& objects, Streams& streams,
                   HostWatch& host)
    : stage_(stage),
      objects_(objects),
      streams_(streams),
      host_(host),
      second_look_(stage, process) {}

Workspace& Launches::workspace_of(forward::Call& call) {
  auto found = contexts_.find(call.caller().context);
  if (found == contexts_.end()) {
    // The clocks know only devices, so a wait for one context would count for the other too.
    for (const auto& [handle, other] : contexts_)
      are_waits_true_ &= other.device != call.caller().device;
    found = contexts_.emplace(call.caller().context, Context{Workspace(call), call.caller().device})
                .first;
  }
  return found->second.workspace;
}

wire::Error Launches::launch_natively(forward::Call& call, const forward::Launch& launch,
                                      const HostCall& origin, const std::string& why) {
  if (const wire::Error error = call.proceed(); error != 0) return error;
  if (!why.empty()) stage_.gate.ran_unchecked(launch.kernel, why);
  if (launch.is_in_graph) return 0;
  objects_.stop_tracking();
  streams_.add(call, launch.stream, origin);
  return 0;
}

void Launches::look_again(forward::Call& call, const forward::Launch& launch, OpenLaunch& open) {
  SecondLook::Outcome outcome;
  host_.open_during(call.driver(),
                    [&] { outcome = second_look_.run(call, launch, open.operation); });
  open.second_look = std::move(outcome.findings);
  if (!outcome.is_whole) ++without_second_look_;
  // Only now is it known what the kernel does to memory that the host can reach.
  wire::for_each_word(launch.arguments, [&](size_t /*offset*/, Address word) {
    const Object* object = objects_.at(word);
    if (object != nullptr && outcome.is_whole && !open.operation->talks_to_host) {
      host_.guard(call.driver(), open.operation, object->begin, object->size, true);
    }
  });
}

Twins::Fitted Launches::fit(forward::Call& call, const forward::Launch& launch, uint32_t number) {
  try {
    return twins_.fit(call, workspace_of(call), launch, number);
  } catch (const forward::DriverError& error) {
    return {.why_not = error.what()};
  }
}

void Launches::start_twin(forward::Call& call, forward::Launch& launch, Twins::Fitted& fitted) {
  if (!fitted.twin) return;
  const uint64_t function = std::exchange(launch.function, fitted.twin->function);
  launch.arguments.swap(fitted.arguments);
  const wire::Error error = call.proceed();
  launch.function = function;
  launch.arguments.swap(fitted.arguments);
  if (error == 0) return;
  fitted = {.why_not = "its instrumented form cannot be launched: " + call.driver().name_of(error)};
}

void Launches::open(Context& context, uint32_t number, OpenLaunch launch, forward::Stream stream) {
  if (launch.twin) {
    for (const std::string& what : launch.twin->twin.unchecked) stage_.gate.not_checked(what);
    const ir::Function& entry = launch.twin->code->function(launch.twin->kernel);
    if (std::ranges::none_of(entry.locations, &ir::SourceLocation::line)) {
      stage_.gate.note_missing_lines(entry.name);
    }
  }
  context.launches[number] = std::move(launch);
  context.streams.insert(stream);
  context.has_hidden_streams |= stream == wire::forwarded::kPerThreadStream;
}

wire::Error Launches::launch(forward::Call& call, forward::Launch& launch, const HostCall& origin) {
  if (launch.is_in_graph) return launch_natively(call, launch, origin, "");
  if (call.caller().context == 0)
    return launch_natively(call, launch, origin, "no context was current");
  forward::Module* module = call.process().module_at(launch.image);
  if (module == nullptr || !module->code(call.driver(), call.architecture())) {
    return launch_natively(call, launch, origin,
                           module != nullptr ? module->why_no_code() : "its loading was not seen");
  }
  if (!stage_.gate.begin_launch(launch.kernel, count_of(launch.shape.grid))) {
    return launch_natively(call, launch, origin, "");
  }
  const uint32_t number = ++last_number_;
  Twins::Fitted fitted = fit(call, launch, number);
  if (!fitted.twin && (fitted.why_not.empty() || !contexts_.contains(call.caller().context))) {
    const wire::Error error = launch_natively(call, launch, origin, "");
    stage_.gate.take_back_launch(launch.kernel, error == 0 ? fitted.why_not : "");
    return error;
  }

  OpenLaunch started{.shape = launch.shape};

  streams_.add(call, launch.stream, origin, [&](const Operation& operation) {
    started.operation = operation;
    // It waits for all earlier work, which may itself be waiting for the host.
    const bool has_second_look = !streams_.has_signals() && second_look_.chooses(launch);
    has_second_look ? look_again(call, launch, started) : void(++without_second_look_);
  });
  start_twin(call, launch, fitted);
  if (!fitted.twin) {
    const wire::Error error = call.proceed();
    stage_.gate.take_back_launch(launch.kernel, error == 0 ? fitted.why_not : "");
    if (error != 0) return error;
  }
  started.twin = fitted.twin;
  if (!fitted.twin || fitted.twin->twin.writes_unmarked || fitted.twin->plan.checks_memory_only)
    objects_.stop_tracking();
  Context& context = contexts_.at(call.caller().context);
  open(context, number, std::move(started), launch.stream);
  const bool waits = stage_.setup.options.waits_for_each_launch;
  if (waits) (void)call.driver().try_call("cuStreamSynchronize", {launch.stream});
  if (waits || number % kLaunchesBetweenLooks == 0) collect(call);
  if (waits) close(context, true);
  return 0;
}

void Launches::expect_arrival(const device::Transfer& copy) {
  if (!objects_.has_marks(copy.from.place.address)) return;
  if (arrivals_.size() == kMostArrivals) arrivals_.erase(arrivals_.begin());
  arrivals_.push_back(copy);
}

void Launches::check_arrivals(forward::Call& call) {
  std::erase_if(arrivals_, [&](const device::Transfer& copy) {
    if (!stage_.clocks.is_settled(*copy.operation)) return false;
    const wire::Place& from = copy.from.place;
    const Object* object = objects_.at(from.address);
    if (!findings_.has_spills() || !objects_.has_marks(from.address) ||
        object->context != call.caller().context) {
      return true;
    }
    wire::for_each_run(from, from, copy.extent, [&](uint64_t offset, uint64_t, uint64_t size) {
      for (uint64_t done = 0; done < size; done += kMarksAtOnce) {
        wire::Bytes marks(std::min(size - done, kMarksAtOnce));
        const Address address = from.address + offset + done;
        call.driver().read(object->marks + (address - object->begin), marks,
                           workspace_of(call).stream());
        findings_.check_arrival(marks, address, *copy.operation);
      }
    });
    return true;
  });
}

void Launches::collect(forward::Call& call, uint64_t handle, Context& context) {
  if (context.launches.empty()) return;
  const Workspace::Records records = context.workspace.take_records(call.driver());
  if (records.has_lost_some) {
    stage_.gate.not_checked(fmt::format("findings past {} at a time", instrument::kRingRecords));
  }
  std::map<uint32_t, std::vector<Counted>> by_launch;
  for (const instrument::Record& record : records.kept) {
    const auto launch = context.launches.find(record.launch);
    const LoadedTwin* loaded =
        launch != context.launches.end() ? launch->second.twin.get() : nullptr;
    if (launch == context.launches.end())
      stage_.gate.not_checked("findings of launches that had seemed to be over");
    if (loaded == nullptr || record.site() == 0 || record.site() >= loaded->twin.sites.size())
      continue;
    const Address counter = loaded->station + record.counter * sizeof(uint32_t);
    const bool is_current = handle == call.caller().context;
    by_launch[record.launch].push_back(
        {record, is_current ? context.workspace.take_count(call.driver(), counter) : 1});
  }
  for (auto& [number, own] : by_launch) {
    findings_.add(call, context.launches.at(number), std::move(own));
  }
  close(context, false);
}

void Launches::close(Context& context, bool is_all) {
  for (auto next = context.launches.begin(); next != context.launches.end();) {
    OpenLaunch& open = next->second;
    const bool may_trust =
        (are_waits_true_ && !streams_.has_signals()) || context.launches.size() > kMostOpenLaunches;
    if (!is_all && !(may_trust && stage_.clocks.is_settled(*open.operation))) {
      ++next;
      continue;
    }
    stage_.gate.release(std::move(open.second_look), open.twin != nullptr);
    stage_.gate.note_blocks(count_of(open.shape.grid));
    next = context.launches.erase(next);
  }
  if (!context.launches.empty()) return;
  context.streams.clear();
  context.has_hidden_streams = false;
}

void Launches::collect(forward::Call& call) {
  for (auto& [handle, context] : contexts_) collect(call, handle, context);
  try {
    check_arrivals(call);
  } catch (const forward::DriverError&) {
    arrivals_.clear();  // The context has failed.
  }
}

void Launches::forget_stream(forward::Call& call, forward::Stream stream) {
  for (auto& [handle, context] : contexts_) {
    context.workspace.forget_stream(Streams::key_of(call, stream));
    context.has_hidden_streams |= context.streams.erase(stream) != 0;
  }
}

void Launches::tidy(forward::Call& call) {
  const auto found = contexts_.find(call.caller().context);
  if (found != contexts_.end()) found->second.workspace.tidy(call.driver());
  if (contexts_.size() == 1) are_waits_true_ = true;
}

void Launches::wait_and_collect(forward::Call& call, uint64_t handle, Context& context) {
  forward::Driver& driver = call.driver();
  if (context.launches.empty() || driver.try_call("cuCtxPushCurrent_v2", {handle}) != 0) return;
  const auto limit = std::chrono::steady_clock::now() + kTimeAtExit;
  const auto is_busy = [&](forward::Stream stream) {
    return driver.try_call("cuStreamQuery", {stream}) == CUDA_ERROR_NOT_READY;
  };
  bool is_over = true;
  while (is_over && std::ranges::any_of(context.streams, is_busy)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    is_over = std::chrono::steady_clock::now() < limit;
  }
  if (is_over && context.has_hidden_streams) wait_for_all(driver, wire::forwarded::kLegacyStream);
  collect(call, handle, context);
  uint64_t popped = 0;
  (void)driver.try_call("cuCtxPopCurrent_v2", {&popped});
  if (is_over) close(context, true);
}

void Launches::before_end(forward::Call& call, uint64_t context, bool is_sure) {
  const auto found = contexts_.find(context);
  if (found == contexts_.end()) return;
  if (is_sure || !found->second.launches.empty()) wait_and_collect(call, context, found->second);
}

void Launches::end_context(uint64_t context) {
  twins_.end_context(context);
  if (auto gone = contexts_.extract(context)) close(gone.mapped(), true);
}

void Launches::wait_at_exit(forward::Call& call) {
  for (auto& [handle, context] : contexts_) wait_and_collect(call, handle, context);
}

void Launches::end() {
  for (auto& [handle, context] : contexts_) {
    if (!context.launches.empty()) {
      stage_.gate.not_checked("launches that were still under way as the program ended");
    }
    close(context, true);
  }
  stage_.gate.list_unchecked();
  if (without_second_look_ == 0) return;
  stage_.gate.not_checked(fmt::format(
      "{}hangs, and races in global memory, in {} that had no second look on the software GPU",
      stage_.setup.checks.nan ? "NaNs, " : "",
      report::counted(without_second_look_, "launch", "es")));
}

}  // namespace wg::gpu_check
