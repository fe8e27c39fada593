#include "spirv/declarations.h"

#include <algorithm>
#include <stdexcept>

#include "ir/alignment.h"

namespace wg::spirv {
namespace {

using Kind = Type::Kind;

constexpr uint64_t kMostCounted = uint64_t{1} << 31;  // So that products do not wrap round.
constexpr uint64_t kMostInConstants = uint64_t{1} << 24;

}  // namespace

uint32_t Layout::stride() const {
  if (type->kind == Kind::Matrix && is_row_major) return type->component().bits / 8;
  const uint32_t given = type->kind == Kind::Vector   ? component_stride
                         : type->kind == Kind::Matrix ? matrix_stride
                                                      : type->stride;
  return given != 0 ? given : std::min(kMostCounted, ir::round_up(part(0).size(), type->alignment));
}

Layout Layout::part(uint32_t index) const {
  if (!type->members.empty()) return type->members.at(index).layout;
  if (type->is_array()) return {type->element, matrix_stride, is_row_major};
  const bool is_spread = type->kind == Kind::Matrix && is_row_major;
  return {.type = type->element, .component_stride = is_spread ? matrix_stride : 0};
}

uint64_t Layout::offset_of(uint32_t index) const {
  return type->members.empty() ? uint64_t{index} * stride() : type->members.at(index).offset;
}

uint64_t Layout::size() const {
  if (type->is_scalar()) return type->bits / 8;
  if (type->count == 0) return 0;
  if (type->is_array()) return offset_of(type->count);
  uint64_t end = 0;
  for (uint32_t index = 0; index < type->count; ++index) {
    end = std::max(end, offset_of(index) + part(index).size());
  }
  return end;
}

void Layout::for_each_scalar(uint64_t offset,
                             const std::function<void(const Type&, uint64_t)>& visit) const {
  if (type->scalars > Declarations::kMostScalars) refuse("a value of more than 65,536 numbers");
  if (type->is_scalar()) return visit(*type, offset);
  for (uint32_t index = 0; index < type->count && type->scalars != 0; ++index) {
    part(index).for_each_scalar(offset + offset_of(index), visit);
  }
}

std::pair<const Type*, uint64_t> Type::find(std::span<const uint32_t> indices) const {
  const Type* at = this;
  uint64_t before = 0;
  for (const uint32_t index : indices) {
    if (index >= at->count) throw std::out_of_range("a part of a type");
    if (at->members.empty()) before += index * at->element->scalars;
    for (uint32_t member = 0; member < index && !at->members.empty(); ++member) {
      before += at->members[member].layout.type->scalars;
    }
    at = Layout{at}.part(index).type;
  }
  return {at, before};
}

Declarations::Declarations(const Binary& binary, std::span<const wire::Specialisation> constants)
    : binary_(binary) {
  uint64_t in_constants = 0;
  for (const Statement& statement : binary.statements()) {
    if (statement.opcode == spv::OpFunction) break;
    if (statement.opcode == spv::OpTypeForwardPointer) {
      types_[statement[0]] = {
          .id = statement[0], .kind = Kind::Pointer, .bits = 64, .alignment = 8};
    } else if (statement.text.find("= OpType") == statement.text.find('=') && statement.result) {
      add_type(statement);
    } else if (statement.opcode == spv::OpUndef || (statement.opcode >= spv::OpConstantTrue &&
                                                    statement.opcode <= spv::OpSpecConstantOp)) {
      add_constant(statement, constants);
      if (const Constant* added = constant(statement.result)) in_constants += added->size();
      if (in_constants > kMostInConstants) refuse("more than 16 million numbers in constants");
    }
  }
}

void Declarations::add_type(const Statement& statement) {
  Type& made = types_[statement.result];
  made.id = statement.result;
  made.stride = binary_.decoration(made.id, spv::DecorationArrayStride).value_or(0);
  const auto scalar = [&](Kind kind, uint32_t bits) {
    made.kind = kind;
    made.bits = bits;
    made.alignment = bits / 8;
  };
  const auto several = [&](Kind kind, uint64_t count) {
    made.kind = kind;
    made.element = &type(statement[0]);
    made.count = std::min(count, kMostCounted);
    made.scalars = std::min(made.count * made.element->scalars, kMostCounted);
    made.alignment = made.element->alignment;
  };
  switch (statement.opcode) {
    case spv::OpTypeBool:
      return scalar(Kind::Bool, 32);
    case spv::OpTypeInt:
      made.is_signed = statement[1] != 0;
      return scalar(Kind::Integer, statement[0]);
    case spv::OpTypeFloat:
      return scalar(Kind::Float, statement[0]);
    case spv::OpTypePointer:
      made.element = &type(statement[1]);
      return scalar(Kind::Pointer, 64);
    case spv::OpTypeImage:
      made.element = &type(statement[0]);
      return scalar(Kind::Image, 64);
    case spv::OpTypeSampler:
      return scalar(Kind::Sampler, 64);
    case spv::OpTypeSampledImage:
      return several(Kind::SampledImage, 2);
    case spv::OpTypeVector:
      return several(Kind::Vector, statement[1]);
    case spv::OpTypeMatrix:
      return several(Kind::Matrix, statement[1]);
    case spv::OpTypeArray:
      return several(Kind::Array, number(statement[1]));
    case spv::OpTypeRuntimeArray:
      return several(Kind::RuntimeArray, 0);
    case spv::OpTypeStruct:
      return add_members(statement, made);
    default:
      made.scalars = 0;
  }
}

void Declarations::add_members(const Statement& statement, Type& structure) {
  structure.kind = Kind::Struct;
  structure.scalars = 0;
  uint64_t end = 0;
  for (const Id id : statement.operands) {
    const auto said = [&](spv::Decoration which) {
      return binary_.decoration(structure.id, which, structure.count);
    };
    const Layout layout{&type(id), said(spv::DecorationMatrixStride).value_or(0),
                        said(spv::DecorationRowMajor) && said(spv::DecorationMatrixStride)};
    const uint32_t offset =
        said(spv::DecorationOffset).value_or(ir::round_up(end, layout.type->alignment));
    end = std::min(offset + layout.size(), kMostCounted);
    structure.members.push_back({layout, offset});
    structure.scalars = std::min(structure.scalars + layout.type->scalars, kMostCounted);
    structure.alignment = std::max(structure.alignment, layout.type->alignment);
    ++structure.count;
  }
}

void Declarations::add_constant(const Statement& statement,
                                std::span<const wire::Specialisation> constants) {
  const Type& own = type(statement.type);
  if (own.scalars > kMostScalars) return;
  Constant value;
  switch (statement.opcode) {
    case spv::OpConstantTrue:
    case spv::OpSpecConstantTrue:
      value = {1};
      break;
    case spv::OpConstant:
    case spv::OpSpecConstant:
      value = {low_bits(uint64_t{statement[1]} << 32 | statement[0], own.bits)};
      break;
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite:
      for (const Id id : statement.operands) {
        const Constant* part = constant(id);
        if (part == nullptr) refuse(statement);
        value.insert(value.end(), part->begin(), part->end());
      }
      break;
    case spv::OpSpecConstantOp:
      value = fold(statement);
      break;
    default:
      break;
  }
  value.resize(own.scalars);
  const std::optional<uint32_t> id = binary_.decoration(statement.result, spv::DecorationSpecId);
  for (const wire::Specialisation& given : constants) {
    if (given.id != id) continue;
    value = {own.kind == Kind::Bool ? uint64_t{given.bits != 0} : low_bits(given.bits, own.bits)};
  }
  constants_[statement.result] = std::move(value);
}

const Declarations::Constant* Declarations::constant(Id id) const {
  const auto found = constants_.find(id);
  return found == constants_.end() ? nullptr : &found->second;
}

uint64_t Declarations::number(Id id) const {
  const Constant* found = constant(id);
  if (found == nullptr || found->empty()) refuse(binary_.definition(id));
  return found->front();
}

}  // namespace wg::spirv
