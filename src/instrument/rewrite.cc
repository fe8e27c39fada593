#include "instrument/rewrite.h"

#include <algorithm>

#include "instrument/meetings.h"
#include "instrument/races.h"
#include "instrument/runtime.h"
#include "instrument/slots.h"

namespace wg::instrument {
namespace {

// Time for the thread that writes the record, before another ends the kernel.
constexpr uint32_t kLastWordsNanoseconds = 200'000;

// Constant variables stay in the program's own module, where only their global addresses reach.
Statement without_constant_space(Statement statement) {
  if (statement.opcode == "cvta" &&
      (statement.has(".const") ||
       (statement.has(".global") && statement.operands[1].kind == Operand::Kind::Variable))) {
    statement.opcode = "mov";
    statement.modifiers = {statement.modifiers.back()};
  }
  const auto space = std::ranges::find(statement.modifiers, ".const");
  if (space == statement.modifiers.end()) return statement;
  if (statement.opcode != "ld") throw NoTwin("asks whether an address is in constant memory");
  *space = ".global";
  statement.modifiers.insert(space + 1, ".nc");
  return statement;
}

class Rewriter {
 public:
  Rewriter(Context& context, const Function& function, const Provenances& provenances)
      : w_(context, function, provenances), body_(function.body) {}

  std::string run() && {
    for (const Statement& statement : body_) {
      for (const Operand& source : statement.sources()) note_reads(source);
    }
    for (const Register& each : w_.function.registers) {
      if (!each.type.empty()) w_.put("{} {}", each.type, each.name);
    }
    if (w_.context.plan.reports_in_line) w_.put_text(before_reports_in_line());
    enter_function(w_);
    bounds_.begin_function();
    marks_.begin_function();
    for (size_t at = 0; at < body_.size(); ++at) put(at);
    put_ending({.opcode = "ret"});
    return std::move(w_).finish();
  }

 private:
  void put(size_t at) {
    const Statement& statement = body_[at];
    const bool is_instruction = statement.kind == Statement::Kind::Instruction;
    if (is_instruction && !is_passing_) marks_.check_uses(statement);
    if (!is_passing_ && (ends_run(statement) || w_.is_far_behind())) w_.catch_up();
    if (statement.kind == Statement::Kind::Open && statement.call != 0) before_call(statement.call);
    if (!is_instruction) {
      w_.put_text(statement.opcode);
      if (statement.kind == Statement::Kind::Close && statement.call != 0)
        after_call(statement.call);
      return;
    }
    if (statement.opcode == "call") return put_call(at);
    if (statement.is_any_of({"ret", "exit"})) return put_ending(statement);
    // The twin has one number of registers for all its warps.
    if (statement.opcode == "setmaxnreg") return;
    // A kernel that started early would share slots with this one.
    if (statement.has(".launch_dependents")) return;
    if (statement.opcode == "trap") put_last_words(statement, {.kind = Site::Kind::Trap});
    if (is_block_barrier(statement) && w_.context.has_slots()) {
      return put_barrier(w_, marks_, statement);
    }
    if (is_warp_call(statement) && w_.context.follows_marks) {
      return put_warp_call(w_, marks_, statement);
    }
    if (const std::vector<Access> accesses = accesses_of(statement); !accesses.empty()) {
      return put_accesses(at, accesses);
    }
    if (is_passing_) {
      passed_.push_back(&statement);
    } else {
      marks_.pass_on(statement);
    }
    w_.put(without_constant_space(statement), statement.guard.text);
    count_copies(w_, statement);
  }

  // The lanes of an asynchronous copy that read at all.
  Value reads_of(const Access& access, const Value& guard) {
    if (access.length == nullptr) return guard;
    const Operand& length = *access.length;
    if (length.is_register() && w_.function.registers[length.index].bits == 1) {
      return w_.both(guard, w_.make(1, "not.pred", "{}", length.text));
    }
    return w_.both(guard,
                   w_.make(1, "setp.ne.u32", "{}, 0", w_.make(32, "mov.b32", "{}", length.text)));
  }

  void put_accesses(size_t at, const std::vector<Access>& accesses) {
    const Statement& statement = body_[at];
    Statement checked = without_constant_space(statement);
    const Value guard = w_.guard_of(statement);
    std::vector<Target> targets;
    Value may_run;
    for (const Access& access : accesses) {
      const Value makes = reads_of(access, guard);
      const Target& target = targets.emplace_back(bounds_.check(at, access, makes));
      if (!target.address.empty()) {
        checked.operands[access.operand].text =
            fmt::format("[{}+{}]", target.address, target.offset);
      }
      may_run = w_.both(may_run, access.length == nullptr
                                     ? target.may_run
                                     : negated(w_.both(makes, negated(target.may_run))));
    }
    const Access& access = accesses.back();
    const Target& target = targets.back();
    marks_.before_access(statement, access, target);
    race_check_before(w_, access, target);
    // Afterwards, this would have to wait for the load.
    if (may_run != guard) {
      zero_results(statement,
                   access.kind == Site::Kind::Read ? guard : w_.both(guard, negated(may_run)));
    }
    w_.put(checked, may_run);
    marks_.after_access(statement, access, target, guard);
    race_check_after(w_, access, target, unused_elements(statement));
  }

