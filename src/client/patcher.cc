#include "client/patcher.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "client/compilers/hooks.h"
#include "client/cuda12/spellings.h"
#include "client/detours.h"
#include "client/entry_points.h"
#include "client/refusals.h"
#include "client/vendor_calls.h"

namespace wg::client {
namespace {

// Calls visit(offset in the object, name) for each function that is named like the runtime's.
template <class Visit>
void for_each_candidate(const ObjectFile& file, Visit visit) {
  ObjectFile::Symbols symbols = file.symbols(SHT_SYMTAB);
  if (symbols.entries.empty()) symbols = file.symbols(SHT_DYNSYM);
  if (symbols.names.empty()) return;
  if (memmem(symbols.names.data(), symbols.names.size(), "cuda", 4) == nullptr) return;

  for (const Elf64_Sym& symbol : symbols.entries) {
    if (!takes_detour(file, symbol) || symbol.st_name >= symbols.names.size()) continue;
    const std::string_view rest = symbols.names.substr(symbol.st_name);
    if (!rest.starts_with("cuda") && !rest.starts_with("__cuda")) continue;
    visit(symbol.st_value, symbols.name_of(symbol));
  }
}

// The copy of the runtime in a file. Its version shows in the names that later ones dropped.
struct Runtime {
  uint64_t first = UINT64_MAX;  // The offsets of its outermost entry points.
  uint64_t last = 0;
  bool is_before_13 = false;
  bool is_12 = false;

  [[nodiscard]] bool exists() const { return first <= last; }
};

Runtime runtime_in(const ObjectFile& file) {
  Runtime runtime;
  for_each_candidate(file, [&](uint64_t offset, std::string_view name) {
    runtime.is_before_13 |= name == "cudaLaunchCooperativeKernelMultiDevice";
    runtime.is_12 |= name == "cudaGetDeviceProperties_v2";
    if (find_entry_point(name) == nullptr && cuda12::find_spelling(name) == nullptr) return;
    runtime.first = std::min(runtime.first, offset);
    runtime.last = std::max(runtime.last, offset);
  });
  return runtime;
}

void patch_runtime(const dl_phdr_info& object, const ObjectFile& file) {
  const Runtime runtime = runtime_in(file);
  if (!runtime.exists()) return;
  if (runtime.is_before_13 && !runtime.is_12) refuse_old_runtime(name_of(object));
  write_detours(object, [&](auto visit) {
    for_each_candidate(file, [&](uint64_t offset, std::string_view name) {
      if (offset < runtime.first || offset > runtime.last) return;
      const void* ours = runtime.is_12 ? cuda12::find_spelling(name) : nullptr;
      if (ours == nullptr) ours = find_entry_point(name);
      // Another release has calls of which our toolkit knows nothing. They are refused by name.
      const bool is_call = name.starts_with("cuda") && name.size() > 4 && name[4] >= 'A' &&
                           name[4] <= 'Z' && name.find('.') == name.npos;
      if (ours != nullptr || is_call) visit(offset, ours);
    });
  });
}

void patch(const dl_phdr_info& object) {
  hook_if_compiler(object);
  const ObjectFile file(object);
  patch_runtime(object, file);
  cuda12::rebind_imports(object, file);
  patch_vendor_library(object, file);
}

// The loader lists objects oldest first, and counts all that it has ever added. It holds its lock
// while it runs constructors, so only one thread is ever here.
[[gnu::constructor]] void patch_new_objects() {
  static uint64_t adds_seen = 0;
  struct Walk {
    uint64_t objects = 0;
    uint64_t adds = 0;
    const Elf64_Phdr* own = nullptr;
  } walk;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* data) {
        ++static_cast<Walk*>(data)->objects;
        static_cast<Walk*>(data)->adds = object->dlpi_adds;
        return 0;
      },
      &walk);
  if (walk.adds == adds_seen) return;
  const uint64_t adds_before = std::exchange(adds_seen, walk.adds);
  walk.adds -= adds_before;
  walk.own = residence_of(&adds_seen)->object.dlpi_phdr;

  const int saved_errno = errno;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* data) {
        auto& [objects_left, new_objects, own] = *static_cast<Walk*>(data);
        if (objects_left-- <= new_objects && object->dlpi_phdr != own) patch(*object);
        return 0;
      },
      &walk);
  errno = saved_errno;
}

}  // namespace

bool names_entry_points(const ObjectFile& file) { return runtime_in(file).exists(); }

}  // namespace wg::client

// Each object's _init calls this profiling hook, if anything defines it. The constructor above is
// for programs built with -pg, which define their own.
extern "C" void __gmon_start__() { wg::client::patch_new_objects(); }
