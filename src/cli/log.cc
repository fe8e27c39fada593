#include "cli/log.h"

#include <fmt/core.h>

#include "cli/terminal.h"
#include "report/summary_text.h"
#include "report/text.h"
#include "report/wording.h"

namespace wg::cli {

Log::Log(const OutputFile& file, const Reporting& reporting)
    : file_(file), reporting_(reporting), colour_(takes_colour(file.stream())) {
  file_.clear();
  if (reporting.sanitizer) file_.append(report::sanitizer_opening(*reporting.sanitizer));
}

void Log::catch_up(const report::Report& report) {
  const uint64_t limit = reporting_.print_limit;
  while (counts_shown_.size() < report.findings().size() &&
         (limit == 0 || counts_shown_.size() < limit)) {
    const report::Finding& finding = report.findings()[counts_shown_.size()];
    counts_shown_.push_back(finding.count);
    file_.append(reporting_.sanitizer
                     ? report::sanitizer_lines(finding, *reporting_.sanitizer)
                     : report::finding_text(finding, {.colour = colour_}) + "\n\n");
  }
}

std::vector<std::string> Log::closing_lines(const report::Report& report) const {
  std::vector<std::string> lines;
  for (size_t at = 0; at < counts_shown_.size(); ++at) {
    const report::Finding& finding = report.findings()[at];
    if (finding.count == counts_shown_[at]) continue;
    lines.push_back(
        fmt::format("seen {} times in all: {}", finding.count, report::finding_label(finding)));
  }
  if (const size_t unshown = report.findings().size() - counts_shown_.size(); unshown != 0) {
    lines.push_back(fmt::format("not shown: {}; --print-limit 0 shows all",
                                report::counted(unshown, "more finding")));
  }
  for (std::string& line : report::caveat_lines(report.summary)) lines.push_back(std::move(line));
  return lines;
}

void Log::close(const report::Report& report) {
  catch_up(report);
  if (reporting_.sanitizer) {
    return file_.append(
        report::sanitizer_closing(report, closing_lines(report), *reporting_.sanitizer));
  }
  std::string text = "warpglass: " + report::verdict_text(report);
  for (const std::string& line : closing_lines(report)) text += "\n  " + line;
  file_.append(text + '\n');
}

}  // namespace wg::cli
