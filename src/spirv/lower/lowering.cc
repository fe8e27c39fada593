#include "spirv/lower/lowering.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "error/error.h"

namespace wg::spirv {
namespace {

using Kind = Type::Kind;

// Copying a large value takes memory but no instruction.
constexpr uint64_t kMostDefinedScalars = 1 << 23;

const Statement& find_entry_point(const Binary& binary, const wire::ShaderSource& source) {
  const uint32_t model = source.stage == wire::Stage::Vertex     ? spv::ExecutionModelVertex
                         : source.stage == wire::Stage::Fragment ? spv::ExecutionModelFragment
                                                                 : spv::ExecutionModelGLCompute;
  for (const Statement& statement : binary.statements()) {
    if (statement.opcode == spv::OpEntryPoint && statement[0] == model &&
        statement.string_at(2) == source.entry) {
      return statement;
    }
  }
  throw InputError(
      fmt::format("it has no {} entry point `{}`", name_of(source.stage), source.entry));
}

std::string tag_of(const wire::ShaderSource& source) {
  uint32_t hash = 2166136261U;  // FNV-1a, by words.
  for (const uint32_t word : source.words) hash = (hash ^ word) * 16777619U;
  return fmt::format("{}-{:08x}", name_of(source.stage), hash);
}

}  // namespace

Lowering::Lowering(const Binary& binary, const wire::ShaderSource& source, bool is_debugged,
                   Lowered& out)
    : binary_(binary),
      source_(source),
      is_debugged_(is_debugged),
      out_(out),
      function_(out.function),
      interface_(out.interface),
      entry_point_(find_entry_point(binary, source)),
      tag_(tag_of(source)),
      declared_(binary, source.constants),
      map_(binary, source.folder, tag_ + ".spvasm"),
      shapes_(binary, out.description.shapes),
      code_(out.function) {}

void Lowering::run() {
  const Statement& entry = binary_.definition(entry_point_[1]);
  const std::string& path = map_.line_of(entry).file->path;
  interface_.name = map_.is_disassembly() ? tag_ : path.substr(path.rfind('/') + 1);
  function_.name = keep(fmt::format("{}::{}", interface_.name, source_.entry));
  Scope& scope = out_.description.entry;
  scope.function = identifier(source_.entry);
  Call call{.scope = &scope};
  call_ = &call;
  read_modes();

  set_place(map_.line_of(entry), true);
  code_.text = keep("(start of the invocation)");
  begin_invocation();
  lower_body(entry, call, {});
  set_place(map_.end_of(entry));
  code_.text = keep("(end of the invocation)");
  end_invocation();
  scope.end = code_.position();
  code_.finish();
  interface_.argument_bytes = function_.argument_bytes;
}

void Lowering::lower(const Statement& statement) {
  switch (statement.opcode) {
    case spv::OpLine:
    case spv::OpNoLine:
    case spv::OpNop:
    case spv::OpSelectionMerge:
    case spv::OpLoopMerge:
      return;
    default:
      if (!binary_.instruction_set(statement).starts_with("NonSemantic.")) break;
      if (const auto assignment = is_debugged_ ? map_.assignment_in(statement) : std::nullopt) {
        follow_assignment(assignment->first, assignment->second);
      }
      return;
  }
  set_place(map_.line_of(statement));
  code_.text = keep(std::string(statement.text));
  const uint32_t before = code_.position();
  if (binary_.instruction_set(statement) == "GLSL.std.450") {
    lower_glsl(statement);
  } else if (!lower_control(statement) && !lower_memory(statement) && !lower_atomic(statement) &&
             !lower_arithmetic(statement) && !lower_conversion(statement) &&
             !lower_composite(statement) && !lower_product(statement) &&
             !lower_subgroup(statement) && !lower_image(statement) && !lower_sampling(statement)) {
    refuse(statement);
  }
  if (!map_.is_disassembly() || !is_debugged_) return;
  // So that each line can be stopped at, and its value printed.
  const bool is_declaration =
      statement.opcode == spv::OpLabel || statement.opcode == spv::OpVariable;
  if (code_.position() == before && !is_declaration) code_.emit({});
  if (values_.contains(statement.result)) show_value(statement);
}

// The debugger takes column 0 for the mark of a prologue.
void Lowering::set_place(SourceMap::Line line, bool is_prologue) {
  const auto [path, is_new_file] = paths_.try_emplace(line.file);
  if (is_new_file) out_.description.files.push_back(path->second = keep(line.file->path));
  const auto [known, is_new] =
      locations_.try_emplace({line, call_->site, is_prologue}, function_.locations.size());
  if (is_new) {
    function_.locations.push_back(
        {path->second, line.number, is_prologue ? 0U : 1U, call_->name, call_->site});
  }
  code_.location = known->second;
}

std::string_view Lowering::keep(std::string text) {
  return out_.texts.emplace_back(std::move(text));
}

ir::Type Lowering::held_as(const Type& scalar) {
  if (scalar.kind == Kind::Bool) return ir::Type::Pred;
  if (scalar.kind == Kind::Float) return scalar.bits == 64 ? ir::Type::F64 : ir::Type::F32;
  return scalar.bits == 64 ? ir::Type::U64 : ir::Type::U32;
}

Value Lowering::value(Id id) {
  if (const auto found = values_.find(id); found != values_.end()) return found->second;
  if (const auto found = pointers_.find(id); found != pointers_.end()) {
    const Pointer& at = found->second;
    if (!at.displacement) refuse("variable pointers");
    return {Num(&code_, at.base, ir::Type::U64) + code_.bits(at.offset, ir::Type::U64) -
            *at.displacement};
  }
  const Declarations::Constant* constant = declared_.constant(id);
  if (constant == nullptr) refuse(binary_.definition(id));
  Value made;
  Layout{&declared_.type_of(id)}.for_each_scalar(0, [&](const Type& type, uint64_t) {
    const uint64_t bits = constant->at(made.size());
    const bool is_half = type.kind == Kind::Float && type.bits == 16;
    made.push_back(
        is_half ? code_.number(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)), ir::Type::F32)
                : code_.bits(bits, held_as(type)));
  });
  return made;
}

