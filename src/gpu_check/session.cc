#include "gpu_check/session.h"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>

#include "check/host/leaks.h"
#include "check/host/spelling.h"
#include "gpu_check/calls.h"
#include "gpu_check/failures.h"
#include "gpu_check/host_watch.h"
#include "gpu_check/launches.h"

namespace wg::gpu_check {
namespace {

using forward::Call;
using End = device::Transfer::End;
using Grounds = wire::Grounds;

class CheckedProcess final : public forward::Hooks {
 public:
  CheckedProcess(const Setup& setup, forward::Process& process, Listener listener)
      : stage_(setup, process.pid, std::move(listener)),
        launches_(stage_, process, objects_, streams_, host_) {
    stage_.gate.not_checked("calls that the CUDA runtime turns down without asking the driver");
    if (setup.options.checks_memory_only) {
      stage_.gate.not_checked("on the GPU, unwritten memory, barriers and races");
    }
  }

  void on_unload(Call& call, forward::Module& module) override {
    launches_.unload(call, module.id);
  }

  void on_allocate(Call& call, forward::Allocate& event) override {
    const HostCall origin = calls_.of(call);
    if (!objects_.allocate(call, event, origin)) return;
    if (event.kind != forward::MemoryKind::StreamOrdered) return;
    stage_.stream_order->on_allocation_due(event.address, streams_.add(call, event.stream, origin));
  }

  void on_free(Call& call, forward::Free& event) override {
    const HostCall origin = calls_.of(call);
    const Address address = event.address;
    const wire::Error error = objects_.free(call, event, origin, [&](const Object& /*object*/) {
      if (event.kind == forward::MemoryKind::StreamOrdered) {
        return event.is_in_graph ? nullptr : streams_.add(call, event.stream, origin);
      }
      // A free waits for the GPU, and findings are to name the object as a live one.
      if (event.kind != forward::MemoryKind::Mapped) streams_.host_waits_for_all(call);
      catch_up(call);
      return Operation();
    });
    if (error == CUDA_ERROR_INVALID_VALUE)
      failures_.expect(call, {Grounds::Kind::Freed, "", address});
  }

  void on_copy(Call& call, forward::Copy& copy) override {
    transfer(call, {.to = copy.to,
                    .from = &copy.from,
                    .extent = copy.extent,
                    .stream = copy.stream,
                    .is_async = copy.is_async,
                    .is_in_graph = copy.is_in_graph});
  }

  void on_fill(Call& call, forward::Fill& fill) override {
    transfer(call, {.to = fill.to,
                    .extent = fill.extent,
                    .stream = fill.stream,
                    .is_async = fill.is_async,
                    .is_in_graph = fill.is_in_graph});
  }

  void on_launch(Call& call, forward::Launch& launch) override {
    if (launches_.launch(call, launch, calls_.of(call)) == 0) return;
    const auto& [grid, block, cluster, shared_bytes, is_cooperative] = launch.shape;
    failures_.expect(call, {.text = fmt::format("it asks for a grid of ({},{},{}), blocks of "
                                                "({},{},{}), that is {} threads, and {} bytes of "
                                                "dynamic shared memory",
                                                grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                                count_of(block), shared_bytes)});
  }

  void on_graph_kernel(Call& call, forward::GraphKernel& kernel) override {
    launches_.fit_node(call, kernel);
  }

  void on_order(Call& call, forward::Order& order) override {
    using enum forward::Order::Kind;
    if (order.kind == End) return end_context(call, order);
    // A host function may run before the call returns, and may use what the stream has copied.
    if (order.kind == HostFunction) {
      streams_.follow(call, order);
      launches_.distrust_waits();
      return host_.update(call.driver());
    }
    if (call.proceed() != 0) return;
    streams_.follow(call, order);
    if (order.kind == DestroyStream) launches_.forget_stream(call, order.stream);
    if (order.kind == ResetGraph) launches_.reset_graph(order.handle, order.flags != 0);
    if (order.kind == LaunchGraph && !order.is_in_graph)
      launches_.launch_graph(call, order, calls_.of(call));
    if (order.kind == Signal) {
      stage_.gate.not_checked("races between streams and with the host, after " +
                              call.caller().function);
    }
    if (order.kind == UnseenLaunch) {
      stage_.gate.not_checked("the kernels of " + call.caller().function + ", which run natively");
    }
    if (order.kind == Signal || order.kind == UnseenLaunch || order.kind == UnseenWrite) {
      order.handle != 0 ? objects_.stop_tracking(order.handle) : objects_.stop_tracking();
    }
    if (order.kind == SyncContext && (order.handle == 0 || order.handle == call.caller().context))
      launches_.tidy(call);
    if (order.kind == SyncStream || order.kind == SyncEvent || order.kind == SyncContext)
      catch_up(call);
  }

  void on_host_access(Call& call, const forward::HostAccess& access) override {
    const Object* object = objects_.at(access.address);
    if (object == nullptr || object->is_freed || access.address >= object->end() ||
        streams_.has_signals())
      return;
    device::Transfer transfer{.operation = stage_.clocks.host_access(call.origin()), .extent = {1}};
    transfer.is_host_access = true;
    (access.is_write ? transfer.to : transfer.from) = {End::Kind::Known, {access.address}};
    stage_.transfer(transfer);
  }

  void on_failure(Call& call, const forward::Failure& failure) override {
    launches_.collect(call);
    failures_.add(call, failure, calls_.of(call), launches_.findings());
  }

