// Branches, and the inlining of calls.
#include <algorithm>
#include <utility>

#include "spirv/lower/lowering.h"

namespace wg::spirv {
namespace {

constexpr uint32_t kMostDepth = 256;

// Puts a block among the scopes, around those that start inside it.
void insert_block(Scope& outer, Scope block) {
  const auto holds = [&](const Scope& each) {
    return each.function.empty() && each.begin <= block.begin && block.begin < each.end;
  };
  if (const auto found = std::ranges::find_if(outer.inner, holds); found != outer.inner.end()) {
    block.end = std::min(block.end, found->end);
    return insert_block(*found, std::move(block));
  }
  std::erase_if(outer.inner, [&](Scope& each) {
    if (each.begin < block.begin || each.begin >= block.end) return false;
    block.end = std::max(block.end, each.end);
    block.inner.push_back(std::move(each));
    return true;
  });
  outer.inner.push_back(std::move(block));
}

}  // namespace

bool Lowering::lower_control(const Statement& statement) {
  switch (statement.opcode) {
    case spv::OpLabel:
      code_.place(label_of(call_->block = statement.result));
      return true;
    case spv::OpPhi:
      define(statement, each(call_->incoming.at(statement.result),
                             [&](const Num& one) { return code_.copy(one); }));
      return true;
    case spv::OpBranch:
      feed_phis(statement[0]);
      code_.jump(label_of(statement[0]));
      return true;
    case spv::OpBranchConditional:
      feed_phis(statement[1]);
      feed_phis(statement[2]);
      code_.jump_if(scalar(statement[0]), label_of(statement[1]));
      code_.jump(label_of(statement[2]));
      return true;
    case spv::OpSwitch:
      lower_switch(statement);
      return true;
    case spv::OpReturnValue:
      assign(call_->result, value(statement[0]));
      [[fallthrough]];
    case spv::OpReturn:
    case spv::OpUnreachable:
      code_.jump(call_->end);
      return true;
    case spv::OpKill:
    case spv::OpTerminateInvocation:
      discard();
      return true;
    case spv::OpDemoteToHelperInvocation:
      code_.assign(is_helper_, 1);
      return true;
    case spv::OpIsHelperInvocationEXT:
      define(statement, {code_.copy(is_helper_)});
      return true;
    case spv::OpFunctionCall:
      lower_call(statement);
      return true;
    default:
      return false;
  }
}

void Lowering::lower_body(const Statement& function, Call& call, std::span<const Id> arguments) {
  call.result = new_value(result_type(function));
  call.end = code_.new_label();
  for (const Statement* at = &function; at->opcode != spv::OpFunctionEnd; ++at) {
    if (at->opcode == spv::OpPhi) call.incoming[at->result] = new_value(result_type(*at));
  }
  for (const Statement* at = &function + 1; at->opcode != spv::OpFunctionEnd; ++at) {
    if (at->opcode != spv::OpFunctionParameter) {
      lower(*at);
      continue;
    }
    const Id given = arguments.front();
    arguments = arguments.subspan(1);
    if (result_type(*at).kind != Type::Kind::Pointer || values_.contains(given)) {
      define(*at, value(given));
      show_value(*at);
      continue;
    }
    Pointer& alias = pointers_[at->result] = pointer(given);
    const std::string name = map_.name_of(at->result);
    if (name.empty() || alias.space == ir::Space::Arguments) continue;
    alias.name = name;
    if (alias.base.kind != ir::Operand::Kind::FunctionVariable) continue;
    // A variable that the compiler made for this argument is known by the parameter's name.
    ir::Variable& variable = function_.variables[alias.base.index];
    if (!std::exchange(variable.is_declared, true)) variable.name = name;
    call.scope->symbols.push_back({.name = name,
                                   .shape = shapes_.of(alias.layout),
                                   .variable = alias.base.index,
                                   .offset = static_cast<uint32_t>(alias.offset),
                                   .is_parameter = true});
    call.declared.push_back(at->result);
  }
  code_.place(call.end);
  separate_namesakes(call);
}

// The caller's line has an instruction on each side of the call, for `step` and `finish` to end at.
void Lowering::lower_call(const Statement& statement) {
  uint32_t depth = 0;
  for (ir::LocationId at = code_.location; at != ir::kNoLocation; ++depth) {
    at = function_.locations[at].inlined_at;
  }
  if (depth > kMostDepth) refuse("calls that are more than 256 deep");
  const ir::LocationId site = code_.location;
  const std::string_view text = code_.emit({}).text;
  Scope scope{map_.name_of(statement[0]), site, code_.position()};
  Call call{keep(scope.function), site, &scope};
  Call* caller = std::exchange(call_, &call);
  lower_body(binary_.definition(statement[0]), call, statement.operands.subspan(1));
  call_ = caller;
  scope.end = code_.position();
  caller->scope->inner.push_back(std::move(scope));
  code_.location = site;
  code_.emit({.text = code_.text = text});
  if (!call.result.empty()) define(statement, call.result);
}

void Lowering::lower_switch(const Statement& statement) {
  const Num selector = scalar(statement[0]);
  const uint32_t width = declared_.type_of(statement[0]).bits;
  const size_t words = selector.is_wide() ? 2 : 1;
  for (size_t at = 2; at + words < statement.operands.size(); at += words + 1) {
    const uint64_t bits = low_bits(uint64_t{statement[at + 1]} << 32 | statement[at], width);
    feed_phis(statement[at + words]);
    code_.jump_if(equal(selector, code_.bits(bits, selector.type)),
                  label_of(statement[at + words]));
  }
  feed_phis(statement[1]);
  code_.jump(label_of(statement[1]));
}

// Only the target reads these registers, so it does no harm if the branch is not taken.
void Lowering::feed_phis(Id target) {
  for (const Statement* at = &binary_.definition(target) + 1;
       at->opcode != spv::OpLabel && at->opcode != spv::OpFunctionEnd; ++at) {
    for (size_t i = 0; at->opcode == spv::OpPhi && i < at->operands.size(); i += 2) {
      if ((*at)[i + 1] == call_->block) assign(call_->incoming.at(at->result), value((*at)[i]));
    }
  }
}

Emitter::Label Lowering::label_of(Id block) {
  const auto [entry, is_new] = call_->labels.try_emplace(block);
  if (is_new) entry->second = code_.new_label();
  return entry->second;
}

// Compilers do not say where a variable's scope ends. One that has an earlier one's name hides that
// from its first use on: to the function's end, or to its own last use if the other is used later.
void Lowering::separate_namesakes(Call& call) {
  Scope& scope = *call.scope;
  std::map<std::string, uint32_t> last_uses;
  std::vector<Symbol> symbols = std::exchange(scope.symbols, {});
  std::vector<Scope> blocks;
  for (size_t at = 0; at < symbols.size(); ++at) {
    const auto [first, last] = call.uses[call.declared[at]];
    const auto [earlier, is_first] = last_uses.try_emplace(symbols[at].name, last);
    if (is_first) {
      scope.symbols.push_back(std::move(symbols[at]));
    } else if (last != 0) {
      uint32_t end = earlier->second > last ? last : code_.position();
      while (end < code_.position() &&
             function_.body[end].location == function_.body[last].location)
        ++end;
      blocks.push_back({.begin = first, .end = end, .symbols = {std::move(symbols[at])}});
      earlier->second = std::max(earlier->second, last);
    }
  }
  for (Scope& block : blocks) insert_block(scope, std::move(block));
}

}  // namespace wg::spirv
