#include "ptx/lower/read_function.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <string>
#include <utility>

#include "ptx/constant.h"
#include "ptx/lower/builder.h"
#include "ptx/lower/contraction.h"
#include "ptx/lower/locations.h"
#include "ptx/lower/lowerings.h"
#include "ptx/lower/passing.h"

namespace wg::ptx {
namespace {

using ir::Opcode;
using ir::Operand;

constexpr uint64_t kMaxBranchTargets = 1U << 16;

class FunctionReader {
 public:
  FunctionReader(const Program& program, ir::FunctionId id, const DebugStrings& strings)
      : header_(*program.function_origins[id].header),
        unit_(program.units[program.function_origins[id].unit]),
        function_{.id = id, .name = header_.name, .max_threads = header_.max_threads},
        lexer_(unit_.index.text, header_.body.value_or(header_.position)),
        builder_(program, function_, lexer_),
        scopes_(builder_.scopes()),
        locations_(unit_.index, strings, function_) {}

  ir::Function run() && {
    std::ranges::copy(header_.required_threads, function_.required_threads);
    function_.cluster = header_.cluster;
    for (const Declaration& parameter : header_.signature.parameters) {
      function_.parameters.push_back(declare_passed(parameter, false));
    }
    for (const Declaration& result : header_.signature.results) {
      function_.results.push_back(declare_passed(result, true));
    }
    if (header_.body) read_body();
    return std::move(function_);
  }

 private:
  uint32_t declare_passed(const Declaration& declaration, bool is_result) {
    const bool is_argument = header_.is_kernel && !is_result;
    const Operand variable =
        scopes_.add_variable(declaration, is_argument ? ir::Space::Arguments : ir::Space::Local);
    if (declaration.space == StateSpace::Parameter) {
      scopes_.declare(declaration.name, {variable});
    } else if (is_argument || declaration.type == ir::Type::None || declaration.name == "_") {
      lexer_.fail_at(declaration.position, "this parameter cannot be a register");
    } else if (header_.body) {
      declare_registers(declaration);
      const Operands registers = builder_.results({.name = declaration.name});
      if (is_result) builder_.register_results.emplace_back(registers, variable);
      if (!is_result) load_passed(builder_, variable, registers);
    }
    return variable.index;
  }

  void declare_registers(const Declaration& declaration) {
    const uint64_t element_bytes = ir::bytes_of(declaration.type) * declaration.parts;
    if (declaration.size != element_bytes || element_bytes == 0) {
      lexer_.fail_at(declaration.position, "a register has to be a scalar or a vector");
    }
    scopes_.declare_registers(declaration);
  }

  void read_body() {
    if (!header_.unsupported.empty()) {
      builder_.emit({.opcode = Opcode::Unsupported, .text = header_.unsupported});
    }
    lexer_.expect("{");
    while (scopes_.depth() > 0) read_item();
    scopes_.resolve_labels();
    if (can_run_off_the_end()) append_return();
    if (!unit_.index.is_debug_build) contract(function_);
  }

  void append_return() {
    const uint32_t first = builder_.next_instruction();
    Statement implied;
    lower_return(implied, builder_);
    builder_.finish_statement(first, {}, "ret", locations_.current());
  }

  [[nodiscard]] bool can_run_off_the_end() const {
    const std::vector<ir::Instruction>& body = function_.body;
    const auto branches_to_end = [&](const ir::Instruction& instruction) {
      return std::ranges::count(instruction.sources, Operand::label(body.size())) != 0;
    };
    if (body.empty() || !body.back().guard.is_none()) return true;
    const Opcode last = body.back().opcode;
    return (last != Opcode::Return && last != Opcode::Exit && last != Opcode::Branch) ||
           std::ranges::any_of(body, branches_to_end);
  }

  void read_item() {
    const size_t begin = lexer_.position();
    if (lexer_.at(Token::Kind::Name)) {
      const std::string_view name = lexer_.next().text;
      return lexer_.accept(":") ? read_labelled(name) : read_instruction(begin, {}, name);
    }
    if (lexer_.accept("@")) {
      const Term guard{.negated = lexer_.accept("!"), .name = lexer_.expect_name()};
      return read_instruction(begin, guard, lexer_.expect_name());
    }
    if (lexer_.accept(".loc")) return locations_.read(lexer_);
    if (lexer_.accept("{")) return scopes_.open();
    if (lexer_.accept("}")) return scopes_.close();
    if (lexer_.accept(";")) return;
    if (lexer_.accept(".pragma")) return lexer_.skip_statement();
    if (at_declaration(lexer_)) return read_variables();
    if (!lexer_.at(Token::Kind::Dotted)) lexer_.fail_expecting("a statement");
    read_instruction(begin, {}, lexer_.next().text);  // A directive that is not known.
  }

