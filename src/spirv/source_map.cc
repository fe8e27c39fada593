#include "spirv/source_map.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>

#include "spirv/shapes.h"

namespace wg::spirv {
namespace {

constexpr uint32_t kNotDebug = ~0U;
constexpr uint32_t kFirst = 2;  // Of an OpExtInst's own operands.

}  // namespace

SourceMap::SourceMap(const Binary& binary, const std::string& folder,
                     const std::string& fallback_name)
    : binary_(binary), folder_(folder), lines_(binary.statements().size()) {
  read_sources();
  read_lines();
  is_disassembly_ = std::ranges::none_of(lines_, &Line::number);
  if (is_disassembly_) files_[0] = keep_source(fallback_name, binary.disassembly());
  // What comes before a function's first line is given that line.
  const auto first = std::ranges::find_if(lines_, &Line::number);
  Line next = is_disassembly_ ? Line{} : *first;
  for (size_t at = lines_.size(); at-- > 0;) {
    if (is_disassembly_) lines_[at] = {&files_[0], binary.statements()[at].line};
    if (lines_[at].number == 0) lines_[at] = next;
    next = lines_[at];
  }
}

uint32_t SourceMap::debug_opcode(const Statement& statement) const {
  const bool is_debug = binary_.instruction_set(statement) == "NonSemantic.Shader.DebugInfo.100";
  return is_debug ? statement[1] : kNotDebug;
}

std::string_view SourceMap::string(Id id) const {
  const Statement& statement = binary_.definition(id);
  return statement.opcode == spv::OpString ? statement.string_at(0) : "";
}

void SourceMap::read_sources() {
  std::string* text = nullptr;
  const auto begin = [&](Id file, std::string_view start) {
    text = &texts_[file];
    if (!start.empty()) *text = start;
  };
  for (const Statement& statement : binary_.statements()) {
    if (statement.opcode == spv::OpSource) begin(statement[2], statement.string_at(3));
    if (statement.opcode == spv::OpSourceContinued && text) *text += statement.string_at(0);
    switch (debug_opcode(statement)) {
      case NonSemanticShaderDebugInfo100DebugSource:
        begin(statement[kFirst], string(statement[kFirst + 1]));
        break;
      case NonSemanticShaderDebugInfo100DebugSourceContinued:
        if (text != nullptr) *text += string(statement[kFirst]);
        break;
      case NonSemanticShaderDebugInfo100DebugGlobalVariable:
        names_[statement[kFirst + 7]] = string(statement[kFirst]);
        break;
      case NonSemanticShaderDebugInfo100DebugLocalVariable:
        names_[statement.result] = string(statement[kFirst]);
        break;
      case NonSemanticShaderDebugInfo100DebugDeclare:
      case NonSemanticShaderDebugInfo100DebugFunctionDefinition:
        names_[statement[kFirst + 1]] = string(binary_.definition(statement[kFirst])[kFirst]);
        break;
      default:
        break;
    }
  }
}

SourceMap::Line SourceMap::line_given_by(const Statement& statement) {
  Id file = statement[0];
  uint32_t number = statement.opcode == spv::OpLine ? statement[1] : 0;
  if (debug_opcode(statement) == NonSemanticShaderDebugInfo100DebugLine) {
    file = binary_.definition(statement[kFirst])[kFirst];
    const Statement& constant = binary_.definition(statement[kFirst + 1]);
    number = constant.opcode == spv::OpConstant ? constant[0] : 0;
  }
  if (number == 0) return {};
  if (!files_.contains(file)) files_[file] = locate_source(string(file), texts_[file], folder_);
  return files_[file].path.empty() ? Line{} : Line{&files_[file], number};
}

void SourceMap::read_lines() {
  Line now;
  // A block where paths meet belongs to the statement that parted them, until it says otherwise.
  std::map<Id, Line> joins;
  for (const Statement& statement : binary_.statements()) {
    if (const Line given = line_given_by(statement); given.number != 0) now = given;
    if (statement.opcode == spv::OpLoopMerge) joins[statement[1]] = now;
    if (statement.opcode == spv::OpLoopMerge || statement.opcode == spv::OpSelectionMerge) {
      joins[statement[0]] = now;
    }
    if (const auto join = joins.find(statement.result); join != joins.end()) now = join->second;
    lines_[&statement - binary_.statements().data()] = now;
    if (statement.opcode == spv::OpFunctionEnd) now = {};
  }
}

SourceMap::Line SourceMap::end_of(const Statement& function) const {
  Line last = line_of(function);
  const Statement* at = &function;
  for (; at->opcode != spv::OpFunctionEnd; ++at) {
    if (line_of(*at).file == last.file) last = std::max(last, line_of(*at));
  }
  if (is_disassembly_) return line_of(*at);
  std::string_view rest = last.file->text;
  for (uint32_t number = 1; !rest.empty(); ++number) {
    if (number >= last.number && rest.front() == '}') return {last.file, number};
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  }
  return {last.file, last.number + (last.file->text.empty() ? 1 : 0)};
}

std::optional<std::pair<Id, Id>> SourceMap::assignment_in(const Statement& statement) const {
  const bool is_whole = debug_opcode(statement) == NonSemanticShaderDebugInfo100DebugValue &&
                        statement.operands.size() == kFirst + 3;
  if (!is_whole || !names_.contains(statement[kFirst])) return std::nullopt;
  return std::pair(statement[kFirst], statement[kFirst + 1]);
}

std::string SourceMap::name_of(Id id) const {
  const Statement& definition = binary_.definition(id);
  const bool is_function = definition.opcode == spv::OpFunction;
  const bool is_variable = definition.opcode == spv::OpVariable;
  const bool is_local = is_variable && definition[0] == spv::StorageClassFunction;
  const auto declared = names_.find(id);
  std::string_view name = binary_.name(id);
  if (declared != names_.end() && (is_local || (name.empty() && !is_variable))) {
    name = declared->second;
  }
  if (is_function) name = name.substr(0, name.find('('));
  const std::string_view listed = definition.text.substr(1, definition.text.find(' ') - 1);
  // The disassembler makes an underscore of a name that is empty on purpose.
  if (is_variable && name.empty() && listed.starts_with('_')) return {};
  if (is_disassembly_ && !(is_function && !name.empty())) return identifier(listed);
  const bool is_made_up = declared == names_.end() && (name == "param" || name == "indexable");
  if (is_local && is_made_up) return {};
  return identifier(name.empty() && is_function ? listed : name);
}

}  // namespace wg::spirv
