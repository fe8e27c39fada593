// A report as JSON, the form in which it is stored. docs/reports.md describes it.
//
// Every later release has to read what this one writes. Fields may be added within a version, and a
// reader passes over those that it does not know.
#pragma once

#include <string>
#include <string_view>

#include "report/report.h"

namespace wg::report {

[[nodiscard]] std::string to_json(const Report& report);

// Throws InputError with the file's `name` and the line.
[[nodiscard]] Report from_json(std::string_view text, std::string_view name);

}  // namespace wg::report