  void read_variables() {
    for (const Declaration& declaration : read_declarations(lexer_)) {
      if (declaration.space == StateSpace::Register) {
        declare_registers(declaration);
      } else if (declaration.range) {
        lexer_.fail_at(declaration.position, "only registers come in ranges");
      } else {
        scopes_.declare(declaration.name, {place_of(declaration)});
      }
    }
  }

  Operand place_of(const Declaration& declaration) {
    if (declaration.space == StateSpace::Global || declaration.space == StateSpace::Constant) {
      const auto hoisted = unit_.hoisted.find(declaration.position);
      return hoisted != unit_.hoisted.end() ? hoisted->second : Operand{};
    }
    const bool is_shared = declaration.space == StateSpace::Shared;
    return scopes_.add_variable(declaration, is_shared ? ir::Space::Shared : ir::Space::Local);
  }

  void read_labelled(std::string_view name) {
    if (lexer_.accept(".branchtargets")) {
      scopes_.declare(name, {.branch_targets = &branch_targets_.emplace_back(read_targets())});
    } else if (lexer_.accept(".callprototype")) {
      Signature& signature = prototypes_.emplace_back();
      signature.results = read_parameters(lexer_);
      lexer_.expect("_");
      signature.parameters = read_parameters(lexer_);
      lexer_.skip_statement();  // Promises to ptxas, such as .noreturn.
      scopes_.declare(name, {.signature = &signature});
    } else if (lexer_.accept(".calltargets")) {
      lexer_.skip_statement();
      scopes_.declare(name, {});
    } else {
      scopes_.define_label(name);
    }
  }

  Operands read_targets() {
    Operands targets;
    do {
      const std::string_view name = lexer_.expect_name();
      if (!lexer_.accept("<")) {
        targets.push_back(scopes_.use_label(std::string(name)));
        continue;
      }
      const uint64_t count =
          read_count(lexer_, kMaxBranchTargets - ranged_targets_, "a count of branch targets");
      ranged_targets_ += count;
      for (uint64_t i = 0; i < count; ++i) {
        targets.push_back(scopes_.use_label(fmt::format("{}{}", name, i)));
      }
      lexer_.expect(">");
    } while (lexer_.accept(","));
    return targets;
  }

  void read_instruction(size_t begin, const Term& guard_term, std::string_view opcode) {
    const uint32_t first = builder_.next_instruction();
    const size_t after_opcode = lexer_.position();
    Operand guard;
    try {
      if (!guard_term.name.empty()) guard = read_guard(guard_term);
      const Lowering lower = lowering_of(opcode);
      require(lower != nullptr);
      Statement statement = read_statement(lexer_, opcode);
      statement.guard = guard;
      lower(statement, builder_);
      require(statement.modifiers.empty());
      guard = statement.guard;
    } catch (const UnsupportedStatement&) {
      function_.body.resize(first);
      builder_.emit({.opcode = Opcode::Unsupported});
      lexer_.seek(after_opcode);
      lexer_.skip_statement();
    }
    builder_.finish_statement(first, guard, lexer_.text_since(begin), locations_.current());
    lexer_.expect(";");
  }

  Operand read_guard(const Term& term) {
    const Operand guard = builder_.source(term, ir::Type::Pred);
    require(guard.is_register() && builder_.type_of(guard) == ir::Type::Pred);
    return guard;
  }

  const FunctionHeader& header_;
  const LinkedUnit& unit_;
  ir::Function function_;
  Lexer lexer_;
  Builder builder_;
  Scopes& scopes_;
  Locations locations_;
  // What Symbols point to.
  std::deque<Operands> branch_targets_;
  std::deque<Signature> prototypes_;
  uint64_t ranged_targets_ = 0;
};

}  // namespace

ir::Function read_function(const Program& program, ir::FunctionId id, const DebugStrings& strings) {
  return FunctionReader(program, id, strings).run();
}

}  // namespace wg::ptx
