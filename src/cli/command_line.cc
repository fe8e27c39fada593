#include "cli/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <map>

#include "cli/gpu/gpu_options.h"
#include "cli/options.h"
#include "cli/prof/prof_options.h"
#include "cli/sanitizer_options.h"
#include "cli/syntax/generated.h"
#include "cli/syntax/mistakes.h"
#include "cli/syntax/syntax.h"
#include "error/error.h"
#include "gpu/installation.h"

namespace wg::cli {
namespace {

using Command = Request::Command;
using Words = std::vector<std::string>;

constexpr std::array<std::string_view, 2> kSanitizerNames = {"compute-sanitizer", "cuda-memcheck"};

constexpr const char* kGenerateOption = "--generate";
constexpr const char* kGeneratedKinds = "man|bash|zsh|fish";

// Shows the words that are passed on, of which CLI11 knows nothing, in the usage line.
class UsageFormatter : public CLI::Formatter {
 public:
  explicit UsageFormatter(std::string passed_on) : passed_on_(std::move(passed_on)) {}

  std::string make_usage(const CLI::App* /*app*/, std::string name) const override {
    return fmt::format("Usage: {} [options] {}\n", name, passed_on_);
  }

 private:
  std::string passed_on_;
};

// CLI11 only gathers the values, as they were typed.
CLI::Option* declare(CLI::App& app, const char* names, const char* value, const char* help) {
  if (value == nullptr) return app.add_flag(names)->description(help)->disable_flag_override();
  return app.add_option(names)->description(help)->type_name(value)->take_all();
}

const CLI::Option& declared(const CLI::App& app, std::string_view names) {
  return *app.get_option(std::string(names.substr(0, names.find(','))));
}

void add_command(CLI::App& app, const CommandSyntax& syntax) {
  CLI::App& added = *app.add_subcommand(syntax.name, syntax.summary);
  added.group("Commands")
      ->footer(fmt::format("{}\n\nExamples:\n{}", syntax.notes, syntax.examples))
      ->formatter(std::make_shared<UsageFormatter>(syntax.operands));
  for (const OptionGroup& group : syntax.groups) {
    for (const Option& option : group.options) {
      declare(added, option.names, option.value, option.help)->group(group.heading);
    }
  }
  if (syntax.command != Command::Check) return;
  for (const SanitizerOption& option : sanitizer_options()) {
    declare(added, option.names, option.values, "")->group("");
  }
}

// A short option's value may be joined to it. All but -j belong to gdb, where there is one.
std::string option_name(const std::string& word, bool for_gdb) {
  if (word.starts_with("--")) return word.substr(0, word.find('='));
  const bool has_value = word.size() > 2 && word[2] >= '0' && word[2] <= '9';
  return word.starts_with("-j") || (has_value && !for_gdb) ? word.substr(0, 2) : word;
}

// Returns how many words at the start are the command's name, our options and their values. As
// `report` passes nothing on, its options may follow its files, and are moved to the front.
size_t gather_own_words(const CLI::App& command, Words& words) {
  const CommandSyntax& syntax = *find_command(command.get_name());
  const bool for_gdb = syntax.command == Command::Gdb;
  size_t own = 1;
  for (size_t at = 1; at < words.size() && words[at] != "--";) {
    const std::string& word = words[at];
    if (!word.starts_with('-')) {
      if (syntax.passes_words_on()) break;
      ++at;
      continue;
    }
    const std::string name = option_name(word, for_gdb);
    const CLI::Option* option = command.get_option_no_throw(name);
    if (option == nullptr) {
      if (!for_gdb) refuse_option(syntax, word.substr(0, word.find('=')));
      refuse_if_mistyped(syntax, name);
      break;
    }
    if (word == name + '=') throw InputError(fmt::format("{} needs a value after its =.", name));
    const bool has_next = name == word && option->get_items_expected_max() > 0;
    const size_t end = std::min(at + (has_next ? 2 : 1), words.size());
    std::rotate(words.begin() + own, words.begin() + at, words.begin() + end);
    own += end - at;
    at = end;
  }
  return own;
}

bool is_sanitizers_option(const CLI::App& app, const std::string& word) {
  const std::string name = option_name(word, false);
  const CLI::Option* option = app.get_subcommand("check")->get_option_no_throw(name);
  return is_shared_with_sanitizer(name) || (option != nullptr && option->get_group().empty());
}

void apply_sanitizer_options(Request& request, const CLI::App& check, bool is_called_so) {
  std::map<std::string, std::string> given;
  for (const SanitizerOption& known : sanitizer_options()) {
    const CLI::Option& option = declared(check, known.names);
    if (!option.empty()) given["--" + option.get_lnames()[0]] = option.results().back();
  }
  if (is_called_so || !given.empty()) stand_in_for_sanitizer(request, given);
}

// In the order in which they were typed. Returns their names.
Words apply_options(Request& request, const CommandSyntax& syntax, const CLI::App& parsed) {
  std::map<const CLI::Option*, Option> known;
  for (const Option& option : syntax.options()) known[&declared(parsed, option.names)] = option;
  std::map<const CLI::Option*, size_t> times;
  Words names;
  for (const CLI::Option* option : parsed.parse_order()) {
    if (!known.contains(option)) continue;
    names.push_back("--" + option->get_lnames()[0]);
    known[option].apply(request, {names.back(), option->results().at(times[option]++)});
  }
  return names;
}

// The text keeps out of the way of a report or a profile that is piped on.
void move_text_aside(Request& request) {
  const auto is_piped = [](const auto& output) {
    return output.second == "-" || output.second == "/dev/stdout";
  };
  if (request.reporting.log == "-" && (std::ranges::any_of(request.reporting.outputs, is_piped) ||
                                       std::ranges::any_of(request.profiling.outputs, is_piped))) {
    request.reporting.log = "/dev/stderr";
  }
}

// Only a process on the real GPU can be joined later.
bool is_attaching(const Words& gdb_words) {
  const auto end = std::ranges::find_if(
      gdb_words, [](const std::string& word) { return word == "--args" || word == "-args"; });
  return std::any_of(gdb_words.begin(), end, [](const std::string& word) {
    const std::string name = word.substr(0, word.find('='));
    return name == "-p" || name == "--p" || name == "-pid" || name == "--pid";
  });
}

Request make_request(const CLI::App& parsed, Words rest, bool as_sanitizer, bool as_nvprof) {
  const CommandSyntax& syntax = *find_command(parsed.get_name());
  const Command command = syntax.command;
  Request request{.command = command, .workers = default_workers(), .words = std::move(rest)};
  const auto dashes = std::ranges::find(request.words, "--");
  if (dashes != request.words.end() &&
      (dashes == request.words.begin() || command == Command::Report)) {
    request.words.erase(dashes);
  }
  if (command == Command::Report) request.reporting = {.log = "-", .error_exitcode = 0};
  if (command == Command::Check) apply_sanitizer_options(request, parsed, as_sanitizer);
  request.profiling.is_nvprof = as_nvprof;
  const Words given = apply_options(request, syntax, parsed);
  if (command == Command::Prof || command == Command::Report) settle_profiling(request, given);
  if (command == Command::Gdb && is_attaching(request.words) &&
      (!request.remote.empty() || !gpu::why_no_gpu())) {
    request.profiling.gpu = Profiling::Gpu::Real;
  }
  settle_real_gpu(request, given);
  move_text_aside(request);

  if (!request.copied.empty() && request.remote.empty()) {
    throw InputError("--copy has nowhere to copy to.\n  Add `--remote HOST`.");
  }
  const bool needs_words = command == Command::Run || command == Command::Check ||
                           command == Command::Report ||
                           (command == Command::Prof && !request.profiling.is_query());
  if (!request.words.empty() || !needs_words) return request;
  if (command == Command::Report) {
    throw InputError("which report?\n  Name one or more, as in `warpglass report saved.json`.");
  }
  throw InputError(fmt::format("which program should run?\n  Name it, as in `warpglass {} ./app`.",
                               parsed.get_name()));
}

size_t gather_words_to_parse(CLI::App& app, Words& words) {
  if (words.empty()) throw InputError("a command is needed.\n\n" + app.help());
  const std::string& first = words[0];
  if (find_command(first) != nullptr) return gather_own_words(*app.get_subcommand(first), words);
  if (option_name(first, false) == kGenerateOption) return words.size();
  if (app.get_option_no_throw(first) == nullptr) refuse_command(first);
  return 1;
}

std::string generated(const std::string& kind) {
  switch (choice({kGenerateOption, kind}, kGeneratedKinds)) {
    case 0:
      return manual_page(WARPGLASS_VERSION);
    case 1:
      return bash_completions();
    case 2:
      return zsh_completions();
    default:
      return fish_completions();
  }
}

// `warpglass help check` is `warpglass check --help`, and `warpglass version` is `--version`.
void respell_questions(Words& words) {
  if (words.empty() || (words[0] != "help" && words[0] != "version")) return;
  words =
      words.size() > 1 && words[0] == "help" ? Words{words[1], "--help"} : Words{"--" + words[0]};
}

}  // namespace

std::optional<Request> parse_command_line(std::string_view called_as, Words words) {
  CLI::App app(kProductSummary, "warpglass");
  app.formatter(std::make_shared<UsageFormatter>("COMMAND ..."));
  app.footer(fmt::format("Examples:\n{}\n\n`warpglass COMMAND --help` lists a command's options.",
                         general_examples()));
  app.set_version_flag("-v,--version", "warpglass " WARPGLASS_VERSION,
                       "Print the version and exit");
  const CLI::Option& generate = *declare(app, kGenerateOption, kGeneratedKinds,
                                         "Print the manual page, or a shell's completions");
  for (const CommandSyntax& syntax : command_syntaxes()) add_command(app, syntax);

  Words typed = words;
  typed.emplace(typed.begin(), called_as);
  const std::string_view name = called_as.substr(called_as.rfind('/') + 1);
  if (name == "cuda-gdb") words.insert(words.begin(), "gdb");
  const bool as_nvprof = name == "nvprof";
  if (as_nvprof) {
    const bool asks_version = !words.empty() && (words[0] == "-V" || words[0] == "--version");
    words.insert(words.begin(), asks_version ? "--version" : "prof");
  }
  const std::string first = words.empty() ? "" : words[0];
  const bool as_sanitizer =
      first != "-v" && first != "--version" &&
      (std::ranges::count(kSanitizerNames, name) != 0 || is_sanitizers_option(app, first));
  if (as_sanitizer) words.insert(words.begin(), "check");
  respell_questions(words);

  const size_t own = gather_words_to_parse(app, words);
  try {
    app.parse(Words(words.rend() - own, words.rend()));
  } catch (const CLI::Success& asked) {
    app.exit(asked);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}.\n  See `warpglass {}--help`.", error.what(),
                                 find_command(words[0]) == nullptr ? "" : words[0] + ' '));
  }
  if (!generate.empty()) {
    fmt::print("{}", generated(generate.results().back()));
    return std::nullopt;
  }
  Request request = make_request(*app.get_subcommand(words[0]), {words.begin() + own, words.end()},
                                 as_sanitizer, as_nvprof);
  request.typed = std::move(typed);
  return request;
}

}  // namespace wg::cli
