#include "ptx/lower/statement.h"

#include <algorithm>
#include <utility>

namespace wg::ptx {
namespace {

constexpr size_t kMaxModifiers = 32;

constexpr std::string_view kCacheHints[] = {
    // clang-format off
    "ca", "cg", "cs", "lu", "wb", "wt", "nc",
    "L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last",
    "L1::no_allocate",
    "L2::evict_normal", "L2::evict_unchanged", "L2::evict_first", "L2::evict_last",
    "L2::64B", "L2::128B", "L2::256B",
    // clang-format on
};

Constant displacement(Lexer& lexer) {
  return {Constant::Kind::Signed, static_cast<uint64_t>(read_displacement(lexer))};
}

Term read_scalar(Lexer& lexer) {
  if (lexer.accept("_")) return {.kind = Term::Kind::Sink};
  const size_t begin = lexer.position();
  const bool negated = lexer.accept("!");
  const bool is_minus = !negated && lexer.accept("-");
  if (!lexer.at(Token::Kind::Name) || at_constant(lexer)) {
    lexer.seek(begin);
    if (!at_constant(lexer)) lexer.fail_expecting("an operand");
    return {.kind = Term::Kind::Constant, .constant = read_constant(lexer)};
  }
  require(!is_minus);
  Term term{.negated = negated, .name = lexer.next().text};
  if (lexer.at(Token::Kind::Dotted)) term.component = lexer.next().text;
  require(!lexer.at("["));
  term.constant = displacement(lexer);
  return term;
}

Term read_list(Lexer& lexer, Term::Kind kind, std::string_view close) {
  Term list{.kind = kind};
  if (kind == Term::Kind::Group && lexer.accept(close)) return list;
  do {
    list.items.push_back(read_scalar(lexer));
  } while (lexer.accept(","));
  lexer.expect(close);
  return list;
}

Term read_address(Lexer& lexer) {
  Term address{.kind = Term::Kind::Address};
  if (at_constant(lexer)) {
    address.constant.bits = read_integer(lexer);
  } else {
    address.name = lexer.expect_name();
    if (lexer.at(Token::Kind::Dotted)) address.component = lexer.next().text;
    address.constant = displacement(lexer);
  }
  while (lexer.accept(",")) {
    address.items.push_back(lexer.accept("{") ? read_list(lexer, Term::Kind::Vector, "}")
                                              : read_scalar(lexer));
  }
  lexer.expect("]");
  require(!lexer.at(Token::Kind::Dotted));
  return address;
}

Term read_operand(Lexer& lexer, bool in_call) {
  if (lexer.accept("[")) return read_address(lexer);
  if (in_call && lexer.accept("(")) return read_list(lexer, Term::Kind::Group, ")");
  Term first = lexer.accept("{") ? read_list(lexer, Term::Kind::Vector, "}") : read_scalar(lexer);
  if (!lexer.accept("|")) return first;
  return {.kind = Term::Kind::Pair, .items = {std::move(first), read_scalar(lexer)}};
}

}  // namespace

bool Modifiers::has(std::string_view word) const {
  return std::ranges::find(words_, word) != words_.end();
}

bool Modifiers::take(std::string_view word) {
  const auto found = std::ranges::find(words_, word);
  if (found == words_.end()) return false;
  words_.erase(found);
  return true;
}

std::string_view Modifiers::take_if(bool (*test)(std::string_view)) {
  const auto found = std::ranges::find_if(words_, test);
  if (found == words_.end()) return {};
  const std::string_view word = *found;
  words_.erase(found);
  return word;
}

ir::Type Modifiers::take_type() {
  for (auto word = words_.begin(); word != words_.end(); ++word) {
    if (const auto type = ir::type_named(*word)) {
      words_.erase(word);
      return *type;
    }
  }
  return ir::Type::None;
}

void Modifiers::take_cache_hints() {
  std::erase_if(words_, [](std::string_view word) {
    return std::ranges::find(kCacheHints, word) != std::end(kCacheHints);
  });
}

Statement read_statement(Lexer& lexer, std::string_view opcode) {
  Statement statement{.opcode = opcode};
  for (size_t count = 0; lexer.at(Token::Kind::Dotted); ++count) {
    require(count < kMaxModifiers);
    statement.modifiers.add(lexer.next().text.substr(1));
  }
  if (lexer.at(";")) return statement;
  statement.operands.reserve(4);
  do {
    statement.operands.push_back(read_operand(lexer, opcode == "call"));
  } while (lexer.accept(","));
  if (!lexer.at(";")) lexer.fail_expecting("`,` or `;`");
  return statement;
}

}  // namespace wg::ptx
