// What a stage does before and after its entry point: built-in variables, inputs and outputs.
#include <fmt/core.h>

#include <algorithm>

#include "spirv/lower/lowering.h"

namespace wg::spirv {
namespace {

using ir::Builtin;
using ir::Opcode;
using ir::Space;
using wire::ShaderArguments;
using wire::Stage;
using Meaning = wire::Varying::Meaning;

constexpr uint32_t kInvocationsInBlock = 128;  // For the stages that have no workgroups.

constexpr std::pair<spv::BuiltIn, Meaning> kMeanings[] = {
    {spv::BuiltInPosition, Meaning::Position},
    {spv::BuiltInPointSize, Meaning::PointSize},
    {spv::BuiltInClipDistance, Meaning::ClipDistance},
    {spv::BuiltInCullDistance, Meaning::CullDistance},
    {spv::BuiltInVertexIndex, Meaning::VertexIndex},
    {spv::BuiltInInstanceIndex, Meaning::InstanceIndex},
    {spv::BuiltInBaseVertex, Meaning::BaseVertex},
    {spv::BuiltInBaseInstance, Meaning::BaseInstance},
    {spv::BuiltInDrawIndex, Meaning::DrawIndex},
    {spv::BuiltInFragCoord, Meaning::FragCoord},
    {spv::BuiltInFrontFacing, Meaning::FrontFacing},
    {spv::BuiltInPointCoord, Meaning::PointCoord},
    {spv::BuiltInPrimitiveId, Meaning::PrimitiveId},
    {spv::BuiltInFragDepth, Meaning::FragDepth},
    {spv::BuiltInSampleMask, Meaning::SampleMask},
    {spv::BuiltInSamplePosition, Meaning::SamplePosition},
    {spv::BuiltInSampleId, Meaning::Zero},
    {spv::BuiltInViewIndex, Meaning::Zero},
};

Builtin along(Builtin x, uint32_t axis) {
  return static_cast<Builtin>(static_cast<uint32_t>(x) + axis);
}

// Takes over the decorations of a variable or a member.
void decorate(const Binary& binary, Id id, uint32_t member, wire::Varying& varying,
              uint32_t& location) {
  const auto said = [&](spv::Decoration which) { return binary.decoration(id, which, member); };
  using enum wire::Varying::Interpolation;
  location = said(spv::DecorationLocation).value_or(location);
  varying.component = said(spv::DecorationComponent).value_or(0);
  varying.index = said(spv::DecorationIndex).value_or(0);
  if (said(spv::DecorationNoPerspective)) varying.interpolation = Linear;
  if (said(spv::DecorationFlat)) varying.interpolation = Flat;
  if (const std::optional<uint32_t> builtin = said(spv::DecorationBuiltIn)) {
    const auto* known =
        std::ranges::find_if(kMeanings, [&](auto& it) { return it.first == *builtin; });
    if (known == std::end(kMeanings)) refuse(binary.definition(id));
    varying.meaning = known->second;
  }
}

}  // namespace

void Lowering::read_modes() {
  std::vector<uint32_t>& block = interface_.block = {kInvocationsInBlock, 1, 1};
  for (const Statement& statement : binary_.statements()) {
    const bool is_mode =
        (statement.opcode == spv::OpExecutionMode || statement.opcode == spv::OpExecutionModeId) &&
        statement[0] == entry_point_[1];
    for (uint32_t axis = 0; axis < 3; ++axis) {
      if (is_mode && statement[1] == spv::ExecutionModeLocalSize) block[axis] = statement[2 + axis];
      if (is_mode && statement[1] == spv::ExecutionModeLocalSizeId) {
        block[axis] = declared_.number(statement[2 + axis]);
      }
      const auto builtin = binary_.decoration(statement.result, spv::DecorationBuiltIn);
      if (builtin == uint32_t{spv::BuiltInWorkgroupSize} && source_.stage == Stage::Compute) {
        if (const auto* size = declared_.constant(statement.result)) block[axis] = size->at(axis);
      }
    }
    if (is_mode && statement[1] == spv::ExecutionModeEarlyFragmentTests) {
      interface_.traits |= wire::ShaderInterface::kTestsEarly;
    }
    if (is_mode && (statement[1] == spv::ExecutionModeRoundingModeRTZ ||
                    statement[1] == spv::ExecutionModeDenormFlushToZero)) {
      refuse(statement);
    }
  }
}

Num Lowering::argument(size_t offset, ir::Type type) {
  return load_word(Space::Arguments, {ir::Operand::Kind::FunctionVariable}, offset, type);
}

Num Lowering::record_word(const Num& record, uint32_t word) {
  return word == 0 ? record : record + scaled(pitch_, word * sizeof(uint32_t));
}

Num Lowering::read_input(const wire::Varying& varying) {
  const Num address = record_word(inputs_, wire::kInputHeaderWords + interface_.inputs.size());
  interface_.inputs.push_back(varying);
  return load_word(Space::Global, address.operand, 0, ir::Type::U32);
}

void Lowering::write_output(uint32_t word, const Num& bits) {
  store_word(Space::Global, record_word(outputs_, word).operand, 0, bits);
}

void Lowering::begin_invocation() {
  function_.argument_bytes = sizeof(ShaderArguments);
  function_.variables.push_back({"invocation", Space::Arguments, sizeof(ShaderArguments), 8});
  function_.parameters.push_back(0);
  if (source_.stage != Stage::Compute) {
    const Num thread =
        code_.builtin(Builtin::BlockX) * kInvocationsInBlock + code_.builtin(Builtin::ThreadX);
    const Num offset = scaled(thread, sizeof(uint32_t));
    inputs_ = argument(offsetof(ShaderArguments, inputs), ir::Type::U64) + offset;
    outputs_ = argument(offsetof(ShaderArguments, outputs), ir::Type::U64) + offset;
    pitch_ = argument(offsetof(ShaderArguments, pitch), ir::Type::U32);
    const Num role = load_word(Space::Global, inputs_.operand, 0, ir::Type::U32);
    code_.emit({.opcode = Opcode::Exit, .guard = equal(role, wire::kIdle).operand});
    is_helper_ = equal(role, wire::kHelper);
  }
  const size_t name_words = entry_point_.string_at(2).size() / sizeof(uint32_t) + 1;
  const std::span<const Id> listed = entry_point_.operands.subspan(2 + name_words);
  for (const Statement& statement : binary_.statements()) {
    if (statement.opcode != spv::OpVariable) continue;
    if (statement[0] == spv::StorageClassPrivate) {
      pointers_[statement.result] = add_variable(statement, Space::Local);
    } else if (statement[0] == spv::StorageClassWorkgroup) {
      if (statement[1] != 0 && source_.stage == Stage::Compute) clear_shared(statement);
    } else if ((statement[0] == spv::StorageClassInput ||
                statement[0] == spv::StorageClassOutput) &&
               std::ranges::count(listed, statement.result) != 0) {
      add_interface_variable(statement);
    }
  }
  if (is_debugged_) show_coordinates();
}

// Zero is the only first value that workgroup memory may have.
void Lowering::clear_shared(const Statement& statement) {
  const Pointer variable = pointer(statement.result);
  const std::vector<uint32_t>& size = interface_.block;
  const Num offset = computed_builtin(spv::BuiltInLocalInvocationIndex)->at(0) * sizeof(uint32_t);
  const Emitter::Label again = code_.new_label();
  const Emitter::Label done = code_.new_label();
  code_.place(again);
  code_.jump_if(~(offset < variable.layout.size()), done);
  const Num address = Num(&code_, variable.base, ir::Type::U64) + offset.to(ir::Type::U64);
  store_word(Space::Shared, address.operand, 0, code_.bits(0, ir::Type::U32));
  code_.assign(offset, offset + size[0] * size[1] * size[2] * sizeof(uint32_t));
  code_.jump(again);
  code_.place(done);
  emit_barrier();
}

void Lowering::add_interface_variable(const Statement& statement) {
  const Pointer& variable = pointers_[statement.result] = add_variable(statement, Space::Local);
  if (const auto builtin = binary_.decoration(statement.result, spv::DecorationBuiltIn)) {
    if (const std::optional<Value> computed = computed_builtin(*builtin)) {
      return store(variable, *computed);
    }
  }
  Link first{.variable = variable.base.index};
  uint32_t location = 0;
  decorate(binary_, statement.result, Binary::kWhole, first.varying, location);
  if (variable.output) return link(variable.layout, first, location, output_links_);
  if (source_.stage == Stage::Compute) refuse(statement);
  std::vector<Link> links;
  link(variable.layout, first, location, links);
  for (const Link& one : links) {
    store_word(Space::Local, variable.base, one.offset, read_input(one.varying));
    const bool starts_attribute =
        source_.stage == Stage::Vertex && one.varying.meaning == Meaning::Located &&
        (&one == links.data() || (&one - 1)->varying.location != one.varying.location);
    if (!starts_attribute) continue;
    // With these indices the layer gives the element's number, and how many its buffer holds.
    const Num element = read_input({.location = one.varying.location, .index = 1});
    const Num count = read_input({.location = one.varying.location, .index = 2});
    const std::string name = variable.name.empty()
                                 ? fmt::format("location {}", one.varying.location)
                                 : fmt::format("`{}`", variable.name);
    code_.emit({.opcode = Opcode::StrayIndex,
                .type = ir::Type::U32,
                .guard = compare(ir::Comparison::GreaterEqual, element, count).operand,
                .sources = {element.operand, count.operand},
                .text = keep("the vertex buffer of " + name)});
  }
}

// Each vector or scalar takes a location. The scalars of a built-in variable are its components.
void Lowering::link(const Layout& layout, Link next, uint32_t& location, std::vector<Link>& into) {
  const Type& type = *layout.type;
  const bool is_located = next.varying.meaning == Meaning::Located;
  if (type.is_scalar() || type.kind == Type::Kind::Vector || !is_located) {
    if (is_located) next.varying.location = location++;
    return layout.for_each_scalar(next.offset, [&](const Type& scalar, uint64_t offset) {
      if (scalar.bits != 32) refuse("inputs or outputs that are not of 32 bits");
      next.offset = offset;
      into.push_back(next);
      ++next.varying.component;
    });
  }
  for (uint32_t index = 0; index < type.count; ++index) {
    Link part = next;
    part.offset += layout.offset_of(index);
    if (type.kind == Type::Kind::Struct) decorate(binary_, type.id, index, part.varying, location);
    link(layout.part(index), part, location, into);
  }
}

std::optional<Value> Lowering::computed_builtin(uint32_t builtin) {
  const auto triple = [](const std::function<Num(uint32_t)>& of) {
    return Value{of(0), of(1), of(2)};
  };
  const auto local = [&](uint32_t axis) { return code_.builtin(along(Builtin::ThreadX, axis)); };
  const auto group = [&](uint32_t axis) {
    return code_.builtin(along(Builtin::BlockX, axis)) +
           argument(offsetof(ShaderArguments, first_group) + axis * sizeof(uint32_t),
                    ir::Type::U32);
  };
  const std::vector<uint32_t>& size = interface_.block;
  const auto rank = [&] { return (local(2) * size[1] + local(1)) * size[0] + local(0); };
  const auto mask = [&](const Num& lanes) {
    const Num zero = code_.bits(0, ir::Type::U32);
    return Value{lanes & low_bits(~0U, source_.subgroup_size), zero, zero, zero};
  };
  switch (builtin) {
    case spv::BuiltInLocalInvocationId:
      return triple(local);
    case spv::BuiltInWorkgroupId:
      return triple(group);
    case spv::BuiltInGlobalInvocationId:
      return triple([&](uint32_t axis) { return group(axis) * size[axis] + local(axis); });
    case spv::BuiltInNumWorkgroups:
      return triple([&](uint32_t axis) { return code_.builtin(along(Builtin::GridSizeX, axis)); });
    case spv::BuiltInLocalInvocationIndex:
      return Value{rank()};
    case spv::BuiltInHelperInvocation:
      return Value{is_helper_};
    case spv::BuiltInSubgroupSize:
      return Value{subgroup_size()};
    case spv::BuiltInSubgroupLocalInvocationId:
      return Value{subgroup_lane()};
    case spv::BuiltInSubgroupId:
      return Value{rank() / subgroup_size()};
    case spv::BuiltInNumSubgroups:
      return Value{(subgroup_size() + (size[0] * size[1] * size[2] - 1)) / subgroup_size()};
    case spv::BuiltInSubgroupEqMask:
      return mask(1 << subgroup_lane());
    case spv::BuiltInSubgroupLtMask:
      return mask((1 << subgroup_lane()) - 1);
    case spv::BuiltInSubgroupLeMask:
      return mask((2 << subgroup_lane()) - 1);
    case spv::BuiltInSubgroupGtMask:
      return mask(-(2 << subgroup_lane()));
    case spv::BuiltInSubgroupGeMask:
      return mask(-(1 << subgroup_lane()));
    default:
      return std::nullopt;
  }
}

// They have GLSL's names, whatever the source's language.
void Lowering::show_coordinates() {
  const auto show = [&](const char* name, Shape::Kind kind, const std::function<Value()>& make) {
    std::vector<Symbol>& globals = out_.description.globals;
    if (std::ranges::count(globals, name, &Symbol::name) != 0) return;
    const Value words = make();
    const Type room{.kind = Type::Kind::Integer, .bits = static_cast<uint32_t>(words.size() * 32)};
    const ir::Operand variable = add_local(name, {&room}).base;
    for (size_t i = 0; i < words.size(); ++i) store_word(Space::Local, variable, i * 4, words[i]);
    globals.push_back(
        {.name = name, .shape = shapes_.of_words(kind, words.size()), .variable = variable.index});
  };
  const auto computed = [&](const char* name, spv::BuiltIn builtin) {
    show(name, Shape::Kind::Unsigned, [&] { return *computed_builtin(builtin); });
  };
  const auto given = [&](const char* name, Shape::Kind kind, Meaning meaning, uint32_t count = 1) {
    show(name, kind, [&] {
      Value words;
      for (uint32_t i = 0; i < count; ++i) words.push_back(read_input({meaning, 0, i}));
      return words;
    });
  };
  if (source_.stage == Stage::Compute) {
    computed("gl_GlobalInvocationID", spv::BuiltInGlobalInvocationId);
    computed("gl_LocalInvocationID", spv::BuiltInLocalInvocationId);
    computed("gl_LocalInvocationIndex", spv::BuiltInLocalInvocationIndex);
    computed("gl_WorkGroupID", spv::BuiltInWorkgroupId);
  } else if (source_.stage == Stage::Vertex) {
    given("gl_VertexIndex", Shape::Kind::Signed, Meaning::VertexIndex);
    given("gl_InstanceIndex", Shape::Kind::Signed, Meaning::InstanceIndex);
  } else {
    given("gl_FragCoord", Shape::Kind::Float, Meaning::FragCoord, 4);
    given("gl_FrontFacing", Shape::Kind::Bool, Meaning::FrontFacing);
    given("gl_PrimitiveID", Shape::Kind::Signed, Meaning::PrimitiveId);
  }
}

void Lowering::discard() {
  write_output(0, code_.bits(0, ir::Type::U32));
  code_.emit({.opcode = Opcode::Exit});
}

// Vulkan, unlike CUDA, wants every invocation at a barrier, also those that would end without it.
// With one more barrier here, they meet the others at different barriers, which is reported.
void Lowering::end_invocation() {
  if (has_barrier_) emit_barrier();
  if (source_.stage != Stage::Compute) {
    write_output(0, select(is_helper_, 0, 1));
    code_.emit({.opcode = Opcode::Exit, .guard = is_helper_.operand});
  }
  for (const Link& one : output_links_) {
    const auto covers = [&](const auto& written) {
      const auto& [variable, offset, size] = written;
      return variable == one.variable && one.offset - offset < size;
    };
    if (std::ranges::none_of(written_outputs_, covers)) continue;
    const ir::Operand variable{ir::Operand::Kind::FunctionVariable, false, one.variable};
    const Num word = load_word(Space::Local, variable, one.offset, ir::Type::U32);
    // A checker lets undefined bits be copied, but not computed with. These are always used.
    const bool is_used =
        source_.stage == Stage::Fragment || one.varying.meaning == Meaning::Position;
    write_output(wire::kOutputHeaderWords + interface_.outputs.size(), is_used ? word + 0 : word);
    interface_.outputs.push_back(one.varying);
  }
  code_.emit({.opcode = Opcode::Exit});
}

}  // namespace wg::spirv
