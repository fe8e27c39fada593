// What graphs need of a context besides its other requests. The rest is in graphs/.
#include <driver_types.h>

#include "device/context.h"

namespace wg::device {

wire::Size3 Context::handle(const wire::CheckLaunch& request) {
  DeviceKernel& kernel = kernel_at(request.launch.kernel);
  (void)kernel.admit(request.launch);
  return kernel.clusters().cluster_for(request.launch).value_or(wire::Size3{});
}

bool Context::handle(wire::WasRecorded request) { return streams_.was_recorded(request.event); }

void Context::lend_to_host_call(const wire::Borrow& request, uint64_t token) {
  using Culprit = wire::Grounds::Kind;
  const Culprit end = request.is_inward ? Culprit::Target : Culprit::Source;
  const wire::MemoryKind kind = allocation_at(request.place, request.extent, end).kind;
  std::optional<TimedTransfer> timing = timed(request.stream, request.extent, {}, kind);
  if (timing && !request.is_inward) std::swap(timing->from, timing->to);
  streams_.enqueue(request.stream, [=, this](TaskId task) {
    wire::HostCallDue due{task, token, {sticky_error_, sticky_error_}};
    try {
      if (sticky_error_ == 0) {
        (void)box_at(request.place, request.extent, end);
        due.offset = relay(task, request);
      }
    } catch (const wire::Refusal& refusal) {
      note_stale(task, refusal);
      refuse(wire::kNoTicket, {due.outcome.error = refusal.error, {Culprit::Told}});
    }
    if (due.outcome.error == 0) {
      if (request.is_inward) gpu_.options.on_written(*this, {}, request.place, request.extent);
      if (journal_) note_loan(task, request);
      if (timing) (timed_loans_[task] = *timing).start = steady_time();
    }
    with_client_.insert(task);
    link_.send_aside(
        wire::make_frame(wire::kNoTicket, [&](wire::Bytes& body) { wire::encode(due, body); }));
    return Progress::UnderWay;
  });
}

}  // namespace wg::device
