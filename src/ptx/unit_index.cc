#include "ptx/unit_index.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <utility>

#include "error/error.h"
#include "ptx/bytes.h"
#include "ptx/constant.h"
#include "ptx/initialiser.h"
#include "ptx/spelling.h"

namespace wg::ptx {
namespace {

constexpr std::pair<uint32_t, uint32_t> kNewestVersion{9, 2};
constexpr uint64_t kMaxDimension = 1U << 20;

constexpr Spelling<Linkage> kLinkages[] = {{".extern", Linkage::Extern},
                                           {".visible", Linkage::Visible},
                                           {".weak", Linkage::Weak},
                                           {".common", Linkage::Common}};

// Directives of a function that only guide ptxas.
constexpr std::string_view kTuningDirectives[] = {
    ".minnctapersm", ".maxnctapersm",        ".maxnreg", ".local_maxnreg", ".noreturn",
    ".abi_preserve", ".abi_preserve_control"};

// A quick test that errs towards yes. In `ld.global.u32` the word follows no blank.
bool may_declare(std::string_view body, std::string_view space) {
  const char* at = body.data();
  while ((at = search({at, body.end()}, space)) != nullptr) {
    if (std::string_view(" \t\r\n;:{}/").find(at[-1]) != std::string_view::npos) return true;
    at += space.size();
  }
  return false;
}

class Indexer {
 public:
  explicit Indexer(std::string_view text) : lexer_(text), index_{.text = text} {}

  UnitIndex run() && {
    read_version();
    while (!lexer_.at(Token::Kind::End)) read_directive();
    return std::move(index_);
  }

 private:
  void read_version() {
    lexer_.expect(".version");
    const std::string_view text = lexer_.peek().text;
    uint32_t major = 0;
    uint32_t minor = 0;
    const char* dot = std::from_chars(text.begin(), text.end(), major).ptr;
    if (dot == text.end() || *dot != '.' ||
        std::from_chars(dot + 1, text.end(), minor).ptr != text.end()) {
      lexer_.fail_expecting("a version");
    }
    check_version(major, minor);
    lexer_.next();
  }

  void read_directive() {
    if (lexer_.accept(".target")) return read_target();
    if (lexer_.accept(".file")) return read_file();
    if (lexer_.accept(".section")) return read_section();
    if (lexer_.accept(".alias")) return read_alias();
    if (lexer_.accept(".pragma")) return skip_pragma();
    if (lexer_.accept(".address_size")) return lexer_.expect("64");
    const auto linkage = meaning_of(lexer_.peek().text, kLinkages);
    if (linkage) lexer_.next();
    if (lexer_.at(".entry") || lexer_.at(".func")) {
      read_function(linkage.value_or(Linkage::Private));
    } else if (lexer_.at(".global") || lexer_.at(".const") || lexer_.at(".shared")) {
      read_variables(lexer_, linkage.value_or(Linkage::Private), std::nullopt);
    } else {
      lexer_.fail_expecting("a directive");
    }
  }

  void read_target() {
    do {
      const std::string_view word = lexer_.expect_name();
      if (word == "debug") index_.is_debug_build = true;
      if (word.starts_with("sm_") || word.starts_with("compute_")) {
        std::from_chars(word.begin() + word.find('_') + 1, word.end(), index_.architecture);
      }
    } while (lexer_.accept(","));
  }

  void read_file() {
    const uint64_t number = read_count(lexer_, UINT32_MAX, "a file's number");
    std::string path = lexer_.expect_string();
    // Clang gives the folder and the name apart.
    if (lexer_.at(Token::Kind::String)) {
      const std::string name = lexer_.expect_string();
      path = name.starts_with('/') ? name : path + '/' + name;
    }
    index_.files[number] = std::move(path);
    while (lexer_.accept(",")) read_integer(lexer_);  // Its time and size.
  }

  void read_section() {
    if (!lexer_.at(Token::Kind::Dotted) && !lexer_.at(Token::Kind::Name)) {
      lexer_.fail_expecting("a section's name");
    }
    const std::string_view name = lexer_.next().text;
    index_.sections.push_back({name, lexer_.skip_block()});
  }

  void read_alias() {
    const auto declared = function_slots_.find(lexer_.expect_name());
    if (declared == function_slots_.end() || index_.functions[declared->second].body) {
      lexer_.fail("an alias has to be declared as a function with no body");
    }
    lexer_.expect(",");
    index_.functions[declared->second].alias_of = lexer_.expect_name();
    lexer_.expect(";");
  }

