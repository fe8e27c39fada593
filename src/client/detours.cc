#include "client/detours.h"

#include <string>

#include "client/object_file.h"
#include "client/refusals.h"
#include "client/vendor_calls.h"
#include "wire/pages.h"
#include "wire/vendor_libraries.h"

namespace wg::client {
namespace {

int protection_at(const dl_phdr_info& object, uint64_t address) {
  int protection = PROT_READ;
  for (const Elf64_Phdr& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    const uint64_t begin = object.dlpi_addr + segment.p_vaddr;
    const uint64_t end = begin + segment.p_memsz;
    if (address < begin || address >= end) continue;
    if (segment.p_type == PT_GNU_RELRO && address < wire::page_below(end)) return PROT_READ;
    if (segment.p_type != PT_LOAD) continue;
    if ((segment.p_flags & PF_W) != 0) protection |= PROT_WRITE;
    if ((segment.p_flags & PF_X) != 0) protection |= PROT_EXEC;
  }
  return protection;
}

std::string function_at(const dl_phdr_info& object, uint64_t offset) {
  const ObjectFile file(object);
  for (const uint32_t table : {SHT_DYNSYM, SHT_SYMTAB}) {
    const ObjectFile::Symbols symbols = file.symbols(table);
    for (const Elf64_Sym& symbol : symbols.entries) {
      if (symbol.st_value != offset || !takes_detour(file, symbol)) continue;
      // NCCL gives each function a second name, for profilers.
      const std::string_view name = symbols.name_of(symbol);
      if (!name.starts_with("pnccl")) return std::string(name);
    }
  }
  return std::string("a function of ") + name_of(object);
}

// A detour calls this, so the address on top of the stack tells which function it was. With that
// taken off, the refusal returns to the function's caller.
[[gnu::naked]] void enter_refusal() { asm("popq %rdi\njmp refuse_detoured_call"); }

}  // namespace

extern "C" [[gnu::used, gnu::visibility("hidden")]] int refuse_detoured_call(const char* after) {
  const char* function = after - sizeof(Detour);
  const dl_phdr_info object = residence_of(function)->object;
  const std::string name =
      function_at(object, reinterpret_cast<uintptr_t>(function) - object.dlpi_addr);
  return wire::vendor_library_at(name_of(object)) != nullptr
             ? refuse_vendor_call(name, name_of(object))
             : refuse_runtime_call(name.c_str());
}

Detour detour_to(const void* function) {
  constexpr unsigned char kJump = 0xE0;  // movabs $target, %rax; jmp *%rax
  constexpr unsigned char kCall = 0xD0;  // movabs $target, %rax; call *%rax
  Detour detour{0x48, 0xB8, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, function != nullptr ? kJump : kCall};
  if (function == nullptr) function = reinterpret_cast<const void*>(enter_refusal);
  std::memcpy(&detour[2], static_cast<const void*>(&function), sizeof function);
  return detour;
}

// Shorter functions are padded to 16 bytes, but for the last in a section.
bool takes_detour(const ObjectFile& file, const Elf64_Sym& symbol) {
  if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) return false;
  if (symbol.st_size >= sizeof(Detour)) return true;
  if (symbol.st_value % 16 != 0 || symbol.st_shndx >= file.sections().size()) return false;
  const Elf64_Shdr& section = file.sections()[symbol.st_shndx];
  return symbol.st_value + sizeof(Detour) <= section.sh_addr + section.sh_size;
}

bool overwrite(const dl_phdr_info& object, uint64_t& word, uint64_t value) {
  const auto address = reinterpret_cast<uintptr_t>(&word);
  const int protection = protection_at(object, address);
  void* page = reinterpret_cast<void*>(wire::page_below(address));
  if (mprotect(page, wire::kPageBytes, protection | PROT_WRITE) != 0) return false;
  word = value;
  return mprotect(page, wire::kPageBytes, protection) == 0;
}

void protect(const dl_phdr_info& object, uint64_t begin, uint64_t end, int protection) {
  begin = wire::page_below(begin);
  if (mprotect(reinterpret_cast<void*>(object.dlpi_addr + begin), end - begin, protection) != 0) {
    refuse_unpatchable(name_of(object));
  }
}

}  // namespace wg::client
