#include "client/object_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "wire/socket.h"

namespace wg::client {
namespace {

bool is_the_program(const dl_phdr_info& object) { return object.dlpi_name[0] == '\0'; }

}  // namespace

std::optional<Residence> residence_of(const void* address) {
  struct Search {
    uintptr_t address;
    std::optional<Residence> found;
  } search{reinterpret_cast<uintptr_t>(address)};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* data) {
        auto& [wanted, found] = *static_cast<Search*>(data);
        for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          const uintptr_t within = wanted - (object->dlpi_addr + segment.p_vaddr);
          if (segment.p_type != PT_LOAD || within >= segment.p_memsz) continue;
          found = {*object, segment.p_memsz - within};
        }
        return found ? 1 : 0;
      },
      &search);
  return search.found;
}

const char* path_of(const dl_phdr_info& object) {
  return is_the_program(object) ? "/proc/self/exe" : object.dlpi_name;
}

const char* name_of(const dl_phdr_info& object) {
  return is_the_program(object) ? program_invocation_name : object.dlpi_name;
}

ObjectFile::ObjectFile(const dl_phdr_info& object) {
  const wire::Descriptor file(open(path_of(object), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return;
  const void* pages = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (pages == MAP_FAILED) return;
  bytes_ = mapping_ = {static_cast<const char*>(pages), static_cast<size_t>(status.st_size)};
  if (!matches(object)) bytes_ = {};
}

ObjectFile::~ObjectFile() {
  if (!mapping_.empty()) munmap(const_cast<char*>(mapping_.data()), mapping_.size());
}

template <class T>
std::span<const T> ObjectFile::array_at(uint64_t offset, uint64_t count) const {
  if (offset > bytes_.size() || count > (bytes_.size() - offset) / sizeof(T)) return {};
  return {reinterpret_cast<const T*>(bytes_.data() + offset), count};
}

bool ObjectFile::matches(const dl_phdr_info& object) const {
  const auto header = array_at<Elf64_Ehdr>(0, 1);
  if (header.empty()) return false;
  const auto segments = array_at<Elf64_Phdr>(header[0].e_phoff, object.dlpi_phnum);
  return !segments.empty() &&
         std::memcmp(segments.data(), object.dlpi_phdr, segments.size_bytes()) == 0;
}

bool ObjectFile::contains(std::string_view text) const {
  return !bytes_.empty() &&
         memmem(bytes_.data(), bytes_.size(), text.data(), text.size()) != nullptr;
}

std::span<const Elf64_Shdr> ObjectFile::sections() const {
  const auto header = array_at<Elf64_Ehdr>(0, 1);
  if (header.empty()) return {};
  return array_at<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum);
}

std::span<const Elf64_Rela> ObjectFile::relocations(const Elf64_Shdr& section) const {
  if (section.sh_type != SHT_RELA || (section.sh_flags & SHF_ALLOC) == 0) return {};
  return array_at<Elf64_Rela>(section.sh_offset, section.sh_size / sizeof(Elf64_Rela));
}

ObjectFile::Symbols ObjectFile::symbols(uint32_t table) const {
  const auto sections = this->sections();
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != table || section.sh_link >= sections.size()) continue;
    const Elf64_Shdr& strings = sections[section.sh_link];
    const auto names = array_at<char>(strings.sh_offset, strings.sh_size);
    return {array_at<Elf64_Sym>(section.sh_offset, section.sh_size / sizeof(Elf64_Sym)),
            {names.data(), names.size()}};
  }
  return {};
}

}  // namespace wg::client
