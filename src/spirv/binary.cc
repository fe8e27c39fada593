#define SPV_ENABLE_UTILITY_CODE
#include "spirv/binary.h"

#include <fmt/core.h>
#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "error/error.h"

namespace wg::spirv {
namespace {

constexpr size_t kHeaderWords = 5;
constexpr size_t kMostWords = size_t{1} << 24;
constexpr uint32_t kMostTypeDepth = 256;
constexpr uint64_t kMostTypeParts = 1 << 16;

template <auto kDestroy, typename Handle>
auto owned(Handle* handle) {
  return std::unique_ptr<Handle, decltype([](Handle* own) { kDestroy(own); })>(handle);
}

auto new_context() { return owned<spvContextDestroy>(spvContextCreate(SPV_ENV_VULKAN_1_3)); }

// Empty if it is valid. The layouts that a device may allow are all allowed.
std::string complaint_about(std::span<const uint32_t> words) {
  const auto options = owned<spvValidatorOptionsDestroy>(spvValidatorOptionsCreate());
  spvValidatorOptionsSetScalarBlockLayout(options.get(), true);
  spvValidatorOptionsSetAllowLocalSizeId(options.get(), true);
  spv_const_binary_t binary{words.data(), words.size()};
  spv_diagnostic diagnostic = nullptr;
  const spv_result_t result =
      spvValidateWithOptions(new_context().get(), options.get(), &binary, &diagnostic);
  const auto said = owned<spvDiagnosticDestroy>(diagnostic);
  if (result == SPV_SUCCESS) return {};
  std::string text;
  for (const char letter : std::string_view(said ? said->error : "it cannot be read")) {
    const bool is_space = letter == ' ' || letter == '\n';
    if (!is_space || !text.ends_with(' ')) text += is_space ? ' ' : letter;
  }
  if (text.ends_with(' ')) text.pop_back();
  return text;
}

}  // namespace

std::string_view Statement::string_at(size_t index) const {
  if (index >= operands.size()) return {};
  const auto* start = reinterpret_cast<const char*>(&operands[index]);
  return {start, strnlen(start, (operands.size() - index) * sizeof(uint32_t))};
}

void refuse(std::string_view what) {
  throw InputError(fmt::format("it uses {}, which Warpglass cannot run", what));
}

void refuse(const Statement& statement) { refuse(fmt::format("`{}`", statement.text)); }

Binary::Binary(std::vector<uint32_t> words) : words_(std::move(words)) {
  if (words_.size() > kMostWords) refuse("more than 64 MiB of SPIR-V");
  split();
  // Compilers get debug information wrong, and drivers do not read it. So it is not validated, and
  // whoever reads it has to take care.
  std::vector<uint32_t> meant(words_.begin(),
                              words_.begin() + std::min(kHeaderWords, words_.size()));
  size_t at = meant.size();
  for (const Statement& statement : statements_) {
    const size_t end = at + (words_[at] >> spv::WordCountShift);
    if (!instruction_set(statement).starts_with("NonSemantic.")) {
      meant.insert(meant.end(), words_.begin() + at, words_.begin() + end);
    }
    at = end;
  }
  meant.insert(meant.end(), words_.begin() + at, words_.end());
  if (const std::string complaint = complaint_about(meant); !complaint.empty()) {
    throw InputError("its SPIR-V is invalid: " + complaint);
  }
  if (words_[0] != spv::MagicNumber) refuse("the other order of bytes");
  disassemble();
}

// It stops at damage, which the validator then describes.
void Binary::split() {
  for (size_t at = kHeaderWords; at < words_.size();) {
    const size_t count = words_[at] >> spv::WordCountShift;
    Statement statement{static_cast<spv::Op>(words_[at] & spv::OpCodeMask)};
    bool has_result = false;
    bool has_type = false;
    spv::HasResultAndType(statement.opcode, &has_result, &has_type);
    const size_t own = 1 + size_t{has_result} + size_t{has_type};
    if (count < own || count > words_.size() - at) return;
    if (has_type) statement.type = words_[at + 1];
    if (has_result) statement.result = words_[at + own - 1];
    statement.operands = std::span(words_).subspan(at + own, count - own);
    note(statement);
    statements_.push_back(statement);
    at += count;
  }
}

void Binary::note(const Statement& statement) {
  if (statement.result != 0) definitions_[statement.result] = statements_.size();
  switch (statement.opcode) {
    case spv::OpName:
      names_[{statement[0], kWhole}] = statement.string_at(1);
      break;
    case spv::OpMemberName:
      names_[{statement[0], statement[1]}] = statement.string_at(2);
      break;
    case spv::OpDecorate:
      decorations_[{statement[0], kWhole, statement[1]}] = statement[2];
      break;
    case spv::OpMemberDecorate:
      decorations_[{statement[0], statement[1], statement[2]}] = statement[3];
      break;
    case spv::OpDecorationGroup:
      refuse("groups of decorations");
    case spv::OpTypeArray:
    case spv::OpTypeRuntimeArray:
    case spv::OpTypeStruct:
      return measure_type(statement);
    default:
      break;
  }
}

// It comes before the validator, which walks through types without remembering them, as we do.
void Binary::measure_type(const Statement& statement) {
  TypeSize size;
  for (const Id id : statement.operands) {
    const auto found = type_sizes_.find(id);
    const TypeSize inner = found != type_sizes_.end() ? found->second : TypeSize{};
    size = {std::max(size.depth, inner.depth + 1), size.parts + inner.parts};
  }
  if (size.depth > kMostTypeDepth) refuse("types that nest more than 256 deep");
  if (size.parts > kMostTypeParts) refuse("a type of more than 65,536 members");
  type_sizes_[statement.result] = size;
}

void Binary::disassemble() {
  spv_text text = nullptr;
  spv_diagnostic diagnostic = nullptr;
  const spv_result_t result =
      spvBinaryToText(new_context().get(), words_.data(), words_.size(),
                      SPV_BINARY_TO_TEXT_OPTION_NO_HEADER | SPV_BINARY_TO_TEXT_OPTION_INDENT |
                          SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES,
                      &text, &diagnostic);
  const auto said = owned<spvDiagnosticDestroy>(diagnostic);
  if (result != SPV_SUCCESS) {
    throw InputError(fmt::format("its SPIR-V is invalid: {}", said ? said->error : "unreadable"));
  }
  disassembly_.assign(text->str, text->length);
  spvTextDestroy(text);

  // A statement has one line, but for those inside its strings.
  const std::string_view all = disassembly_;
  size_t at = 0;
  uint32_t line = 1;
  for (Statement& statement : statements_) {
    statement.line = line;
    const size_t begin = std::min(all.find_first_not_of(' ', at), all.size());
    bool is_quoted = false;
    for (at = begin; at < all.size() && (is_quoted || all[at] != '\n'); ++at) {
      if (all[at] == '\n') ++line;
      if (all[at] == '"') is_quoted = !is_quoted;
      if (all[at] == '\\') ++at;
    }
    statement.text = all.substr(begin, at++ - begin);
    ++line;
  }
}

const Statement& Binary::definition(Id id) const {
  static const Statement nothing;
  const auto found = definitions_.find(id);
  return found == definitions_.end() ? nothing : statements_[found->second];
}

std::string_view Binary::name(Id id, uint32_t member) const {
  const auto found = names_.find({id, member});
  return found == names_.end() ? std::string_view() : found->second;
}

std::optional<uint32_t> Binary::decoration(Id id, spv::Decoration which, uint32_t member) const {
  const auto found = decorations_.find({id, member, which});
  return found == decorations_.end() ? std::nullopt : std::optional(found->second);
}

std::string_view Binary::instruction_set(const Statement& statement) const {
  return statement.opcode == spv::OpExtInst ? definition(statement[0]).string_at(0) : "";
}

}  // namespace wg::spirv
