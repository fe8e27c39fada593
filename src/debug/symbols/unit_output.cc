#include "debug/symbols/unit_output.h"

#include <dwarf.h>

#include "debug/symbols/source_name.h"
#include "engine/geometry.h"

namespace wg::debug {
namespace {

enum : EntryKey { kInt = ~EntryKey{0} - 3, kUnsigned, kUint3, kDim3 };

void write_integer_type(EntryKey key, std::string_view name, int encoding, InfoWriter& info) {
  info.leaf(InfoEntry(DW_TAG_base_type, key)
                .string(DW_AT_name, name)
                .number(DW_AT_encoding, encoding)
                .number(DW_AT_byte_size, 4));
}

void write_triple_type(EntryKey key, std::string_view name, InfoWriter& info) {
  info.open(InfoEntry(DW_TAG_structure_type, key)
                .string(DW_AT_name, name)
                .number(DW_AT_byte_size, sizeof(engine::Dim3)));
  uint64_t offset = 0;
  for (const char* member : {"x", "y", "z"}) {
    info.leaf(InfoEntry(DW_TAG_member)
                  .string(DW_AT_name, member)
                  .reference(DW_AT_type, kUnsigned)
                  .number(DW_AT_data_member_location, offset));
    offset += 4;
  }
  info.close();
}

void write_builtins(InfoWriter& info) {
  write_integer_type(kInt, "int", DW_ATE_signed, info);
  write_integer_type(kUnsigned, "unsigned int", DW_ATE_unsigned, info);
  write_triple_type(kUint3, "uint3", info);
  write_triple_type(kDim3, "dim3", info);
  Address address = kCoordinates;
  for (const auto& [name, type] :
       {std::pair("threadIdx", kUint3), std::pair("blockIdx", kUint3), std::pair("blockDim", kDim3),
        std::pair("gridDim", kDim3), std::pair("clusterIdx", kUint3),
        std::pair("clusterDim", kDim3)}) {
    info.leaf(InfoEntry(DW_TAG_variable)
                  .string(DW_AT_name, name)
                  .reference(DW_AT_type, type)
                  .expression(DW_AT_location, ByteWriter().u8(DW_OP_addr).u64(address)));
    address += sizeof(engine::Dim3);
  }
  info.leaf(InfoEntry(DW_TAG_variable)
                .string(DW_AT_name, "warpSize")
                .reference(DW_AT_type, kInt)
                .number(DW_AT_const_value, engine::kLanes));
}

}  // namespace

void UnitOutput::begin(std::string_view name, std::string_view directory) {
  InfoEntry entry(DW_TAG_compile_unit);
  // gdb trusts the line table to say where a prologue ends only if clang made it.
  entry.string(DW_AT_producer, "clang version 14 (Warpglass, from PTX)")
      .number(DW_AT_language, DW_LANG_C_plus_plus)
      .string(DW_AT_name, name)
      .section_offset(DW_AT_stmt_list, sections.lines.size());
  if (!directory.empty()) entry.string(DW_AT_comp_dir, directory);
  if (const auto functions = image.functions(unit); !functions.empty()) {
    entry.code_range(base(), image.end_of(*functions.back()));
  }
  sections.info.begin_unit(entry);
  write_builtins(sections.info);
}

void UnitOutput::end() {
  sections.info.end_unit();
  lines.write(sections.lines);
}

Address UnitOutput::base() const { return image.begin_of(*image.functions(unit).front()); }

void UnitOutput::describe(const ir::Function& function, std::string_view name,
                          InfoEntry& entry) const {
  if (names_ == KernelNames::Disguised && image.module().functions()[function.id].is_kernel) {
    entry.string(DW_AT_name, "__global__" + std::string(name));
  } else {
    entry.string(DW_AT_name, name);
    // Without a linkage name, gdb makes one from the scopes and the parameters.
    if (!is_file_private(function.name)) {
      entry.string(DW_AT_linkage_name, without_numba_tags(function.name));
    }
  }
  entry.code_range(image.begin_of(function), image.end_of(function))
      .expression(DW_AT_frame_base, ByteWriter().u8(DW_OP_breg7).u8(0));
}

}  // namespace wg::debug
