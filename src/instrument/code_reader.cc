// Reads a kernel, and all that it calls, from its PTX.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "instrument/code.h"
#include "ptx/constant.h"

namespace wg::instrument {
namespace {

using ptx::Token;
using OperandKind = Operand::Kind;

// The checks use scoped accesses, `match` and `nanosleep`, and may take the arguments past 4 KiB.
constexpr uint32_t kLeastArchitecture = 70;
constexpr std::pair<uint32_t, uint32_t> kLeastVersion = {8, 1};
constexpr std::string_view kDriversFunctions[] = {"vprintf", "__assertfail", "malloc", "free"};

class CodeReader {
 public:
  CodeReader(const ptx::LinkedModule& module, const Plan& plan,
             std::map<ptx::UnitId, ptx::UnitIndex>& units)
      : module(module), plan_(plan), units_(units) {}

  Code read(ir::FunctionId kernel) &&;

  Operand function(ir::FunctionId id);
  uint32_t variable(const ir::Variable& declared, uint32_t index_in_module);
  const ptx::UnitIndex& unit_of(ir::FunctionId id);
  const ptx::FunctionHeader& header_of(ir::FunctionId id);

  const ptx::LinkedModule& module;
  Code code;

 private:
  void read_target(const ptx::UnitIndex& unit);

  const Plan& plan_;
  std::map<ptx::UnitId, ptx::UnitIndex>& units_;
  std::vector<ir::FunctionId> reached_;
  std::pair<uint32_t, uint32_t> version_ = kLeastVersion;
  uint32_t architecture_ = 0;
};

class FunctionReader {
 public:
  FunctionReader(CodeReader& whole, ir::FunctionId id)
      : whole_(whole),
        unit_(whole.module.unit_of_function(id)),
        header_(whole.header_of(id)),
        text_(whole.unit_of(id).text),
        lexer_(text_, header_.position),
        function_{.ir = &whole.module.function(id)} {}

  Function read() && {
    const std::vector<ir::Instruction>& body = function_.ir->body;
    for (uint32_t at = body.size(); at-- > 0;) instructions_[body[at].text.data()] = at;
    read_header();
    lexer_.expect("{");
    while (!scopes_.empty()) read_item();
    return std::move(function_);
  }

 private:
  struct Range {
    ptx::Declaration declaration;
    std::string_view type;
  };

  struct Scope {
    std::unordered_map<std::string_view, Operand> names;
    std::unordered_map<std::string_view, Range> ranges;
    size_t open = 0;
  };

  void read_header() {
    if (!header_.is_kernel) {
      const size_t keyword = text_.rfind(".func", header_.position) + 5;
      function_.results = text_.substr(keyword, header_.position - keyword);
    }
    lexer_.next();
    if (lexer_.accept("(")) {
      const size_t begin = lexer_.position();
      while (!lexer_.at(")")) lexer_.next();
      if (lexer_.position() != begin) function_.parameters = lexer_.text_since(begin);
      lexer_.next();
    }
    while (lexer_.position() < *header_.body) {
      const size_t begin = lexer_.position();
      const std::string_view word = lexer_.next().text;
      while (lexer_.position() < *header_.body && !lexer_.at(Token::Kind::Dotted)) lexer_.next();
      // The twin has its own needs of registers.
      if (word == ".maxnreg" || word == ".minnctapersm" || word == ".maxnctapersm") continue;
      if (word == ".noreturn" || word == ".maxntid") continue;
      function_.directives += fmt::format("{}\n", lexer_.text_since(begin));
    }
    const ptx::Signature& signature = header_.signature;
    for (size_t i = 0; i < signature.parameters.size(); ++i) {
      const ptx::Declaration& parameter = signature.parameters[i];
      if (parameter.is_unsized) throw NoTwin("calls a variadic function");
      declare_passed(parameter);
      if (!header_.is_kernel) continue;
      Operand& argument = scopes_.back().names[parameter.name];
      argument.kind = OperandKind::Parameter;
      argument.value = function_.ir->variables[function_.ir->parameters[i]].offset;
    }
    for (const ptx::Declaration& result : signature.results) declare_passed(result);
  }

  void declare_passed(const ptx::Declaration& passed) {
    scopes_.back().names[passed.name] = passed.space == ptx::StateSpace::Register
                                            ? add_register(passed, {})
                                            : Operand{.text = std::string(passed.name)};
  }

