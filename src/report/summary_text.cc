#include "report/summary_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/wording.h"

namespace wg::report {
namespace {

constexpr size_t kMostNames = 5;
constexpr std::string_view kRanNatively = " that ran natively, of ";

std::string severity_text(const Report& report, Severity severity) {
  std::array<uint64_t, kKindNames.size()> counts{};
  for (const Finding& finding : report.findings()) {
    if (finding.severity == severity) ++counts[static_cast<size_t>(finding.kind)];
  }
  std::string kinds;
  for (size_t kind = 0; kind < counts.size(); ++kind) {
    if (counts[kind] == 0) continue;
    kinds += fmt::format("{}{} {}", kinds.empty() ? "" : ", ", counts[kind], kKindNames[kind]);
  }
  if (kinds.empty()) return {};
  return fmt::format("{} ({})", counted(report.count(severity), name_of(severity)), kinds);
}

std::string kernels_text(const std::set<std::string>& names) {
  std::string text;
  size_t shown = 0;
  for (const std::string& name : names) {
    if (shown == kMostNames) return fmt::format("{} and {} more", text, names.size() - shown);
    text += fmt::format("{}{}()", shown++ == 0 ? "" : ", ", printable(name));
  }
  return text;
}

// Empty if some launch was checked.
std::string_view why_no_launch(const Summary& summary) {
  if (!summary.counts_launches || summary.launches_checked != 0) return {};
  if (summary.launches_skipped != 0) return "the filters left out every launch";
  const auto is_native = [](const std::string& what) {
    return what.find(kRanNatively) != std::string::npos;
  };
  if (std::ranges::any_of(summary.not_checked, is_native)) return "every launch ran natively";
  return summary.processes == 0 ? "no kernel was launched and no CUDA call was made"
                                : "no kernel was launched";
}

}  // namespace

std::string verdict_text(const Report& report) {
  const Summary& summary = report.summary;
  const std::string errors = severity_text(report, Severity::Error);
  const std::string warnings = severity_text(report, Severity::Warning);
  std::string found = errors;
  if (errors.empty()) found = report.has_errors() ? "errors that were not kept" : "no errors";
  if (!warnings.empty()) found += " and " + warnings;

  std::string text;
  if (const std::string_view why = why_no_launch(summary); why.empty()) {
    text = found;
    if (summary.counts_launches) text += " in " + counted(summary.launches_checked, "launch", "es");
    if (summary.processes > 1) text += fmt::format(" by {} processes", summary.processes);
  } else if (report.findings().empty()) {
    text = fmt::format("{}, so no device code was checked", why);
  } else {
    text = fmt::format("{}; {}", found, why);
  }
  return summary.incomplete.empty() ? text : "the check is incomplete; until it ended, " + text;
}

std::string native_launches_text(uint64_t launches, const std::set<std::string>& kernels,
                                 std::string_view why) {
  return fmt::format("{}{}{} ({}{})", counted(launches, "launch", "es"), kRanNatively,
                     kernels_text(kernels), kernels.size() == 1 ? "" : "for each, ", why);
}

std::vector<std::string> caveat_lines(const Summary& summary) {
  std::vector<std::string> lines;
  lines.reserve(summary.incomplete.size() + summary.not_checked.size());
  for (const std::string& why : summary.incomplete)
    lines.push_back("incomplete: " + printable(why));
  if (summary.dropped_errors != 0 || summary.dropped_warnings != 0) {
    lines.push_back(fmt::format("not kept, past the first {} findings: {} and {}, repeats included",
                                Report::kMostFindings, counted(summary.dropped_errors, "error"),
                                counted(summary.dropped_warnings, "warning")));
  }
  if (summary.suppressed != 0) {
    lines.push_back("suppressed: " + counted(summary.suppressed, "finding"));
  }
  if (summary.launches_skipped != 0) {
    lines.push_back(fmt::format("not checked: {} that the filters left out, of {}",
                                counted(summary.launches_skipped, "launch", "es"),
                                kernels_text(summary.skipped_kernels)));
  }
  for (const std::string& what : summary.not_checked) {
    lines.push_back("not checked: " + printable(what));
  }
  if (!summary.kernels_without_lines.empty()) {
    lines.push_back(fmt::format("no line information for {}; compile with -lineinfo",
                                kernels_text(summary.kernels_without_lines)));
  }
  return lines;
}

}  // namespace wg::report