  void skip_pragma() {
    lexer_.skip_statement();
    lexer_.next();
  }

  void read_variables(Lexer& lexer, Linkage linkage, std::optional<size_t> inside) {
    for (Declaration& declaration : read_declarations(lexer)) {
      if (declaration.range) lexer.fail_at(declaration.position, "only registers come in ranges");
      check_initialised(lexer, initialised_bytes_ += declaration.initial.size());
      index_.variables.push_back({std::move(declaration), linkage, inside});
    }
  }

  void read_function(Linkage linkage) {
    FunctionHeader header{.linkage = linkage, .is_kernel = lexer_.next().text == ".entry"};
    header.signature.results = read_parameters(lexer_);
    header.position = lexer_.position();
    header.name = lexer_.expect_name();
    header.signature.parameters = read_parameters(lexer_);
    // A frame has a fixed size, so it has no room for a parameter whose size each call chooses.
    if (std::ranges::any_of(header.signature.parameters, &Declaration::is_unsized)) {
      header.unsupported = "a variadic device function, one that takes `...`";
    }
    while (lexer_.at(Token::Kind::Dotted)) read_function_directive(header);
    if (!lexer_.accept(";")) {
      header.body = lexer_.position();
      hoist_variables(*header.body, lexer_.skip_block());
    }
    add_function(std::move(header));
  }

  void read_function_directive(FunctionHeader& header) {
    const size_t begin = lexer_.position();
    const std::string_view word = lexer_.next().text;
    if (word == ".pragma") return skip_pragma();
    uint32_t sizes[3] = {1, 1, 1};
    for (size_t i = 0; i < 3 && (i == 0 ? lexer_.at(Token::Kind::Number) : lexer_.accept(","));) {
      sizes[i++] = read_count(lexer_, kMaxDimension, "a size");
    }
    const uint64_t product = uint64_t{sizes[0]} * sizes[1] * sizes[2];
    if (word == ".maxntid") {
      header.max_threads = std::min<uint64_t>(product, UINT32_MAX);
    } else if (word == ".reqntid") {
      std::ranges::copy(sizes, header.required_threads);
    } else if (word == ".reqnctapercluster") {
      std::ranges::copy(sizes, header.cluster.required);
    } else if (word == ".maxclusterrank") {
      header.cluster.most_blocks = sizes[0];
    } else if (word == ".explicitcluster") {
      header.cluster.is_needed = true;
    } else if (std::ranges::find(kTuningDirectives, word) == std::end(kTuningDirectives)) {
      header.unsupported = lexer_.text_since(begin);
    }
  }

  void add_function(FunctionHeader header) {
    const auto [slot, is_new] = function_slots_.try_emplace(header.name, index_.functions.size());
    if (is_new) return index_.functions.push_back(std::move(header));
    FunctionHeader& earlier = index_.functions[slot->second];
    if (earlier.body && header.body) {
      lexer_.fail_at(header.position, fmt::format("`{}` is defined twice", header.name));
    }
    if (header.body) earlier = std::move(header);
  }

  // A function's own .global and .const variables need their places before it is ever read.
  void hoist_variables(size_t open, std::string_view body) {
    if (!may_declare(body, ".global") && !may_declare(body, ".const")) return;
    Lexer lexer(index_.text.substr(0, open + 1 + body.size()), open + 1);
    for (Token::Kind before = Token::Kind::End; !lexer.at(Token::Kind::End);) {
      const bool is_modifier = before == Token::Kind::Name || before == Token::Kind::Dotted;
      if (!is_modifier && (lexer.at(".global") || lexer.at(".const"))) {
        read_variables(lexer, Linkage::Private, open);
      } else {
        before = lexer.next().kind;
      }
    }
  }

  Lexer lexer_;
  UnitIndex index_;
  uint64_t initialised_bytes_ = 0;
  std::unordered_map<std::string_view, size_t> function_slots_;
};

}  // namespace

UnitIndex index_unit(std::string_view text) { return Indexer(text).run(); }

void check_version(uint32_t major, uint32_t minor) {
  if (std::pair(major, minor) <= kNewestVersion) return;
  throw InputError(
      fmt::format("the PTX is of version {}.{}, and the newest that Warpglass reads is {}.{}.\n"
                  "  Build the program with CUDA 13.2 or older, or get a newer Warpglass.",
                  major, minor, kNewestVersion.first, kNewestVersion.second));
}

}  // namespace wg::ptx
