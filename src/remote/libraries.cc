#include "remote/libraries.h"

#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>

#include "remote/subprocess.h"

namespace wg::remote {
namespace {

constexpr int kLddSeconds = 60;

bool belongs_to_machine(std::string_view name) {
  constexpr std::string_view kPrefixes[] = {
      "linux-vdso.", "ld-linux-",  "libc.so",    "libm.so",   "libmvec.so", "libdl.so",  "librt.so",
      "libpthread.", "libresolv.", "libutil.so", "libanl.so", "libcuda.so", "libnvidia-"};
  const std::string_view file = name.substr(name.rfind('/') + 1);
  return std::ranges::any_of(kPrefixes,
                             [&](std::string_view prefix) { return file.starts_with(prefix); });
}

bool is_elf(const std::string& path) {
  std::string start(SELFMAG, '\0');
  std::ifstream(path).read(start.data(), SELFMAG);
  return start == ELFMAG;
}

}  // namespace

std::vector<Library> libraries_of(const std::string& path) {
  constexpr std::string_view kArrow = " => ";
  std::vector<Library> libraries;
  if (!is_elf(path)) return libraries;
  // $ORIGIN is where a link leads, which ldd does not know.
  const Captured listed =
      capture({"ldd", "--", std::filesystem::weakly_canonical(path)}, "", kLddSeconds);
  // "\tNAME => PATH (0x...)", "\tNAME => not found" or "\tPATH (0x...)".
  for (std::string_view line : lines_of(listed.output)) {
    const size_t address = line.rfind(" (0x");
    const size_t arrow = line.find(kArrow);
    if (!line.starts_with('\t') || (address == line.npos && arrow == line.npos)) continue;
    line = line.substr(0, address);
    Library library{std::string(line.substr(1, arrow - 1))};
    if (address != line.npos) {
      library.path = arrow == line.npos ? library.name : line.substr(arrow + kArrow.size());
    }
    if (!belongs_to_machine(library.name)) libraries.push_back(std::move(library));
  }
  return libraries;
}

std::map<uint64_t, uint64_t> patches_for_needed_paths(int descriptor) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr),
                                                elf_end);
  std::map<uint64_t, uint64_t> patches;
  if (!elf || gelf_getclass(elf.get()) != ELFCLASS64) return patches;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNAMIC) continue;
    Elf_Data* const entries = elf_getdata(section, nullptr);
    GElf_Dyn entry;
    for (int index = 0; gelf_getdyn(entries, index, &entry) != nullptr; ++index) {
      if (entry.d_tag != DT_NEEDED) continue;
      const char* name = elf_strptr(elf.get(), header.sh_link, entry.d_un.d_val);
      if (name == nullptr || name[0] != '/') continue;
      patches[header.sh_offset + index * sizeof entry + offsetof(GElf_Dyn, d_un)] =
          entry.d_un.d_val + (std::strrchr(name, '/') + 1 - name);
    }
  }
  return patches;
}

}  // namespace wg::remote
