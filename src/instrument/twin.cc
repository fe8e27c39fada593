#include "instrument/twin.h"

#include <algorithm>
#include <deque>

#include "instrument/meetings.h"
#include "instrument/rewrite.h"
#include "instrument/runtime.h"
#include "instrument/slots.h"
#include "ir/alignment.h"

namespace wg::instrument {
namespace {

using ir::Space;

// What the kernel does, as far as it decides which checks can be made.
struct Survey {
  bool writes_shared_opaquely = false;
  bool orders_opaquely = false;
  bool has_fences = false;
  bool has_shared_flags = false;
  bool uses_shared = false;
  uint32_t barriers = 0;
  uint32_t places = 0;
  std::set<std::string> opaque;
};

void survey_access(Context& context, Survey& survey, const Statement& statement,
                   const Access& access, Space space) {
  if (space != Space::Shared && space != Space::Generic) return;
  survey.uses_shared = true;
  survey.has_shared_flags |= access.is_strong || access.is_volatile;
  survey.has_fences |=
      statement.has(".acquire") || statement.has(".release") || statement.has(".acq_rel");
  context.cell_bytes = std::min(context.cell_bytes, access.size());
  context.has_copies |= access.is_asynchronous;
}

void survey_function(Context& context, Survey& survey, const Function& function,
                     const Provenances& provenances) {
  const bool is_kernel = &function == context.code.functions.data();
  for (const Statement& statement : function.body) {
    if (statement.kind != Statement::Kind::Instruction) continue;
    const std::vector<Access> accesses = accesses_of(statement);
    for (const Access& access : accesses) {
      survey_access(context, survey, statement, access,
                    space_reached(context.code, provenances, statement, access));
    }
    // An address or a guard can have a site of its own.
    survey.places += accesses.size() * 2 + (statement.is_guarded() || ends_run(statement) ? 2 : 0);
    if (const OpaqueAccess opaque = opaque_access_of(statement); !opaque.name.empty()) {
      survey.opaque.insert(opaque.name);
      survey.writes_shared_opaquely |= opaque.writes_shared;
      context.twin.writes_unmarked |= opaque.writes_global;
    }
    survey.orders_opaquely |= orders_opaquely(statement);
    survey.has_fences |= statement.is_any_of({"membar", "fence"}) && !statement.has(".proxy");
    // One in a function may be reached through several callers.
    if (binds_block(provenances, statement)) survey.barriers += is_kernel ? 1 : 2;
    context.has_param_pointers |= statement.opcode == "cvta" && statement.has_prefix(".param");
    const auto is_reserved = [](const Operand& each) {
      return each.text.starts_with("%reserved_");
    };
    if (statement.opcode == "mapa" || std::ranges::any_of(statement.operands, is_reserved)) {
      context.allows_strangers = true;
      survey.writes_shared_opaquely |= statement.opcode == "mapa";
    }
  }
}

void choose_checks(Context& context, const Survey& survey) {
  Twin& twin = context.twin;
  for (const std::string& name : survey.opaque) {
    twin.unchecked.insert(fmt::format("on the GPU, the accesses of {}", name));
  }

  const std::string& name = context.code.functions[0].name;
  context.is_librarys = name.starts_with("_ZN3cub") || name.starts_with("_ZN6thrust");
  context.follows_marks = !context.plan.checks_memory_only;
  if (context.follows_marks && context.is_librarys) {
    twin.unchecked.insert(
        "on the GPU, unwritten shared and local memory in CUB's and Thrust's kernels");
  }
  if (!context.follows_marks || context.plan.has_no_slots) return;
  context.compares_barriers = survey.barriers > 1;
  if (!survey.uses_shared || twin.shared.empty()) return;
  context.marks_shared = !survey.writes_shared_opaquely;
  if (!context.marks_shared) {
    twin.unchecked.insert(
        "on the GPU, unwritten shared memory in kernels that fill it in such ways");
  }
  if (survey.orders_opaquely || (survey.has_fences && survey.has_shared_flags)) {
    twin.unchecked.insert(
        "on the GPU, races in kernels that order shared memory with named barriers, mbarriers, "
        "clusters or fences");
  } else if (survey.places >> (32 - Cell::kSiteShift) != 0) {
    twin.unchecked.insert("on the GPU, races in kernels with thousands of accesses");
  } else {
    context.finds_races = true;
  }
}

// Each variable has room to be aligned as it is in shared memory.
void place_shared(Context& context) {
  const std::vector<Variable>& variables = context.code.variables;
  context.positions.resize(variables.size());
  for (const bool is_dynamic : {false, true}) {
    for (size_t i = 0; i < variables.size(); ++i) {
      const ir::Variable& declared = *variables[i].declared;
      if (declared.space != Space::Shared || declared.is_dynamic != is_dynamic) continue;
      context.positions[i] = context.static_positions;
      context.twin.shared.push_back({&declared, context.static_positions});
      context.static_positions += ir::round_up(declared.size, 16) + 16;
    }
  }
}

void size_slots(Context& context) {
  if (!context.has_slots()) return;
  Twin& twin = context.twin;
  context.has_copies &= context.finds_races;
  const bool keeps_counts = context.has_copies || context.code.functions.size() > 1;
  context.marks_offset =
      Slot::kThreads + (keeps_counts ? context.plan.threads * Slot::kThreadBytes : 0);
  const uint32_t for_16 = 16 + (context.finds_races ? 32 / context.cell_bytes * sizeof(Cell) : 0);
  twin.slot_fixed_bytes = context.marks_offset + context.static_positions / 16 * for_16;
  if (!twin.shared.empty() && twin.shared.back().variable->is_dynamic) {
    twin.slot_bytes_for_16_dynamic = for_16;
  }
}

// A twin's frames are larger, and the program has sized its stack for its own.
void refuse_recursion(const Code& code) {
  std::vector<bool> is_finite(code.functions.size());
  const auto ends = [&](const Statement& statement) {
    return statement.opcode != "call" || statement.callee().index == Code::kExternal ||
           is_finite[statement.callee().index];
  };
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (size_t i = is_finite.size(); i-- > 0;) {
      if (!is_finite[i] && std::ranges::all_of(code.functions[i].body, ends))
        is_finite[i] = has_changed = true;
    }
  }
  if (!is_finite[0]) throw NoTwin("calls a recursive function");
}

std::string header_of(const Function& function, std::string_view start, std::string_view added) {
  return fmt::format("{}{} {}({}{}{})\n", start, function.results, function.name,
                     function.parameters, function.parameters.empty() ? "" : ", ", added);
}

std::string assemble(const Context& context, const std::vector<std::string>& bodies) {
  const Code& code = context.code;
  std::string text =
      fmt::format(".version {}\n.target {}\n.address_size 64\n", code.version, code.target);
  for (const auto& [name, declaration] : code.externals) {
    text += fmt::format(".extern {}\n", declaration);
  }
  for (const Variable& variable : code.variables) {
    const ir::Variable& declared = *variable.declared;
    if (declared.space != Space::Shared) continue;
    text += fmt::format("{}.shared .align {} .b8 {}[{}];\n", declared.is_dynamic ? ".extern " : "",
                        declared.alignment, variable.name,
                        declared.is_dynamic ? "" : std::to_string(declared.size));
  }
  text += runtime_text(context);
  const std::span<const Function> called = std::span(code.functions).subspan(1);
  for (const Function& each : called) text += header_of(each, ".func", kHiddenParameters) + ";\n";
  for (size_t i = 0; i < called.size(); ++i) {
    text += fmt::format("{}{{\n{}}}\n", header_of(called[i], ".func", kHiddenParameters),
                        bodies[i + 1]);
  }
  const size_t bytes = sizeof(LaunchHeader) + context.twin.pointers.size() * sizeof(Bounds);
  text += header_of(code.functions[0], ".visible .entry",
                    fmt::format(".param .align 8 .b8 wg_arguments[{}]", bytes));
  return text + fmt::format("{}.maxnreg {}\n{{\n{}}}\n", code.functions[0].directives,
                            context.plan.registers, bodies[0]);
}

}  // namespace

Twin Instrumenter::twin_of(ir::FunctionId kernel, const Plan& plan) {
  const Code code = read_code(module_, kernel, plan, units_);
  refuse_recursion(code);
  Twin twin{.sites = {Site{}}};
  twin.header_offset = ir::round_up(module_.function(kernel).argument_bytes, 8);
  Context context{code, plan, twin};
  place_shared(context);
  Survey survey;
  std::deque<Provenances> provenances;
  for (const Function& function : code.functions) {
    survey_function(context, survey, function, provenances.emplace_back(code, function, plan));
  }
  choose_checks(context, survey);
  size_slots(context);
  std::vector<std::string> bodies;
  bodies.reserve(code.functions.size());
  for (size_t i = 0; i < code.functions.size(); ++i) {
    bodies.push_back(rewrite(context, code.functions[i], provenances[i]));
  }

  twin.text = assemble(context, bodies);
  return twin;
}

}  // namespace wg::instrument
