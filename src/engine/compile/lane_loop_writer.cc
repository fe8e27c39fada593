// Writes the scalar code of a lane loop.
//
// Each of the frame's rows becomes a register: a vector one if the loop uses it as a float. x86's
// NaNs are not the GPU's, so the code gives up before the bits of any NaN can be seen.

#include "engine/arithmetic/arithmetic.h"
#include "engine/builtin_rows.h"
#include "engine/compile/function_writer.h"

namespace wg::engine::compile {
namespace {

using asmjit::Operand;
using ir::Comparison;
using ir::Opcode;
using ir::Type;
using x86::CondCode;

constexpr uint32_t kMostRounds = 1 << 16;

InstId integer_instruction(Opcode opcode) {
  switch (opcode) {
    case Opcode::Add:
      return Inst::kIdAdd;
    case Opcode::Subtract:
      return Inst::kIdSub;
    case Opcode::And:
      return Inst::kIdAnd;
    case Opcode::Or:
      return Inst::kIdOr;
    case Opcode::Xor:
      return Inst::kIdXor;
    default:
      return Inst::kIdNone;
  }
}

InstId float_instruction(Opcode opcode, Type type) {
  const bool is_long = type == Type::F64;
  switch (opcode) {
    case Opcode::Add:
      return is_long ? Inst::kIdVaddsd : Inst::kIdVaddss;
    case Opcode::Subtract:
      return is_long ? Inst::kIdVsubsd : Inst::kIdVsubss;
    case Opcode::Multiply:
      return is_long ? Inst::kIdVmulsd : Inst::kIdVmulss;
    case Opcode::Divide:
      return is_long ? Inst::kIdVdivsd : Inst::kIdVdivss;
    case Opcode::FusedMultiplyAdd:
      return is_long ? Inst::kIdVfmadd231sd : Inst::kIdVfmadd231ss;
    case Opcode::Compare:
      return is_long ? Inst::kIdVcmpsd : Inst::kIdVcmpss;
    default:
      return Inst::kIdNone;
  }
}

CondCode condition_for(Comparison comparison, bool is_signed) {
  using enum CondCode;
  // In the order of ir::Comparison.
  constexpr std::array kOfSigned{kE, kE, kNE, kL, kLE, kG, kGE};
  constexpr std::array kOfUnsigned{kE, kE, kNE, kB, kBE, kA, kAE};
  return (is_signed ? kOfSigned : kOfUnsigned)[static_cast<size_t>(comparison)];
}

x86::Gp sized(const x86::Gp& value, Storage storage) {
  return storage == Storage::Long ? x86::Gp(value.r64()) : value.r32();
}

class LaneLoopWriter {
 public:
  LaneLoopWriter(const Source& source, std::span<const uint32_t> exits)
      : source_(source), exits_(exits), count_(source.end - source.first) {}

  MachineCode write() {
    choose_registers();
    for (uint32_t op = 0; op < count_; ++op) labels_.push_back(cc_.newLabel());
    for (size_t exit = 0; exit < exits_.size(); ++exit) exit_labels_.push_back(cc_.newLabel());
    const Label next_lane = cc_.newLabel();
    const Label lane_done = cc_.newLabel();
    aim_at_warp();
    cc_.bind(next_lane);
    enter_lane();
    const std::vector<bool> starts = block_starts(source_.code);
    for (op_ = 0; op_ < count_; ++op_) {
      if (starts[source_.first + op_]) cc_.bind(labels_[op_]);
      write_op();
    }
    for (size_t exit = 0; exit < exits_.size(); ++exit) {
      leave_lane(exit);
      if (exit + 1 < exits_.size()) cc_.jmp(lane_done);
    }
    cc_.bind(lane_done);
    cc_.blsr(left_, left_);
    cc_.jnz(next_lane);
    return out_.finish(left_);
  }

