#include "ptx/declaration.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "ptx/constant.h"
#include "ptx/initialiser.h"
#include "ptx/spelling.h"

namespace wg::ptx {
namespace {

constexpr uint64_t kMaxAlignment = uint64_t{1} << 24;

constexpr Spelling<StateSpace> kSpaces[] = {
    {".reg", StateSpace::Register},  {".param", StateSpace::Parameter},
    {".local", StateSpace::Local},   {".shared", StateSpace::Shared},
    {".global", StateSpace::Global}, {".const", StateSpace::Constant}};

constexpr Spelling<uint32_t> kVectors[] = {{".v2", 2}, {".v4", 4}, {".v8", 8}};

uint32_t read_alignment(Lexer& lexer) {
  const uint64_t alignment = read_count(lexer, kMaxAlignment, "an alignment");
  if (!std::has_single_bit(alignment)) lexer.fail("an alignment has to be a power of two");
  return alignment;
}

// What a `.ptr` says is about the memory that it points to, and only helps an optimiser.
void skip_pointer_attributes(Lexer& lexer) {
  if (at_declaration(lexer)) lexer.next();
  if (lexer.accept(".align")) read_alignment(lexer);
}

// Everything before the first name.
Declaration read_element_type(Lexer& lexer) {
  const auto space = meaning_of(lexer.peek().text, kSpaces);
  if (!space) lexer.fail_expecting("a state space");
  lexer.next();
  Declaration element{.space = *space};
  bool is_opaque = false;
  while (lexer.at(Token::Kind::Dotted)) {
    const std::string_view word = lexer.next().text;
    if (const auto type = ir::type_named(word.substr(1))) {
      element.type = *type;
    } else if (word == ".align") {
      element.alignment = read_alignment(lexer);
    } else if (const auto parts = meaning_of(word, kVectors); parts && element.parts == 1) {
      element.parts = *parts;
    } else if (word == ".b128" && element.parts == 1) {
      element.type = ir::Type::B64;
      element.parts = 2;
    } else if (word == ".ptr") {
      skip_pointer_attributes(lexer);
    } else if (word == ".attribute") {
      for (const char* part : {"(", ".managed", ")"}) lexer.expect(part);
      element.is_managed = true;
    } else if (word == ".texref" || word == ".samplerref" || word == ".surfref") {
      is_opaque = true;
    } else {
      lexer.fail(fmt::format("`{}` is not known in a declaration", word));
    }
  }
  if (element.type == ir::Type::None && !is_opaque) lexer.fail_expecting("a type");
  element.size = ir::bytes_of(element.type) * element.parts;
  element.alignment = std::max<uint32_t>(element.alignment, element.size);
  return element;
}

// The lengths of an array, outermost first. Only that one may be left out.
std::vector<uint64_t> read_lengths(Lexer& lexer, Declaration& declaration) {
  std::vector<uint64_t> lengths;
  while (lexer.accept("[")) {
    if (lengths.size() == kMaxNesting) {
      lexer.fail(fmt::format("an array has more than {} dimensions", kMaxNesting));
    }
    if (lengths.empty() && lexer.at("]")) declaration.is_unsized = true;
    const uint64_t length = lengths.empty() && lexer.at("]") ? 1 : read_integer(lexer);
    if (__builtin_mul_overflow(declaration.size, length, &declaration.size) ||
        declaration.size > kMaxVariableBytes) {
      lexer.fail(fmt::format("a variable is larger than the limit of {} bytes", kMaxVariableBytes));
    }
    lengths.push_back(length);
    lexer.expect("]");
  }
  return lengths;
}

Declaration read_declarator(Lexer& lexer, Declaration declaration) {
  declaration.position = lexer.position();
  declaration.name = lexer.expect_name();
  if (lexer.accept("<")) {
    declaration.range = read_count(lexer, kMaxRegistersInRange, "a count of registers");
    lexer.expect(">");
    return declaration;
  }
  std::vector<uint64_t> lengths = read_lengths(lexer, declaration);
  if (!lexer.accept("=")) {
    if (declaration.is_unsized) declaration.size = 0;
  } else if (declaration.space != StateSpace::Global && declaration.space != StateSpace::Constant) {
    lexer.fail("only .global and .const variables can have a first value");
  } else if (declaration.type == ir::Type::None) {
    lexer.skip_block();
  } else {
    if (declaration.parts > 1) lengths.push_back(declaration.parts);
    read_initialiser(lexer, lengths, declaration);
  }
  return declaration;
}

}  // namespace

bool at_declaration(const Lexer& lexer) {
  return lexer.at(Token::Kind::Dotted) && meaning_of(lexer.peek().text, kSpaces);
}

std::vector<Declaration> read_declarations(Lexer& lexer) {
  const Declaration element = read_element_type(lexer);
  std::vector<Declaration> declarations;
  uint64_t initialised = 0;
  do {
    declarations.push_back(read_declarator(lexer, element));
    check_initialised(lexer, initialised += declarations.back().initial.size());
  } while (lexer.accept(","));
  lexer.expect(";");
  return declarations;
}

std::vector<Declaration> read_parameters(Lexer& lexer) {
  std::vector<Declaration> parameters;
  if (!lexer.accept("(") || lexer.accept(")")) return parameters;
  do {
    if (!lexer.at(".param") && !lexer.at(".reg")) lexer.fail_expecting("`.param` or `.reg`");
    parameters.push_back(read_declarator(lexer, read_element_type(lexer)));
    if (parameters.back().range) lexer.fail("a parameter cannot be a range of names");
  } while (lexer.accept(","));
  lexer.expect(")");
  return parameters;
}

}  // namespace wg::ptx
