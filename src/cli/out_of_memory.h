// Linux ends a process with a bare SIGKILL when the machine or a container runs out of memory.
#pragma once

#include <cstdint>
#include <string_view>

namespace wg::cli {

class MemoryShortage {
 public:
  MemoryShortage();

  // Tells the user, if Linux has killed any process for that reason since this object was made.
  void explain_death_of(std::string_view name) const;

 private:
  const uint64_t earlier_kills_;
};

}  // namespace wg::cli
