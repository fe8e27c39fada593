#include "ptx/line_table.h"

#include <elf.h>

#include <climits>
#include <utility>

#include "ptx/dwarf_section.h"

namespace wg::ptx {
namespace {

using dwarf::SectionReader;

enum Standard : uint8_t {
  kExtended,
  kCopy,
  kAdvancePc,
  kAdvanceLine,
  kSetFile,
  kConstAddPc = 8,
  kFixedAdvancePc
};
// The last two are NVIDIA's, for the parts of a .loc that tell of inlining.
enum Extended : uint8_t { kEndSequence = 1, kSetAddress, kInlinedAt = 0x90, kSetFunctionName };

struct Header {
  uint64_t end = 0;
  uint64_t program = 0;
  uint64_t instruction_bytes = 1;
  int64_t line_base = 0;
  uint64_t line_range = 1;
  std::string_view operand_counts;  // Of the standard opcodes, from 1.
  uint64_t names_base = 0;
};

struct Target {
  uint64_t symbol = 0;
  uint64_t addend = 0;
};

// By the offset in the section.
std::map<uint64_t, Target> relocations_of(const ElfFile& cubin, std::string_view section) {
  std::map<uint64_t, Target> targets;
  for (const auto& [prefix, size] :
       {std::pair(".rela", sizeof(Elf64_Rela)), std::pair(".rel", sizeof(Elf64_Rel))}) {
    const ElfSection* list = cubin.find(prefix + std::string(section));
    for (uint64_t at = 0; list != nullptr && at < list->bytes.size(); at += size) {
      Elf64_Rela entry{};
      std::memcpy(&entry, slice(list->bytes, at, size, "a relocation").data(), size);
      targets[entry.r_offset] = {ELF64_R_SYM(entry.r_info), static_cast<uint64_t>(entry.r_addend)};
    }
  }
  return targets;
}

void read_files(SectionReader& in, std::vector<std::string>& files) {
  std::vector<std::string_view> folders;
  for (std::string_view name; !(name = in.string()).empty();) folders.push_back(name);
  for (std::string_view name; !(name = in.string()).empty();) {
    const uint64_t folder = in.unsigned_leb() - 1;
    in.unsigned_leb();  // Its time and size.
    in.unsigned_leb();
    const bool has_folder =
        folder < folders.size() && folders[folder].size() < PATH_MAX && !name.starts_with('/');
    files.push_back((has_folder ? std::string(folders[folder]) + '/' : "") + std::string(name));
  }
}

// For a version that is not known, the program is empty.
Header read_header(SectionReader& in, std::vector<std::string>& files) {
  Header header;
  header.end = in.number(4);
  header.program = header.end += in.offset();
  const uint64_t version = in.number(2);
  if (version < 2 || version > 4) return header;
  header.program = in.number(4);
  header.program += in.offset();
  header.instruction_bytes = in.number(1);
  in.bytes(version == 4 ? 2 : 1);
  header.line_base = static_cast<int8_t>(in.number(1));  // NOLINT(bugprone-signed-char-misuse)
  header.line_range = in.number(1);
  if (header.line_range == 0) fail_damaged("a table of lines has a range of 0");
  header.operand_counts = in.bytes(in.number(1) - 1);
  read_files(in, files);
  if (in.offset() > header.end) fail_damaged("the files of a table of lines run past its end");
  if (in.offset() + 4 <= header.program) header.names_base = in.number(4);
  return header;
}

class LineProgram {
 public:
  LineProgram(const Header& header, const std::map<uint64_t, Target>& targets,
              uint32_t earlier_files, LineTable& table)
      : header_(header), targets_(targets), earlier_files_(earlier_files), table_(table) {}

  void step(SectionReader& in) {
    const uint64_t opcode = in.number(1);
    const uint64_t first_special = header_.operand_counts.size() + 1;
    if (opcode >= first_special) {
      advance((opcode - first_special) / header_.line_range);
      row_.line += header_.line_base + (opcode - first_special) % header_.line_range;
      return add_row();
    }
    switch (opcode) {
      case kExtended: {
        const uint64_t size = in.unsigned_leb();
        SectionReader operands = in;
        in.bytes(size);
        return extended(operands);
      }
      case kCopy:
        return add_row();
      case kAdvancePc:
        return advance(in.unsigned_leb());
      case kAdvanceLine:
        row_.line += static_cast<uint32_t>(in.signed_leb());
        return;
      case kSetFile:
        row_.file = in.unsigned_leb();
        return;
      case kConstAddPc:
        return advance((UINT8_MAX - first_special) / header_.line_range);
      case kFixedAdvancePc:
        row_.address += in.number(2);
        return;
      default:
        for (char left = header_.operand_counts[opcode - 1]; left > 0; --left) in.unsigned_leb();
    }
  }

 private:
  void advance(uint64_t instructions) { row_.address += instructions * header_.instruction_bytes; }

  void add_row() { rows_.emplace_back(row_).file += earlier_files_; }

  void extended(SectionReader& in) {
    const uint64_t opcode = in.number(1);
    if (opcode == kEndSequence) {
      add_row();
      table_.functions.emplace(symbol_, std::exchange(rows_, {}));
      row_ = {};
    } else if (opcode == kSetAddress) {
      const auto found = targets_.find(in.offset());
      const Target target = found != targets_.end() ? found->second : Target{};
      symbol_ = target.symbol;
      row_.address = in.number(8) + target.addend;
    } else if (opcode == kInlinedAt || opcode == kSetFunctionName) {
      if (opcode == kInlinedAt) row_.caller = in.unsigned_leb();
      row_.function_name = header_.names_base + in.unsigned_leb();
    }
  }

  const Header& header_;
  const std::map<uint64_t, Target>& targets_;
  uint32_t earlier_files_;
  LineTable& table_;
  uint64_t symbol_ = 0;
  LineTable::Row row_;
  std::vector<LineTable::Row> rows_;
};

}  // namespace

LineTable read_line_table(const ElfFile& cubin, std::string_view section) {
  LineTable table;
  const ElfSection* found = cubin.find(section);
  if (found == nullptr) return table;
  const dwarf::AssembledSection bytes{std::string(as_text(found->bytes))};
  const std::map<uint64_t, Target> targets = relocations_of(cubin, section);
  for (uint64_t at = 0; at < bytes.bytes.size();) {
    const uint32_t earlier_files = table.files.size();
    SectionReader start(bytes, at);
    const Header header = read_header(start, table.files);
    LineProgram program(header, targets, earlier_files, table);
    for (SectionReader in(bytes, header.program); in.offset() < header.end;) program.step(in);
    at = header.end;
  }
  return table;
}

}  // namespace wg::ptx
