// The commands that bind things and set dynamic state.
#include <algorithm>
#include <bit>
#include <cstring>

#include "vulkan/hooks/recorder.h"

// `selectors` of its arguments say which setting it is. The rest of the macro's is a function of
// the device, the Bound and the command's arguments.
#define WG_SETTING_HOOK(name, selectors, ...)                          \
  WG_HOOK(name, [](VkCommandBuffer buffer, auto... arguments) {        \
    Recorder recorder(buffer);                                         \
    const auto next = WG_NEXT(recorder.device, name);                  \
    next(buffer, arguments...);                                        \
    add_setting(recorder, next, selectors, __VA_ARGS__, arguments...); \
  })

// One that sets one field of FixedState.
#define WG_FIELD_HOOK(name, field) \
  WG_SETTING_HOOK(name, 0, [](Device&, Bound& bound, auto value) { bound.dynamic.field = value; })

// The same for the faces that it names.
#define WG_STENCIL_HOOK(name, field)                                                             \
  WG_SETTING_HOOK(name, 1, [](Device&, Bound& bound, VkStencilFaceFlags faces, uint32_t value) { \
    for (VkStencilOpState * face : faces_of(bound, faces)) face->field = value;                  \
  })

namespace wg::vulkan {
namespace {

constexpr int kNeverReplaced = -1;

template <class T>
uint64_t number_of(T argument) {
  if constexpr (std::is_pointer_v<T>) return reinterpret_cast<uintptr_t>(argument);
  if constexpr (!std::is_pointer_v<T>) return static_cast<int64_t>(argument);
}

template <class Function, class Set, class... Arguments>
void add_setting(Recorder& recorder, Function next, int selectors, Set set,
                 Arguments... arguments) {
  const auto kept = recorder.keep_all(arguments...);
  Command& command = recorder.add(next, Command::Kind::Setting, kept);
  command.set = [set, kept](Device& device, Bound& bound) {
    std::apply([&](auto... each) { set(device, bound, each...); }, kept);
  };
  if (selectors == kNeverReplaced) return;
  constexpr uint64_t kMixer = 0x9E37'79B9'7F4A'7C15;
  command.key = number_of(next) * kMixer;
  ((selectors-- > 0 ? command.key = (std::rotl(command.key, 29) ^ number_of(arguments)) * kMixer
                    : 0),
   ...);
}

std::vector<VkStencilOpState*> faces_of(Bound& bound, VkStencilFaceFlags faces) {
  std::vector<VkStencilOpState*> named;
  if ((faces & VK_STENCIL_FACE_FRONT_BIT) != 0) named.push_back(&bound.dynamic.depth.front);
  if ((faces & VK_STENCIL_FACE_BACK_BIT) != 0) named.push_back(&bound.dynamic.depth.back);
  return named;
}

void bind_pipeline(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipeline handle) {
  Recorder recorder(buffer);
  const auto next = WG_NEXT(recorder.device, vkCmdBindPipeline);
  next(buffer, point, handle);
  const std::lock_guard lock(recorder.device.mutex);
  const auto* known = recorder.device.pipelines.get(handle);
  const std::shared_ptr<const Pipeline> pipeline = known != nullptr ? *known : nullptr;
  if (pipeline) recorder.recording.pipelines.push_back(pipeline);
  const auto set = [pipeline](Device&, Bound& bound, VkPipelineBindPoint own, VkPipeline) {
    bound.points[own].pipeline = pipeline;
  };
  add_setting(recorder, next, 1, set, point, handle);
}

void bind_sets(Device& device, Bound& bound, VkPipelineBindPoint point, VkPipelineLayout,
               uint32_t first, uint32_t count, const VkDescriptorSet* sets, uint32_t offset_count,
               const uint32_t* offsets) {
  for (uint32_t i = 0; i < count; ++i) {
    const auto* set = device.sets.get(sets[i]);
    if (set == nullptr) continue;
    const uint32_t own = std::min((*set)->layout->dynamic_count, offset_count);
    bound.points[point].sets[first + i] = {*set, {offsets, offsets + own}};
    offsets += own;
    offset_count -= own;
  }
}

void push_set(Recorder& recorder, VkPipelineBindPoint point, VkPipelineLayout handle, uint32_t set,
              std::span<const VkWriteDescriptorSet> writes) {
  const std::lock_guard lock(recorder.device.mutex);
  const auto layout = recorder.device.pipeline_layouts[handle].at(set);
  const auto push = [layout](Device&, Bound& bound, VkPipelineBindPoint own, VkPipelineLayout,
                             uint32_t number, uint32_t count, const VkWriteDescriptorSet* kept) {
    std::shared_ptr<const DescriptorSet>& old = bound.points[own].sets[number].set;
    const auto now = std::make_shared<DescriptorSet>(old && !old->pool ? *old : DescriptorSet());
    now->layout = layout;
    for (const VkWriteDescriptorSet& write : std::span(kept, count)) now->write(write);
    old = now;
  };
  add_setting(recorder, WG_NEXT(recorder.device, vkCmdPushDescriptorSetKHR), kNeverReplaced, push,
              point, handle, set, static_cast<uint32_t>(writes.size()), writes.data());
}

void push_writes(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipelineLayout layout,
                 uint32_t set, uint32_t count, const VkWriteDescriptorSet* writes) {
  Recorder recorder(buffer);
  WG_NEXT(recorder.device, vkCmdPushDescriptorSetKHR)(buffer, point, layout, set, count, writes);
  push_set(recorder, point, layout, set, {writes, count});
}

void push_by_template(VkCommandBuffer buffer, VkDescriptorUpdateTemplate form,
                      VkPipelineLayout layout, uint32_t set, const void* data) {
  Recorder recorder(buffer);
  WG_NEXT(recorder.device, vkCmdPushDescriptorSetWithTemplateKHR)(buffer, form, layout, set, data);
  const std::lock_guard lock(recorder.device.mutex);
  const auto& [point, entries] = recorder.device.templates[form];
  push_set(recorder, point, layout, set, writes_of(entries, data));
}

void push_constants(Device&, Bound& bound, VkPipelineLayout, VkShaderStageFlags, uint32_t offset,
                    uint32_t size, const void* bytes) {
  bound.push_constants.resize(std::max<size_t>(bound.push_constants.size(), offset + size));
  std::memcpy(&bound.push_constants[offset], bytes, size);
}

constexpr auto kBindVertices = [](Device&, Bound& bound, uint32_t first, uint32_t count,
                                  const VkBuffer* buffers, const VkDeviceSize* offsets,
                                  const VkDeviceSize* sizes = nullptr,
                                  const VkDeviceSize* strides = nullptr) {
  for (uint32_t i = 0; i < count; ++i) {
    Bound::Vertices& own = bound.vertices[first + i];
    own = {buffers[i], offsets[i], sizes != nullptr ? sizes[i] : VK_WHOLE_SIZE,
           strides != nullptr ? static_cast<uint32_t>(strides[i]) : own.stride};
  }
};

void bind_indices(Device&, Bound& bound, VkBuffer buffer, VkDeviceSize offset, VkIndexType type) {
  bound.indices = {buffer, offset, VK_WHOLE_SIZE,
                   type == VK_INDEX_TYPE_UINT32   ? 4U
                   : type == VK_INDEX_TYPE_UINT16 ? 2U
                                                  : 1U};
}

void set_vertex_input(Device&, Bound& bound, uint32_t binding_count,
                      const VkVertexInputBindingDescription2EXT* bindings, uint32_t attribute_count,
                      const VkVertexInputAttributeDescription2EXT* attributes) {
  VertexInput& input = bound.dynamic.vertex_input = {};
  for (const auto& given : std::span(bindings, binding_count)) {
    input.bindings[given.binding] = {given.stride, given.inputRate == VK_VERTEX_INPUT_RATE_INSTANCE,
                                     given.divisor};
    bound.vertices[given.binding].stride = given.stride;
  }
  for (const auto& given : std::span(attributes, attribute_count)) {
    input.attributes[given.location] = {given.location, given.binding, given.format, given.offset};
  }
}

// Without a geometry shader or an extension, only the first is used.
void set_viewports(Device&, Bound& bound, uint32_t first, uint32_t, const VkViewport* given) {
  if (first == 0) bound.dynamic.viewport = *given;
}
void set_scissors(Device&, Bound& bound, uint32_t first, uint32_t, const VkRect2D* given) {
  if (first == 0) bound.dynamic.scissor = *given;
}
void set_all_viewports(Device&, Bound& bound, uint32_t, const VkViewport* given) {
  bound.dynamic.viewport = *given;
}
void set_all_scissors(Device&, Bound& bound, uint32_t, const VkRect2D* given) {
  bound.dynamic.scissor = *given;
}

void set_bias(Device&, Bound& bound, float constant, float limit, float slope) {
  VkPipelineRasterizationStateCreateInfo& raster = bound.dynamic.raster;
  raster.depthBiasConstantFactor = constant;
  raster.depthBiasClamp = limit;
  raster.depthBiasSlopeFactor = slope;
}

void set_blend_constants(Device&, Bound& bound, const float* constants) {
  std::copy_n(constants, 4, bound.dynamic.blend_constants.begin());
}

void set_depth_bounds(Device&, Bound& bound, float least, float most) {
  bound.dynamic.depth.minDepthBounds = least;
  bound.dynamic.depth.maxDepthBounds = most;
}

void set_stencil_operations(Device&, Bound& bound, VkStencilFaceFlags faces, VkStencilOp fail,
                            VkStencilOp pass, VkStencilOp depth_fail, VkCompareOp comparison) {
  for (VkStencilOpState* face : faces_of(bound, faces)) {
    *face = {fail,           pass, depth_fail, comparison, face->compareMask, face->writeMask,
             face->reference};
  }
}

// Calls `set` with each attachment's state and its value.
template <class Value, class Set>
void set_blends(Bound& bound, uint32_t first, uint32_t count, const Value* values, Set set) {
  auto& blends = bound.dynamic.blends;
  blends.resize(std::max<size_t>(blends.size(), first + count));
  for (uint32_t i = 0; i < count; ++i) set(blends[first + i], values[i]);
}

void enable_blends(Device&, Bound& bound, uint32_t first, uint32_t count, const VkBool32* values) {
  set_blends(bound, first, count, values, [](auto& own, auto value) { own.blendEnable = value; });
}

void set_write_masks(Device&, Bound& bound, uint32_t first, uint32_t count, const uint32_t* masks) {
  set_blends(bound, first, count, masks, [](auto& own, auto mask) { own.colorWriteMask = mask; });
}

void set_equations(Device&, Bound& bound, uint32_t first, uint32_t count,
                   const VkColorBlendEquationEXT* equations) {
  set_blends(bound, first, count, equations, [](auto& own, const auto& given) {
    const auto& [a, b, c, d, e, f] = given;
    own = {own.blendEnable, a, b, c, d, e, f, own.colorWriteMask};
  });
}

void enable_writes(Device&, Bound& bound, uint32_t count, const VkBool32* values) {
  bound.dynamic.muted_colours = 0;
  for (uint32_t i = 0; i < count; ++i) bound.dynamic.muted_colours |= uint32_t{values[i] == 0} << i;
}

void set_samples(Device&, Bound& bound, VkSampleCountFlagBits samples) {
  bound.dynamic.is_multisampled = samples != VK_SAMPLE_COUNT_1_BIT;
}

// Its mask has a word for each 32 samples.
void set_sample_mask(VkCommandBuffer buffer, VkSampleCountFlagBits samples,
                     const VkSampleMask* mask) {
  Recorder recorder(buffer);
  const auto next = WG_NEXT(recorder.device, vkCmdSetSampleMaskEXT);
  next(buffer, samples, mask);
  const VkSampleMask* kept = recorder.keep(mask, (samples + 31) / 32);
  Command& command = recorder.add(next, Command::Kind::Setting, std::tuple(samples, kept));
  command.key = number_of(next);
  command.set = [kept](Device&, Bound& bound) {
    bound.dynamic.masks_first_sample = kept != nullptr && (*kept & 1) == 0;
  };
}

constexpr auto kIgnore = [](auto&&...) {};

}  // namespace

std::vector<Hook> setting_hooks() {
  return {WG_HOOK(vkCmdBindPipeline, bind_pipeline),
          WG_HOOK(vkCmdPushDescriptorSetKHR, push_writes),
          WG_HOOK(vkCmdPushDescriptorSetWithTemplateKHR, push_by_template),
          WG_SETTING_HOOK(vkCmdBindDescriptorSets, 4, bind_sets),
          WG_SETTING_HOOK(vkCmdPushConstants, 4, push_constants),
          WG_SETTING_HOOK(vkCmdBindVertexBuffers, 2, kBindVertices),
          WG_SETTING_HOOK(vkCmdBindVertexBuffers2, 2, kBindVertices),
          WG_SETTING_HOOK(vkCmdBindIndexBuffer, 0, bind_indices),
          WG_SETTING_HOOK(vkCmdSetVertexInputEXT, 0, set_vertex_input),
          WG_SETTING_HOOK(vkCmdSetViewport, 2, set_viewports),
          WG_SETTING_HOOK(vkCmdSetScissor, 2, set_scissors),
          WG_SETTING_HOOK(vkCmdSetViewportWithCount, 0, set_all_viewports),
          WG_SETTING_HOOK(vkCmdSetScissorWithCount, 0, set_all_scissors),
          WG_SETTING_HOOK(vkCmdSetDepthBias, 0, set_bias),
          WG_SETTING_HOOK(vkCmdSetBlendConstants, 0, set_blend_constants),
          WG_SETTING_HOOK(vkCmdSetDepthBounds, 0, set_depth_bounds),
          WG_SETTING_HOOK(vkCmdSetStencilOp, 1, set_stencil_operations),
          WG_SETTING_HOOK(vkCmdSetPatchControlPointsEXT, 0, kIgnore),
          WG_SETTING_HOOK(vkCmdSetLineStippleEXT, 0, kIgnore),
          WG_SETTING_HOOK(vkCmdSetLogicOpEXT, 0, kIgnore),
          WG_SETTING_HOOK(vkCmdSetAlphaToOneEnableEXT, 0, kIgnore),
          WG_SETTING_HOOK(vkCmdSetTessellationDomainOriginEXT, 0, kIgnore),
          WG_SETTING_HOOK(vkCmdSetColorBlendEnableEXT, 2, enable_blends),
          WG_SETTING_HOOK(vkCmdSetColorBlendEquationEXT, 2, set_equations),
          WG_SETTING_HOOK(vkCmdSetColorWriteMaskEXT, 2, set_write_masks),
          WG_SETTING_HOOK(vkCmdSetRasterizationSamplesEXT, 0, set_samples),
          WG_SETTING_HOOK(vkCmdSetColorWriteEnableEXT, 0, enable_writes),
          WG_HOOK(vkCmdSetSampleMaskEXT, set_sample_mask),
          WG_FIELD_HOOK(vkCmdSetLineRasterizationModeEXT, line_mode),
          WG_FIELD_HOOK(vkCmdSetLineStippleEnableEXT, has_stipple),
          WG_FIELD_HOOK(vkCmdSetLogicOpEnableEXT, has_logic),
          WG_FIELD_HOOK(vkCmdSetPolygonModeEXT, raster.polygonMode),
          WG_FIELD_HOOK(vkCmdSetDepthClampEnableEXT, raster.depthClampEnable),
          WG_FIELD_HOOK(vkCmdSetDepthClipEnableEXT, clips_depth),
          WG_FIELD_HOOK(vkCmdSetDepthClipNegativeOneToOneEXT, has_negative_depths),
          WG_FIELD_HOOK(vkCmdSetProvokingVertexModeEXT, last_vertex_provokes),
          WG_FIELD_HOOK(vkCmdSetAlphaToCoverageEnableEXT, alpha_covers),
          WG_STENCIL_HOOK(vkCmdSetStencilCompareMask, compareMask),
          WG_STENCIL_HOOK(vkCmdSetStencilWriteMask, writeMask),
          WG_STENCIL_HOOK(vkCmdSetStencilReference, reference),
          WG_FIELD_HOOK(vkCmdSetLineWidth, raster.lineWidth),
          WG_FIELD_HOOK(vkCmdSetCullMode, raster.cullMode),
          WG_FIELD_HOOK(vkCmdSetFrontFace, raster.frontFace),
          WG_FIELD_HOOK(vkCmdSetRasterizerDiscardEnable, raster.rasterizerDiscardEnable),
          WG_FIELD_HOOK(vkCmdSetDepthBiasEnable, raster.depthBiasEnable),
          WG_FIELD_HOOK(vkCmdSetPrimitiveTopology, topology),
          WG_FIELD_HOOK(vkCmdSetPrimitiveRestartEnable, restarts),
          WG_FIELD_HOOK(vkCmdSetDepthTestEnable, depth.depthTestEnable),
          WG_FIELD_HOOK(vkCmdSetDepthWriteEnable, depth.depthWriteEnable),
          WG_FIELD_HOOK(vkCmdSetDepthCompareOp, depth.depthCompareOp),
          WG_FIELD_HOOK(vkCmdSetDepthBoundsTestEnable, depth.depthBoundsTestEnable),
          WG_FIELD_HOOK(vkCmdSetStencilTestEnable, depth.stencilTestEnable)};
}

}  // namespace wg::vulkan
