// Descriptor sets and their layouts.
#include <cstring>

#include "vulkan/hooks/hooks.h"

namespace wg::vulkan {
namespace {

using Callbacks = const VkAllocationCallbacks*;

void write_inline(std::vector<std::byte>& block, uint32_t offset, const void* data, uint32_t size) {
  block.resize(std::max<size_t>(block.size(), offset + size));
  std::memcpy(&block[offset], data, size);
}

std::shared_ptr<const SetLayout> describe(const VkDescriptorSetLayoutCreateInfo& info) {
  const auto layout = std::make_shared<SetLayout>();
  for (const VkDescriptorSetLayoutBinding& given : std::span(info.pBindings, info.bindingCount)) {
    SetLayout::Binding& binding = layout->bindings[given.binding];
    binding = {given.descriptorType, given.descriptorCount};
    if (given.descriptorType <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER &&
        given.pImmutableSamplers != nullptr) {
      binding.samplers.assign(given.pImmutableSamplers, given.pImmutableSamplers + binding.count);
    }
  }
  for (auto& [number, binding] : layout->bindings) {
    binding.first_dynamic = layout->dynamic_count;
    if (binding.is_dynamic()) layout->dynamic_count += binding.count;
  }
  return layout;
}

VkResult create_set_layout(VkDevice handle, const VkDescriptorSetLayoutCreateInfo* info,
                           Callbacks callbacks, VkDescriptorSetLayout* made) {
  Device& device = Device::of(handle);
  return remember(device,
                  WG_NEXT(device, vkCreateDescriptorSetLayout)(handle, info, callbacks, made),
                  device.set_layouts, made, [&] { return describe(*info); });
}

std::shared_ptr<const SetLayout> layout_at(Device& device, VkDescriptorSetLayout handle) {
  const auto* known = device.set_layouts.get(handle);
  return known != nullptr ? *known : std::make_shared<SetLayout>();
}

VkResult create_pipeline_layout(VkDevice handle, const VkPipelineLayoutCreateInfo* info,
                                Callbacks callbacks, VkPipelineLayout* made) {
  Device& device = Device::of(handle);
  return remember(device, WG_NEXT(device, vkCreatePipelineLayout)(handle, info, callbacks, made),
                  device.pipeline_layouts, made, [&] {
                    PipelineLayout sets(info->setLayoutCount);
                    for (size_t i = 0; i < sets.size(); ++i) {
                      sets[i] = layout_at(device, info->pSetLayouts[i]);
                    }
                    return sets;
                  });
}

VkResult allocate_sets(VkDevice handle, const VkDescriptorSetAllocateInfo* info,
                       VkDescriptorSet* made) {
  Device& device = Device::of(handle);
  const VkResult result = WG_NEXT(device, vkAllocateDescriptorSets)(handle, info, made);
  for (uint32_t i = 0; i < info->descriptorSetCount; ++i) {
    remember(device, result, device.sets, &made[i], [&] {
      return std::make_shared<DescriptorSet>(
          DescriptorSet{layout_at(device, info->pSetLayouts[i]), info->descriptorPool});
    });
  }
  return result;
}

VkResult free_sets(VkDevice handle, VkDescriptorPool pool, uint32_t count,
                   const VkDescriptorSet* sets) {
  for (VkDescriptorSet set : std::span(sets, count)) forget(handle, &Device::sets, set);
  return WG_NEXT(Device::of(handle), vkFreeDescriptorSets)(handle, pool, count, sets);
}

Device& forget_sets_of(VkDevice handle, VkDescriptorPool pool) {
  Device& device = Device::of(handle);
  const std::lock_guard lock(device.mutex);
  std::erase_if(device.sets, [&](const auto& each) { return each.second->pool == pool; });
  return device;
}

VkResult reset_pool(VkDevice handle, VkDescriptorPool pool, VkDescriptorPoolResetFlags flags) {
  return WG_NEXT(forget_sets_of(handle, pool), vkResetDescriptorPool)(handle, pool, flags);
}

void destroy_pool(VkDevice handle, VkDescriptorPool pool, Callbacks callbacks) {
  WG_NEXT(forget_sets_of(handle, pool), vkDestroyDescriptorPool)(handle, pool, callbacks);
}

void copy_descriptors(const VkCopyDescriptorSet& copy, DescriptorSet& from, DescriptorSet& to) {
  if (const auto block = from.inline_blocks.find(copy.srcBinding);
      block != from.inline_blocks.end()) {
    std::vector<std::byte> bytes = block->second;
    bytes.resize(copy.srcArrayElement + copy.descriptorCount);
    return write_inline(to.inline_blocks[copy.dstBinding], copy.dstArrayElement,
                        &bytes[copy.srcArrayElement], copy.descriptorCount);
  }
  for (uint32_t i = 0; i < copy.descriptorCount; ++i) {
    to.descriptors[to.place_of(copy.dstBinding, copy.dstArrayElement + i)] =
        from.descriptors[from.place_of(copy.srcBinding, copy.srcArrayElement + i)];
  }
}

void update_sets(VkDevice handle, uint32_t write_count, const VkWriteDescriptorSet* writes,
                 uint32_t copy_count, const VkCopyDescriptorSet* copies) {
  Device& device = Device::of(handle);
  WG_NEXT(device, vkUpdateDescriptorSets)(handle, write_count, writes, copy_count, copies);
  const std::lock_guard lock(device.mutex);
  for (const VkWriteDescriptorSet& write : std::span(writes, write_count)) {
    if (const auto* set = device.sets.get(write.dstSet)) (*set)->write(write);
  }
  for (const VkCopyDescriptorSet& copy : std::span(copies, copy_count)) {
    const auto* from = device.sets.get(copy.srcSet);
    const auto* to = device.sets.get(copy.dstSet);
    if (from != nullptr && to != nullptr) copy_descriptors(copy, **from, **to);
  }
}

VkResult create_template(VkDevice handle, const VkDescriptorUpdateTemplateCreateInfo* info,
                         Callbacks callbacks, VkDescriptorUpdateTemplate* made) {
  Device& device = Device::of(handle);
  const VkDescriptorUpdateTemplateEntry* entries = info->pDescriptorUpdateEntries;
  return remember(
      device, WG_NEXT(device, vkCreateDescriptorUpdateTemplate)(handle, info, callbacks, made),
      device.templates, made, [&] {
        return std::pair(info->pipelineBindPoint,
                         std::vector(entries, entries + info->descriptorUpdateEntryCount));
      });
}

void update_by_template(VkDevice handle, VkDescriptorSet set, VkDescriptorUpdateTemplate form,
                        const void* data) {
  Device& device = Device::of(handle);
  WG_NEXT(device, vkUpdateDescriptorSetWithTemplate)(handle, set, form, data);
  const std::lock_guard lock(device.mutex);
  const auto* known = device.sets.get(set);
  if (known == nullptr) return;
  const auto& entries = device.templates[form].second;
  for (const VkWriteDescriptorSet& write : writes_of(entries, data)) (*known)->write(write);
  for (const VkDescriptorUpdateTemplateEntry& entry : entries) {
    if (entry.descriptorType != VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) continue;
    write_inline((*known)->inline_blocks[entry.dstBinding], entry.dstArrayElement,
                 static_cast<const std::byte*>(data) + entry.offset, entry.descriptorCount);
  }
}

}  // namespace

std::pair<uint32_t, uint32_t> DescriptorSet::place_of(uint32_t binding, uint32_t element) const {
  auto at = layout->bindings.find(binding);
  for (; at != layout->bindings.end() && element >= at->second.count; ++at) {
    element -= at->second.count;
  }
  return {at == layout->bindings.end() ? ~0U : at->first, element};
}

void DescriptorSet::write(const VkWriteDescriptorSet& write) {
  if (const auto* block = find_in_chain<VkWriteDescriptorSetInlineUniformBlock>(
          write.pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK)) {
    return write_inline(inline_blocks[write.dstBinding], write.dstArrayElement, block->pData,
                        block->dataSize);
  }
  const Holds holds = what_is_held_by(write.descriptorType);
  for (uint32_t i = 0; i < write.descriptorCount; ++i) {
    Descriptor& own = descriptors[place_of(write.dstBinding, write.dstArrayElement + i)];
    if (holds == Holds::Buffer) own = {.buffer = write.pBufferInfo[i]};
    if (holds == Holds::Image) own = {.image = write.pImageInfo[i]};
    if (holds == Holds::Texels) own = {.texels = write.pTexelBufferView[i]};
  }
}

std::vector<VkWriteDescriptorSet> writes_of(
    std::span<const VkDescriptorUpdateTemplateEntry> entries, const void* data) {
  std::vector<VkWriteDescriptorSet> writes;
  for (const VkDescriptorUpdateTemplateEntry& entry : entries) {
    if (what_is_held_by(entry.descriptorType) == Holds::Other) continue;
    for (uint32_t i = 0; i < entry.descriptorCount; ++i) {
      const void* one = static_cast<const std::byte*>(data) + entry.offset + i * entry.stride;
      writes.push_back({VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, VK_NULL_HANDLE,
                        entry.dstBinding, entry.dstArrayElement + i, 1, entry.descriptorType,
                        static_cast<const VkDescriptorImageInfo*>(one),
                        static_cast<const VkDescriptorBufferInfo*>(one),
                        static_cast<const VkBufferView*>(one)});
    }
  }
  return writes;
}

std::vector<Hook> descriptor_hooks() {
  return {WG_HOOK(vkCreateDescriptorSetLayout, create_set_layout),
          WG_HOOK(vkCreatePipelineLayout, create_pipeline_layout),
          WG_HOOK(vkAllocateDescriptorSets, allocate_sets),
          WG_HOOK(vkFreeDescriptorSets, free_sets),
          WG_HOOK(vkResetDescriptorPool, reset_pool),
          WG_HOOK(vkDestroyDescriptorPool, destroy_pool),
          WG_HOOK(vkUpdateDescriptorSets, update_sets),
          WG_HOOK(vkCreateDescriptorUpdateTemplate, create_template),
          WG_HOOK(vkUpdateDescriptorSetWithTemplate, update_by_template),
          WG_FORGETTING_HOOK(vkDestroyDescriptorSetLayout, set_layouts),
          WG_FORGETTING_HOOK(vkDestroyPipelineLayout, pipeline_layouts),
          WG_FORGETTING_HOOK(vkDestroyDescriptorUpdateTemplate, templates)};
}

}  // namespace wg::vulkan
