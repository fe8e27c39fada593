// Subgroups and derivatives. A subgroup has the size that the program's device gives it, so several
// may share a warp.
#include <algorithm>
#include <bit>
#include <limits>

#include "spirv/lower/lowering.h"

namespace wg::spirv {
namespace {

using ir::Opcode;
using A = const Num&;

constexpr uint32_t kWarp = 32;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Reduction {
  enum class Identity : uint8_t { Zero, One, Largest, Smallest };

  spv::Op opcode;
  Num (*combine)(A, A);
  Identity identity = Identity::Zero;
  bool is_signed = false;
};

using enum Reduction::Identity;
constexpr Reduction kReductions[] = {
    {spv::OpGroupNonUniformIAdd, operator+ },
     {spv::OpGroupNonUniformFAdd, operator+ }, {spv::OpGroupNonUniformIMul, operator*, One},
      {spv::OpGroupNonUniformFMul, operator*, One},
      {spv::OpGroupNonUniformSMin, min, Largest, true}, {spv::OpGroupNonUniformUMin, min, Largest},
      {spv::OpGroupNonUniformFMin, min, Largest}, {spv::OpGroupNonUniformSMax, max, Smallest, true},
      {spv::OpGroupNonUniformUMax, max, Smallest}, {spv::OpGroupNonUniformFMax, max, Smallest},
      {spv::OpGroupNonUniformBitwiseAnd, operator&, Largest},
      {spv::OpGroupNonUniformBitwiseOr, operator| },
       {spv::OpGroupNonUniformBitwiseXor, operator^ },
        {spv::OpGroupNonUniformLogicalAnd, operator&, One},
        {spv::OpGroupNonUniformLogicalOr, operator| },
         {
             spv::OpGroupNonUniformLogicalXor,
             operator^ },
        };

Num identity_of(const Reduction& reduction, A model, uint32_t bits) {
  Emitter& code = *model.code;
  if (reduction.identity < Largest) return code.number(reduction.identity == One, model.type);
  const bool is_largest = reduction.identity == Largest;
  if (ir::is_float(model.type)) return code.number(is_largest ? kInfinity : -kInfinity, model.type);
  const uint64_t largest = low_bits(~uint64_t{0}, reduction.is_signed ? bits - 1 : bits);
  return code.bits(is_largest ? largest : reduction.is_signed ? ~largest : 0, model.type);
}

// The lanes that are at one instruction together.
class Meeting {
 public:
  Meeting(Emitter& code, uint32_t size)
      : code_(code),
        size_(size),
        members_(code.compute({Opcode::ActiveMask, ir::Type::B32}, ir::Type::U32)),
        first_(code.builtin(ir::Builtin::Lane) & (kWarp - size)),
        lane(code.builtin(ir::Builtin::Lane) & (size - 1)),
        present(own_part(members_)) {}

  [[nodiscard]] Num ballot(A vote) const {
    return own_part(code_.compute({.opcode = Opcode::Vote,
                                   .type = ir::Type::B32,
                                   .mode = ir::Mode::Ballot,
                                   .sources = {members_.operand, vote.operand}},
                                  ir::Type::U32));
  }
  [[nodiscard]] Num has(A other) const { return ((present >> other) & 1) > 0; }
  [[nodiscard]] Num leader() const { return apply(Opcode::FindTopBit, {present & -present}); }

  // In place of an absent lane's value, a lane gets its own.
  [[nodiscard]] Num read(A value, A other) const {
    if (value.type == ir::Type::Pred) return read(select(value, 1, 0), other) > 0;
    if (value.is_wide()) {
      const Num bits = value.as_unsigned();
      const Num low = read(bits.to(ir::Type::U32), other).to(bits.type);
      return (read((bits >> 32).to(ir::Type::U32), other).to(bits.type) << 32 | low).as(value.type);
    }
    const Num source = first_ + select(has(other), other, lane);
    return code_.compute({.opcode = Opcode::Shuffle,
                          .type = ir::Type::B32,
                          .mode = ir::Mode::Index,
                          .sources = {members_.operand, value.operand, source.operand,
                                      ir::Operand::immediate(kWarp - 1)}},
                         value.type);
  }

  [[nodiscard]] Num reduce(const Reduction& reduction, A value, uint32_t bits, A among) const {
    Num total = identity_of(reduction, value, bits);
    for (uint32_t other = 0; other < size_; ++other) {
      total =
          select(((among >> other) & 1) > 0, reduction.combine(total, read(value, other)), total);
    }
    return total;
  }

  // The lanes that a group operation takes in.
  [[nodiscard]] Num scope(uint32_t operation, uint32_t cluster) const {
    if (operation == spv::GroupOperationInclusiveScan) return (2 << lane) - 1;
    if (operation == spv::GroupOperationExclusiveScan) return (1 << lane) - 1;
    return low_bits(~0U, cluster) << (lane & (kWarp - cluster));
  }

 private:
  [[nodiscard]] Num own_part(A mask) const { return (mask >> first_) & low_bits(~0U, size_); }

  Emitter& code_;
  uint32_t size_;
  Num members_;
  Num first_;