  Operand add_register(const ptx::Declaration& declaration, std::string_view type) {
    const uint32_t index = function_.registers.size();
    const std::string name =
        type.empty() ? std::string(declaration.name) : fmt::format("%wr{}", index);
    function_.registers.push_back(
        {name, type, declaration.parts == 1 ? ir::bits_of(declaration.type) : 0});
    return {OperandKind::Register, name, index};
  }

  void add(Statement::Kind kind, std::string_view text) { function_.body.push_back({kind, text}); }

  void read_item() {
    const size_t begin = lexer_.position();
    if (lexer_.accept(";")) return;
    if (lexer_.accept(".loc")) return skip_location();
    if (lexer_.accept("{")) {
      scopes_.push_back({.open = function_.body.size()});
      return add(Statement::Kind::Open, "{");
    }
    if (lexer_.accept("}")) return close_scope();
    if (ptx::at_declaration(lexer_)) return read_declarations();
    if (lexer_.at(Token::Kind::Dotted)) return keep_statement(begin);
    Statement statement;
    if (lexer_.accept("@")) statement.guard = read_scalar();
    statement.opcode = lexer_.expect_name();
    if (!lexer_.accept(":")) return read_instruction(begin, std::move(statement));
    if (lexer_.at(".callprototype") || lexer_.at(".calltargets")) {
      throw NoTwin("calls a function through a pointer");
    }
    if (lexer_.at(".branchtargets")) return keep_statement(begin);
    add(Statement::Kind::Label, lexer_.text_since(begin));
  }

  void skip_location() {
    const auto skip_place = [&] {
      for (int part = 0; part < 3; ++part) lexer_.next();
    };
    skip_place();
    while (lexer_.accept(",")) {
      if (lexer_.next().text == "inlined_at") {
        skip_place();
      } else {
        lexer_.next();
        ptx::read_displacement(lexer_);
      }
    }
  }

  void keep_statement(size_t begin) {
    lexer_.skip_statement();
    lexer_.next();
    add(Statement::Kind::Verbatim, lexer_.text_since(begin));
  }

  void close_scope() {
    const size_t open = scopes_.back().open;
    scopes_.pop_back();
    if (scopes_.empty()) return;
    add(Statement::Kind::Close, "}");
    std::vector<Statement>& body = function_.body;
    uint32_t call = 0;
    for (size_t at = open + 1; at + 1 < body.size(); ++at) {
      if (body[at].kind == Statement::Kind::Label || body[at].call != 0) return;
      if (body[at].opcode == "call" && std::exchange(call, at) != 0) return;
    }
    if (call != 0) body[open].call = body.back().call = body[call].call = call;
  }

  void read_declarations() {
    const size_t begin = lexer_.position();
    const std::vector<ptx::Declaration> declarations = ptx::read_declarations(lexer_);
    const std::string_view type = text_.substr(begin, declarations[0].position - begin);
    Scope& scope = scopes_.back();
    for (const ptx::Declaration& each : declarations) {
      if (each.space == ptx::StateSpace::Parameter) {
        scope.names[each.name] = {.text = std::string(each.name)};
      } else if (each.space != ptx::StateSpace::Register) {
        scope.names[each.name] = variable_operand(whole_.variable(own_variable(each), 0));
      } else if (each.range) {
        scope.ranges[each.name] = {each, type};
      } else {
        scope.names[each.name] = add_register(each, type);
      }
    }
    if (declarations[0].space == ptx::StateSpace::Parameter) {
      add(Statement::Kind::Verbatim, lexer_.text_since(begin));
    }
  }

  // The IR has them in the order of the text.
  const ir::Variable& own_variable(const ptx::Declaration& declaration) {
    const std::vector<ir::Variable>& variables = function_.ir->variables;
    while (next_variable_ < variables.size()) {
      const ir::Variable& variable = variables[next_variable_++];
      if (variable.name == declaration.name) return variable;
    }
    throw NoTwin("declares a global variable inside a function");
  }

  Operand variable_operand(uint32_t index) {
    if (std::ranges::count(function_.variables, index) == 0) function_.variables.push_back(index);
    return {OperandKind::Variable, whole_.code.variables[index].name, index};
  }

