#include "device/images.h"

#include <ar.h>
#include <elf.h>

#include <charconv>

#include "error/error.h"
#include "ir/alignment.h"
#include "ptx/elf_file.h"
#include "ptx/fat_binary.h"
#include "ptx/unit_index.h"
#include "wire/images.h"

namespace wg::device {
namespace {

using Containers = std::vector<wire::Bytes>;

// Sources of sources: a link of the results of links, and so on.
constexpr int kMostNesting = 16;
constexpr std::string_view kFatBinaryMagic = "\x50\xED\x55\xBA";

bool is_cubin(ptx::Bytes image) {
  return ptx::ElfFile::is_one(image) &&
         ptx::field_at<Elf64_Ehdr>(image, 0, "the ELF header").e_machine == EM_CUDA;
}

wire::Bytes cubin_container(ptx::Bytes cubin) {
  constexpr uint8_t kFirstWideAbi = 8;
  const auto header = ptx::field_at<Elf64_Ehdr>(cubin, 0, "the ELF header");
  const int shift = header.e_ident[EI_ABIVERSION] >= kFirstWideAbi ? 8 : 0;
  return ptx::contain_cubin(ptx::as_text(cubin), (header.e_flags >> shift) & 0xFF);
}

wire::Bytes text_container(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  text = text.substr(0, text.find('\0'));
  if (ptx::search(text, ".version") == nullptr) {
    throw InputError("it is not PTX, a cubin or a fat binary");
  }
  return ptx::contain_ptx(text, ptx::index_unit(text).architecture);
}

void add_fat_binaries(ptx::Bytes bytes, Containers& into) {
  while (ptx::as_text(bytes).starts_with(kFatBinaryMagic)) {
    const ptx::Container container = ptx::trim(bytes);
    into.emplace_back(container.begin(), container.end());
    bytes = bytes.subspan(std::min<uint64_t>(ir::round_up(container.size(), 8), bytes.size()));
  }
}

void add_host_object(ptx::Bytes object, Containers& into) {
  const ptx::ElfFile file(object);
  for (const std::string_view name : {"__nv_relfatbin", ".nv_fatbin"}) {
    if (const ptx::ElfSection* section = file.find(name)) add_fat_binaries(section->bytes, into);
  }
}

void add_archive(ptx::Bytes archive, Containers& into) {
  constexpr std::string_view kWhat = "a member of the archive";
  for (uint64_t at = SARMAG; at < archive.size();) {
    const auto header = ptx::field_at<ar_hdr>(archive, at, kWhat);
    uint64_t size = 0;
    std::from_chars(std::begin(header.ar_size), std::end(header.ar_size), size);
    const ptx::Bytes member = ptx::slice(archive, at + sizeof header, size, kWhat);
    // libelf needs it aligned.
    if (ptx::ElfFile::is_one(member)) {
      add_host_object(wire::Bytes(member.begin(), member.end()), into);
    }
    at += sizeof header + ir::round_up(size, 2);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): kMostNesting bounds it.
void add_sources(const wire::Bytes& image, int depth, Containers& into) {
  if (depth > kMostNesting) ptx::fail_damaged("links are nested too deeply");
  const std::string_view text = ptx::as_text(image);
  if (text.starts_with(kFatBinaryMagic)) return add_fat_binaries(image, into);
  if (text.starts_with(ARMAG)) return add_archive(image, into);
  if (!ptx::ElfFile::is_one(image)) return into.push_back(text_container(text));
  if (!is_cubin(image)) return add_host_object(image, into);

  const ptx::ElfFile file(image);
  const ptx::ElfSection* sources = file.find(wire::kSourcesSection);
  if (sources == nullptr) return into.push_back(cubin_container(image));
  constexpr std::string_view kWhat = "a source of the cubin";
  for (uint64_t at = 0; at < sources->bytes.size();) {
    const auto size = ptx::field_at<uint64_t>(sources->bytes, at, kWhat);
    const ptx::Bytes source = ptx::slice(sources->bytes, at + sizeof size, size, kWhat);
    add_sources({source.begin(), source.end()}, depth + 1, into);
    at += sizeof size + size;
  }
}

}  // namespace

std::vector<wire::Bytes> containers_of(const wire::Bytes& image) {
  Containers group;
  add_sources(image, 0, group);
  if (group.empty()) throw InputError("it holds no device code");
  // Of several, the first is linked machine code, which tells each kernel's registers.
  if (is_cubin(image) && ptx::ElfFile(image).find(wire::kSourcesSection) != nullptr) {
    group.insert(group.begin(), cubin_container(image));
  } else if (group.size() > 1) {
    group.insert(group.begin(), wire::Bytes(group.front()));
  }
  return group;
}

bool can_run(const std::vector<wire::Bytes>& group, uint32_t architecture) {
  try {
    ptx::check_runnable(std::vector<ptx::Container>(group.begin(), group.end()), architecture, "");
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace wg::device
