// Gives a driver call the name and the stack that the programmer knows it by.
#pragma once

#include <map>

#include "gpu_check/stage.h"
#include "stacks/symbol_file.h"

namespace wg::gpu_check {

class Calls {
 public:
  // For one that the CUDA runtime made, the program's call of the runtime, if symbols name that.
  [[nodiscard]] HostCall of(const forward::Call& call);

  // Whether the program's own code, rather than a library of NVIDIA's, asked for it.
  [[nodiscard]] static bool is_programs(const device::HostCall& call);

 private:
  // Its name, and how many frames are the runtime's. 0 if there is none.
  [[nodiscard]] std::pair<std::string, size_t> runtime_call_in(const device::HostCall& call);
  [[nodiscard]] const report::Frame& frame_at(const device::HostCall::Frame& frame);

  std::map<HostCall, HostCall> known_;
  std::map<const device::HostCall::File*, stacks::SymbolFile> files_;
  std::map<std::pair<const device::HostCall::File*, uint64_t>, report::Frame> frames_;
};

}  // namespace wg::gpu_check
