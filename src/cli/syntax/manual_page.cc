#include <fmt/core.h>

#include <utility>

#include "cli/syntax/generated.h"
#include "cli/syntax/syntax.h"

namespace wg::cli {
namespace {

constexpr const char* kManualHead = R"(.TH WARPGLASS 1 "" "Warpglass {}"
.nh
.ad l
.SH NAME
warpglass \- {}
.SH SYNOPSIS
.nf
{}.fi
.SH DESCRIPTION
Warpglass runs the kernels of an unmodified CUDA program on a software GPU, which uses the CPU's
cores. With \fB\-\-gpu\fR it uses a real one. PROGRAM is what nvcc built, a .cu file, or anything
that starts such programs. Warpglass's options go before it.
)";

constexpr const char* kManualTail = R"(.SH ENVIRONMENT
.TP
.B NO_COLOR
If it is not empty, there is no colour unless \fB\-\-color always\fR is given.
.TP
.B NVCC
The compiler for .cu files.
.TP
.B XDG_CACHE_HOME
Where compiled .cu files are kept. The default is \(ti/.cache.
.SH SEE ALSO
The guides are in share/doc/warpglass, beside this page's share/man. Start with README.md.
)";

// What stands between backticks becomes bold.
std::string roff(std::string_view text) {
  std::string out = "\\&";
  bool is_bold = false;
  for (const char letter : text) {
    switch (letter) {
      case '`':
        out += std::exchange(is_bold, !is_bold) ? "\\fR" : "\\fB";
        break;
      case '\n':
        out += "\n\\&";
        break;
      case '-':
        out += "\\-";
        break;
      case '\'':
        out += "\\(aq";
        break;
      case '\\':
        out += "\\e";
        break;
      default:
        out += letter;
    }
  }
  return out + '\n';
}

std::string usage_line(const CommandSyntax& command) {
  return roff(fmt::format("`warpglass {}` [options] {}", command.name, command.operands));
}

std::string examples_section(const char* examples) {
  return fmt::format(".SS Examples\n.nf\n{}.fi\n", roff(examples));
}

std::string command_section(const CommandSyntax& command) {
  std::string text = fmt::format(".SH warpglass {}\n{}.PP\n{}", command.name, usage_line(command),
                                 roff(fmt::format("{}. {}", command.summary, command.notes)));
  std::string_view heading;
  for (const OptionGroup& group : command.groups) {
    if (group.heading[0] == '\0') continue;
    if (std::exchange(heading, group.heading) != group.heading) {
      text += fmt::format(".SS {}\n", heading);
    }
    for (const Option& option : group.options) {
      const char* value = option.value == nullptr ? "" : option.value;
      text += ".TP\n" + roff(fmt::format("`{}` {}", option.names, value)) + roff(option.help);
    }
  }
  return text + examples_section(command.examples);
}

}  // namespace

std::string manual_page(std::string_view version) {
  std::string synopsis;
  std::string sections;
  for (const CommandSyntax& command : command_syntaxes()) {
    synopsis += usage_line(command);
    sections += command_section(command);
  }
  return fmt::format(kManualHead, version, kProductSummary, synopsis) +
         examples_section(general_examples()) + sections + kManualTail;
}

}  // namespace wg::cli
