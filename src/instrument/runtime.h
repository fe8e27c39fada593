// The functions that a twin calls on its rare paths, as PTX.
#pragma once

#include <string>

#include "instrument/writer.h"

namespace wg::instrument {

// Only those that it needs. Call it once all of the twin's own functions are written.
[[nodiscard]] std::string runtime_text(const Context& context);

// What a call of wg_report does, and what has to come before that in each function.
[[nodiscard]] std::string report_in_line(uint32_t counter, const Value& address,
                                         const Value& detail);
[[nodiscard]] std::string_view before_reports_in_line();

}  // namespace wg::instrument
