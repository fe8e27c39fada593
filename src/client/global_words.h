// Looks through the global variables of the program and its libraries, for what they still hold.
#pragma once

#include <link.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "client/stack.h"

namespace wg::client {

// Calls visit(word), with no lock of the loader's held. The driver's and ours are left out.
template <class Visit>
void for_each_global_word(Visit visit) {
  // A larger array is not searched to its end, since that would touch every page of it.
  static constexpr uint64_t kMostBytes = uint64_t{64} << 20;
  using Segments = std::vector<std::pair<wire::Address, wire::Address>>;
  Segments segments;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* data) {
        const std::string_view name = object->dlpi_name;
        if (is_own_code(reinterpret_cast<uintptr_t>(object->dlpi_phdr)) ||
            name.find("/libcuda.so") != name.npos || name.find("/libwarpglass-") != name.npos) {
          return 0;
        }
        for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
          const wire::Address begin = object->dlpi_addr + segment.p_vaddr;
          static_cast<Segments*>(data)->emplace_back((begin + 7) & ~wire::Address{7},
                                                     begin + std::min(segment.p_memsz, kMostBytes));
        }
        return 0;
      },
      &segments);
  for (const auto& [begin, end] : segments) {
    for (wire::Address at = begin; at + sizeof at <= end; at += sizeof at) {
      visit(*reinterpret_cast<const volatile wire::Address*>(at));
    }
  }
}

}  // namespace wg::client
