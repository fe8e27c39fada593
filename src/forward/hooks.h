// The seam through which debuggers, checkers and profilers see a process on the real GPU.
//
// A hook stands around one call of the driver's, while the thread that made it waits. It may use
// the driver, change the event, proceed(), look at the results, and use the driver again:
//
//   void on_launch(Call& call, Launch& launch) override {
//     call.driver().write(table_, bytes, launch.stream);
//     if (call.proceed() == 0) call.driver().read(records_, found, launch.stream);
//   }
//
// If it neither proceeds nor skips, the call proceeds when it returns.
#pragma once

#include <cstdint>
#include <memory>

#include "forward/driver.h"
#include "forward/process.h"
#include "wire/forwarded.h"

namespace wg::forward {

// See wire/forwarded.h for their members.
using wire::forwarded::Allocate;
using wire::forwarded::Copy;
using wire::forwarded::Exit;
using wire::forwarded::Failure;
using wire::forwarded::Fill;
using wire::forwarded::Free;
using wire::forwarded::GraphKernel;
using wire::forwarded::HostAccess;
using wire::forwarded::Launch;
using wire::forwarded::Load;
using wire::forwarded::Order;
using wire::forwarded::Unload;

class Call {
 public:
  [[nodiscard]] virtual const wire::forwarded::Caller& caller() const = 0;
  // Null without wire::forwarded::kStacks. Its stack starts inside the CUDA runtime, if that made
  // the call.
  [[nodiscard]] virtual std::shared_ptr<const device::HostCall> origin() const = 0;
  [[nodiscard]] virtual const wire::DescribeCall* description() const = 0;  // The same, as sent.
  [[nodiscard]] virtual Process& process() = 0;
  [[nodiscard]] virtual Driver& driver() = 0;
  // That of the caller's device, or of device 0 if it has no context: 90 for sm_90.
  [[nodiscard]] virtual uint32_t architecture() = 0;

  // Runs the hooks further in and then the call, as the event now stands, and fills in the event's
  // results. The program gets the result of the last. It may be repeated after a failure.
  virtual wire::Error proceed() = 0;
  // The program gets this result, whether or not the call has been made.
  virtual void finish(wire::Error error) = 0;

 protected:
  ~Call() = default;
};

// One process's. Its hooks run one at a time, except that others may run during the proceed() of a
// call that can wait: a Copy, a Free, or an Order. InputError and DriverError from a hook are told
// to the user, the run fails, and the call proceeds if it has not.
class Hooks {
 public:
  virtual ~Hooks() = default;

  virtual void on_load(Call& /*call*/, Load& /*load*/, Module& /*module*/) {}
  virtual void on_unload(Call& /*call*/, Module& /*module*/) {}
  virtual void on_allocate(Call& /*call*/, Allocate& /*allocate*/) {}
  virtual void on_free(Call& /*call*/, Free& /*free*/) {}
  virtual void on_copy(Call& /*call*/, Copy& /*copy*/) {}
  virtual void on_fill(Call& /*call*/, Fill& /*fill*/) {}
  virtual void on_launch(Call& /*call*/, Launch& /*launch*/) {}
  virtual void on_graph_kernel(Call& /*call*/, GraphKernel& /*kernel*/) {}
  virtual void on_order(Call& /*call*/, Order& /*order*/) {}
  // There is nothing to proceed with in these three. At exit the contexts may have gone.
  virtual void on_failure(Call& /*call*/, const Failure& /*failure*/) {}
  virtual void on_host_access(Call& /*call*/, const HostAccess& /*access*/) {}
  virtual void on_exit(Call& /*call*/, const Exit& /*exit*/) {}
  // After each of those, once the Process is up to date and while the thread still waits.
  virtual void on_done(Call& /*call*/) {}
  // The process has ended, in whatever way, or called exec.
  virtual void on_end() {}
};

}  // namespace wg::forward
