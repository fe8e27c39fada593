#include "debug/symbols/line_table.h"

#include <dwarf.h>

namespace wg::debug {
namespace {

void set_address(Address address, ByteWriter& section) {
  section.u8(0).u8(1 + sizeof address).u8(DW_LNE_set_address).u64(address);
}

}  // namespace

LineTable::LineTable(const CodeImage& image, ptx::UnitId unit) : image_(&image), unit_(unit) {
  const auto add = [&](std::string_view path) {
    if (!path.empty() && numbers_.try_emplace(path, paths_.size() + 1).second) {
      paths_.emplace_back(path);
    }
  };
  if (const spirv::Shader* shader = image.shader()) {
    for (const std::string_view path : shader->description().files) add(path);
  } else {
    for (const auto& [number, path] : image.linked()->files(unit)) add(path);
  }
}

uint32_t LineTable::number_of(std::string_view path) const {
  const auto found = numbers_.find(path);
  return found == numbers_.end() ? 0 : found->second;
}

uint32_t LineTable::number_of_ptx_file(uint64_t number) const {
  const auto& files = image_->linked()->files(unit_);
  const auto found = files.find(number);
  return found == files.end() ? 0 : number_of(found->second);
}

void LineTable::write(ByteWriter& section) const {
  const uint64_t table = section.begin_length();
  section.u16(4);
  const uint64_t header = section.begin_length();
  // The size of an instruction, operations in one, is_stmt, and the base and range of the special
  // opcodes, which are not used.
  section.u8(1).u8(1).u8(1).u8(0).u8(1);
  constexpr uint8_t kOperandCounts[] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
  section.u8(sizeof kOperandCounts + 1).put(kOperandCounts);
  section.u8(0);  // No directories.
  for (const std::string_view path : paths_) {
    section.string(path).u8(0).u8(0).u8(0);
  }
  section.u8(0);
  section.end_length(header);
  for (const ir::Function* function : image_->functions(unit_)) write_rows(*function, section);
  section.end_length(table);
}

std::optional<LineTable::Row> LineTable::row_of(const engine::CodePlace& place) const {
  const auto reassigned = reassigned_.find(image_->address_of(place));
  if (reassigned != reassigned_.end()) return reassigned->second;
  if (place.get().location == ir::kNoLocation) return std::nullopt;
  const ir::SourceLocation& location = place.function->locations[place.get().location];
  if (location.line == 0) return std::nullopt;
  return Row{number_of(location.file), location.line, location.column};
}

void LineTable::write_rows(const ir::Function& function, ByteWriter& section) const {
  if (function.locations.empty()) return;
  std::optional<Row> last;
  for (uint32_t index = 0; index < function.body.size(); ++index) {
    const std::optional<Row> row = row_of({&function, index});
    const bool ends_prologue = index == image_->prologue_end(function);
    if (!row || (row == last && !ends_prologue)) continue;

    set_address(image_->address_of({&function, index}), section);
    section.u8(DW_LNS_set_file).unsigned_leb(row->file);
    section.u8(DW_LNS_advance_line).signed_leb(int64_t{row->line} - last.value_or(Row{}).line);
    if (ends_prologue) section.u8(DW_LNS_set_prologue_end);
    section.u8(DW_LNS_copy);
    last = row;
  }
  set_address(image_->end_of(function), section);
  section.u8(0).u8(1).u8(DW_LNE_end_sequence);
}

}  // namespace wg::debug
