// One process's hooks, and the passing of each of its calls through them.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "device/call_table.h"
#include "device/reporter.h"
#include "forward/conversation.h"
#include "forward/service.h"

namespace wg::forward {

// Thread-safe.
class WatchedProcess {
 public:
  WatchedProcess(int pid, const ServiceOptions& options, device::Reporter& reporter);

  // Serves one call, from its first message to Finish. Throws ProcessGone and wire::Malformed.
  void serve(Conversation& conversation, std::span<const std::byte> message);
  // Waits for the hook that is running.
  void end();

 private:
  template <class Event>
  class Passage;

  struct Origin {
    wire::DescribeCall description;
    std::shared_ptr<const device::HostCall> call;
  };

  device::Reporter& reporter_;
  std::mutex mutex_;
  bool has_ended_ = false;
  Process process_;
  std::vector<std::unique_ptr<Hooks>> hooks_;
  device::CallTable calls_;
  std::map<uint64_t, Origin> origins_;  // By Caller::stack.
};

}  // namespace wg::forward
