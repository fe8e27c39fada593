// Pointers, loads and stores. An access with an index out of range gives zero or writes nothing, as
// on a robust device, and tells the checkers.
#include <fmt/core.h>

#include "spirv/lower/lowering.h"

namespace wg::spirv {
namespace {

using ir::Opcode;
using ir::Space;
using Kind = Type::Kind;

ir::Type stored_as(const Type& scalar) {
  if (scalar.bits < 32) return scalar.bits == 8 ? ir::Type::U8 : ir::Type::U16;
  if (scalar.kind == Kind::Float) return scalar.bits == 64 ? ir::Type::F64 : ir::Type::F32;
  return scalar.bits == 64 ? ir::Type::U64 : ir::Type::U32;
}

bool is_half(const Type& scalar) { return scalar.kind == Kind::Float && scalar.bits == 16; }

ir::Instruction access_to(Opcode opcode, const Pointer& at, const Type& type, uint64_t offset) {
  return {
      .opcode = opcode,
      .type = stored_as(type),
      .space = at.space,
      .order = at.is_volatile && at.space == Space::Global ? ir::Order::Volatile : ir::Order::Plain,
      .offset = static_cast<int64_t>(offset),
      .sources = {at.base}};
}

}  // namespace

bool Lowering::lower_memory(const Statement& statement) {
  switch (statement.opcode) {
    case spv::OpVariable:
      pointers_[statement.result] = add_variable(statement, Space::Local);
      return true;
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain: {
      Pointer at = pointer(statement[0]);
      for (const Id index : statement.operands.subspan(1)) step_into(at, index);
      pointers_[statement.result] = std::move(at);
      return true;
    }
    case spv::OpLoad: {
      const Pointer from = pointer(statement[0]);
      define(statement, load(from));
      if (from.space == Space::Arguments) image_names_[statement.result] = from.name;
      return true;
    }
    case spv::OpStore: {
      const Pointer to = pointer(statement[0]);
      store(to, value(statement[1]));
      return true;
    }
    case spv::OpCopyMemory: {
      const Value copied = load(pointer(statement[1]));
      store(pointer(statement[0]), copied);
      return true;
    }
    case spv::OpArrayLength: {
      Pointer array = pointer(statement[0]);
      if (!array.buffer_bytes) refuse(statement);
      array.offset += array.layout.offset_of(statement[1]);
      array.layout = array.layout.part(statement[1]);
      define(statement, {length_of(array)});
      return true;
    }
    default:
      return false;
  }
}

Num Lowering::length_of(const Pointer& array) {
  if (array.space == Space::Arguments) {
    return code_.number(interface_.resources[*array.resource].count, ir::Type::U32);
  }
  if (array.layout.type->kind != Kind::RuntimeArray) {
    return code_.number(array.layout.type->count, ir::Type::U32);
  }
  return (max(*array.buffer_bytes, array.offset) - array.offset) / array.layout.stride();
}

void Lowering::step_into(Pointer& at, Id index) {
  const Type& type = *at.layout.type;
  const Declarations::Constant* constant = declared_.constant(index);
  if (type.kind == Kind::Struct) {
    const uint32_t member = declared_.number(index);
    if (binary_.name(type.id, member) != "@data") {
      at.name += (at.name.empty() ? "" : ".") + member_name(binary_, type, member);
    }
    at.is_volatile |= binary_.decoration(type.id, spv::DecorationCoherent, member) ||
                      binary_.decoration(type.id, spv::DecorationVolatile, member);
    at.offset += at.layout.offset_of(member);
    at.layout = at.layout.part(member);
  } else {
    const uint32_t stride =
        at.space == Space::Arguments ? sizeof(wire::ResourceSlot) : at.layout.stride();
    const Num given =
        declared_.type_of(index).is_signed ? signed_value(index).at(0) : scalar(index);
    const bool is_sure = constant != nullptr && constant->front() < type.count;
    const bool has_length = type.kind != Kind::RuntimeArray || at.space == Space::Arguments ||
                            (at.buffer_bytes && !at.has_varying_index);
    if (!is_sure && has_length) {
      at.bounds.push_back(
          {given, length_of(at), at.name.empty() ? "an array" : fmt::format("`{}`", at.name)});
    }
    if (is_sure) {
      at.offset += constant->front() * stride;
    } else {
      // A descriptor is read before the access is guarded.
      const Num used =
          at.space == Space::Arguments ? min(given.to(ir::Type::U32), length_of(at) - 1) : given;
      at.base = (Num(&code_, at.base, ir::Type::U64) + scaled(used, stride)).operand;
      at.has_varying_index = true;
    }
    at.name += is_sure ? fmt::format("[{}]", constant->front()) : "[]";
    at.layout = at.layout.part(0);
  }
  if (!at.has_varying_index) at.reach = {at.offset, at.layout.size()};
  open_buffer(at);
}

Num Lowering::load_word(Space space, const ir::Operand& base, uint64_t offset, ir::Type type) {
  return code_.compute({.opcode = Opcode::Load,
                        .type = type,
                        .space = space,
                        .offset = static_cast<int64_t>(offset),
                        .sources = {base}},
                       type);
}

void Lowering::store_word(Space space, const ir::Operand& base, uint64_t offset, const Num& word) {
  code_.emit({.opcode = Opcode::Store,
              .type = word.type,
              .space = space,
              .offset = static_cast<int64_t>(offset),
              .sources = {base, word.operand}});
}

Num Lowering::load_scalar(const Pointer& from, const Type& type, uint64_t offset) {
  const bool is_word = type.kind == Kind::Bool || is_half(type);
  const Num bits = code_.compute(access_to(Opcode::Load, from, type, offset),
                                 is_word ? ir::Type::U32 : held_as(type));
  return type.kind == Kind::Bool ? bits > 0 : is_half(type) ? from_half(bits) : bits;
}

Value Lowering::load(const Pointer& from) {
  return guarded(from, false, [&] {
    Value loaded;
    from.layout.for_each_scalar(from.offset, [&](const Type& type, uint64_t offset) {
      loaded.push_back(load_scalar(from, type, offset));
    });
    return loaded;
  });
}

void Lowering::store(const Pointer& to, const Value& value) {
  guarded(to, true, [&] {
    size_t at = 0;
    to.layout.for_each_scalar(to.offset, [&](const Type& type, uint64_t offset) {
      const Num& one = value.at(at++);
      ir::Instruction store = access_to(Opcode::Store, to, type, offset);
      const Num bits = type.kind == Kind::Bool ? select(one, 1, 0)
                       : is_half(type)         ? to_half(one)
                                               : one;
      store.sources.push_back(bits.operand);
      code_.emit(std::move(store));
    });
    return Value();
  });
}

void Lowering::note_write(const Pointer& to) {
  if (to.resource) interface_.resources[*to.resource].is_written = true;
  if (to.output) written_outputs_.emplace(*to.output, to.reach.first, to.reach.second);
}

Value Lowering::guarded(const Pointer& at, bool writes, const std::function<Value()>& access) {
  if (writes) note_write(at);
  const bool may_be_helper = source_.stage == wire::Stage::Fragment;
  const bool leaves_out_helpers = may_be_helper && writes && at.space == Space::Global;
  if (at.bounds.empty() && !leaves_out_helpers) return access();

  Value strays;
  std::optional<Num> is_left_out = leaves_out_helpers ? std::optional(is_helper_) : std::nullopt;
  for (const Bound& bound : at.bounds) {
    const Num index = bound.index.as_unsigned();
    strays.push_back(compare(ir::Comparison::GreaterEqual, index, bound.length.to(index.type)));
    is_left_out = is_left_out ? *is_left_out | strays.back() : strays.back();
  }
  const Emitter::Label otherwise = code_.new_label();
  const Emitter::Label done = code_.new_label();
  code_.jump_if(*is_left_out, otherwise);
  const Value result = access();
  code_.jump(done);
  code_.place(otherwise);
  for (size_t i = 0; i < strays.size(); ++i) {
    const Bound& bound = at.bounds[i];
    const bool is_signed = ir::is_signed(bound.index.type);
    code_.emit({.opcode = Opcode::StrayIndex,
                .type = is_signed ? ir::Type::S32 : ir::Type::U32,
                .flags = writes ? static_cast<uint32_t>(ir::Flag::Drop) : 0,
                .guard = (may_be_helper ? strays[i] & ~is_helper_ : strays[i]).operand,
                .sources = {bound.index.operand, bound.length.operand},
                .text = keep(bound.thing)});
  }
  for (const Num& one : result) code_.assign(one, 0);
  code_.place(done);
  return result;
}

}  // namespace wg::spirv
