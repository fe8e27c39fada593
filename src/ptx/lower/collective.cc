// Barriers, and the instructions that the lanes of a warp run together.
#include <span>
#include <utility>

#include "ptx/lower/lowerings.h"
#include "ptx/lower/modifier_tables.h"

namespace wg::ptx {
namespace {

using ir::Combine;
using ir::Instruction;
using ir::Mode;
using ir::Opcode;
using ir::Operand;
using ir::Type;

constexpr Spelling<Combine> kBarrierReductions[] = {
    {"popc", Combine::Add}, {"and", Combine::And}, {"or", Combine::Or}};
constexpr Spelling<Mode> kShuffles[] = {
    {"up", Mode::Up}, {"down", Mode::Down}, {"bfly", Mode::Butterfly}, {"idx", Mode::Index}};
constexpr Spelling<Mode> kVotes[] = {
    {"all", Mode::All}, {"any", Mode::Any}, {"uni", Mode::Uniform}, {"ballot", Mode::Ballot}};

// Starts an instruction that has `count` operands and then, if it is `.sync`, its members. The
// older forms without it take the lanes that are active.
Instruction among_members(Opcode opcode, size_t count, Statement& statement, Builder& builder) {
  const bool names_members = statement.modifiers.take("sync");
  statement.require_operands(count + (names_members ? 1 : 0));
  return {.opcode = opcode,
          .type = statement.modifiers.take_type(),
          .sources = {names_members ? builder.source(statement.operands.back(), Type::B32)
                                    : builder.compute(Opcode::ActiveMask, Type::B32, {})}};
}

Operands both_results(const Term& term, Builder& builder) {
  const auto [value, predicate] = builder.result_pair(term);
  return {value, predicate};
}

}  // namespace

void lower_barrier(Statement& statement, Builder& builder) {
  Modifiers& modifiers = statement.modifiers;
  if (modifiers.take("warp")) {
    require(modifiers.has("sync"));
    return builder.emit(among_members(Opcode::WarpSync, 0, statement, builder));
  }
  if (modifiers.take("cluster")) return lower_cluster_barrier(statement, builder);
  modifiers.take("cta");
  Instruction barrier{.opcode = Opcode::Barrier};
  if (statement.opcode == "bar" || modifiers.take("aligned")) barrier.set(ir::Flag::Aligned);
  std::span<const Term> operands = statement.operands;
  const bool reduces = modifiers.take("red");
  if (reduces) {
    statement.require_operands(3, 4);
    barrier.opcode = Opcode::BarrierReduce;
    barrier.combine = required(modifiers.take(kBarrierReductions));
    barrier.type = modifiers.take_type();
    require(barrier.type == (barrier.combine == Combine::Add ? Type::U32 : Type::Pred));
    barrier.results = {builder.result(operands.front())};
    operands = operands.subspan(1, operands.size() - 2);
  } else if (modifiers.take("arrive")) {
    statement.require_operands(2);
    barrier.opcode = Opcode::BarrierArrive;
  } else {
    require(modifiers.take("sync"));
    statement.require_operands(1, 2);
  }
  barrier.sources = {builder.source(operands[0], Type::U32),
                     operands.size() == 2 ? builder.source(operands[1], Type::U32) : Operand{}};
  if (reduces) barrier.sources.push_back(builder.source(statement.operands.back(), Type::Pred));
  builder.emit(std::move(barrier));
}

void lower_shuffle(Statement& statement, Builder& builder) {
  Instruction shuffle = among_members(Opcode::Shuffle, 4, statement, builder);
  require(shuffle.type == Type::B32);
  shuffle.mode = required(statement.modifiers.take(kShuffles));
  for (size_t i = 1; i < 4; ++i) {
    shuffle.sources.push_back(builder.source(statement.operands[i], Type::B32));
  }
  shuffle.results = both_results(statement.operands[0], builder);
  if (shuffle.results[0].is_none()) shuffle.results[0] = builder.temporary(Type::B32);
  builder.emit(std::move(shuffle));
}

void lower_vote(Statement& statement, Builder& builder) {
  Instruction vote = among_members(Opcode::Vote, 2, statement, builder);
  vote.mode = required(statement.modifiers.take(kVotes));
  require(vote.type == (vote.mode == Mode::Ballot ? Type::B32 : Type::Pred));
  vote.sources.push_back(builder.source(statement.operands[1], Type::Pred));
  vote.results = {builder.result(statement.operands[0])};
  builder.emit(std::move(vote));
}

void lower_match(Statement& statement, Builder& builder) {
  Instruction match = among_members(Opcode::Match, 2, statement, builder);
  match.mode = required(statement.modifiers.take(kVotes));
  require(match.mode == Mode::Any || match.mode == Mode::All);
  require(match.type == Type::B32 || match.type == Type::B64);
  match.sources.push_back(builder.source(statement.operands[1], match.type));
  match.results = both_results(statement.operands[0], builder);
  builder.emit(std::move(match));
}

void lower_redux(Statement& statement, Builder& builder) {
  Instruction reduce = among_members(Opcode::WarpReduce, 2, statement, builder);
  reduce.combine = required(statement.modifiers.take(kCombines));
  require(reduce.combine <= Combine::Xor);
  require(ir::is_integer(reduce.type) && ir::bits_of(reduce.type) == 32);
  reduce.sources.push_back(builder.source(statement.operands[1], reduce.type));
  reduce.results = {builder.result(statement.operands[0])};
  builder.emit(std::move(reduce));
}

void lower_elect(Statement& statement, Builder& builder) {
  Instruction elect = among_members(Opcode::Elect, 1, statement, builder);
  elect.results = both_results(statement.operands[0], builder);
  require(elect.type == Type::None && elect.results[1].is_register());
  builder.emit(std::move(elect));
}

void lower_activemask(Statement& statement, Builder& builder) {
  statement.require_operands(1);
  require(statement.modifiers.take("b32"));
  builder.emit(Opcode::ActiveMask, Type::B32, {builder.result(statement.operands[0])}, {});
}

}  // namespace wg::ptx
