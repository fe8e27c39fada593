#include "ptx/elf_file.h"

#include <libelf.h>

#include <algorithm>
#include <memory>

namespace wg::ptx {
namespace {

// Some sections of a cubin share their bytes. If any number could, reading them would never end.
constexpr uint64_t kMostOverlap = 4;

std::string_view string_at(Bytes table, uint64_t offset) {
  const std::string_view rest = as_text(table).substr(std::min<uint64_t>(offset, table.size()));
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

bool ElfFile::is_one(Bytes file) {
  return as_text(file).starts_with(ELFMAG) && file.size() > EI_CLASS &&
         file[EI_CLASS] == std::byte{ELFCLASS64};
}

ElfFile::ElfFile(Bytes file) {
  const auto header = field_at<Elf64_Ehdr>(file, 0, "the ELF header");
  // libelf takes a file that is cut before its table of sections for one that has none.
  const Bytes table =
      slice(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), "the table of sections");
  if (table.empty() && header.e_shoff == 0) return;
  if (header.e_shoff % alignof(Elf64_Shdr) != 0) fail_damaged("the table of sections is misplaced");

  elf_version(EV_CURRENT);
  // It only reads: no function here asks it to convert or change anything.
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(
      elf_memory(const_cast<char*>(as_text(file).data()), file.size()), &elf_end);
  size_t count = 0;
  size_t names = 0;
  if (!elf || elf_getshdrnum(elf.get(), &count) != 0 || elf_getshdrstrndx(elf.get(), &names) != 0 ||
      names >= count) {
    fail_damaged("the ELF header is not valid");
  }
  std::vector<uint32_t> name_offsets;
  for (size_t i = 0; i < count; ++i) {
    const Elf64_Shdr* section = elf64_getshdr(elf_getscn(elf.get(), i));
    if (section == nullptr) fail_damaged("a section's header is not valid");
    // A cubin's sections of shared memory have types of their own, and no bytes.
    const bool has_bytes = section->sh_type != SHT_NOBITS && section->sh_type != SHT_NULL &&
                           section->sh_type <= SHT_LOPROC + 1;
    name_offsets.push_back(section->sh_name);
    sections_.push_back(
        {{},
         section->sh_type,
         section->sh_flags,
         section->sh_addr,
         section->sh_size,
         section->sh_link,
         section->sh_info,
         has_bytes ? slice(file, section->sh_offset, section->sh_size, "a section") : Bytes()});
  }
  uint64_t total = 0;
  for (size_t i = 0; i < count; ++i) {
    sections_[i].name = string_at(sections_[names].bytes, name_offsets[i]);
    total += sections_[i].name.size() + sections_[i].bytes.size();
    if (total > kMostOverlap * file.size()) fail_damaged("its sections overlap");
  }
}

const ElfSection* ElfFile::find(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &ElfSection::name);
  return found == sections_.end() ? nullptr : &*found;
}

Bytes ElfFile::at_address(uint64_t address) const {
  for (const ElfSection& section : sections_) {
    if ((section.flags & SHF_ALLOC) != 0 && address - section.address < section.bytes.size()) {
      return section.bytes.subspan(address - section.address);
    }
  }
  fail_damaged("a pointer to it leads outside the file");
}

std::string_view ElfFile::symbol_name(const ElfSection& table, uint64_t index) const {
  if (table.link >= sections_.size()) fail_damaged("a table of symbols has no names");
  const auto symbol = field_at<Elf64_Sym>(table.bytes, index * sizeof(Elf64_Sym), "a symbol");
  return string_at(sections_[table.link].bytes, symbol.st_name);
}

}  // namespace wg::ptx
