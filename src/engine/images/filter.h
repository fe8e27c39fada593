// Blends a footprint's texels into a sample's results.
#pragma once

#include "engine/images/footprint.h"
#include "engine/images/texel.h"

namespace wg::engine {

// `texels` has one for each tap, as read_texel gives them.
[[nodiscard]] Channels filter(ir::TexelFormat format, const ir::Sampler& sampler,
                              const Lookup& lookup, const Footprint& footprint,
                              const Channels* texels);

}  // namespace wg::engine
