// What is known of a process on the real GPU: its code and its memory, as the program sees them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/events.h"
#include "error/error.h"
#include "forward/driver.h"
#include "ptx/ptx.h"

namespace wg::forward {

using wire::forwarded::MemoryKind;

// As a reason why a kernel cannot be watched.
[[nodiscard]] std::string why_unreadable(const InputError& error);

// The program's own image, whatever the driver was given in its place. It is fetched and linked
// only when that is asked for, since a framework loads thousands.
class Module {
 public:
  explicit Module(const wire::forwarded::Load& load)
      : id(load.image),
        owner(load.owner),
        is_in_file(load.is_in_file),
        is_library(load.is_library) {}

  // Null if there is no PTX that a device of that architecture (90 for sm_90) could run, and for
  // NVIDIA's own libraries. why_no_code() then says why, in a few words.
  [[nodiscard]] const std::shared_ptr<const ptx::LinkedModule>& code(Driver& driver,
                                                                     uint32_t architecture);
  [[nodiscard]] const std::string& why_no_code() const { return why_no_code_; }
  // The group (see ptx/ptx.h) from which code() has linked it.
  [[nodiscard]] const std::vector<wire::Bytes>& containers() const { return containers_; }

  struct Variable {
    Address address = 0;
    uint64_t size = 0;
  };
  // In the current context, once it is loaded. Nothing if the driver knows no such name.
  [[nodiscard]] std::optional<Variable> variable(Driver& driver, std::string_view name) const;

  const uint64_t id;
  const std::string owner;
  const bool is_in_file;
  const bool is_library;
  uint64_t handle = 0;   // The CUlibrary or CUmodule.
  uint64_t context = 0;  // A CUmodule's.

 private:
  bool has_sought_code_ = false;
  std::vector<wire::Bytes> containers_;
  std::shared_ptr<const ptx::LinkedModule> code_;
  std::string why_no_code_;
};

struct Allocation {
  Address address = 0;
  uint64_t size = 0;
  MemoryKind kind = MemoryKind::Device;
  uint64_t context = 0;
  int32_t device = 0;
  std::shared_ptr<const device::HostCall> origin;  // Null without stacks.
  uint64_t serial = 0;                             // Counts the process's allocations from 1.

  [[nodiscard]] bool is_host_visible() const {
    return kind == MemoryKind::Managed || kind == MemoryKind::Pinned ||
           kind == MemoryKind::Registered;
  }
};

// An allocation is here from the return of the outermost on_allocate to that of on_free.
struct Process {
  int pid = 0;
  std::map<uint64_t, Module> modules;  // By Load::image.
  std::map<Address, Allocation> allocations;
  uint64_t allocations_made = 0;
  uint64_t contexts_ended = 0;
  std::map<int32_t, uint32_t> architectures;  // By device, as far as they have been asked for.

  // Null if there is none.
  [[nodiscard]] Module* module_at(uint64_t image);
  [[nodiscard]] const Allocation* allocation_at(Address address) const;
};

}  // namespace wg::forward
