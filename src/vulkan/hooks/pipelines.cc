// Shader modules and pipelines. A pipeline's shaders go to the software GPU as it is made, so that
// a debugger knows of them before they run.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "vulkan/device_link.h"
#include "vulkan/hooks/hooks.h"

namespace wg::vulkan {
namespace {

using Callbacks = const VkAllocationCallbacks*;
using wire::Stage;

std::vector<uint32_t> words_of(const VkShaderModuleCreateInfo& info) {
  const size_t count = info.codeSize / sizeof(uint32_t);
  return {info.pCode, info.pCode + count};
}

VkResult create_module(VkDevice handle, const VkShaderModuleCreateInfo* info, Callbacks callbacks,
                       VkShaderModule* made) {
  Device& device = Device::of(handle);
  return remember(device, WG_NEXT(device, vkCreateShaderModule)(handle, info, callbacks, made),
                  device.modules, made, [&] { return words_of(*info); });
}

wire::ShaderSource source_of(Device& device, const VkPipelineShaderStageCreateInfo& info,
                             Stage stage, VkPipelineLayout layout) {
  wire::ShaderSource source{
      .entry = info.pName, .stage = stage, .subgroup_size = device.subgroup_size};
  if (const auto* own = find_in_chain<VkShaderModuleCreateInfo>(
          info.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)) {
    source.words = words_of(*own);
  }
  if (const auto* required = find_in_chain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO)) {
    source.subgroup_size = required->requiredSubgroupSize;
  }
  if (const VkSpecializationInfo* given = info.pSpecializationInfo) {
    for (const VkSpecializationMapEntry& entry :
         std::span(given->pMapEntries, given->mapEntryCount)) {
      uint64_t bits = 0;
      std::memcpy(&bits, static_cast<const std::byte*>(given->pData) + entry.offset,
                  std::min(entry.size, sizeof bits));
      source.constants.push_back({entry.constantID, bits});
    }
  }
  const std::lock_guard lock(device.mutex);
  if (const auto* words = device.modules.get(info.module)) source.words = *words;
  const PipelineLayout& sets = device.pipeline_layouts[layout];
  for (uint32_t set = 0; set < sets.size(); ++set) {
    for (const auto& [number, binding] : sets[set]->bindings) {
      if (binding.count > 1) source.counts.push_back({set, number, binding.count});
    }
  }
  return source;
}

const char* name_of_other_stage(VkShaderStageFlagBits stage) {
  if (stage == VK_SHADER_STAGE_GEOMETRY_BIT) return "geometry";
  return stage < VK_SHADER_STAGE_GEOMETRY_BIT ? "tessellation" : "mesh";
}

void add_stage(Device& device, Pipeline& pipeline, const VkPipelineShaderStageCreateInfo& info,
               VkPipelineLayout layout) {
  Stage stage = Stage::Compute;
  if (info.stage == VK_SHADER_STAGE_VERTEX_BIT) {
    stage = Stage::Vertex;
  } else if (info.stage == VK_SHADER_STAGE_FRAGMENT_BIT) {
    stage = Stage::Fragment;
  } else if (info.stage != VK_SHADER_STAGE_COMPUTE_BIT) {
    pipeline.lack = fmt::format("{} shaders are not supported", name_of_other_stage(info.stage));
    return;
  }
  wire::LoadedShader shader = device_link().load(source_of(device, info, stage, layout));
  if (shader.kernel == 0) {
    // No breakpoint can be in it, so nothing else would tell a debugger's user.
    pipeline.lack = fmt::format("its {} shader cannot be run: {}", name_of(stage), shader.failure);
    return device_link().note_skipped(
        fmt::format("a {} shader, because {}", name_of(stage), shader.failure));
  }
  pipeline.shaders[static_cast<size_t>(stage)] = std::move(shader);
}

VertexInput describe(const VkPipelineVertexInputStateCreateInfo& info) {
  VertexInput input;
  for (const auto& given :
       std::span(info.pVertexBindingDescriptions, info.vertexBindingDescriptionCount)) {
    input.bindings[given.binding] = {given.stride,
                                     given.inputRate == VK_VERTEX_INPUT_RATE_INSTANCE};
  }
  for (const auto& given :
       std::span(info.pVertexAttributeDescriptions, info.vertexAttributeDescriptionCount)) {
    input.attributes[given.location] = given;
  }
  if (const auto* divisors = find_in_chain<VkPipelineVertexInputDivisorStateCreateInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT)) {
    for (const auto& given :
         std::span(divisors->pVertexBindingDivisors, divisors->vertexBindingDivisorCount)) {
      input.bindings[given.binding].divisor = given.divisor;
    }
  }
  return input;
}

