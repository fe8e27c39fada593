#include "debug/symbols/shader_unit.h"

#include <dwarf.h>

#include <map>

namespace wg::debug {
namespace {

using spirv::Scope;
using spirv::Shape;
using spirv::Symbol;

int encoding_of(Shape::Kind kind) {
  if (kind == Shape::Kind::Bool) return DW_ATE_boolean;
  if (kind == Shape::Kind::Float) return DW_ATE_float;
  return kind == Shape::Kind::Signed ? DW_ATE_signed : DW_ATE_unsigned;
}

class ShaderUnit {
 public:
  ShaderUnit(const CodeImage& image, DwarfSections& sections)
      : image_(image),
        function_(image.module().function(0)),
        description_(image.shader()->description()),
        sections_(sections),
        info_(sections.info),
        lines_(image, 0) {}

  void write() {
    // gdb trusts the line table to say where a prologue ends only if clang made it.
    info_.begin_unit(InfoEntry(DW_TAG_compile_unit)
                         .string(DW_AT_producer, "clang version 14 (Warpglass, from SPIR-V)")
                         .number(DW_AT_language, DW_LANG_C_plus_plus)
                         .string(DW_AT_name, description_.files.front())
                         .section_offset(DW_AT_stmt_list, sections_.lines.size())
                         .code_range(image_.begin_of(function_), image_.end_of(function_)));
    for (spirv::ShapeId id = 0; id < description_.shapes.size(); ++id) write_shape(id);
    for (const Symbol& global : description_.globals) write_symbol(global, true);
    write_scope(description_.entry,
                InfoEntry(DW_TAG_subprogram)
                    .string(DW_AT_name, description_.entry.function)
                    .expression(DW_AT_frame_base, ByteWriter().u8(DW_OP_breg7).u8(0)));
    for (const auto& [name, key] : callees_) {
      info_.leaf(InfoEntry(DW_TAG_subprogram, key)
                     .string(DW_AT_name, name)
                     .number(DW_AT_inline, DW_INL_inlined));
    }
    info_.end_unit();
    lines_.write(sections_.lines);
  }

 private:
  void write_shape(spirv::ShapeId id) {
    const Shape& shape = description_.shapes[id];
    if (shape.kind == Shape::Kind::Pointer) {
      return info_.leaf(InfoEntry(DW_TAG_pointer_type, id)
                            .reference(DW_AT_type, shape.element)
                            .number(DW_AT_byte_size, shape.size));
    }
    if (shape.kind == Shape::Kind::Array) return write_array(id, shape);
    const bool is_struct = shape.kind == Shape::Kind::Struct;
    InfoEntry entry(is_struct ? DW_TAG_structure_type : DW_TAG_base_type, id);
    if (!shape.name.empty()) entry.string(DW_AT_name, shape.name);
    entry.number(DW_AT_byte_size, shape.size);
    if (!is_struct) return info_.leaf(entry.number(DW_AT_encoding, encoding_of(shape.kind)));
    info_.open(entry);
    for (const Shape::Field& field : shape.fields) {
      info_.leaf(InfoEntry(DW_TAG_member)
                     .string(DW_AT_name, field.name)
                     .reference(DW_AT_type, field.shape)
                     .number(DW_AT_data_member_location, field.offset));
    }
    info_.close();
  }

  // gdb 13 prints no array whose elements lie apart, so each element is given its padding. A number
  // cannot have any, and becomes a structure of one member, which the script prints as that.
  void write_array(spirv::ShapeId id, const Shape& shape) {
    const Shape& element = description_.shapes[shape.element];
    EntryKey element_key = shape.element;
    if (shape.stride != element.size) {
      const bool is_struct = element.kind == Shape::Kind::Struct;
      InfoEntry padded(DW_TAG_structure_type, element_key = next_key_++);
      if (!element.name.empty() && is_struct) padded.string(DW_AT_name, element.name);
      if (!is_struct) padded.string(DW_AT_name, "__padded");
      info_.open(padded.number(DW_AT_byte_size, shape.stride));
      const std::vector<Shape::Field> alone = {{"value", 0, shape.element}};
      for (const Shape::Field& field : is_struct ? element.fields : alone) {
        info_.leaf(InfoEntry(DW_TAG_member)
                       .string(DW_AT_name, field.name)
                       .reference(DW_AT_type, field.shape)
                       .number(DW_AT_data_member_location, field.offset));
      }
      info_.close();
    }
    const EntryKey array = shape.name.empty() ? id : next_key_++;
    info_.open(InfoEntry(DW_TAG_array_type, array).reference(DW_AT_type, element_key));
    InfoEntry range(DW_TAG_subrange_type);
    info_.leaf(shape.count == 0 ? range : range.number(DW_AT_count, shape.count));
    info_.close();
    if (array == id) return;
    info_.leaf(
        InfoEntry(DW_TAG_typedef, id).string(DW_AT_name, shape.name).reference(DW_AT_type, array));
  }

