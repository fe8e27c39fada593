#include "cli/syntax/mistakes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "cli/words.h"
#include "error/error.h"

namespace wg::cli {
namespace {

using Names = std::vector<std::string_view>;

// What people who know other tools may type.
constexpr std::pair<std::string_view, std::string_view> kSynonyms[] = {
    {"debug", "gdb"}, {"memcheck", "check"}, {"racecheck", "check"}, {"nvprof", "prof"}};

// Whether so many letters added, dropped, changed or swapped with the next make one into the other.
bool is_within(size_t slips, std::string_view typed, std::string_view name) {
  while (!typed.empty() && !name.empty() &&
         std::tolower(static_cast<unsigned char>(typed[0])) == name[0]) {
    typed.remove_prefix(1);
    name.remove_prefix(1);
  }
  if (typed.empty() || name.empty()) return typed.size() + name.size() <= slips;
  if (slips-- == 0) return false;
  const bool is_swapped =
      typed.size() > 1 && name.size() > 1 && typed[0] == name[1] && typed[1] == name[0];
  return is_within(slips, typed.substr(1), name) || is_within(slips, typed, name.substr(1)) ||
         is_within(slips, typed.substr(1), name.substr(1)) ||
         (is_swapped && is_within(slips, typed.substr(2), name.substr(2)));
}

// Empty if none is like it.
std::string_view likeliest(std::string_view typed, const Names& names) {
  constexpr size_t kShortestStem = 4;
  constexpr size_t kShortestWithTwoSlips = 7;
  for (const std::string_view name : names) {
    if (is_within(1, typed, name)) return name;
  }
  for (const std::string_view name : names) {
    const bool shares_stem = std::min(typed.size(), name.size()) >= kShortestStem &&
                             (name.starts_with(typed) || typed.starts_with(name));
    if (shares_stem || (typed.size() >= kShortestWithTwoSlips &&
                        is_within(2, typed, name.substr(0, typed.size() + 2)))) {
      return name;
    }
  }
  return {};
}

Names long_options_of(const CommandSyntax& command) {
  Names names = {"--help"};
  for (const Option& option : command.shown_options()) {
    for (const std::string_view name : parts_of(option.names, ',')) {
      if (name.starts_with("--")) names.push_back(name);
    }
  }
  return names;
}

Names commands_with(std::string_view option) {
  Names names;
  for (const CommandSyntax& command : command_syntaxes()) {
    if (command.shows_option(option)) names.emplace_back(command.name);
  }
  return names;
}

std::string listed(const Names& names) {
  std::string text;
  for (size_t at = 0; at < names.size(); ++at) {
    text += fmt::format("{}`{}`", at == 0 ? "" : at + 1 < names.size() ? ", " : " and ", names[at]);
  }
  return text;
}

std::string command_advice(std::string_view word) {
  if (const Names owners = commands_with(word.substr(0, word.find('='))); !owners.empty()) {
    return fmt::format("Options go after the command, as in `warpglass {} {} ...`.", owners[0],
                       word);
  }
  if (word.find_first_of("./") != word.npos) {
    return fmt::format("Say `warpglass run {}`, or `check`, `gdb` or `prof` in place of `run`.",
                       word);
  }
  Names commands;
  for (const CommandSyntax& command : command_syntaxes()) commands.emplace_back(command.name);
  Names names = commands;
  names.insert(names.end(), {"--help", "--version", "--generate"});
  std::string_view meant = likeliest(word, names);
  for (const auto& [synonym, name] : kSynonyms) {
    if (word == synonym) meant = name;
  }
  return meant.empty() ? fmt::format("The commands are {}.", listed(commands))
                       : fmt::format("Did you mean `{}`?", meant);
}

}  // namespace

void refuse_command(std::string_view word) {
  throw InputError(fmt::format("`{}` is not a command.\n  {}\n  See `warpglass --help`.", word,
                               command_advice(word)));
}

void refuse_option(const CommandSyntax& command, std::string_view name) {
  std::string advice;
  if (const std::string_view meant = likeliest(name, long_options_of(command)); !meant.empty()) {
    advice += fmt::format("\n  Did you mean `{}`?", meant);
  }
  if (const Names owners = commands_with(name); !owners.empty() && name.starts_with("--")) {
    advice += fmt::format("\n  `{}` is an option of {}.", name, listed(owners));
  }
  if (advice.empty() && command.shows_option("--nvcc-flags")) {
    advice = "\n  The program's own options go after its name, and nvcc's in --nvcc-flags.";
  }
  throw InputError(fmt::format("`{0}` has no option `{1}`.{2}\n  See `warpglass {0} --help`.",
                               command.name, name, advice));
}

void refuse_if_mistyped(const CommandSyntax& command, std::string_view name) {
  const auto is_near = [name](std::string_view ours) { return is_within(1, name, ours); };
  const Names names = long_options_of(command);
  // gdb takes any start of an option's name, with one dash or two: `-help` and `--hel` are its own.
  if (std::any_of(names.begin() + 1, names.end(), is_near)) refuse_option(command, name);
}

}  // namespace wg::cli
