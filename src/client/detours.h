// Twelve bytes, written over the start of one of NVIDIA's functions, that take its callers to us.
#pragma once

#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "client/object_file.h"

namespace wg::client {

using Detour = std::array<unsigned char, 12>;

// To our function of the same signature. For null, to refuse_detoured_call.
[[nodiscard]] Detour detour_to(const void* function);

// Whether the symbol is a function with room for one.
[[nodiscard]] bool takes_detour(const ObjectFile& file, const Elf64_Sym& symbol);

// Changes a word of the object, even where the loader has protected it. False if it cannot.
bool overwrite(const dl_phdr_info& object, uint64_t& word, uint64_t value);

// Gives the pages from `begin` to `end` in the object that protection, or ends the process.
void protect(const dl_phdr_info& object, uint64_t begin, uint64_t end, int protection);

// `list(visit)` calls visit(offset in the object, our function or null) for each detour.
template <class List>
void write_detours(const dl_phdr_info& object, List list) {
  const auto code_at = [&](uint64_t offset) {
    return reinterpret_cast<void*>(object.dlpi_addr + offset);
  };
  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;
  list([&](uint64_t offset, const void* ours) {
    if (std::memcmp(code_at(offset), detour_to(ours).data(), sizeof(Detour)) == 0) return;
    begin = std::min(begin, offset);
    end = std::max(end, offset + sizeof(Detour));
  });
  if (end == 0) return;

  protect(object, begin, end, PROT_READ | PROT_WRITE | PROT_EXEC);
  list([&](uint64_t offset, const void* ours) {
    if (offset < begin || offset >= end) return;
    std::memcpy(code_at(offset), detour_to(ours).data(), sizeof(Detour));
  });
  protect(object, begin, end, PROT_READ | PROT_EXEC);
}

}  // namespace wg::client
