// The words that close a report: what was found, in how much work, and what was not looked at.
#pragma once

#include <string>
#include <vector>

#include "report/report.h"

namespace wg::report {

// "2 errors (1 race, 1 leak) and 1 warning (1 race) in 3 launches". It claims no more than was
// checked.
[[nodiscard]] std::string verdict_text(const Report& report);

// The lines that follow the verdict.
[[nodiscard]] std::vector<std::string> caveat_lines(const Summary& summary);
// For Summary::not_checked: launches on a real GPU. `why` is said of each kernel: "it has no PTX".
[[nodiscard]] std::string native_launches_text(uint64_t launches,
                                               const std::set<std::string>& kernels,
                                               std::string_view why);

}  // namespace wg::report
