#include "report/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "ir/library_kernels.h"
#include "report/frames.h"
#include "report/function_name.h"
#include "report/wording.h"

namespace wg::report {
namespace {

constexpr size_t kMaxCallers = 12;
constexpr size_t kMaxHistoryCallers = 3;
constexpr size_t kLongHistory = 160;  // A line of this length gets no more callers.
constexpr size_t kLongFunction = 100;

// Parameters of the terminal's sequence for graphic rendition.
constexpr std::string_view kBold = "1";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kYellow = "1;33";
constexpr std::string_view kCyan = "1;36";

std::string painted(std::string_view text, std::string_view look, const TextStyle& style) {
  return style.colour ? fmt::format("\x1b[{}m{}\x1b[0m", look, text) : std::string(text);
}

std::string line_text(const Frame& frame) {
  return fmt::format("{}:{}", printable(shown_path(frame.file)), frame.line);
}

// The host's debug information names some functions with all their arguments' types.
std::string brief_name(const std::string& function) {
  if (function.size() <= kLongFunction) return function;
  std::string name = without_template_arguments(function);
  if (name.size() <= kLongFunction) return name;
  return name.substr(0, kLongFunction / 2) + "..." + name.substr(name.size() - kLongFunction / 2);
}

std::string function_text(const Frame& frame) {
  // Python's own name for a file's top level.
  if (frame.function == "<module>") return frame.function;
  return frame.function.empty() ? "an unnamed function"
                                : printable(brief_name(frame.function)) + "()";
}

std::string frame_text(const Frame& frame, const TextStyle& style) {
  if (frame.line == 0) return "in " + function_text(frame);
  return fmt::format("{}  in {}", painted(line_text(frame), kBold, style), function_text(frame));
}

// Tells of the first of the callers, and of those after it that add nothing. Returns their number.
size_t add_caller(std::string& text, std::span<const Frame> callers) {
  const Frame& caller = callers.front();
  const size_t library = std::ranges::find_if_not(callers, is_library) - callers.begin();
  if (library > 1) {
    text += fmt::format("\n  called through {} library functions, the outermost {}", library,
                        function_text(callers[library - 1]));
    return library;
  }
  const size_t repeats =
      std::ranges::find_if(callers, [&](const Frame& next) { return next != caller; }) -
      callers.begin();
  text += fmt::format("\n  called {}{}", caller.line == 0 ? "" : "from ", frame_text(caller, {}));
  if (repeats > 1) text += fmt::format(", {} times over", repeats);
  return repeats;
}

std::string callers_text(std::span<const Frame> callers, size_t most) {
  std::string text;
  for (size_t shown = 0; !callers.empty() && shown < most; ++shown) {
    callers = callers.subspan(add_caller(text, callers));
  }
  if (!callers.empty()) text += "\n  and " + counted(callers.size(), "more caller");
  return text;
}

// An allocation or a launch that is only the background of a finding takes one line.
std::string history_text(const Place& place) {
  std::string text = place.role == Role::Launch ? "\n  launched" : "\n  allocated";
  const size_t blamed = blamed_frame(place.frames);
  size_t shown = 0;
  for (size_t at = blamed; at < place.frames.size() && shown <= kMaxHistoryCallers; ++at) {
    const Frame& frame = place.frames[at];
    if (at != blamed && is_library(frame)) continue;
    if (shown++ != 0) text += ", called";
    if (frame.line != 0) text += (at == blamed ? " at " : " from ") + line_text(frame);
    text += " in " + function_text(frame);
    if (text.size() >= kLongHistory) break;
  }
  return text;
}

bool is_history(const Place& place) {
  return (place.role == Role::Launch || place.role == Role::Allocation) && !place.frames.empty();
}

std::string places_text(const Finding& finding, const TextStyle& style) {
  const Place* leading = leading_place(finding);
  std::string text = leading == nullptr ? "" : place_text(*leading, style);
  std::string history;
  for (const Place& place : finding.places) {
    if (&place == leading) continue;
    if (!is_history(place)) {
      text += place_text(place, style);
    } else if (const std::string line = history_text(place); !history.ends_with(line)) {
      history += line;
    }
  }
  if (finding.count > 1) {
    history += fmt::format("{}seen {} times", history.empty() ? "\n  " : "; ", finding.count);
  }
  return text + history;
}

// What to add to nvcc's flags so that the places which matter have lines.
std::string_view missing_flags(const Finding& finding) {
  bool device = false;
  bool host = false;
  for (const Place* place : telling_places(finding)) {
    if (place->frames.empty() || ir::is_library_kernel(place->frames.back().function)) continue;
    (place->on_host ? host : device) |=
        std::ranges::all_of(place->frames, [](const Frame& frame) { return frame.file.empty(); });
  }
  return device && host ? "-g -lineinfo" : device ? "-lineinfo" : host ? "-g" : "";
}

}  // namespace

std::string event_text(const Place& place) {
  std::string text = printable(place.what);
  if (!place.thread) return text.empty() ? std::string(name_of(place.role)) : text;
  const auto& [block, thread, invocation] = *place.thread;
  if (!invocation.empty()) return text + (text.empty() ? "by " : " by ") + printable(invocation);
  return fmt::format("{}{}by thread ({},{},{}) of block ({},{},{})", text, text.empty() ? "" : " ",
                     thread[0], thread[1], thread[2], block[0], block[1], block[2]);
}

std::string place_text(const Place& place, const TextStyle& style) {
  const std::span<const Frame> frames = place.frames;
  if (frames.empty()) return "\n  " + event_text(place);
  const size_t blamed = blamed_frame(frames);
  const Frame& frame = frames[blamed];
  std::string text = fmt::format("\n  {}  {}", frame_text(frame, style), event_text(place));
  if (!frame.source.empty()) {
    text += fmt::format("\n  {:5} | {}", frame.line, printable(frame.source));
  }
  if (blamed > 0) text += "\n  inside its call of " + function_text(frames[blamed - 1]);
  return text + callers_text(frames.subspan(blamed + 1), kMaxCallers);
}

std::string finding_text(const Finding& finding, const TextStyle& style) {
  const std::string label = fmt::format("{}[{}]", name_of(finding.severity),
                                        style.kind.empty() ? name_of(finding.kind) : style.kind);
  std::string text = painted(label, finding.severity == Severity::Error ? kRed : kYellow, style) +
                     painted(": " + printable(finding.message), kBold, style) +
                     places_text(finding, style);
  for (const std::string& note : finding.notes) text += "\n  " + printable(note);
  const std::string help = "\n  " + painted("help:", kCyan, style) + " ";
  if (!finding.help.empty()) text += help + printable(finding.help);
  if (const std::string_view flags = missing_flags(finding); !flags.empty()) {
    text += fmt::format("{}compile with {} to see the file and line", help, flags);
  }
  return text;
}

std::string finding_label(const Finding& finding) {
  std::string label = fmt::format("{}[{}]", name_of(finding.severity), name_of(finding.kind));
  const Frame* frame = leading_frame(finding);
  if (frame == nullptr) return label;
  return label + (frame->line == 0 ? " in " + function_text(*frame) : " at " + line_text(*frame));
}

}  // namespace wg::report
