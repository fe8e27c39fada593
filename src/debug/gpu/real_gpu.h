// `gdb --gpu`: the program runs on the real GPU, but for the launches at which gdb may stop. Those
// run on the software GPU, where they are debugged as any other, and their results go back.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include "debug/gpu/device_control.h"
#include "device/server.h"
#include "forward/launch_choice.h"
#include "forward/service.h"

namespace wg::forward {
class Mirror;
class MirroredMemory;
}  // namespace wg::forward

namespace wg::debug {

class RealGpu {
 public:
  // The server is the one that `device` observes.
  RealGpu(forward::LaunchChoice launches, DeviceControl& device, device::Server& server,
          std::function<void(std::string_view)> tell_user);
  ~RealGpu();

  [[nodiscard]] const forward::Service& service() const { return service_; }

 private:
  class ProcessHooks;

  [[nodiscard]] std::shared_ptr<forward::MirroredMemory> memory();
  [[nodiscard]] std::string fetch(Address address, uint64_t size, bool is_write);
  void leave_stop();

  const forward::LaunchChoice launches_;
  DeviceControl& device_;
  device::Server& server_;
  const std::function<void(std::string_view)> tell_user_;
  std::mutex mutex_;
  std::map<int, forward::Mirror*> mirrors_;  // By pid.
  forward::Service service_;
};

}  // namespace wg::debug
