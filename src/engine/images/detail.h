// Which of an image's levels a sample reads.
#pragma once

#include "engine/images/footprint.h"

namespace wg::engine {

// With the sampler's bias and bounds, though it may be past the image's own. A cube's gradients
// must be those within its face.
[[nodiscard]] float level_of_detail(const ir::Image& image, const ir::Sampler& sampler,
                                    const Lookup& lookup);

// An anisotropic sample is the mean of several, evenly spaced along the longer gradient.
struct Probes {
  uint32_t count = 1;
  Vector3 along{};
};
// There is one unless the sampler is exact. Watchers hear only of the texels at the centre.
[[nodiscard]] Probes probes_of(const ir::Image& image, const ir::Sampler& sampler,
                               const Lookup& lookup);

}  // namespace wg::engine
