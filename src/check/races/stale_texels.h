// A texture's cache does not see the writes of its own launch, whatever orders them. Read-only
// loads go through that cache too.
#pragma once

#include "check/checker.h"
#include "check/races/line.h"

namespace wg::check {

// A write that the line remembers to some of the bytes of that read.
[[nodiscard]] const Record* find_write(const Line& line, const Record& read);

// Otherwise the two race as any would.
[[nodiscard]] bool is_before(const Record& write, const Record& read, const BlockClocks& clocks);

// `line` is the line's address.
[[nodiscard]] report::Finding describe_stale_texel(const LaunchScene& launch, engine::Address line,
                                                   const Record& write, const Record& read,
                                                   bool is_texture);

}  // namespace wg::check