  void note_reads(const Operand& operand) {
    if (operand.is_register()) is_read_[operand.index] = true;
    for (const Operand& item : operand.items) note_reads(item);
  }

  [[nodiscard]] uint32_t unused_elements(const Statement& statement) const {
    const std::span<const Operand> results = statement.results();
    uint32_t unused = 0;
    for (size_t i = 0; statement.opcode == "ld" && results.size() > 1 && i < results.size(); ++i) {
      if (!results[i].is_register() || !is_read_[results[i].index]) unused |= 1U << i;
    }
    return unused;
  }

  void zero_results(const Statement& statement, const Value& condition) {
    for (const Operand& result : statement.results()) {
      const uint32_t bits = result.is_register() ? w_.function.registers[result.index].bits : 0;
      if (bits >= 16) w_.put_if(condition, "mov.b{} {}, 0", bits, result.text);
    }
  }

  void put_last_words(const Statement& statement, const Site& site) {
    w_.when(w_.guard_of(statement), [&] {
      w_.report(w_.add_site(statement, site), Event::Misuse, "0", "0");
      w_.put("nanosleep.u32 {}", kLastWordsNanoseconds);
    });
  }

  // The variable that the call's first argument points to, if that is plain.
  [[nodiscard]] const ir::Variable* first_argument(size_t call) const {
    const Operand& arguments = body_[call].operands.back();
    if (arguments.items.empty()) return nullptr;
    Provenance passed = w_.provenances.of(arguments.items[0]);
    for (size_t at = call; passed.kind == Provenance::Kind::Trusted && at-- > 0;) {
      const std::vector<Operand>& operands = body_[at].operands;
      if (body_[at].opcode != "st" || operands[0].items.empty()) continue;
      const std::string& name = operands[0].items[0].text;
      if (name.substr(0, name.find('+')) == arguments.items[0].text) {
        passed = w_.provenances.of(operands[1]);
        break;
      }
    }
    if (passed.kind != Provenance::Kind::Variable) return nullptr;
    return w_.context.code.variables[passed.index].declared;
  }

  // Nothing of ours may come between a call and the passing of its parameters.
  void before_call(size_t at) {
    const Statement& call = body_[at];
    is_passing_ = true;
    if (call.callee().text == "__assertfail") {
      put_last_words(call, {.kind = Site::Kind::Assert, .variable = first_argument(at)});
    }
    if (call.callee().index == Code::kExternal) return;
    const Value outer = w_.make(64, "shl.b64", "%wg_callers, {}", kSiteBits);
    callers_ = w_.make(64, "or.b64", "{}, {}", outer, w_.site_of_line(call, Site::Kind::Other));
    save_counts(w_);
  }

  void after_call(size_t at) {
    is_passing_ = false;
    marks_.pass_on(body_[at]);
    for (const Statement* each : std::exchange(passed_, {})) marks_.pass_on(*each);
    if (body_[at].callee().index != Code::kExternal) restore_counts(w_);
  }

  void put_call(size_t at) {
    Statement call = body_[at];
    if (call.call == 0) before_call(at);
    if (call.callee().index != Code::kExternal) {
      if (call.operands.back().kind != Operand::Kind::List) call.operands.push_back({.text = "()"});
      Operand& arguments = call.operands.back();
      arguments.text.pop_back();
      arguments.text +=
          fmt::format("{}{}, {})", arguments.items.empty() ? "" : ", ", callers_, kHiddenArguments);
    }
    w_.put(call, call.guard.text);
    if (call.call == 0) after_call(at);
  }

  void put_ending(const Statement& statement) {
    w_.catch_up();
    if (w_.context.has_slots()) {
      w_.when(w_.guard_of(statement), [&] {
        w_.is_kernel() || statement.opcode == "exit" ? leave_slot(w_) : save_counts(w_);
      });
    }
    w_.put(statement, statement.guard.text);
  }

  Writer w_;
  const std::vector<Statement>& body_;
  BoundsChecks bounds_{w_};
  Marks marks_{w_};
  std::vector<bool> is_read_ = std::vector<bool>(w_.function.registers.size());
  bool is_passing_ = false;
  std::vector<const Statement*> passed_;
  Value callers_;
};

}  // namespace

std::string rewrite(Context& context, const Function& function, const Provenances& provenances) {
  return Rewriter(context, function, provenances).run();
}

}  // namespace wg::instrument
