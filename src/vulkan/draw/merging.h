// What becomes of a fragment in the attachments: the depth and stencil tests, and blending.
#pragma once

#include "vulkan/draw/target.h"

namespace wg::vulkan {

// Updates the target. Gives the name of the test that the fragment fails, or null.
[[nodiscard]] const char* test_fragment(const VkPipelineDepthStencilStateCreateInfo& state,
                                        Target& target, size_t index, float depth, bool is_front);

// `second` is the shader's other output for the same attachment. Throws Skip.
void blend_fragment(const VkPipelineColorBlendAttachmentState& state,
                    const std::array<float, 4>& constants, Target& target, size_t index,
                    const Texel& source, const Texel& second);

}  // namespace wg::vulkan