 private:
  // Words and predicates keep their upper 32 bits clear, and a predicate is 0 or 1.
  struct Variable {
    x86::Reg reg;
    bool is_written = false;
  };

  [[nodiscard]] const Op& op() const { return source_.op(op_); }
  [[nodiscard]] const ir::Instruction& instruction() const { return *op().instruction; }
  [[nodiscard]] Storage storage_of_row(Slot slot) const { return source_.code.storage_of(slot); }

  void choose_registers() {
    for (op_ = 0; op_ < count_; ++op_) {
      const std::optional<Access> access = Access::of(op());
      const size_t results = instruction().results.size();
      for (size_t index = 0; index < results + instruction().sources.size(); ++index) {
        const Slot slot = op().slots[index];
        if (slot.bank != Bank::Registers) continue;
        Variable& variable = variables_[slot.offset];
        variable.is_written |= index < results;
        const bool is_float = is_ieee(instruction().type) && (index < results || !access) &&
                              storage_of_row(slot) != Storage::Predicate;
        if (is_float && !variable.reg.isVec()) variable.reg = cc_.newXmm();
        if (!variable.reg.isValid()) variable.reg = cc_.newGpq();
      }
    }
  }

  void aim_at_warp() {
    left_ = cc_.newGpd();
    cc_.mov(left_, out_.in_workspace(offsetof(Workspace, position), 4));
    rows_ = cc_.newGpq();
    cc_.imul(rows_, out_.start, source_.code.warp_bytes);
    cc_.add(rows_, out_.load_base(Bank::Registers));
  }

  x86::Gp lane() {
    const x86::Gp lane = cc_.newGpq();
    cc_.tzcnt(lane.r32(), left_);
    return lane;
  }

  // For a predicate, the warp's mask.
  x86::Mem home_of(Slot slot, Storage storage, const x86::Gp& own_lane) {
    const auto offset = static_cast<int32_t>(slot.offset);
    const uint32_t size = storage == Storage::Long ? 8 : 4;
    if (slot.is_uniform()) return x86::ptr(out_.load_base(slot.bank), offset, size);
    if (storage == Storage::Predicate)
      return x86::dword_ptr(out_.load_base(slot.bank), out_.start, 2, offset);
    x86::Gp rows = rows_;
    if (slot.bank == Bank::Threads) {
      cc_.imul(rows = cc_.newGpq(), out_.start, kThreadBankStride);
      cc_.add(rows, out_.load_base(Bank::Threads));
    }
    return x86::ptr(rows, own_lane, std::countr_zero(size), offset, size);
  }

  void enter_lane() {
    const RowSet live = source_.liveness.before(source_.first);
    const x86::Gp own = lane();
    for (const auto& [offset, variable] : variables_) {
      const Slot slot{offset};
      if (!live.has(slot)) continue;
      const Storage storage = storage_of_row(slot);
      const x86::Mem home = home_of(slot, storage, own);
      if (storage == Storage::Predicate) {
        const x86::Gp bit = variable.reg.as<x86::Gp>().r32();
        cc_.shrx(bit, home, own.r32());
        cc_.and_(bit, 1);
      } else {
        load(variable.reg, home);
      }
    }
    cc_.mov(rounds_ = cc_.newGpd(), kMostRounds);
  }

  void leave_lane(size_t exit) {
    cc_.bind(exit_labels_[exit]);
    const RowSet live = source_.liveness.before(exits_[exit]);
    std::vector<std::pair<Slot, x86::Gp>> results;
    op_ = 0;
    for (const auto& [offset, variable] : variables_) {
      const Slot slot{offset};
      if (variable.is_written && live.has(slot))
        results.emplace_back(slot, integer(slot, storage_of_row(slot)));
    }
    const x86::Gp own = lane();
    const x86::Gp bit = cc_.newGpd();
    cc_.blsi(bit, left_);
    for (const auto& [slot, value] : results) {
      const Storage storage = storage_of_row(slot);
      const x86::Mem home = home_of(slot, storage, own);
      x86::Gp stored = sized(value, storage);
      if (storage == Storage::Predicate) {
        const x86::Gp others = cc_.newGpd();
        cc_.andn(others, bit, home);
        cc_.shlx(stored = cc_.newGpd(), value.r32(), own.r32());
        cc_.or_(stored, others);
      }
      cc_.mov(home, stored);
    }
    cc_.or_(out_.in_workspace(offsetof(Workspace, exits) + exit * sizeof(LaneMask), 4), bit);
  }

