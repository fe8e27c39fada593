// A texture's cache does not see the writes of its own launch, whatever orders them.
#pragma once

#include "check/checker.h"
#include "check/races/line.h"

namespace wg::check {

// A write that the line remembers to some of the bytes of that read.
[[nodiscard]] const Record* find_write(const Line& line, const Record& read);

// `line` is the line's address.
[[nodiscard]] report::Finding describe_stale_texel(const LaunchScene& launch, engine::Address line,
                                                   const Record& write, const Record& read);

}  // namespace wg::check