  void read_instruction(size_t begin, Statement statement) {
    if (const auto found = instructions_.find(&text_[begin]); found != instructions_.end()) {
      last_instruction_ = found->second;
    }
    statement.instruction = last_instruction_;
    while (lexer_.at(Token::Kind::Dotted)) statement.modifiers.push_back(lexer_.next().text);
    is_in_call_ = statement.opcode == "call";
    if (!lexer_.at(";")) {
      do statement.operands.push_back(read_operand(0));
      while (lexer_.accept(","));
    }
    lexer_.expect(";");
    if (is_in_call_ &&
        std::ranges::count(statement.operands, OperandKind::Function, &Operand::kind) == 0) {
      throw NoTwin("calls a function through a pointer");
    }
    function_.body.push_back(std::move(statement));
  }

  Operand read_operand(uint32_t depth) {
    if (depth > ptx::kMaxNesting) lexer_.fail("an operand is nested too deeply");
    if (lexer_.accept("[")) return read_address(depth);
    if (is_in_call_ && lexer_.accept("(")) return read_list("(", ")", depth);
    Operand first = lexer_.accept("{") ? read_list("{", "}", depth) : read_scalar();
    if (!lexer_.accept("|")) return first;
    Operand second = read_scalar();
    Operand pair{OperandKind::List, first.text + "|" + second.text};
    pair.items.assign(first.elements().begin(), first.elements().end());
    pair.items.push_back(std::move(second));
    return pair;
  }

  Operand read_list(const char* open, const char* close, uint32_t depth) {
    Operand list{OperandKind::List, open};
    while (!lexer_.accept(close)) {
      if (!list.items.empty()) lexer_.expect(",");
      if (!list.items.empty()) list.text += ", ";
      list.text += list.items.emplace_back(read_operand(depth + 1)).text;
    }
    list.text += close;
    return list;
  }

  Operand read_address(uint32_t depth) {
    Operand address = read_list("[", "]", depth);
    if (address.items.empty()) lexer_.fail_expecting("an address");
    address.kind = OperandKind::Address;
    Operand& base = address.items[0];
    address.value = std::exchange(base.value, 0);
    if (base.kind == OperandKind::Variable) base.text = whole_.code.variables[base.index].name;
    if (base.is_register()) base.text = function_.registers[base.index].name;
    if (base.kind == OperandKind::Constant) base.text = "0";
    if (base.kind == OperandKind::Variable && address.items.size() == 1) {
      address.text = fmt::format("[{}+{}]", base.text, address.value);
    }
    return address;
  }

  Operand read_scalar() {
    const size_t begin = lexer_.position();
    if (lexer_.accept("_")) return {.text = "_"};
    const bool is_negated = lexer_.accept("!");
    const bool is_minus = !is_negated && lexer_.accept("-");
    if (!lexer_.at(Token::Kind::Name) || ptx::at_constant(lexer_)) {
      lexer_.seek(begin);
      const ptx::Constant constant = ptx::read_constant(lexer_);
      return {.kind = OperandKind::Constant,
              .text = std::string(lexer_.text_since(begin)),
              .value = static_cast<int64_t>(constant.bits)};
    }
    Operand operand = resolve(lexer_.next().text);
    operand.is_negated = is_negated;
    if (is_negated || is_minus) operand.text.insert(0, is_negated ? "!" : "-");
    if (lexer_.at(Token::Kind::Dotted)) operand.text += lexer_.next().text;
    if (lexer_.at("[")) throw NoTwin("indexes an array by name");
    const int64_t displacement = ptx::read_displacement(lexer_);
    operand.value += displacement;
    if (operand.kind == OperandKind::Variable &&
        whole_.code.variables[operand.index].address != 0) {
      operand.text = fmt::format("{}", whole_.code.variables[operand.index].address + displacement);
    } else if (displacement != 0) {
      operand.text += fmt::format("+{}", displacement);
    }
    return operand;
  }

  Operand resolve(std::string_view name) {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->names.find(name); found != scope->names.end()) {
        return found->second;
      }
      for (size_t cut = name.find_last_not_of("0123456789") + 1; cut < name.size(); ++cut) {
        const auto range = scope->ranges.find(name.substr(0, cut));
        if (range == scope->ranges.end() || name.size() - cut > 9 ||
            std::stoul(std::string(name.substr(cut))) >= *range->second.declaration.range) {
          continue;
        }
        return scope->names[name] = add_register(range->second.declaration, range->second.type);
      }
    }
    const std::optional<ir::Operand> symbol =
        name.starts_with('%') ? std::nullopt : whole_.module.find_symbol(unit_, name);
    if (!symbol) return {.text = std::string(name)};
    if (symbol->kind == ir::Operand::Kind::ModuleVariable) {
      return variable_operand(
          whole_.variable(whole_.module.variables()[symbol->index], symbol->index));
    }
    if (!is_in_call_) throw NoTwin("takes the address of a function");
    return whole_.function(symbol->index);
  }

