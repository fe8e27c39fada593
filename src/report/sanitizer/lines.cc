#include "report/sanitizer/lines.h"

#include <fmt/core.h>

#include <span>

#include "report/frames.h"
#include "report/sanitizer/records.h"
#include "report/summary_text.h"
#include "report/wording.h"

namespace wg::report {
namespace {

constexpr size_t kMostFrames = 32;

class Lines {
 public:
  explicit Lines(const SanitizerStyle& style) : style_(style) {}

  void add(size_t depth, std::string_view line) {
    std::string safe = printable(line);
    // CTest would take `a == Bound` in an assertion for another defect.
    for (size_t at = 0; (at = safe.find("== ", at)) != std::string::npos;) safe.erase(at + 2, 1);
    text += fmt::format("{} {}{}\n", style_.prefix, std::string(4 * depth, ' '), safe);
  }

  [[nodiscard]] std::string frame_text(const Frame& frame) const {
    std::string function = frame.function.empty() ? "?" : frame.function + "()";
    if (frame.line == 0) return function;
    const size_t start = style_.strip_paths ? frame.file.rfind('/') + 1 : 0;
    return fmt::format("{} in {}:{}", function, frame.file.substr(start), frame.line);
  }

  [[nodiscard]] std::string blamed_text(const Place& place) const {
    return frame_text(place.frames.empty() ? Frame() : place.frames[blamed_frame(place.frames)]);
  }

  void add_place(const Place& place, bool is_first) {
    const std::string what = place.what.empty() ? std::string(name_of(place.role)) : place.what;
    add(1, fmt::format("{}at {}", is_first ? "" : what + " ", blamed_text(place)));
    if (place.thread) {
      const auto& [block, thread, invocation] = *place.thread;
      add(1, fmt::format("by thread ({},{},{}) in block ({},{},{})", thread[0], thread[1],
                         thread[2], block[0], block[1], block[2]));
    }
    if (place.frames.empty() || !(place.on_host ? style_.host_frames : style_.device_frames))
      return;
    const auto callers = std::span(place.frames).subspan(blamed_frame(place.frames) + 1);
    for (const Frame& caller : callers.first(std::min(callers.size(), kMostFrames))) {
      add(2, fmt::format("{} Frame: {}", place.on_host ? "Host" : "Device", frame_text(caller)));
    }
  }

  std::string text;

 private:
  const SanitizerStyle& style_;
};

void add_headline(Lines& lines, const Finding& finding) {
  if (finding.severity == Severity::Warning) {
    return lines.add(0, fmt::format("WARNING: {}", name_of(finding.kind)));
  }
  const std::string headline = sanitizer_record(finding).headline;
  if (finding.kind != Kind::Race || finding.places.size() < 2) return lines.add(0, headline);
  const auto access = [&](const Place& place) {
    return fmt::format("{} access at {}", direction_of(place), lines.blamed_text(place));
  };
  lines.add(0, fmt::format("{} between {}", headline, access(finding.places[0])));
  lines.add(1, fmt::format("and {} [{} hazards]", access(finding.places[1]), finding.count));
}

void add_leak_summary(Lines& lines, const Report& report) {
  uint64_t bytes = 0;
  uint64_t allocations = 0;
  for (const Finding& finding : report.findings()) {
    if (finding.kind != Kind::Leak) continue;
    bytes += finding.memory ? finding.memory->size : 0;
    allocations += finding.count;
  }
  lines.add(0, fmt::format("LEAK SUMMARY: {} bytes leaked in {} allocations", bytes, allocations));
}

}  // namespace

std::string sanitizer_opening(const SanitizerStyle& style) {
  if (style.quiet) return {};
  Lines lines(style);
  lines.add(0, "COMPUTE-SANITIZER");
  lines.add(0, "note: this is warpglass " WARPGLASS_VERSION ", which runs all its checks at once");
  for (const std::string& option : style.idle_options) {
    lines.add(0, fmt::format("note: {} changes nothing here", option));
  }
  return lines.text;
}

std::string sanitizer_lines(const Finding& finding, const SanitizerStyle& style) {
  Lines lines(style);
  add_headline(lines, finding);
  for (const Place& place : finding.places) {
    const bool is_first = &place == finding.places.data();
    if (is_first || !place.on_host || style.host_frames) {
      lines.add_place(place, is_first && finding.kind != Kind::Race);
    }
  }
  lines.add(1, fmt::format("{}: {}", name_of(finding.kind), finding.message));
  if (finding.count > 1) lines.add(1, fmt::format("seen {} times", finding.count));
  for (const std::string& note : finding.notes) lines.add(1, note);
  if (!finding.help.empty()) lines.add(1, "help: " + finding.help);
  lines.add(0, "");
  return lines.text;
}

std::string sanitizer_closing(const Report& report, const std::vector<std::string>& notes,
                              const SanitizerStyle& style) {
  Lines lines(style);
  // CTest should count this, so that a check which broke off does not pass for a clean one.
  if (!report.summary.incomplete.empty() && !report.has_errors()) {
    lines.add(0, "Error: the check is incomplete");
  }
  if (style.quiet) return lines.text;
  lines.add(0, "note: " + verdict_text(report));
  for (const std::string& note : notes) lines.add(0, "note: " + note);
  if (style.leak_summary) add_leak_summary(lines, report);
  const uint64_t errors = report.count(Severity::Error);
  const uint64_t warnings = report.count(Severity::Warning);
  lines.add(0, style.racecheck_summary
                   ? fmt::format("RACECHECK SUMMARY: {} displayed ({}, {})",
                                 counted(errors + warnings, "hazard"), counted(errors, "error"),
                                 counted(warnings, "warning"))
                   : "ERROR SUMMARY: " + counted(errors, "error"));
  return lines.text;
}

}  // namespace wg::report
