#include "client/driver/images.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "client/api_call.h"
#include "wire/files.h"
#include "wire/socket.h"

namespace wg::client {
namespace {

constexpr std::string_view kWrapperMagic = "\xB1\x43\x62\x46";
constexpr std::string_view kFatBinaryMagic = "\x50\xED\x55\xBA";

template <class T>
T field_at(const void* start, uint64_t offset) {
  T value;
  std::memcpy(&value, static_cast<const char*>(start) + offset, sizeof value);
  return value;
}

// Text may be shorter than the magic.
bool starts_with(const void* start, std::string_view magic) {
  return std::strncmp(static_cast<const char*>(start), magic.data(), magic.size()) == 0;
}

// With very many sections, the first one's header has their count and the index of their names.
std::vector<Elf64_Shdr> sections_of(const void* elf) {
  const auto header = field_at<Elf64_Ehdr>(elf, 0);
  if (header.e_shoff == 0) return {};
  check_image_size(header.e_shoff);
  const uint64_t count =
      header.e_shnum != 0 ? header.e_shnum : field_at<Elf64_Shdr>(elf, header.e_shoff).sh_size;
  check_image_size(count);
  check_image_size(count * sizeof(Elf64_Shdr));
  std::vector<Elf64_Shdr> sections;
  sections.reserve(count);
  for (uint64_t i = 0; i < count; ++i) {
    sections.push_back(field_at<Elf64_Shdr>(elf, header.e_shoff + i * sizeof(Elf64_Shdr)));
  }
  return sections;
}

uint64_t elf_size(const void* elf) {
  const auto header = field_at<Elf64_Ehdr>(elf, 0);
  const std::vector<Elf64_Shdr> sections = sections_of(elf);
  uint64_t size = std::max({sizeof header, header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr),
                            header.e_shoff + sections.size() * sizeof(Elf64_Shdr)});
  for (const Elf64_Shdr& section : sections) {
    // A cubin's sections of shared memory have types of their own, and no bytes.
    if (section.sh_type == SHT_NULL || section.sh_type == SHT_NOBITS ||
        section.sh_type > SHT_LOPROC + 1) {
      continue;
    }
    size = std::max(size, section.sh_offset + section.sh_size);
  }
  return size;
}

wire::Bytes bare_image_at(const void* start) {
  const uint64_t size = starts_with(start, kFatBinaryMagic)
                            ? field_at<uint16_t>(start, 6) + field_at<uint64_t>(start, 8)
                        : starts_with(start, ELFMAG) ? elf_size(start)
                                                     : std::strlen(static_cast<const char*>(start));
  check_image_size(size);
  const auto* bytes = static_cast<const std::byte*>(start);
  return {bytes, bytes + size};
}

void append(wire::Bytes& to, const void* from, uint64_t size) {
  const auto* bytes = static_cast<const std::byte*>(from);
  to.insert(to.end(), bytes, bytes + size);
}

wire::Bytes empty_cubin() {
  const struct {
    Elf64_Ehdr header{
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = EM_CUDA,
        .e_version = EV_CURRENT,
        .e_shoff = sizeof(Elf64_Ehdr),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = 2,
        .e_shstrndx = 1};
    // The table of names is one of the first section's zeros.
    Elf64_Shdr sections[2]{{},
                           {.sh_type = SHT_STRTAB, .sh_offset = sizeof(Elf64_Ehdr), .sh_size = 1}};
  } file;
  wire::Bytes bytes;
  append(bytes, &file, sizeof file);
  return bytes;
}

}  // namespace

void check_image_size(uint64_t size) {
  constexpr uint64_t kMostImageBytes = uint64_t{2} << 30;
  require(size <= kMostImageBytes, CUDA_ERROR_INVALID_IMAGE, "the image has ", size,
          " bytes; the limit is ", kMostImageBytes);
}

wire::Bytes image_at(const void* start) {
  require(start != nullptr, "the image is null");
  if (!starts_with(start, kWrapperMagic)) return bare_image_at(start);
  // With -rdc the wrapper has the linked machine code, and then a list of each file's own code.
  std::vector<wire::Bytes> parts;
  const auto* const* part =
      field_at<uint32_t>(start, 4) == 2 ? field_at<const void* const*>(start, 16) : nullptr;
  for (; part != nullptr && *part != nullptr; ++part) parts.push_back(bare_image_at(*part));
  return parts.empty() ? bare_image_at(field_at<const void*>(start, 8)) : with_sources({}, parts);
}

wire::Bytes image_in_file(const char* path) {
  require(path != nullptr, "the path is null");
  const wire::Descriptor file(open(path, O_RDONLY | O_CLOEXEC));
  struct stat status {};
  const bool is_open = file && fstat(file.get(), &status) == 0;
  require(is_open, CUDA_ERROR_FILE_NOT_FOUND, "cannot open ", path, ": ", std::strerror(errno));
  check_image_size(status.st_size);
  wire::Bytes image(status.st_size);
  require(wire::read_file(file.get(), 0, image.data(), image.size()), CUDA_ERROR_FILE_NOT_FOUND,
          "cannot read ", path);
  return image;
}

// Nothing moves: a new table of names, the section and a new table of sections go at the end.
wire::Bytes with_sources(wire::Bytes cubin, const std::vector<wire::Bytes>& sources) {
  if (cubin.empty()) cubin = empty_cubin();
  auto header = field_at<Elf64_Ehdr>(cubin.data(), 0);
  std::vector<Elf64_Shdr> sections = sections_of(cubin.data());
  Elf64_Shdr& names =
      sections.at(header.e_shstrndx == SHN_XINDEX ? sections[0].sh_link : header.e_shstrndx);
  Elf64_Shdr added{.sh_name = static_cast<Elf64_Word>(names.sh_size), .sh_type = SHT_PROGBITS};

  std::string text(reinterpret_cast<const char*>(cubin.data()) + names.sh_offset, names.sh_size);
  text.append(wire::kSourcesSection).push_back('\0');
  names.sh_offset = cubin.size();
  names.sh_size = text.size();
  append(cubin, text.data(), text.size());

  added.sh_offset = cubin.size();
  for (const wire::Bytes& source : sources) {
    const uint64_t size = source.size();
    append(cubin, &size, sizeof size);
    append(cubin, source.data(), size);
  }
  added.sh_size = cubin.size() - added.sh_offset;
  added.sh_addralign = 1;
  sections.push_back(added);

  header.e_shnum = sections.size() < SHN_LORESERVE ? sections.size() : 0;
  if (header.e_shnum == 0) sections[0].sh_size = sections.size();
  cubin.resize((cubin.size() + 7) / 8 * 8);
  header.e_shoff = cubin.size();
  append(cubin, sections.data(), sections.size() * sizeof(Elf64_Shdr));
  std::memcpy(cubin.data(), &header, sizeof header);
  return cubin;
}

}  // namespace wg::client