 public:
  const Num lane;
  const Num present;
};

bool is_derivative(spv::Op opcode) {
  return opcode >= spv::OpDPdx && opcode <= spv::OpFwidthCoarse;
}

}  // namespace

Num Lowering::subgroup_size() {
  if (source_.subgroup_size > kWarp || !std::has_single_bit(source_.subgroup_size)) {
    refuse("subgroups of more than 32 invocations");
  }
  return code_.number(source_.subgroup_size, ir::Type::U32);
}

Num Lowering::subgroup_lane() { return code_.builtin(ir::Builtin::Lane) & (subgroup_size() - 1); }

// Where a neighbour has gone another way, the quad's other row or column stands in.
Num Lowering::derivative(const Num& of, bool is_vertical, bool is_fine) {
  if (source_.stage != wire::Stage::Fragment) refuse("derivatives outside a fragment shader");
  interface_.traits |= wire::ShaderInterface::kNeedsHelpers;
  const Meeting quad(code_, 4);
  const uint32_t along = is_vertical ? 2 : 1;
  const uint32_t across = 3 - along;
  const Num wanted = quad.lane & (is_fine ? across : 0);
  const Num start = select(quad.has(wanted) & quad.has(wanted + along), wanted, wanted ^ across);
  return select(quad.has(start) & quad.has(start + along),
                quad.read(of, start + along) - quad.read(of, start), 0);
}

bool Lowering::lower_subgroup(const Statement& statement) {
  const spv::Op opcode = statement.opcode;
  if (is_derivative(opcode)) {
    const uint32_t which = (opcode - spv::OpDPdx) % 3;
    const bool is_fine = opcode < spv::OpDPdxCoarse;
    define_fitted(statement, each(value(statement[0]), [&](A one) {
                    if (which != 2) return derivative(one, which == 1, is_fine);
                    return abs(derivative(one, false, is_fine)) +
                           abs(derivative(one, true, is_fine));
                  }));
    return true;
  }
  if (opcode < spv::OpGroupNonUniformElect || opcode > spv::OpGroupNonUniformQuadSwap) return false;

  if (source_.stage == wire::Stage::Fragment) {
    interface_.traits |= wire::ShaderInterface::kNeedsHelpers;
  }
  const uint32_t size = subgroup_size().operand.value;
  const Meeting group(code_, size);
  const auto give = [&](Value result) {
    define_fitted(statement, std::move(result));
    return true;
  };
  const auto read_from = [&](A other) {
    return give(each(value(statement[1]), [&](A one) { return group.read(one, other); }));
  };
  const auto number = [&] { return scalar(statement[2]).to(ir::Type::U32); };
  const auto mask = [&](size_t index) { return scalar(statement[index]) & low_bits(~0U, size); };
  switch (opcode) {
    case spv::OpGroupNonUniformElect:
      return give({equal(group.lane, group.leader())});
    case spv::OpGroupNonUniformAll:
      return give({equal(group.ballot(scalar(statement[1])), group.present)});
    case spv::OpGroupNonUniformAny:
      return give({group.ballot(scalar(statement[1])) > 0});
    case spv::OpGroupNonUniformAllEqual: {
      Num agreeing = group.present;
      for (A one : value(statement[1])) {
        agreeing = agreeing & group.ballot(equal(one, group.read(one, group.leader())));
      }
      return give({equal(agreeing, group.present)});
    }
    case spv::OpGroupNonUniformBroadcast:
    case spv::OpGroupNonUniformShuffle:
      return read_from(number());
    case spv::OpGroupNonUniformBroadcastFirst:
      return read_from(group.leader());
    case spv::OpGroupNonUniformShuffleXor:
      return read_from(group.lane ^ number());
    case spv::OpGroupNonUniformShuffleUp:
      return read_from(group.lane - number());
    case spv::OpGroupNonUniformShuffleDown:
      return read_from(group.lane + number());
    case spv::OpGroupNonUniformQuadBroadcast:
      return read_from((group.lane & (kWarp - 4)) + number());
    case spv::OpGroupNonUniformQuadSwap:
      return read_from(group.lane ^ (number() + 1));
    case spv::OpGroupNonUniformBallot:
      return give({group.ballot(scalar(statement[1])), 0, 0, 0});
    case spv::OpGroupNonUniformInverseBallot:
      return give({((mask(1) >> group.lane) & 1) > 0});
    case spv::OpGroupNonUniformBallotBitExtract:
      return give({((mask(1) >> number()) & 1) > 0});
    case spv::OpGroupNonUniformBallotBitCount:
      return give({apply(Opcode::CountOnes,
                         {(mask(2) & group.scope(statement[1], size)).as(ir::Type::B32)})});
    case spv::OpGroupNonUniformBallotFindLSB:
      return give({apply(Opcode::FindTopBit, {mask(1) & -mask(1)})});
    case spv::OpGroupNonUniformBallotFindMSB:
      return give({apply(Opcode::FindTopBit, {mask(1)})});
    default:
      break;
  }
  const Reduction* reduction = std::ranges::find(kReductions, opcode, &Reduction::opcode);
  if (reduction == std::end(kReductions) || statement[1] > spv::GroupOperationClusteredReduce) {
    return false;
  }
  const uint64_t cluster = statement[3] != 0 ? declared_.number(statement[3]) : size;
  const Num among = group.present & group.scope(statement[1], std::min<uint64_t>(cluster, size));
  const uint32_t bits = result_type(statement).component().bits;
  return give(each(reduction->is_signed ? signed_value(statement[2]) : value(statement[2]),
                   [&](A one) { return group.reduce(*reduction, one, bits, among); }));
}

}  // namespace wg::spirv
