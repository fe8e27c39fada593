// Gives variables their places, and resources their slots among the arguments.
#include <fmt/core.h>

#include <algorithm>

#include "ir/alignment.h"
#include "spirv/lower/lowering.h"

namespace wg::spirv {
namespace {

using ir::Space;
using ResourceKind = wire::ShaderResource::Kind;

constexpr uint32_t kMostDescriptors = 1 << 12;
constexpr uint64_t kMostLocalBytes = 512 << 10;
constexpr uint64_t kMostSharedBytes = 1 << 20;

ResourceKind kind_of(const Type& type, uint32_t storage) {
  if (type.kind == Type::Kind::Image) return ResourceKind::Image;
  if (type.kind == Type::Kind::Sampler) return ResourceKind::Sampler;
  if (type.kind == Type::Kind::SampledImage) return ResourceKind::SampledImage;
  return storage == spv::StorageClassPushConstant ? ResourceKind::PushConstants
                                                  : ResourceKind::Buffer;
}

ir::Operand address_of(uint32_t variable) {
  return {ir::Operand::Kind::FunctionVariable, false, variable};
}

}  // namespace

Pointer Lowering::pointer(Id id) {
  if (const auto used = call_->uses.find(id); used != call_->uses.end()) {
    auto& [first, last] = used->second;
    last = code_.position();
    if (first == 0) first = last;
  }
  const Statement& statement = binary_.definition(id);
  if (!pointers_.contains(id) && statement.opcode == spv::OpVariable) {
    const bool is_shared = statement[0] == spv::StorageClassWorkgroup;
    pointers_[id] = is_shared ? add_variable(statement, Space::Shared) : add_resource(statement);
  }
  const Type& type = declared_.type_of(id);
  if (!pointers_.contains(id)) {
    if (binary_.definition(type.id)[0] != spv::StorageClassPhysicalStorageBuffer) {
      refuse("variable pointers");
    }
    return follow_address(scalar(id), *type.element);
  }
  Pointer found = pointers_.at(id);
  open_buffer(found);
  return found;
}

Pointer Lowering::add_local(std::string name, const Layout& layout, Space space) {
  ir::Variable variable{.name = name,
                        .space = space,
                        .size = ir::round_up(layout.size(), 4),
                        .alignment = 16,
                        .is_declared = !name.empty()};
  if (space == Space::Local) {
    variable.offset = ir::round_up(function_.frame_bytes, 8);
    if (variable.offset + variable.size > kMostLocalBytes) refuse("over 512 KiB of variables");
    function_.frame_bytes = variable.offset + variable.size;
  } else if (variable.size > kMostSharedBytes) {
    refuse("a workgroup variable of over 1 MiB");
  }
  function_.variables.push_back(std::move(variable));
  return {.space = space,
          .base = address_of(function_.variables.size() - 1),
          .layout = layout,
          .name = std::move(name)};
}

Pointer Lowering::add_variable(const Statement& statement, Space space) {
  const Type& type = *result_type(statement).element;
  if (space == Space::Shared && binary_.decoration(type.id, spv::DecorationBlock)) {
    refuse("blocks in workgroup memory");
  }
  Pointer made = add_local(map_.name_of(statement.result), {&type}, space);
  made.reach = {0, made.layout.size()};
  if (statement[0] == spv::StorageClassOutput) made.output = made.base.index;
  const Symbol symbol{.name = made.name, .variable = made.base.index};
  if (statement[0] != spv::StorageClassFunction) {
    show_global(statement, made.layout, symbol);
  } else if (!made.name.empty()) {
    call_->scope->symbols.emplace_back(symbol).shape = shapes_.of(made.layout);
    call_->declared.push_back(statement.result);
    call_->uses[statement.result] = {};
  }
  if (statement[1] != 0 && space == Space::Local) store(made, value(statement[1]));
  return made;
}

// The members of a block that has no name are variables of their own. HLSL's structured buffers are
// blocks of one array.
void Lowering::show_global(const Statement& statement, const Layout& layout, Symbol symbol) {
  const Type& type = *layout.type;
  const bool is_nameless =
      type.kind == Type::Kind::Struct && binary_.name(statement.result).empty();
  const bool is_wrapper = binary_.name(type.id, 0) == "@data";
  std::vector<Symbol>& globals = out_.description.globals;
  if (!symbol.name.empty() && !is_wrapper) globals.emplace_back(symbol).shape = shapes_.of(layout);
  for (uint32_t index = 0; index < type.count && (is_nameless || is_wrapper); ++index) {
    if (!is_wrapper) symbol.name = member_name(binary_, type, index);
    if (symbol.name == fmt::format("_{}", index)) continue;
    symbol.offset = layout.offset_of(index);
    globals.emplace_back(symbol).shape = shapes_.of(layout.part(index));
  }
}

// The variable is given a place again, which only the debugger reads.
void Lowering::follow_assignment(Id variable, Id given) {
  if (!values_.contains(given) && declared_.constant(given) == nullptr) return;
  const Layout layout{&declared_.type_of(given)};
  const auto [entry, is_new] = call_->stand_ins.try_emplace(variable);
  Pointer& place = entry->second;
  if (is_new) {
    place = add_local(map_.name_of(variable), layout);
    call_->scope->symbols.push_back(
        {.name = place.name, .shape = shapes_.of(layout), .variable = place.base.index});
    call_->declared.push_back(variable);
    call_->uses[variable].first = code_.position();
  }
  call_->uses[variable].second = code_.position();
  if (place.layout == layout) store(place, value(given));
}

// Gives the parameter that holds them.
uint32_t Lowering::add_slots(wire::ShaderResource resource) {
  resource.offset = function_.argument_bytes;
  const uint32_t size = resource.count * sizeof(wire::ResourceSlot);
  function_.argument_bytes += size;
  function_.parameters.push_back(function_.variables.size());
  function_.variables.push_back({resource.name, Space::Arguments, size, 8, resource.offset});
  interface_.resources.push_back(std::move(resource));
  return function_.parameters.back();
}

Pointer Lowering::add_resource(const Statement& statement) {
  const Id id = statement.result;
  const Type& whole = *result_type(statement).element;
  const Type& one = whole.is_array() ? *whole.element : whole;
  if (one.kind == Type::Kind::Other || one.is_array()) refuse(statement);
  wire::ShaderResource resource{kind_of(one, statement[0]),
                                binary_.decoration(id, spv::DecorationDescriptorSet).value_or(0),
                                binary_.decoration(id, spv::DecorationBinding).value_or(0),
                                whole.kind == Type::Kind::Array ? whole.count : 1};
  for (const wire::BindingCount& given : source_.counts) {
    const bool is_it = given.set == resource.set && given.binding == resource.binding;
    if (is_it && whole.kind == Type::Kind::RuntimeArray) resource.count = std::max(given.count, 1U);
  }
  if (resource.count > kMostDescriptors) refuse("an array of more than 4,096 descriptors");
  const std::string name = map_.name_of(id);
  resource.name = name.empty() ? identifier(binary_.name(one.id)) : name;
  constexpr size_t kSampledOperand = 5;
  resource.is_written = one.kind == Type::Kind::Image &&
                        binary_.definition(one.id)[kSampledOperand] == 2 &&
                        binary_.definition(one.id)[1] != spv::DimSubpassData &&
                        !binary_.decoration(id, spv::DecorationNonWritable);
  const ResourceKind kind = resource.kind;
  const uint32_t variable = add_slots(std::move(resource));

  const Symbol symbol{.name = name, .home = Symbol::Home::Resource, .variable = variable};
  if (whole.kind == Type::Kind::Struct) show_global(statement, {&whole}, symbol);
  if (!whole.is_array() && !name.empty() &&
      (kind == ResourceKind::Image || kind == ResourceKind::SampledImage)) {
    out_.description.globals.emplace_back(symbol).shape =
        shapes_.of_image(kind == ResourceKind::Image ? one : *one.element);
  }
  return {.space = Space::Arguments,
          .base = address_of(variable),
          .layout = {&whole},
          .name = name,
          .is_volatile = binary_.decoration(id, spv::DecorationCoherent) ||
                         binary_.decoration(id, spv::DecorationVolatile),
          .resource = interface_.resources.size() - 1};
}

// Goes from a buffer's descriptor to its bytes.
void Lowering::open_buffer(Pointer& slot) {
  if (slot.space != Space::Arguments || slot.layout.type->kind != Type::Kind::Struct) return;
  const Num address = load_word(slot.space, slot.base, slot.offset, ir::Type::U64);
  slot.buffer_bytes = load_word(slot.space, slot.base, slot.offset + 8, ir::Type::U32);
  slot.space = Space::Global;
  slot.base = address.operand;
  slot.offset = 0;
  slot.has_varying_index = false;
}

// An address that is in no buffer stays as it is, and faults when it is used.
Pointer Lowering::follow_address(const Num& address, const Type& pointee) {
  if (!address_table_) {
    add_slots({.kind = ResourceKind::Addresses, .name = "addresses"});
    address_table_ = interface_.resources.size() - 1;
  }
  const ir::Operand slot = address_of(function_.parameters[*address_table_ + 1]);
  const Num entry = load_word(Space::Arguments, slot, 0, ir::Type::U64);
  const Num left = load_word(Space::Arguments, slot, 8, ir::Type::U32);
  const Num displacement = code_.copy(code_.bits(0, ir::Type::U64));
  const auto field = [&](size_t offset) {
    return load_word(Space::Global, entry.operand, offset, ir::Type::U64);
  };
  const Emitter::Label again = code_.new_label();
  const Emitter::Label done = code_.new_label();
  code_.place(again);
  code_.jump_if(equal(left, 0), done);
  const Num theirs = field(offsetof(wire::AddressRange, theirs));
  const Num is_inside = address - theirs < field(offsetof(wire::AddressRange, size));
  code_.assign(displacement,
               select(is_inside, field(offsetof(wire::AddressRange, ours)) - theirs, displacement));
  code_.assign(entry, entry + sizeof(wire::AddressRange));
  code_.assign(left, left - 1);
  code_.jump(again);
  code_.place(done);
  return {.space = Space::Global,
          .base = (address + displacement).operand,
          .layout = {&pointee},
          .name = identifier(binary_.name(pointee.id)),
          .resource = address_table_,
          .displacement = displacement};
}

}  // namespace wg::spirv