void read_raster(const VkPipelineRasterizationStateCreateInfo& info, Pipeline& pipeline) {
  FixedState& state = pipeline.state;
  state.raster = info;
  const auto* clip = find_in_chain<VkPipelineRasterizationDepthClipStateCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT);
  state.clips_depth = clip != nullptr ? clip->depthClipEnable : !info.depthClampEnable;
  const auto* provoking = find_in_chain<VkPipelineRasterizationProvokingVertexStateCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT);
  state.last_vertex_provokes =
      provoking && provoking->provokingVertexMode == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT;
  if (const auto* lines = find_in_chain<VkPipelineRasterizationLineStateCreateInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT)) {
    state.line_mode = lines->lineRasterizationMode;
    state.has_stipple = lines->stippledLineEnable != 0;
  }
  const auto* conservative = find_in_chain<VkPipelineRasterizationConservativeStateCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT);
  if (conservative && conservative->conservativeRasterizationMode != 0) {
    pipeline.lack = "conservative rasterisation is not supported";
  }
}

// Whether it draws to colours, and to depth or stencil. Otherwise their states may point anywhere.
std::pair<bool, bool> targets_of(Device& device, const VkGraphicsPipelineCreateInfo& info) {
  const std::lock_guard lock(device.mutex);
  if (const Pass* pass = device.passes.get(info.renderPass)) {
    const Pass::Subpass& subpass = pass->subpasses.at(info.subpass);
    return {std::ranges::any_of(subpass.colours,
                                [](uint32_t at) { return at != VK_ATTACHMENT_UNUSED; }),
            subpass.depth != VK_ATTACHMENT_UNUSED};
  }
  const auto* formats = find_in_chain<VkPipelineRenderingCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
  if (formats == nullptr) return {};
  return {formats->colorAttachmentCount != 0,
          formats->depthAttachmentFormat != 0 || formats->stencilAttachmentFormat != 0};
}

void read_state(Device& device, const VkGraphicsPipelineCreateInfo& info, Pipeline& pipeline) {
  FixedState& state = pipeline.state;
  if (const auto* dynamic = info.pDynamicState) {
    pipeline.dynamic.assign(dynamic->pDynamicStates,
                            dynamic->pDynamicStates + dynamic->dynamicStateCount);
  }
  const auto is_fixed = [&](auto... states) {
    return ((std::ranges::count(pipeline.dynamic, states) == 0) && ...);
  };
  if (is_fixed(VK_DYNAMIC_STATE_VERTEX_INPUT_EXT) && info.pVertexInputState != nullptr) {
    state.vertex_input = describe(*info.pVertexInputState);
  }
  if (const auto* assembly = info.pInputAssemblyState) {
    state.topology = assembly->topology;
    state.restarts = assembly->primitiveRestartEnable != 0;
  }
  if (info.pRasterizationState != nullptr) read_raster(*info.pRasterizationState, pipeline);
  if (state.raster.rasterizerDiscardEnable &&
      is_fixed(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE)) {
    return;
  }
  if (const auto* view = info.pViewportState) {
    if (is_fixed(VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT)) {
      state.viewport = view->pViewports[0];
    }
    if (is_fixed(VK_DYNAMIC_STATE_SCISSOR, VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT)) {
      state.scissor = view->pScissors[0];
    }
    const auto* depths = find_in_chain<VkPipelineViewportDepthClipControlCreateInfoEXT>(
        view->pNext, VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT);
    state.has_negative_depths = depths != nullptr && depths->negativeOneToOne;
  }
  if (const auto* samples = info.pMultisampleState) {
    state.is_multisampled = samples->rasterizationSamples != VK_SAMPLE_COUNT_1_BIT;
    state.alpha_covers = samples->alphaToCoverageEnable != 0;
    state.masks_first_sample = is_fixed(VK_DYNAMIC_STATE_SAMPLE_MASK_EXT) &&
                               samples->pSampleMask != nullptr && (*samples->pSampleMask & 1) == 0;
  }
  const auto [has_colours, has_depth] = targets_of(device, info);
  if (has_depth && info.pDepthStencilState != nullptr) state.depth = *info.pDepthStencilState;
  if (const auto* blend = info.pColorBlendState; has_colours && blend != nullptr) {
    if (blend->pAttachments != nullptr) {
      state.blends.assign(blend->pAttachments, blend->pAttachments + blend->attachmentCount);
    }
    std::ranges::copy(blend->blendConstants, state.blend_constants.begin());
    state.has_logic = blend->logicOpEnable != 0;
  }
}

