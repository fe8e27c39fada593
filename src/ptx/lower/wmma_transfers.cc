#include "ptx/lower/wmma_transfers.h"

#include <algorithm>
#include <map>
#include <utility>

#include "ptx/lower/access.h"
#include "ptx/lower/wmma_layout.h"

namespace wg::ptx {
namespace {

using ir::Instruction;
using ir::Opcode;
using ir::Operand;
using ir::Type;

constexpr Spelling<MatrixRole> kLoaded[] = {
    {"a", MatrixRole::A}, {"b", MatrixRole::B}, {"c", MatrixRole::Sums}};
constexpr Spelling<MatrixRole> kStored[] = {{"d", MatrixRole::Sums}};

class Transfer {
 public:
  // `stride` is null if the statement has none.
  Transfer(Opcode opcode, const WmmaLayout& layout, Modifiers& modifiers, const Term& address,
           const Term* stride, Builder& builder)
      : layout_(layout),
        builder_(builder),
        bits_(bits_of(layout.element)),
        is_along_(take_is_row(modifiers) == layout.lines_are_rows),
        pattern_{.opcode = opcode} {
    require(is_along_ || bits_ >= 8);
    take_address(pattern_, modifiers, address, builder);
    const ir::Space space = pattern_.space;
    require(space == ir::Space::Generic || space == ir::Space::Global ||
            space == ir::Space::Shared);
    const uint32_t least = is_along_ ? layout.length : layout.lines;
    stride_ = in_bytes(stride == nullptr ? Operand::immediate(least)
                                         : builder.source(*stride, Type::U32));
    const Operand origin = builder.address(address);
    // Tiles with short lines lie side by side at less than the alignment that CUDA asks of others.
    const bool has_long_lines = least * bits_ / 8 > ir::kMatrixAlignment;
    builder.emit({.opcode = Opcode::MatrixOrigin,
                  .mode = has_long_lines ? ir::Mode::Wide : ir::Mode::None,
                  .offset = std::min(ir::kMatrixAlignment, least * bits_ / 8),
                  .sources = {origin, stride_}});

    const Operand lane = Operand::builtin(ir::Builtin::Lane);
    Operand down = builder.compute(Opcode::ShiftRight, Type::U32, {lane, Operand::immediate(2)});
    Operand across = builder.compute(Opcode::And, Type::B32, {lane, Operand::immediate(3)});
    uint32_t step = layout.run * bits_ / 8;
    if (!is_along_ && bits_ != 16) {
      std::swap(down, across);
      down = builder.compute(Opcode::ShiftLeft, Type::B32,
                             {down, Operand::immediate(std::countr_zero(layout.run))});
      step = bits_ / 8;
    }
    lines_[0] = advanced(advanced(origin, down, stride_), across, Operand::immediate(step));
  }

  void move(WmmaLayout::Patch patch, OperandSpan registers) {
    const Type type = bits_ == 64 ? Type::B64 : Type::B32;
    const Operands own(registers.begin(), registers.end());
    if (is_along_) return access(type, patch.line, patch.place, own);
    if (bits_ == 16) return move_transposed(patch, own[0]);
    const Operands elements = bits_ == 8 ? temporaries(layout_.run, Type::B8, builder_) : own;
    for (uint32_t i = 0; i < layout_.run; ++i) {
      access(bits_ == 8 ? Type::B8 : type, patch.place + i, patch.line, {elements[i]});
    }
    if (bits_ == 8) builder_.emit(Opcode::Pack, Type::B32, own, elements);
  }

 private:
  Operand in_bytes(Operand elements) {
    if (elements.kind == Operand::Kind::Immediate)
      return Operand::immediate(elements.value * bits_ / 8);
    const int shift = std::countr_zero(bits_) - 3;
    return builder_.compute(shift < 0 ? Opcode::ShiftRight : Opcode::ShiftLeft,
                            shift < 0 ? Type::U32 : Type::B32,
                            {elements, Operand::immediate(std::abs(shift))});
  }

  Operand advanced(Operand address, Operand count, Operand bytes) {
    const bool is_narrow = pattern_.space == ir::Space::Shared;
    const Operand result = builder_.temporary(is_narrow ? Type::U32 : Type::U64);
    builder_.emit({.opcode = Opcode::MultiplyAdd,
                   .type = Type::S32,
                   .mode = is_narrow ? ir::Mode::Low : ir::Mode::Wide,
                   .results = {result},
                   .sources = {count, bytes, address}});
    return result;
  }

  // `line` and `place` are memory's, and count from the lane's own first element.
  void access(Type type, uint32_t line, uint32_t place, const Operands& values) {
    if (!lines_.contains(line))
      lines_[line] = advanced(lines_[0], Operand::immediate(line), stride_);
    Instruction made = pattern_;
    made.type = type;
    made.offset = place * bits_ / 8;
    made.sources = {lines_[line]};
    Operands& operands = made.opcode == Opcode::Load ? made.results : made.sources;
    operands.insert(operands.end(), values.begin(), values.end());
    builder_.emit(std::move(made));
  }

  void move_transposed(WmmaLayout::Patch patch, Operand own) {
    const Operand stored = builder_.temporary(Type::B32);
    const bool loads = pattern_.opcode == Opcode::Load;
    if (!loads) emit_move(ir::MatrixMovement::Transpose, {stored}, {own}, builder_);
    access(Type::B32, patch.place, patch.line, {stored});
    if (loads) emit_move(ir::MatrixMovement::Transpose, {own}, {stored}, builder_);
  }

  const WmmaLayout& layout_;
  Builder& builder_;
  uint32_t bits_;
  bool is_along_;  // The fragment's lines are memory's.
  Instruction pattern_;
  Operand stride_;
  std::map<uint32_t, Operand> lines_;  // The lane's address in each.
};

}  // namespace

void lower_wmma_transfer(Opcode load_or_store, Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  const std::vector<Term>& operands = statement.operands;
  statement.require_operands(2, 3);
  const bool loads = load_or_store == Opcode::Load;
  const MatrixRole role = required(loads ? modifiers.take(kLoaded) : modifiers.take(kStored));
  const WmmaLayout layout(take_shape(modifiers), role, required(take_element(modifiers)));
  const Operands registers =
      loads ? fragment_results(operands[0], layout.registers, builder)
            : fragment_sources(operands[1], layout.element, layout.registers, builder);
  Transfer transfer(load_or_store, layout, modifiers, operands[loads ? 1 : 0],
                    operands.size() == 3 ? &operands[2] : nullptr, builder);
  size_t done = 0;
  for (const WmmaLayout::Patch patch : layout.patches) {
    transfer.move(patch, OperandSpan(registers).subspan(done, layout.patch_registers));
    done += layout.patch_registers;
  }
  for (size_t i = done; i < registers.size(); ++i) {
    builder.emit(Opcode::Move, Type::B32, {registers[i]}, {registers[i % done]});
  }
  emit_meeting(builder);
}

}  // namespace wg::ptx
