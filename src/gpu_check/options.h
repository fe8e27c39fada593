// What the user can choose about checking on a real GPU.
#pragma once

#include <cstdint>

namespace wg::gpu_check {

struct Options {
  bool checks_memory_only = false;
  // So many launches of each kernel also go through the software GPU's checkers, among those that
  // have no more than so many threads.
  uint64_t second_looks = 1;
  uint64_t second_look_threads = 1 << 16;
  // A launch's findings are reported before its call returns.
  bool waits_for_each_launch = false;
};

}  // namespace wg::gpu_check
