// Warpglass's own suppression files. docs/reports.md describes them.
//
// Every later release has to read what this one writes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/report.h"
#include "report/suppression.h"

namespace wg::report {

// A file that suppresses each of the report's findings, and as little else as it can.
[[nodiscard]] std::string to_suppressions(const Report& report);

// It reads compute-sanitizer's XML too. Throws InputError with the file's `name` and the line.
[[nodiscard]] std::vector<Suppression> read_suppressions(std::string_view text,
                                                         std::string_view name);

}  // namespace wg::report
