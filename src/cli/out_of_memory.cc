#include "cli/out_of_memory.h"

#include <fmt/core.h>

#include <fstream>
#include <string>

#include "cli/ending.h"

namespace wg::cli {
namespace {

uint64_t kills_for_memory() {
  std::ifstream counts("/proc/vmstat");
  std::string name;
  for (uint64_t count = 0; counts >> name >> count;) {
    if (name == "oom_kill") return count;
  }
  return 0;
}

}  // namespace

MemoryShortage::MemoryShortage() : earlier_kills_(kills_for_memory()) {}

void MemoryShortage::explain_death_of(std::string_view name) const {
  if (kills_for_memory() == earlier_kills_) return;
  tell_user(fmt::format(
      "{} was killed, probably because this machine or container ran out of memory.\n"
      "  Try a smaller input. With --device-memory SIZE, cudaMalloc fails before that happens.",
      name));
}

}  // namespace wg::cli
