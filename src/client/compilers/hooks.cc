// A preloaded function would not be found by dlsym in the library's own handle, and a jump would
// leave no way to call the original. So the library's table of symbols is changed in memory, and so
// are the references that the loader has resolved already.
#include "client/compilers/hooks.h"

#include <algorithm>

#include "client/api_call.h"
#include "client/detours.h"
#include "client/object_file.h"

namespace wg::client {
namespace {

bool is_named(std::string_view path, std::string_view prefix) {
  return path.substr(path.rfind('/') + 1).starts_with(prefix);
}

std::span<const Hook> hooks_for(std::string_view path) {
  if (is_named(path, "libnvrtc.")) return nvrtc_hooks();
  return is_named(path, "libnvJitLink.") ? nvjitlink_hooks() : std::span<const Hook>();
}

// 0 if there is none. The loader has made addresses absolute.
uint64_t dynamic_entry(const dl_phdr_info& object, int64_t tag) {
  for (const Elf64_Phdr& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    const auto* entry = pointer_from<const Elf64_Dyn*>(object.dlpi_addr + segment.p_vaddr);
    for (; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
  }
  return 0;
}

struct Redirection {
  uint64_t from;
  uint64_t to;
};

int redirect_references(dl_phdr_info* object, size_t /*size*/, void* data) {
  const auto& redirections = *static_cast<std::vector<Redirection>*>(data);
  for (const auto& [table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
    const std::span relocations(pointer_from<const Elf64_Rela*>(dynamic_entry(*object, table)),
                                dynamic_entry(*object, size) / sizeof(Elf64_Rela));
    for (const Elf64_Rela& relocation : relocations) {
      const uint32_t type = ELF64_R_TYPE(relocation.r_info);
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64) continue;
      uint64_t& word = *pointer_from<uint64_t*>(object->dlpi_addr + relocation.r_offset);
      const auto found = std::ranges::find(redirections, word, &Redirection::from);
      if (found != redirections.end()) overwrite(*object, word, found->to);
    }
  }
  return 0;
}

// Of two versions in one process, only the first is served.
bool serves_another(const Hook& hook, const dl_phdr_info& object) {
  const std::optional<Residence> home = residence_of(*hook.theirs);
  return home && home->object.dlpi_phdr != object.dlpi_phdr && is_compiler(name_of(home->object));
}

}  // namespace

bool is_compiler(std::string_view path) {
  return !hooks_for(path).empty() || is_named(path, "libnvvm.");
}

void hook_if_compiler(const dl_phdr_info& object) {
  const std::span<const Hook> hooks = hooks_for(object.dlpi_name);
  if (hooks.empty() || serves_another(hooks.front(), object)) return;
  const ObjectFile file(object);
  const ObjectFile::Symbols on_disk = file.symbols(SHT_DYNSYM);
  const std::span loaded(pointer_from<Elf64_Sym*>(dynamic_entry(object, DT_SYMTAB)),
                         on_disk.entries.size());
  for (const Hook& hook : hooks) *hook.theirs = nullptr;

  std::vector<Redirection> redirections;
  for (size_t i = 0; i < loaded.size(); ++i) {
    const Elf64_Sym& symbol = on_disk.entries[i];
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= on_disk.names.size()) continue;
    // nvJitLink.h spells nvJitLinkCreate as __nvJitLinkCreate_13_0, which the plain one may call.
    std::string_view name = on_disk.names.substr(symbol.st_name);
    const bool has_version = name.starts_with("__");
    name.remove_prefix(has_version ? 2 : 0);
    name = name.substr(0, name.find_first_of(std::string_view("_\0", 2)));
    const auto hook = std::ranges::find(hooks, name, &Hook::name);
    if (hook == hooks.end()) continue;
    const uint64_t theirs = object.dlpi_addr + symbol.st_value;
    if (has_version || *hook->theirs == nullptr) *hook->theirs = pointer_from(theirs);
    if (hook->ours == nullptr) continue;
    // Should it fail, the program gets a cubin without PTX, which is refused by name.
    overwrite(object, loaded[i].st_value, number_of(hook->ours) - object.dlpi_addr);
    redirections.push_back({theirs, number_of(hook->ours)});
  }
  dl_iterate_phdr(redirect_references, &redirections);
}

}  // namespace wg::client
