// Completions for bash, zsh and fish. What an option's value can be follows from that value's name.
#include <fmt/core.h>

#include <algorithm>

#include "cli/syntax/generated.h"
#include "cli/syntax/syntax.h"
#include "cli/words.h"

namespace wg::cli {
namespace {

constexpr const char* kBashScript = R"sh(# Made by `warpglass --generate bash`.
_warpglass() {{
  local word=$2 at option options valued operands mixes
  if ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -W '{commands}--help --version' -- "$word")
    compopt +o default
    return
  fi
  case ${{COMP_WORDS[1]}} in
{cases}  esac
  for ((at = 2; at < COMP_CWORD; at++)); do
    option=${{COMP_WORDS[at]}}
    [[ $option == -* || $mixes ]] || return # The rest is the program's.
    [[ $valued == *" $option "* ]] || continue
    [[ ${{COMP_WORDS[++at]}} == = ]] && ((++at))
  done
  if ((at > COMP_CWORD)); then
    case ${{COMP_WORDS[1]}}$option in
{values}      *) compopt +o default ;;
    esac
  elif [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$options --help" -- "$word")
  else
    mapfile -t COMPREPLY < <(compgen -W "$operands" -- "$word")
  fi
}}
complete -o default -F _warpglass warpglass
)sh";

constexpr const char* kZshScript = R"sh(#compdef warpglass
# Made by `warpglass --generate zsh`.
if ((CURRENT == 2)); then
  local -a all=({commands}
  )
  _describe command all
  return
fi
shift words
((CURRENT--))
case $words[1] in
{cases}esac
)sh";

constexpr const char* kFishHead = R"sh(# Made by `warpglass --generate fish`.
function __warpglass_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end
complete -c warpglass -l help -d 'Show the help'
complete -c warpglass -n __warpglass_command_is -l version -d 'Print the version'
)sh";

bool takes_path(std::string_view value) { return value == "FILE" || value == "PATH"; }

// Separated by blanks. Empty if the value is no choice.
std::string choices_in(std::string value) {
  if (value.find('|') == value.npos) return "";
  std::ranges::replace(value, '|', ' ');
  return value;
}

// In double quotes, which all three shells read alike as long as there is no backtick.
std::string double_quoted(std::string_view text) {
  std::string out = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '$' || letter == '\\') out += '\\';
    if (letter != '`') out += letter;
  }
  return out + '"';
}

// Empty for a value of which nothing is known.
std::string bash_action(const std::string& value) {
  const std::string choices = choices_in(value);
  if (!choices.empty()) {
    return fmt::format(R"(mapfile -t COMPREPLY < <(compgen -W '{}' -- "$word"))", choices);
  }
  if (value == "FOLDER") return "compopt +o default -o dirnames";
  return takes_path(value) ? ":" : "";
}

std::string zsh_action(const std::string& value) {
  const std::string choices = choices_in(value);
  if (!choices.empty()) return '(' + choices + ')';
  if (value == "FOLDER") return "_files -/";
  return takes_path(value) ? "_files" : " ";
}

std::string fish_action(const std::string& value) {
  const std::string choices = choices_in(value);
  if (!choices.empty()) return " -x -a " + double_quoted(choices);
  if (value == "FOLDER") return " -x -a '(__fish_complete_directories)'";
  return takes_path(value) ? " -r" : " -x";
}

std::string zsh_specification(const Option& option, std::string_view name) {
  if (option.value == nullptr) return fmt::format("{}[{}]", name, option.help);
  return fmt::format("*{}{}[{}]:{}:{}", name, name.starts_with("--") ? '=' : '+', option.help,
                     option.value, zsh_action(option.value));
}

}  // namespace

std::string bash_completions() {
  std::string commands;
  std::string cases;
  std::string values;
  for (const CommandSyntax& command : command_syntaxes()) {
    std::string options;
    std::string valued;
    for (const Option& option : command.shown_options()) {
      for (const std::string_view name : parts_of(option.names, ',')) {
        if (name.starts_with("--")) options += fmt::format(" {}", name);
        if (option.value == nullptr) continue;
        valued += fmt::format(" {}", name);
        const std::string action = bash_action(option.value);
        if (!action.empty())
          values += fmt::format("      {}{}) {} ;;\n", command.name, name, action);
      }
    }
    commands += fmt::format("{} ", command.name);
    cases += fmt::format("    {}) options='{}' valued='{} ' operands='{}'{} ;;\n", command.name,
                         options, valued, choices_in(command.choices),
                         command.passes_words_on() ? "" : " mixes=yes");
  }
  return fmt::format(kBashScript, fmt::arg("commands", commands), fmt::arg("cases", cases),
                     fmt::arg("values", values));
}

std::string zsh_completions() {
  std::string commands;
  std::string cases;
  const auto add = [&cases](const std::string& word) {
    cases += " \\\n    " + double_quoted(word);
  };
  for (const CommandSyntax& command : command_syntaxes()) {
    commands += "\n    " + double_quoted(fmt::format("{}:{}", command.name, command.summary));
    cases += fmt::format("  {}) _arguments -S{}", command.name,
                         command.passes_words_on() ? " -A '-*'" : "");
    add("--help[Show the help]");
    for (const Option& option : command.shown_options()) {
      for (const std::string_view name : parts_of(option.names, ',')) {
        add(zsh_specification(option, name));
      }
    }
    if (!command.choices.empty()) add("1:choice:" + zsh_action(command.choices));
    add("*:file:_files");
    cases += " ;;\n";
  }
  return fmt::format(kZshScript, fmt::arg("commands", commands), fmt::arg("cases", cases));
}

std::string fish_completions() {
  std::string text = kFishHead;
  for (const CommandSyntax& command : command_syntaxes()) {
    text += fmt::format("complete -c warpglass -n __warpglass_command_is -f -a {} -d {}\n",
                        command.name, double_quoted(command.summary));
    const std::string start =
        fmt::format("complete -c warpglass -n '__warpglass_command_is {}'", command.name);
    if (!command.choices.empty()) {
      text += fmt::format("{} -a {}\n", start, double_quoted(choices_in(command.choices)));
    }
    for (const Option& option : command.shown_options()) {
      text += start;
      for (const std::string_view name : parts_of(option.names, ',')) {
        const bool is_long = name.starts_with("--");
        text += fmt::format(" -{} {}", is_long ? 'l' : 's', name.substr(is_long ? 2 : 1));
      }
      text += fmt::format("{} -d {}\n", option.value == nullptr ? "" : fish_action(option.value),
                          double_quoted(option.help));
    }
  }
  return text;
}

}  // namespace wg::cli