  void on_exit(Call& call, const forward::Exit& exit) override {
    using Exit = check::Scene::Exit;
    stage_.scene.exit = exit.status == 0 ? Exit::Success : Exit::Failure;
    held_ = exit.held;
    launches_.wait_at_exit(call);
  }

  void on_end() override {
    launches_.end();
    if (failures_.has_lost_context()) stage_.scene.exit = check::Scene::Exit::AfterFault;
    for (const std::unique_ptr<check::Checker>& checker : stage_.checkers) checker->on_exit();
    failures_.end();
    check::report_leaks(stage_.scene, held_);
  }

 private:
  struct Movement {
    wire::Place to;
    const wire::Place* from = nullptr;
    wire::Extent extent;
    forward::Stream stream = 0;
    bool is_async = false;
    bool is_in_graph = false;
  };

  void catch_up(Call& call) {
    host_.update(call.driver());
    launches_.collect(call);
  }

  // 0 for a box that the driver is going to refuse.
  static uint64_t reach_of(const wire::Place& place, const wire::Extent& extent) {
    try {
      return wire::reach(place, extent);
    } catch (const wire::Refusal&) {
      return 0;
    }
  }

  // The driver would let it pass, for the gap or the quarantine.
  [[nodiscard]] bool strays(const wire::Place& place, uint64_t reach) const {
    const Object* object = objects_.at(place.address);
    return object != nullptr && reach != 0 &&
           (object->is_freed || (object->gap != 0 && (place.address >= object->end() ||
                                                      reach > object->end() - place.address)));
  }

  // It is None for an array, and for memory of CUDA's whose allocation was not seen.
  [[nodiscard]] End end_at(Call& call, const wire::Place* place, const wire::Extent& extent) const {
    if (place == nullptr || place->address == 0) return {};
    const Object* object = objects_.at(place->address);
    if (object != nullptr && reach_of(*place, extent) <= object->end() - place->address) {
      return {End::Kind::Known, *place};
    }
    // A copy to pageable memory counts as a wait, so no other may be taken for that.
    unsigned type = 0;
    const bool is_cudas =
        call.driver().try_call("cuPointerGetAttribute",
                               {&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, place->address}) == 0;
    return is_cudas ? End{} : End{End::Kind::Pageable, *place};
  }

  [[nodiscard]] bool is_hosts(const End& end) const {
    return end.kind == End::Kind::Pageable ||
           (end.kind == End::Kind::Known && objects_.at(end.place.address)->is_host_visible());
  }

  void transfer(Call& call, const Movement& move) {
    for (const wire::Place* place : {&move.to, move.from}) {
      const uint64_t reach = place != nullptr ? reach_of(*place, move.extent) : 0;
      if (place == nullptr || !strays(*place, reach)) continue;
      failures_.expect(call, {place == &move.to ? Grounds::Kind::Target : Grounds::Kind::Source, "",
                              place->address, reach});
      return call.finish(CUDA_ERROR_INVALID_VALUE);
    }
    const HostCall origin = calls_.of(call);
    if (call.proceed() != 0 || move.is_in_graph || reach_of(move.to, move.extent) == 0) return;
    objects_.mark_written(call.driver(), move.to, move.from, move.extent, move.stream);

    const device::Transfer transfer{streams_.add(call, move.stream, origin),
                                    end_at(call, move.from, move.extent),
                                    end_at(call, &move.to, move.extent), move.extent};
    stage_.transfer(transfer);
    if (transfer.from.kind == End::Kind::Known && is_hosts(transfer.to)) {
      launches_.expect_arrival(transfer);
    }
    const bool has_waited = transfer.to.kind == End::Kind::Pageable ||
                            (!move.is_async && (is_hosts(transfer.from) || is_hosts(transfer.to)));
    if (has_waited) {
      streams_.host_waits_for(call, move.stream);
      // The marks come after the bytes, and other streams may use both from now on.
      if (!is_hosts(transfer.to) && objects_.has_marks(move.to.address))
        call.driver().synchronize(move.stream);
      return catch_up(call);
    }
    for (const End* end : {&transfer.from, &transfer.to}) {
      const uint64_t reach = reach_of(end->place, move.extent);
      // The host may use the gaps between rows.
      if (end->kind != End::Kind::Known ||
          reach != move.extent.width * move.extent.height * move.extent.depth)
        continue;
      host_.guard(call.driver(), transfer.operation, end->place.address, reach,
                  end == &transfer.to);
    }
  }

  void end_context(Call& call, forward::Order& order) {
    const HostCall origin = calls_.of(call);
    // The runtime lets go of its context as the program exits, and that frees nothing on purpose.
    const bool is_reset = origin && check::is_reset(origin->function) && order.flags == 0;
    const bool may_last = order.flags != 0;
    if (!may_last) streams_.host_waits_for_all(call);
    launches_.before_end(call, order.handle, !may_last);
    host_.update(call.driver());
    if (call.proceed() != 0 || order.flags != 0) return;
    launches_.end_context(order.handle);
    objects_.end_context(order.handle, is_reset ? origin : nullptr);
  }

  Stage stage_;
  Calls calls_;
  Streams streams_{stage_.clocks};
  Objects objects_{stage_,
                   [this](Call& call) -> Workspace& { return launches_.workspace_of(call); }};
  HostWatch host_{stage_, objects_};
  Launches launches_;
  Failures failures_{stage_};
  std::vector<Address> held_;
};

}  // namespace

std::unique_ptr<forward::Hooks> make_hooks(const Setup& setup, forward::Process& process,
                                           Listener listener) {
  return std::make_unique<CheckedProcess>(setup, process, std::move(listener));
}

}  // namespace wg::gpu_check