  void load(const x86::Reg& into, const x86::Mem& from) {
    if (into.isVec()) {
      cc_.emit(from.size() == 8 ? Inst::kIdVmovsd : Inst::kIdVmovss, into, from);
    } else {
      cc_.mov(sized(into.as<x86::Gp>(), from.size() == 8 ? Storage::Long : Storage::Word), from);
    }
  }

  // These give a register that is not to be changed.
  x86::Gp integer(Slot slot, Storage storage) {
    const bool is_variable = slot.bank == Bank::Registers;
    if (is_variable && !variables_[slot.offset].reg.isVec())
      return variables_[slot.offset].reg.as<x86::Gp>();
    const x86::Gp value = cc_.newGpq();
    const bool is_long = storage == Storage::Long;
    if (is_variable) {
      const x86::Reg number = variables_[slot.offset].reg;
      cc_.emit(is_long ? Inst::kIdVucomisd : Inst::kIdVucomiss, number, number);
      cc_.jp(out_.miss(Miss::Kind::Value, op_));
      cc_.emit(is_long ? Inst::kIdVmovq : Inst::kIdVmovd, sized(value, storage), number);
    } else if (const std::optional<uint64_t> bits = source_.constant(slot, storage)) {
      cc_.mov(value, storage == Storage::Predicate ? *bits & 1 : *bits);
    } else {
      load(value, home_of(slot, storage, slot.is_uniform() ? x86::Gp() : lane()));
    }
    return value;
  }

  x86::Xmm number(Slot slot, Storage storage) {
    if (slot.bank == Bank::Registers && variables_[slot.offset].reg.isVec())
      return variables_[slot.offset].reg.as<x86::Xmm>();
    const x86::Xmm value = cc_.newXmm();
    cc_.emit(storage == Storage::Long ? Inst::kIdVmovq : Inst::kIdVmovd, value,
             sized(integer(slot, storage), storage));
    return value;
  }

  x86::Gp source(size_t index) {
    return sized(integer(op().slots[1 + index], meaning_.storage[1 + index]),
                 meaning_.storage[1 + index]);
  }

  Operand source_or_immediate(size_t index) {
    const Storage storage = meaning_.storage[1 + index];
    const std::optional<uint64_t> bits = source_.constant(op().slots[1 + index], storage);
    if (!bits || storage == Storage::Predicate) return source(index);
    const auto small = static_cast<int32_t>(*bits);
    if (storage == Storage::Long && static_cast<int64_t>(*bits) != small) return source(index);
    return Imm(small);
  }

  // A new register, with that source extended from its type to the width of `to`.
  x86::Gp extended(size_t index, Type type, Storage to) {
    const x86::Gp from = source(index);
    const x86::Gp value = cc_.newGpq();
    extend(value, from, type, to);
    return sized(value, to);
  }

  void extend(const x86::Gp& into, const x86::Gp& from, Type type, Storage to) {
    const uint32_t bits = ir::bits_of(type);
    const bool is_signed = ir::is_signed(type);
    if (bits < 32) {
      cc_.emit(is_signed ? Inst::kIdMovsx : Inst::kIdMovzx,
               is_signed ? sized(into, to) : into.r32(),
               bits == 8 ? x86::Gp(from.r8()) : from.r16());
    } else if (to == Storage::Long && bits == 64) {
      cc_.mov(into.r64(), from.r64());
    } else if (to == Storage::Long && is_signed) {
      cc_.movsxd(into.r64(), from.r32());
    } else {
      cc_.mov(into.r32(), from.r32());
    }
  }

