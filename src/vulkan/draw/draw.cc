#include "vulkan/draw/draw.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "ir/alignment.h"
#include "vulkan/device_link.h"

namespace wg::vulkan {
namespace {

template <class Field>
void take_stencil(FixedState& state, const FixedState& set, Field VkStencilOpState::*field) {
  state.depth.front.*field = set.depth.front.*field;
  state.depth.back.*field = set.depth.back.*field;
}

void take_blends(FixedState& state, const FixedState& set, VkDynamicState which) {
  state.blends.resize(std::max(state.blends.size(), set.blends.size()));
  for (size_t i = 0; i < set.blends.size(); ++i) {
    const VkPipelineColorBlendAttachmentState old = state.blends[i];
    const VkPipelineColorBlendAttachmentState& given = set.blends[i];
    auto& own = state.blends[i] = which == VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT ? given : old;
    own.blendEnable = (which == VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT ? given : old).blendEnable;
    own.colorWriteMask =
        (which == VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT ? given : old).colorWriteMask;
  }
}

void take(FixedState& state, VkDynamicState which, const Bound& bound) {
  const FixedState& set = bound.dynamic;
  switch (which) {
#define WG_TAKE(name, field)    \
  case VK_DYNAMIC_STATE_##name: \
    state.field = set.field;    \
    return;
    case VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT:
      WG_TAKE(VIEWPORT, viewport)
    case VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT:
      WG_TAKE(SCISSOR, scissor)
      WG_TAKE(LINE_WIDTH, raster.lineWidth)
      WG_TAKE(BLEND_CONSTANTS, blend_constants)
      WG_TAKE(CULL_MODE, raster.cullMode)
      WG_TAKE(FRONT_FACE, raster.frontFace)
      WG_TAKE(RASTERIZER_DISCARD_ENABLE, raster.rasterizerDiscardEnable)
      WG_TAKE(DEPTH_BIAS_ENABLE, raster.depthBiasEnable)
      WG_TAKE(PRIMITIVE_TOPOLOGY, topology)
      WG_TAKE(PRIMITIVE_RESTART_ENABLE, restarts)
      WG_TAKE(DEPTH_TEST_ENABLE, depth.depthTestEnable)
      WG_TAKE(DEPTH_WRITE_ENABLE, depth.depthWriteEnable)
      WG_TAKE(DEPTH_COMPARE_OP, depth.depthCompareOp)
      WG_TAKE(DEPTH_BOUNDS_TEST_ENABLE, depth.depthBoundsTestEnable)
      WG_TAKE(STENCIL_TEST_ENABLE, depth.stencilTestEnable)
      WG_TAKE(VERTEX_INPUT_EXT, vertex_input)
      WG_TAKE(COLOR_WRITE_ENABLE_EXT, muted_colours)
      WG_TAKE(LOGIC_OP_ENABLE_EXT, has_logic)
      WG_TAKE(POLYGON_MODE_EXT, raster.polygonMode)
      WG_TAKE(DEPTH_CLAMP_ENABLE_EXT, raster.depthClampEnable)
      WG_TAKE(DEPTH_CLIP_ENABLE_EXT, clips_depth)
      WG_TAKE(DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT, has_negative_depths)
      WG_TAKE(PROVOKING_VERTEX_MODE_EXT, last_vertex_provokes)
      WG_TAKE(ALPHA_TO_COVERAGE_ENABLE_EXT, alpha_covers)
      WG_TAKE(RASTERIZATION_SAMPLES_EXT, is_multisampled)
      WG_TAKE(SAMPLE_MASK_EXT, masks_first_sample)
      WG_TAKE(LINE_RASTERIZATION_MODE_EXT, line_mode)
      WG_TAKE(LINE_STIPPLE_ENABLE_EXT, has_stipple)
#undef WG_TAKE
    case VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT:
    case VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT:
    case VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT:
      return take_blends(state, set, which);
    case VK_DYNAMIC_STATE_DEPTH_BIAS:
      state.raster.depthBiasConstantFactor = set.raster.depthBiasConstantFactor;
      state.raster.depthBiasClamp = set.raster.depthBiasClamp;
      state.raster.depthBiasSlopeFactor = set.raster.depthBiasSlopeFactor;
      return;
    case VK_DYNAMIC_STATE_DEPTH_BOUNDS:
      state.depth.minDepthBounds = set.depth.minDepthBounds;
      state.depth.maxDepthBounds = set.depth.maxDepthBounds;
      return;
    case VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK:
      return take_stencil(state, set, &VkStencilOpState::compareMask);
    case VK_DYNAMIC_STATE_STENCIL_WRITE_MASK:
      return take_stencil(state, set, &VkStencilOpState::writeMask);
    case VK_DYNAMIC_STATE_STENCIL_REFERENCE:
      return take_stencil(state, set, &VkStencilOpState::reference);
    case VK_DYNAMIC_STATE_STENCIL_OP:
      take_stencil(state, set, &VkStencilOpState::failOp);
      take_stencil(state, set, &VkStencilOpState::passOp);
      take_stencil(state, set, &VkStencilOpState::depthFailOp);
      return take_stencil(state, set, &VkStencilOpState::compareOp);
    case VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE:
      for (const auto& [number, given] : bound.vertices) {
        state.vertex_input.bindings[number].stride = given.stride;
      }
      return;
    case VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT:
    case VK_DYNAMIC_STATE_LINE_STIPPLE_EXT:
    case VK_DYNAMIC_STATE_LOGIC_OP_EXT:
    case VK_DYNAMIC_STATE_ALPHA_TO_ONE_ENABLE_EXT:
    case VK_DYNAMIC_STATE_TESSELLATION_DOMAIN_ORIGIN_EXT:
      return;
    default:
      throw Skip{fmt::format("VkDynamicState {} is not supported", static_cast<int>(which))};
  }
}

}  // namespace

FixedState state_of(const Pipeline& pipeline, const Bound& bound) {
  FixedState state = pipeline.state;
  for (const VkDynamicState which : pipeline.dynamic) take(state, which, bound);
  for (size_t i = 0; i < state.blends.size(); ++i) {
    if ((state.muted_colours >> i & 1) != 0) state.blends[i].colorWriteMask = 0;
  }
  if (state.has_logic) throw Skip{"logic operations are not supported"};
  return state;
}

Records::Records(Draw& draw, wire::Stage stage, uint32_t threads)
    : interface(draw.shader(stage)->interface),
      snapshot_(draw.snapshot),
      pitch_(ir::round_up(threads, interface.block[0])),
      run_{*draw.shader(stage), draw.point, draw.bound.push_constants, draw.work.call} {
  const auto room = [&](bool is_output, size_t words) {
    const uint64_t size = words * pitch_ * sizeof(uint32_t);
    const uint64_t own =
        stage == wire::Stage::Vertex ? Residents::kVertexInputs : Residents::kFragmentInputs;
    const Resident& resident = snapshot_.residents.get(
        {0, own + is_output}, std::bit_ceil(size),
        fmt::format("the {} shader's {}", name_of(stage), is_output ? "outputs" : "inputs"));
    return std::pair(wire::SharedBytes{resident.place.address, size},
                     reinterpret_cast<uint32_t*>(resident.bytes.data()));
  };
  const auto [given, inputs] = room(false, wire::kInputHeaderWords + interface.inputs.size());
  const auto [taken, outputs] = room(true, wire::kOutputHeaderWords + interface.outputs.size());
  inputs_ = inputs;
  outputs_ = outputs;
  std::fill_n(inputs, wire::kInputHeaderWords * pitch_, 0);
  run_.arguments = {given.address, taken.address, pitch_, {}, snapshot_.device.frame, draw.number};
  run_.grid[0] = pitch_ / interface.block[0];
  run_.outputs = taken;
}

std::optional<uint32_t> Records::find_output(const wire::Varying& wanted) const {
  for (uint32_t at = 0; at < interface.outputs.size(); ++at) {
    const wire::Varying& own = interface.outputs[at];
    if (own.meaning == wanted.meaning && own.location == wanted.location &&
        own.component == wanted.component && own.index == wanted.index) {
      return at;
    }
  }
  return std::nullopt;
}

void Records::run() { run_shader(snapshot_, run_); }

}  // namespace wg::vulkan
