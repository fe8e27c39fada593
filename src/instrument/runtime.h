// The functions that a twin calls on its rare paths, as PTX.
#pragma once

#include <string>

#include "instrument/writer.h"

namespace wg::instrument {

// Only those that it needs. Call it once all of the twin's own functions are written.
[[nodiscard]] std::string runtime_text(const Context& context);

}  // namespace wg::instrument