  void give(Slot slot, const x86::Reg& value) {
    const x86::Reg into = variables_[slot.offset].reg;
    const Storage storage = storage_of_row(slot);
    if (into.isVec() && value.isVec()) {
      cc_.emit(Inst::kIdVmovaps, into, value);
    } else if (into.isVec()) {
      cc_.emit(storage == Storage::Long ? Inst::kIdVmovq : Inst::kIdVmovd, into,
               sized(value.as<x86::Gp>(), storage));
    } else {
      cc_.mov(into.as<x86::Gp>().r64(), value.as<x86::Gp>().r64());
    }
  }
  void give(const x86::Reg& value) { give(op().slots[0], value); }

  // A register that starts as the first source. It is the result's own where that saves a copy.
  x86::Gp accumulator() {
    const x86::Gp first = source(0);
    const bool is_own =
        op().slots[0] == op().slots[1] && !variables_[op().slots[0].offset].reg.isVec();
    return is_own ? first : sized(out_.copy_of(first), meaning_.storage[0]);
  }

  void write_op() {
    const Opcode opcode = instruction().opcode;
    if (opcode == Opcode::Branch) return write_branch();
    if (opcode == Opcode::Load) return write_load();
    meaning_ = arithmetic_meaning(instruction());
    if (opcode == Opcode::Move && variables_[op().slots[0].offset].reg.isVec())
      return give(number(op().slots[1], meaning_.storage[1]));
    const bool is_float = is_ieee(instruction().type) && opcode != Opcode::Select;
    is_float ? write_float() : write_integer();
  }

  void write_float() {
    const auto operand = [&](size_t index) {
      return number(op().slots[1 + index], meaning_.storage[1]);
    };
    const InstId id = float_instruction(instruction().opcode, instruction().type);
    const x86::Xmm a = operand(0);
    const x86::Xmm b = operand(1);
    const x86::Xmm result = cc_.newXmm();
    if (instruction().opcode == Opcode::Compare) {
      const x86::Gp bit = cc_.newGpq();
      cc_.emit(id, result, a, b, float_predicate(instruction().comparison));
      cc_.vmovd(bit.r32(), result);
      cc_.and_(bit.r32(), 1);
      return give(bit);
    }
    if (instruction().opcode == Opcode::FusedMultiplyAdd) cc_.vmovaps(result, operand(2));
    cc_.emit(id, result, a, b);
    give(result);
  }

  x86::Gp product() {
    const Storage storage = meaning_.storage[0];
    const x86::Gp value = extended(0, instruction().type, storage);
    const uint64_t factor = source_.constant(op().slots[2], meaning_.storage[2]).value_or(0);
    if (std::has_single_bit(factor) && factor < uint64_t{1} << 15) {
      cc_.shl(value, std::countr_zero(factor));
    } else {
      cc_.imul(value, extended(1, instruction().type, storage));
    }
    return value;
  }

  x86::Gp shifted() {
    const Type type = instruction().type;
    const x86::Gp value = extended(0, type, meaning_.storage[0]);
    const uint64_t count = *source_.constant(op().slots[2], Storage::Word);
    const bool is_left = instruction().opcode == Opcode::ShiftLeft;
    const InstId right = ir::is_signed(type) ? Inst::kIdSar : Inst::kIdShr;
    const uint32_t last = 8 * value.size() - 1;
    cc_.emit(is_left ? Inst::kIdShl : right, value, std::min<uint64_t>(count, last));
    if (count > last && (is_left || !ir::is_signed(type))) cc_.xor_(value, value);
    return value;
  }

