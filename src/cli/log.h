// The text of a report, written as its findings become known, so that a run that hangs or is killed
// hides none of them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/files.h"
#include "cli/reporting.h"
#include "report/report.h"

namespace wg::cli {

// Not thread-safe. Throws InputError if the file cannot be written.
class Log {
 public:
  Log(const OutputFile& file, const Reporting& reporting);

  // Shows the findings that the report has gained since the last call.
  void catch_up(const report::Report& report);
  // The same, and then the summary.
  void close(const report::Report& report);

 private:
  [[nodiscard]] std::vector<std::string> closing_lines(const report::Report& report) const;

  const OutputFile& file_;
  const Reporting& reporting_;
  const bool colour_;
  std::vector<uint64_t> counts_shown_;  // For each finding that has been shown.
};

}  // namespace wg::cli
