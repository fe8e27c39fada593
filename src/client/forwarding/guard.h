// Protects pinned pages on Warpglass's word, and tells it of the program's first touch of each.
#pragma once

#include "client/forwarding/entry.h"

namespace wg::client::forwarding {

[[nodiscard]] wire::Error guard_pages(const fwd::Guard& pages);

}  // namespace wg::client::forwarding
