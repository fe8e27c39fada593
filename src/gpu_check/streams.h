// The order that CUDA promises between a process's work, from the calls that queue it.
#pragma once

#include <map>

#include "gpu_check/stage.h"

namespace wg::gpu_check {

class Streams {
 public:
  // By context, stream, and for the per-thread stream, thread.
  using Key = std::tuple<uint64_t, forward::Stream, uint64_t>;

  explicit Streams(device::Clocks& clocks) : clocks_(clocks) {}

  [[nodiscard]] static Key key_of(const forward::Call& call, forward::Stream stream);

  // Queues an operation. `during`, if there is one, runs while the clocks count it as under way.
  Operation add(const forward::Call& call, forward::Stream stream, const HostCall& origin,
                const std::function<void(const Operation&)>& during = {});
  // After the call has succeeded.
  void follow(const forward::Call& call, const forward::Order& order);
  void host_waits_for(const forward::Call& call, forward::Stream stream);
  void host_waits_for_all(const forward::Call& call);
  // Whether a stream has written or waited for a value since the host last waited for its device.
  // The order that this makes is not known, so all work then counts as following all that was
  // queued before it, and any of it may be held up by the host.
  [[nodiscard]] bool has_signals() const { return signalled_ != 0; }

 private:
  [[nodiscard]] const std::shared_ptr<device::Clocks::Line>& line_of(const forward::Call& call,
                                                                     forward::Stream stream);
  device::Clock run(const forward::Call& call, forward::Stream stream, const HostCall& origin,
                    const std::function<void(device::TaskId)>& work);

  device::Clocks& clocks_;
  std::map<Key, std::shared_ptr<device::Clocks::Line>> lines_;
  std::map<uint64_t, device::Clock> events_;
  device::TaskId last_task_ = 0;
  wire::DeviceSet signalled_ = 0;
};

}  // namespace wg::gpu_check
