#include "ui/jobs/diagnostics.h"

#include <algorithm>
#include <charconv>

namespace wg::ui {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostDiagnostics = 200;
constexpr std::string_view kEntering = ": Entering directory ";
constexpr std::string_view kSeverities[] = {": error", ": fatal error", ": catastrophic error",
                                            ": warning"};

// Takes the sign and the digits after it from the end of the text. 0 if they are not there.
uint32_t take_number(std::string_view& text, char sign) {
  const size_t at = text.find_last_not_of("0123456789");
  uint32_t number = 0;
  if (at == text.npos || text[at] != sign) return 0;
  std::from_chars(text.data() + at + 1, text.data() + text.size(), number);
  if (number != 0) text = text.substr(0, at);
  return number;
}

// `ERROR: FILE:LINE: MESSAGE`, as glslangValidator writes it.
std::optional<Diagnostic> glslang_diagnostic_of(std::string_view line) {
  const bool is_error = line.starts_with("ERROR: ");
  if (!is_error && !line.starts_with("WARNING: ")) return std::nullopt;
  line.remove_prefix(line.find(' ') + 1);
  const size_t end = line.find(": ");
  std::string_view place = line.substr(0, end);
  const uint32_t number = take_number(place, ':');
  if (end == line.npos || number == 0) return std::nullopt;
  return Diagnostic{place, number, 0, is_error, std::string(line.substr(end + 2))};
}

// `FILE(LINE): warning #177-D: MESSAGE` or `FILE:LINE:COLUMN: error: MESSAGE`.
std::optional<Diagnostic> diagnostic_of(std::string_view line) {
  size_t at = line.npos;
  for (const std::string_view severity : kSeverities) at = std::min(at, line.find(severity));
  const size_t message = at == line.npos ? at : line.find(": ", at + 1);
  if (message == line.npos) return std::nullopt;
  Diagnostic found{.is_error = !line.substr(at).starts_with(": warning"),
                   .message = std::string(line.substr(message + 2))};
  std::string_view place = line.substr(0, at);
  if (place.ends_with(')')) {
    place.remove_suffix(1);
    found.line = take_number(place, '(');
  } else {
    found.column = take_number(place, ':');
    found.line = take_number(place, ':');
    if (found.line == 0) std::swap(found.line, found.column);
  }
  found.file = place;
  return found.line != 0 ? std::optional(found) : std::nullopt;
}

}  // namespace

std::vector<Diagnostic> diagnostics_in(std::string_view output, const Path& folder) {
  std::vector<Diagnostic> all;
  std::vector<Path> folders = {folder};  // Those that make or ninja has entered, the last first.
  while (!output.empty() && all.size() < kMostDiagnostics) {
    const std::string_view line = output.substr(0, output.find('\n'));
    output.remove_prefix(std::min(line.size() + 1, output.size()));
    if (const size_t at = line.find(kEntering); at != line.npos && line.ends_with('\'')) {
      const std::string_view quoted = line.substr(at + kEntering.size());
      const Path entered = folder / quoted.substr(1, quoted.size() - 2);
      std::erase(folders, entered);
      folders.insert(folders.begin(), entered);
    }
    std::optional<Diagnostic> found = glslang_diagnostic_of(line);
    if (!found) found = diagnostic_of(line);
    for (size_t at = 0; found && at < folders.size(); ++at) {
      std::error_code missing;
      const Path file = fs::canonical(folders[at] / found->file, missing);
      if (missing) continue;
      found->file = file;
      if (std::ranges::count(all, *found) == 0) all.push_back(*found);
      break;
    }
  }
  return all;
}

}  // namespace wg::ui