Value Lowering::signed_value(Id id) {
  const uint32_t bits = declared_.type_of(id).component().bits;
  return each(value(id), [&](const Num& one) {
    return bits < 32 ? (one << (32 - bits)).as_signed() >> (32 - bits) : one.as_signed();
  });
}

Value Lowering::new_value(const Type& type) {
  Value made;
  if (type.scalars == 0) return made;
  Layout{&type}.for_each_scalar(
      0, [&](const Type& one, uint64_t) { made.push_back(code_.new_register(held_as(one))); });
  return made;
}

void Lowering::assign(const Value& target, const Value& source) {
  for (size_t i = 0; i < target.size(); ++i) code_.assign(target[i], source.at(i));
}

void Lowering::define(const Statement& statement, Value value) {
  size_t at = 0;
  Layout{&result_type(statement)}.for_each_scalar(0, [&](const Type& type, uint64_t) {
    Num& one = value.at(at++);
    one = one.code != nullptr ? one.as(held_as(type)) : code_.number(one.literal, held_as(type));
  });
  value.resize(at);
  defined_scalars_ += at;
  if (defined_scalars_ > kMostDefinedScalars) refuse("over 8 million numbers, once inlined");
  values_[statement.result] = std::move(value);
  pointers_.erase(statement.result);
}

void Lowering::define_fitted(const Statement& statement, Value value) {
  size_t at = 0;
  Layout{&result_type(statement)}.for_each_scalar(0, [&](const Type& type, uint64_t) {
    Num& one = value.at(at++);
    if (type.bits >= 32 || one.code == nullptr) return;
    one = type.kind == Kind::Float ? from_half(to_half(one)) : one & low_bits(~0U, type.bits);
  });
  define(statement, std::move(value));
}

void Lowering::show_value(const Statement& statement) {
  const Layout layout{&result_type(statement)};
  const Value& shown = values_.at(statement.result);
  Symbol symbol{.name = map_.name_of(statement.result),
                .home = Symbol::Home::Operands,
                .is_parameter = statement.opcode == spv::OpFunctionParameter};
  bool is_plain = !symbol.name.empty();
  uint64_t end = 0;
  layout.for_each_scalar(0, [&](const Type& type, uint64_t offset) {
    is_plain &= offset == end && (type.kind != Kind::Float || type.bits != 16);
    end = offset + type.bits / 8;
    symbol.pieces.push_back({shown[symbol.pieces.size()].operand, type.bits / 8});
  });
  if (!is_plain) return;
  symbol.shape = shapes_.of(layout);
  call_->scope->symbols.push_back(std::move(symbol));
  call_->declared.push_back(statement.result);
}

Value zip(const Value& a, const Value& b,
          const std::function<Num(const Num&, const Num&)>& operation) {
  Value result;
  for (size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    result.push_back(operation(a.at(a.size() == 1 ? 0 : i), b.at(b.size() == 1 ? 0 : i)));
  }
  return result;
}

Value each(Value a, const std::function<Num(const Num&)>& operation) {
  for (Num& one : a) one = operation(one);
  return a;
}

Num dot(std::span<const Num> a, std::span<const Num> b) {
  Num sum = a[0] * b[0];
  for (size_t i = 1; i < a.size(); ++i) sum = sum + a[i] * b[i];
  return sum;
}

}  // namespace wg::spirv
