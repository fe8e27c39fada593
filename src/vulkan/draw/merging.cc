#include "vulkan/draw/merging.h"

#include <algorithm>
#include <bit>

#include "vulkan/device_link.h"

namespace wg::vulkan {
namespace {

using Colour = std::array<float, 4>;

// VkCompareOp has a bit for each of less, equal and greater.
template <class Number>
bool passes(VkCompareOp operation, Number given, Number stored) {
  return (operation & (given < stored ? 1 : given == stored ? 2 : 4)) != 0;
}

void update_stencil(const VkStencilOpState& face, VkStencilOp operation, uint32_t& stored) {
  const uint32_t by_operation[] = {stored,
                                   0,
                                   face.reference,
                                   std::min<uint32_t>(stored + 1, UINT8_MAX),
                                   std::max(stored, 1U) - 1,
                                   ~stored,
                                   stored + 1,
                                   stored - 1};
  stored ^=
      (stored ^ by_operation[operation % std::size(by_operation)]) & face.writeMask & UINT8_MAX;
}

struct Blend {
  [[nodiscard]] float factor(VkBlendFactor which, size_t channel) const {
    if (which == VK_BLEND_FACTOR_SRC_ALPHA_SATURATE) {
      return channel == 3 ? 1 : std::min(source[3], 1 - stored[3]);
    }
    // In Vulkan's order, where each is followed by one less itself.
    const float plain[] = {0,           source[channel], stored[channel],
                           source[3],   stored[3],       constant[channel],
                           constant[3], second[channel], second[3]};
    const uint32_t place = which - (which > VK_BLEND_FACTOR_SRC_ALPHA_SATURATE ? 1 : 0);
    const float value = plain[place / 2 % std::size(plain)];
    return place % 2 == 0 ? value : 1 - value;
  }

  [[nodiscard]] float result(VkBlendOp operation, VkBlendFactor of_source, VkBlendFactor of_stored,
                             size_t channel) const {
    const auto term = [&](const Colour& colour, VkBlendFactor which) {
      return which == VK_BLEND_FACTOR_ZERO ? 0 : colour[channel] * factor(which, channel);
    };
    switch (operation) {
      case VK_BLEND_OP_ADD:
        return term(source, of_source) + term(stored, of_stored);
      case VK_BLEND_OP_SUBTRACT:
        return term(source, of_source) - term(stored, of_stored);
      case VK_BLEND_OP_REVERSE_SUBTRACT:
        return term(stored, of_stored) - term(source, of_source);
      case VK_BLEND_OP_MIN:
        return std::min(source[channel], stored[channel]);
      case VK_BLEND_OP_MAX:
        return std::max(source[channel], stored[channel]);
      default:
        throw Skip{"advanced blend operations are not supported"};
    }
  }

  Colour source;
  Colour second;
  Colour stored;
  Colour constant;
};

}  // namespace

const char* test_fragment(const VkPipelineDepthStencilStateCreateInfo& state, Target& target,
                          size_t index, float depth, bool is_front) {
  Texel& texel = target.texels[index];
  const bool has_depth = (target.aspects & VK_IMAGE_ASPECT_DEPTH_BIT) != 0;
  const float stored = real_of(texel[0]);
  if (has_depth && state.depthBoundsTestEnable &&
      (stored < state.minDepthBounds || stored > state.maxDepthBounds)) {
    return "depth bounds";
  }
  const VkStencilOpState& face = is_front ? state.front : state.back;
  const bool has_stencil =
      state.stencilTestEnable && (target.aspects & VK_IMAGE_ASPECT_STENCIL_BIT) != 0;
  const uint32_t mask = face.compareMask & UINT8_MAX;
  if (has_stencil && !passes(face.compareOp, face.reference & mask, texel[1] & mask)) {
    update_stencil(face, face.failOp, texel[1]);
    return "stencil";
  }
  const bool tests_depth = has_depth && state.depthTestEnable;
  const uint32_t given = target.format.rounded({bits_of(depth)})[0];
  const bool is_passed = !tests_depth || passes(state.depthCompareOp, real_of(given), stored);
  if (has_stencil) update_stencil(face, is_passed ? face.passOp : face.depthFailOp, texel[1]);
  if (is_passed && tests_depth && state.depthWriteEnable) {
    texel[0] = given;
    target.is_defined[index] = true;
  }
  return is_passed ? nullptr : "depth";
}

void blend_fragment(const VkPipelineColorBlendAttachmentState& state, const Colour& constants,
                    Target& target, size_t index, const Texel& source, const Texel& second) {
  Texel& stored = target.texels[index];
  Texel result = source;
  if (state.blendEnable && !target.format.is_integer()) {
    const auto limited = [number = target.format.number](Colour colour) {
      const float least = number == Format::Number::SignedNormal ? -1 : 0;
      for (float& one : colour) {
        if (number != Format::Number::Float) one = one > least ? std::min(one, 1.0F) : least;
      }
      return colour;
    };
    const Blend blend{limited(std::bit_cast<Colour>(source)),
                      limited(std::bit_cast<Colour>(second)), std::bit_cast<Colour>(stored),
                      limited(constants)};
    for (size_t i = 0; i < 3; ++i) {
      result[i] = bits_of(blend.result(state.colorBlendOp, state.srcColorBlendFactor,
                                       state.dstColorBlendFactor, i));
    }
    result[3] = bits_of(
        blend.result(state.alphaBlendOp, state.srcAlphaBlendFactor, state.dstAlphaBlendFactor, 3));
  }
  for (size_t i = 0; i < result.size(); ++i) {
    if ((state.colorWriteMask >> i & 1) == 0) result[i] = stored[i];
  }
  stored = target.format.rounded(result);
  if (state.colorWriteMask != 0) target.is_defined[index] = true;
}

}  // namespace wg::vulkan
