// Writes one function of a twin, with its checks.
#pragma once

#include <string>

#include "instrument/writer.h"

namespace wg::instrument {

// What goes between its braces.
[[nodiscard]] std::string rewrite(Context& context, const Function& function,
                                  const Provenances& provenances);

}  // namespace wg::instrument