  CondCode compare(Comparison comparison) {
    const Type type = instruction().type;
    if (ir::bits_of(type) < 32) {
      const x86::Gp a = extended(0, type, Storage::Word);
      cc_.cmp(a, extended(1, type, Storage::Word));
    } else {
      const x86::Gp a = source(0);
      cc_.emit(Inst::kIdCmp, a, source_or_immediate(1));
    }
    return condition_for(comparison, ir::is_signed(type));
  }

  void write_compare() {
    const CondCode condition = compare(instruction().comparison);
    const Op& next = source_.op(op_ + 1);
    const Slot result = op().slots[0];
    if (next.instruction->opcode == Opcode::Branch && !next.instruction->sources.empty() &&
        next.slots[0] == result) {
      flags_ = condition;
      const auto is_read = [&](uint32_t target) {
        return source_.liveness.before(target).has(result);
      };
      if (!is_read(next.details[0]) && !is_read(next.details[1])) return;
    }
    const x86::Gp bit = cc_.newGpq();
    cc_.mov(bit.r32(), 0);
    cc_.set(condition, bit.r8());
    give(bit);
  }

  void write_integer() {
    const Opcode opcode = instruction().opcode;
    const Type type = instruction().type;
    const Storage storage = meaning_.storage[0];
    if (opcode == Opcode::Compare) return write_compare();
    x86::Gp value;
    if (const InstId id = integer_instruction(opcode); id != Inst::kIdNone) {
      const Operand b = source_or_immediate(1);
      cc_.emit(id, value = accumulator(), b);
    } else if (opcode == Opcode::Move) {
      value = source(0);
    } else if (opcode == Opcode::Not) {
      cc_.xor_(value = accumulator(), storage == Storage::Predicate ? 1 : -1);
    } else if (opcode == Opcode::Negate) {
      cc_.neg(value = accumulator());
    } else if (opcode == Opcode::Multiply || opcode == Opcode::MultiplyAdd) {
      value = product();
      if (opcode == Opcode::MultiplyAdd) cc_.emit(Inst::kIdAdd, value, source_or_immediate(2));
    } else if (opcode == Opcode::ShiftLeft || opcode == Opcode::ShiftRight) {
      value = shifted();
    } else if (opcode == Opcode::Convert) {
      value = extended(0, instruction().source_type, storage);
      if (ir::bits_of(type) < 32) extend(value, value, type, storage);
    } else {
      value = chosen();
    }
    give(value);
  }

  // Select, Minimum and Maximum.
  x86::Gp chosen() {
    const x86::Gp other = source(1);
    const x86::Gp value = sized(out_.copy_of(source(0)), meaning_.storage[0]);
    CondCode takes_other = CondCode::kZ;
    if (instruction().opcode == Opcode::Select) {
      const x86::Gp condition = source(2);
      cc_.test(condition, condition);
    } else {
      const bool is_larger = instruction().opcode == Opcode::Maximum;
      takes_other = compare(is_larger ? Comparison::Less : Comparison::Greater);
    }
    cc_.cmov(takes_other, value, other);
    return value;
  }

  void write_load() {
    const Access access = *Access::of(op());
    const size_t site = *source_.sites.site_of(op_);
    const Storage lanes = access.form.storage();
    if (!places_[site].isValid()) {
      const x86::Gp value = integer(access.address, lanes);
      const Label outside = out_.out_of_reach(op_, [this, value] {
        cc_.mov(out_.in_workspace(offsetof(Workspace, values), 8), value);
      });
      const x86::Gp depth = out_.depth_of(value, site, access, outside);
      out_.check_depth(depth, site, outside);
      if (access.form.shift != 0) cc_.shl(depth, access.form.shift);
      cc_.add(depth, out_.in_binding(site, offsetof(Binding, data), 8));
      places_[site] = depth;
    }
    const Type type = instruction().type;
    const auto size = static_cast<int32_t>(ir::bytes_of(type));
    auto distance = static_cast<int32_t>(access.offset - source_.sites.all()[site].access.offset);
    for (const Slot slot : access.elements) {
      const x86::Mem element = x86::ptr(places_[site], distance, size);
      distance += size;
      if (size >= 4) {
        load(variables_[slot.offset].reg, element);
        continue;
      }
      const x86::Gp value = cc_.newGpq();
      cc_.emit(ir::is_signed(type) ? Inst::kIdMovsx : Inst::kIdMovzx, value.r32(), element);
      give(slot, value);
    }
  }