Pipeline describe(Device& device, const VkGraphicsPipelineCreateInfo& info) {
  const auto* parts = find_in_chain<VkPipelineLibraryCreateInfoKHR>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
  if ((info.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0 ||
      (parts && parts->libraryCount != 0)) {
    device_link().note_skipped("pipelines that are linked from libraries, which are not supported");
    return {.lack = "pipeline libraries are not supported"};
  }
  Pipeline pipeline;
  for (const VkPipelineShaderStageCreateInfo& stage : std::span(info.pStages, info.stageCount)) {
    add_stage(device, pipeline, stage, info.layout);
  }
  if (pipeline.lack.empty()) read_state(device, info, pipeline);
  return pipeline;
}

Pipeline describe(Device& device, const VkComputePipelineCreateInfo& info) {
  Pipeline pipeline;
  add_stage(device, pipeline, info.stage, info.layout);
  return pipeline;
}

// Ours are described first, since a driver may crash on SPIR-V of which the user should hear.
template <class Info, class Create>
VkResult create_pipelines(Device& device, std::span<const Info> infos, VkPipeline* made,
                          Create create) {
  std::vector<std::shared_ptr<const Pipeline>> ours;
  for (const Info& info : infos) ours.push_back(std::make_shared<Pipeline>(describe(device, info)));
  const VkResult result = create();
  const std::lock_guard lock(device.mutex);
  for (size_t i = 0; i < ours.size(); ++i) {
    if (made[i] != VK_NULL_HANDLE) device.pipelines[made[i]] = ours[i];
  }
  return result;
}

VkResult create_graphics(VkDevice handle, VkPipelineCache cache, uint32_t count,
                         const VkGraphicsPipelineCreateInfo* infos, Callbacks callbacks,
                         VkPipeline* made) {
  Device& device = Device::of(handle);
  return create_pipelines(device, std::span(infos, count), made, [&] {
    return WG_NEXT(device, vkCreateGraphicsPipelines)(handle, cache, count, infos, callbacks, made);
  });
}

VkResult create_compute(VkDevice handle, VkPipelineCache cache, uint32_t count,
                        const VkComputePipelineCreateInfo* infos, Callbacks callbacks,
                        VkPipeline* made) {
  Device& device = Device::of(handle);
  return create_pipelines(device, std::span(infos, count), made, [&] {
    return WG_NEXT(device, vkCreateComputePipelines)(handle, cache, count, infos, callbacks, made);
  });
}

}  // namespace

std::string Pipeline::name() const {
  std::string text;
  for (const std::optional<wire::LoadedShader>& one : shaders) {
    if (!one || text == one->interface.name) continue;
    text += (text.empty() ? "" : " and ") + one->interface.name;
  }
  return text.empty() ? "a pipeline" : text;
}

std::vector<Hook> pipeline_hooks() {
  return {WG_HOOK(vkCreateShaderModule, create_module),
          WG_HOOK(vkCreateGraphicsPipelines, create_graphics),
          WG_HOOK(vkCreateComputePipelines, create_compute),
          WG_FORGETTING_HOOK(vkDestroyShaderModule, modules),
          WG_FORGETTING_HOOK(vkDestroyPipeline, pipelines)};
}

}  // namespace wg::vulkan
