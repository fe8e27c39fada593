// The compressed formats BC1 to BC5.
#pragma once

#include "engine/images/texel.h"

namespace wg::engine {

// As read_texel. `within` counts the block's texels row by row.
[[nodiscard]] Channels read_block(ir::TexelFormat format, const std::byte* bytes, uint32_t within);

}  // namespace wg::engine