  CodeReader& whole_;
  ptx::UnitId unit_;
  const ptx::FunctionHeader& header_;
  std::string_view text_;
  ptx::Lexer lexer_;
  Function function_;
  std::vector<Scope> scopes_{1};
  std::unordered_map<const char*, uint32_t> instructions_;
  uint32_t last_instruction_ = 0;
  size_t next_variable_ = 0;
  bool is_in_call_ = false;
};

const ptx::UnitIndex& CodeReader::unit_of(ir::FunctionId id) {
  const ptx::UnitId unit = module.unit_of_function(id);
  auto found = units_.find(unit);
  if (found == units_.end()) {
    found = units_.emplace(unit, ptx::index_unit(module.units()[unit].text)).first;
  }
  return found->second;
}

const ptx::FunctionHeader& CodeReader::header_of(ir::FunctionId id) {
  const std::vector<ptx::FunctionHeader>& headers = unit_of(id).functions;
  return *std::ranges::find(headers, module.functions()[id].name, &ptx::FunctionHeader::name);
}

Operand CodeReader::function(ir::FunctionId id) {
  const ir::FunctionEntry& entry = module.functions()[id];
  if (entry.is_external) {
    if (std::ranges::count(kDriversFunctions, entry.name) == 0) {
      throw NoTwin(fmt::format("calls {}, which has no PTX", ir::demangle(entry.name)));
    }
    const std::string_view text = unit_of(id).text;
    const size_t name = header_of(id).position;
    const size_t begin = text.rfind(".func", name);
    code.externals[entry.name] = text.substr(begin, text.find(';', name) + 1 - begin);
    return {OperandKind::Function, entry.name, Code::kExternal};
  }
  const uint32_t index = std::ranges::find(reached_, id) - reached_.begin();
  if (index == reached_.size()) reached_.push_back(id);
  return {OperandKind::Function, fmt::format("wg_function{}", index), index};
}

uint32_t CodeReader::variable(const ir::Variable& declared, uint32_t index_in_module) {
  const auto known = std::ranges::find_if(code.variables, [&](const Variable& each) {
    return each.declared == &declared || (each.declared->is_dynamic && declared.is_dynamic);
  });
  const uint32_t index = known - code.variables.begin();
  if (known != code.variables.end()) {
    if (declared.alignment > known->declared->alignment) known->declared = &declared;
  } else if (declared.space == ir::Space::Global || declared.space == ir::Space::Constant) {
    code.variables.push_back(
        {&declared, fmt::format("%wv{}", index), plan_.address_of(index_in_module)});
  } else {
    code.variables.push_back({&declared, fmt::format("wg_variable{}", index)});
  }
  return index;
}

void CodeReader::read_target(const ptx::UnitIndex& unit) {
  ptx::Lexer lexer(unit.text);
  lexer.expect(".version");
  std::pair<uint32_t, uint32_t> version;
  const std::string_view digits = lexer.next().text;
  const char* dot = std::from_chars(digits.begin(), digits.end(), version.first).ptr;
  if (dot != digits.end() &&
      std::from_chars(dot + 1, digits.end(), version.second).ec == std::errc{}) {
    version_ = std::max(version_, version);
  }
  if (unit.architecture <= architecture_ || !lexer.accept(".target")) return;
  architecture_ = unit.architecture;
  code.target = architecture_ < kLeastArchitecture ? fmt::format("sm_{}", kLeastArchitecture)
                                                   : std::string(lexer.next().text);
}

Code CodeReader::read(ir::FunctionId kernel) && {
  reached_ = {kernel};
  for (size_t i = 0; i < reached_.size(); ++i) {
    read_target(unit_of(reached_[i]));
    Function function = FunctionReader(*this, reached_[i]).read();
    function.name = i == 0 ? module.functions()[kernel].name : fmt::format("wg_function{}", i);
    code.functions.push_back(std::move(function));
  }
  code.version = fmt::format("{}.{}", version_.first, version_.second);
  return std::move(code);
}

}  // namespace

Code read_code(const ptx::LinkedModule& module, ir::FunctionId kernel, const Plan& plan,
               std::map<ptx::UnitId, ptx::UnitIndex>& units) {
  return CodeReader(module, plan, units).read(kernel);
}

}  // namespace wg::instrument