  [[nodiscard]] Label label_of(uint32_t target) const {
    if (target >= source_.first && target < source_.end) return labels_[target - source_.first];
    return exit_labels_[std::ranges::find(exits_, target) - exits_.begin()];
  }

  void write_branch() {
    auto [target, otherwise] = op().details;
    const uint32_t next = source_.first + op_ + 1;
    if (!instruction().sources.empty()) {
      if (!flags_) {
        const x86::Gp condition = integer(op().slots[0], Storage::Predicate).r32();
        cc_.test(condition, condition);
      }
      CondCode taken = std::exchange(flags_, std::nullopt).value_or(CondCode::kNZ);
      if (target == source_.first || (target == next && otherwise != source_.first)) {
        std::swap(target, otherwise);
        taken = x86::negateCond(taken);
      }
      if (target != otherwise) cc_.j(taken, label_of(target));
      target = otherwise;
    }
    if (target == source_.first) {
      cc_.dec(rounds_);
      cc_.jnz(labels_[0]);
      cc_.jmp(out_.miss(Miss::Kind::Rounds, op_));
    } else if (target != next || next == source_.end) {
      cc_.jmp(label_of(target));
    }
  }

  const Source& source_;
  const std::span<const uint32_t> exits_;
  const uint32_t count_;
  FunctionWriter out_;
  x86::Compiler& cc_ = out_.cc;
  uint32_t op_ = 0;
  Meaning meaning_;
  std::optional<CondCode> flags_;  // The branch that comes next may take its condition from them.

  x86::Gp left_;  // The lanes that have not left the loop. The lowest is running.
  x86::Gp rows_;  // The warp's.
  x86::Gp rounds_;
  std::map<uint32_t, Variable> variables_;  // By the row's offset.
  std::array<x86::Gp, Sites::kMost> places_;
  std::vector<Label> labels_;
  std::vector<Label> exit_labels_;
};

}  // namespace

bool has_scalar_code(const Op& op) {
  const ir::Instruction& instruction = *op.instruction;
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::Branch) return true;
  if (opcode == Opcode::Load) return Access::of(op).has_value();
  if (!ir::is_arithmetic(opcode) || instruction.flags != 0) return false;
  if (opcode == Opcode::Move || opcode == Opcode::Select) return true;
  if (is_ieee(instruction.type)) {
    return float_instruction(opcode, instruction.type) != Inst::kIdNone &&
           instruction.rounding <= ir::Rounding::Nearest;
  }
  if (!ir::is_integer(instruction.type) && instruction.type != Type::Pred) return false;
  switch (opcode) {
    case Opcode::Multiply:
    case Opcode::MultiplyAdd:
      return instruction.mode != ir::Mode::High;
    case Opcode::ShiftLeft:
    case Opcode::ShiftRight:
      return op.slots[2].bank == Bank::Literals;
    case Opcode::Convert:
      return ir::is_integer(instruction.source_type);
    case Opcode::Minimum:
    case Opcode::Maximum:
      return ir::bits_of(instruction.type) >= 32;
    case Opcode::Not:
    case Opcode::Negate:
    case Opcode::Compare:
      return true;
    default:
      return integer_instruction(opcode) != Inst::kIdNone;
  }
}

MachineCode compile_lane_loop(const Source& source, std::span<const uint32_t> exits) {
  return LaneLoopWriter(source, exits).write();
}

}  // namespace wg::engine::compile