  // gdb ties a watchpoint to one thread's frame if its expression needs a frame.
  [[nodiscard]] ByteWriter location_of(const Symbol& symbol, bool is_global) const {
    ByteWriter out;
    for (const auto& [operand, size] : symbol.pieces) {
      if (operand.is_register()) {
        out.u8(DW_OP_fbreg).signed_leb(register_offset(operand.index));
      } else {
        out.u8(DW_OP_const8u).u64(operand.value).u8(DW_OP_stack_value);
      }
      if (symbol.pieces.size() > 1) out.u8(DW_OP_piece).unsigned_leb(size);
    }
    if (symbol.home == Symbol::Home::Operands) return out;
    const GlobalPlace place = place_of(symbol, image_);
    if (place.is_indirect) {
      out.u8(DW_OP_const8u).u64(place.address).u8(DW_OP_deref);
      out.u8(DW_OP_plus_uconst).unsigned_leb(place.offset);
    } else if (is_global) {
      out.u8(DW_OP_const8u).u64(place.address);
    } else {
      out.u8(DW_OP_fbreg).signed_leb(0).u8(DW_OP_deref).u8(DW_OP_plus_uconst);
      out.unsigned_leb(function_.variables[symbol.variable].offset + symbol.offset);
    }
    return out;
  }

  void write_symbol(const Symbol& symbol, bool is_global) {
    info_.leaf(InfoEntry(symbol.is_parameter ? DW_TAG_formal_parameter : DW_TAG_variable)
                   .string(DW_AT_name, symbol.name)
                   .reference(DW_AT_type, symbol.shape)
                   .expression(DW_AT_location, location_of(symbol, is_global)));
  }

  void write_scope(const Scope& scope, InfoEntry entry) {
    info_.open(entry.code_range(image_.address_of({&function_, scope.begin}),
                                image_.address_of({&function_, scope.end})));
    for (const Symbol& symbol : scope.symbols) write_symbol(symbol, false);
    for (const Scope& inner : scope.inner) {
      if (inner.function.empty()) {
        write_scope(inner, InfoEntry(DW_TAG_lexical_block));
        continue;
      }
      const ir::SourceLocation& site = function_.locations[inner.call];
      const EntryKey callee = callees_.try_emplace(inner.function, next_key_++).first->second;
      write_scope(inner, InfoEntry(DW_TAG_inlined_subroutine)
                             .reference(DW_AT_abstract_origin, callee)
                             .number(DW_AT_call_file, lines_.number_of(site.file))
                             .number(DW_AT_call_line, site.line));
    }
    info_.close();
  }

  const CodeImage& image_;
  const ir::Function& function_;
  const spirv::Description& description_;
  DwarfSections& sections_;
  InfoWriter& info_;
  LineTable lines_;
  std::map<std::string_view, EntryKey> callees_;
  EntryKey next_key_ = kFirstSpareKey;
};

}  // namespace

// A shader has one frame, which is at the start of the stack.
GlobalPlace place_of(const Symbol& global, const CodeImage& image) {
  const ir::Variable& variable = image.module().function(0).variables[global.variable];
  if (variable.space == ir::Space::Local) {
    return {engine::kLocalWindow + engine::kWindowOrigin + variable.offset + global.offset};
  }
  return {Cell{image.id(), 0, global.variable}.address(), true, global.offset};
}

void write_shader_unit(const CodeImage& image, DwarfSections& sections) {
  ShaderUnit(image, sections).write();
}

}  // namespace wg::debug
