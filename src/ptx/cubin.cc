#include "ptx/cubin.h"

#include <algorithm>

#include "ptx/cubin_lines.h"
#include "ptx/elf_file.h"

namespace wg::ptx {
namespace {

// .nv.info is a list of these. Those of the sized format are followed by `value` more bytes.
struct Attribute {
  uint8_t format;
  uint8_t id;
  uint16_t value;
};

constexpr uint8_t kSizedFormat = 4;
constexpr uint8_t kRegisterCount = 0x2f;  // Followed by a symbol's index and the count.

ElfFile open_cubin(std::string_view cubin) { return ElfFile(std::as_bytes(std::span(cubin))); }

}  // namespace

bool defines_anything(std::string_view cubin) {
  const ElfFile file = open_cubin(cubin);
  return std::ranges::any_of(file.sections(), [](const ElfSection& section) {
    return section.name.starts_with(".text.") || section.name.starts_with(".nv.global") ||
           section.name == ".nv.constant3";
  });
}

std::optional<std::string> embedded_ptx(std::string_view cubin) {
  const ElfFile file = open_cubin(cubin);
  for (const ElfSection& section : file.sections()) {
    if (!section.name.starts_with(".nv_debug_ptx_txt")) continue;
    std::string text(as_text(section.bytes));
    std::ranges::replace(text, '\0', '\n');
    return with_source_lines(text, file);
  }
  return std::nullopt;
}

std::optional<uint32_t> register_count(std::string_view cubin, std::string_view kernel) {
  const ElfFile file = open_cubin(cubin);
  const ElfSection* info = file.find(".nv.info");
  const ElfSection* symbols = file.find(".symtab");
  if (info == nullptr || symbols == nullptr) return std::nullopt;
  constexpr std::string_view kWhat = "an attribute of the machine code";
  for (uint64_t at = 0; at < info->bytes.size();) {
    const auto attribute = field_at<Attribute>(info->bytes, at, kWhat);
    at += sizeof attribute;
    if (attribute.format != kSizedFormat) continue;
    if (attribute.id == kRegisterCount &&
        file.symbol_name(*symbols, field_at<uint32_t>(info->bytes, at, kWhat)) == kernel) {
      return field_at<uint32_t>(info->bytes, at + sizeof(uint32_t), kWhat);
    }
    at += attribute.value;
  }
  return std::nullopt;
}

}  // namespace wg::ptx
