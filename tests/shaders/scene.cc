// A Vulkan program that does what a script says: `vulkan_scene SCRIPT`. Each line of the script is
// a verb and then `key=value` words, where a value may be a list with commas. scenes.py writes
// them. Every image stays in the general layout, and every command waits for the one before.
#include <vulkan/vulkan.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define EXTENSION(name) reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(device_, #name))
#define MAKE(what, ...) make<Vk##what>(vkCreate##what, Vk##what##CreateInfo{__VA_ARGS__})

namespace {

using Words = std::vector<std::string>;

Words split(const std::string& text, char between) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, between);) words.push_back(word);
  return words;
}

std::string bytes_in(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void check(VkResult result) {
  if (result == VK_SUCCESS) return;
  std::fprintf(stderr, "VkResult %d\n", result);
  std::exit(1);
}

template <class T>
uint32_t count(const T& all) {
  return all.size();
}

struct Line : std::map<std::string, std::string> {
  Words list(const char* key) { return split((*this)[key], ','); }
  template <class T = uint32_t>
  T number(const char* key, uint32_t otherwise = 0, size_t at = 0) {
    const Words all = list(key);
    return static_cast<T>(at < all.size() ? std::stoul(all[at]) : otherwise);
  }
};

struct Buffer {
  VkBuffer handle;
  VkDeviceMemory memory;
  size_t size;
};

struct Image {
  VkImageView view;
  VkFormat format;
  VkExtent3D extent;
  VkSampleCountFlagBits samples;
};

class Scene {
 public:
  Scene() {
    const VkApplicationInfo program{TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info{TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &program};
    VkInstance instance;
    check(vkCreateInstance(&info, nullptr, &instance));
    uint32_t one = 1;
    VkPhysicalDevice physical;
    vkEnumeratePhysicalDevices(instance, &one, &physical);
    vkGetPhysicalDeviceMemoryProperties(physical, &memory_);
    VkPhysicalDeviceVulkan13Features of_13{TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)};
    VkPhysicalDeviceVulkan12Features of_12{TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                                           .pNext = &of_13};
    VkPhysicalDeviceVulkan11Features of_11{TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES),
                                           .pNext = &of_12};
    VkPhysicalDeviceFeatures2 features{TYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = &of_11};
    vkGetPhysicalDeviceFeatures2(physical, &features);
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const char* extensions[] = {VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME,
                                VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME};
    const VkDeviceCreateInfo device{
        TYPE(DEVICE_CREATE_INFO),   .pNext = &features,
        .queueCreateInfoCount = 1,  .pQueueCreateInfos = &queue,
        .enabledExtensionCount = 2, .ppEnabledExtensionNames = extensions};
    check(vkCreateDevice(physical, &device, nullptr, &device_));
    vkGetDeviceQueue(device_, 0, 0, &queue_);
    pool_ = MAKE(CommandPool, TYPE(COMMAND_POOL_CREATE_INFO));
    commands_ = begin(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  }

  void carry_out(const std::string& verb, Line& line) {
    const std::string name = line["name"];
    if (verb == "buffer") buffers_[name] = buffer_of(bytes_in(line["data"]), line.number("size"));
    if (verb == "image") add_image(line);
    if (verb == "sampler") add_sampler(line);
    if (verb == "fill") {
      const Buffer& whole = buffers_.at(name);
      vkCmdFillBuffer(commands_, whole.handle, 0, line.number("size", whole.size),
                      line.number("value"));
    }
    if (verb == "dispatch") within(line, nullptr, [&] { dispatch(line); });
    if (verb == "pass") begin_pass(line);
    if (verb == "draw") draw(line);
    if (verb == "end") vkCmdEndRendering(commands_);
    if (verb == "conditional") draw_nothing_conditionally(line);
    if (verb == "submit") submit(line.number("times", 1));
    if (verb == "frames") time_frames(line.number("count"));
    if (verb == "print") {
      const auto* words = static_cast<const uint32_t*>(map(buffers_.at(name)));
      for (size_t at = 0; at < buffers_[name].size / 4; ++at) std::printf("%u\n", words[at]);
      vkUnmapMemory(device_, buffers_[name].memory);
    }
    const VkMemoryBarrier all{
        TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    if (verb != "pass" && verb != "draw")
      vkCmdPipelineBarrier(commands_, kAll, kAll, 0, 1, &all, 0, nullptr, 0, nullptr);
  }

 private:
  static constexpr VkPipelineStageFlags kAll = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  static constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;

  template <class Handle, class Create, class Info>
  Handle make(Create create, const Info& info) {
    Handle made;
    check(create(device_, &info, nullptr, &made));
    return made;
  }

  VkCommandBuffer begin(VkCommandBufferLevel level, const void* pass = nullptr) {
    const VkCommandBufferAllocateInfo info{TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool_,
                                           .level = level, .commandBufferCount = 1};
    const VkCommandBufferInheritanceInfo inherited{TYPE(COMMAND_BUFFER_INHERITANCE_INFO),
                                                   .pNext = pass};
    const VkCommandBufferBeginInfo start{
        TYPE(COMMAND_BUFFER_BEGIN_INFO),
        .flags = pass != nullptr ? uint32_t{VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT} : 0U,
        .pInheritanceInfo = &inherited};
    VkCommandBuffer made;
    check(vkAllocateCommandBuffers(device_, &info, &made));
    check(vkBeginCommandBuffer(made, &start));
    return made;
  }

  void submit(uint32_t times) {
    check(vkEndCommandBuffer(commands_));
    const VkSubmitInfo info{TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                            .pCommandBuffers = &commands_};
    while (times-- > 0) {
      check(vkQueueSubmit(queue_, 1, &info, VK_NULL_HANDLE));
      check(vkQueueWaitIdle(queue_));
    }
    vkFreeCommandBuffers(device_, pool_, 1, &commands_);
    commands_ = begin(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  }

  // Records and submits the last pass again and again, and prints the median of the seconds.
  void time_frames(uint32_t count) {
    std::vector<std::chrono::duration<double>> times(count);
    submit(1);
    for (auto& time : times) {
      const auto start = std::chrono::steady_clock::now();
      for (const std::function<void()>& step : pass_steps_) step();
      vkCmdEndRendering(commands_);
      submit(1);
      time = std::chrono::steady_clock::now() - start;
    }
    std::ranges::sort(times);
    std::printf("frame %.9f\n", times[count / 2].count());
  }

  // Runs `record` on a secondary buffer if the line asks for one.
  void within(Line& line, const void* pass, const std::function<void()>& record) {
    if (line.number("secondary") == 0) return record();
    VkCommandBuffer primary =
        std::exchange(commands_, begin(VK_COMMAND_BUFFER_LEVEL_SECONDARY, pass));
    record();
    check(vkEndCommandBuffer(commands_));
    vkCmdExecuteCommands(primary, 1, &commands_);
    commands_ = primary;
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted) {
    uint32_t type = 0;
    while ((needs.memoryTypeBits >> type & 1) == 0 ||
           (~memory_.memoryTypes[type].propertyFlags & wanted) != 0)
      ++type;
    const VkMemoryAllocateFlagsInfo flags{TYPE(MEMORY_ALLOCATE_FLAGS_INFO),
                                          .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    return make<VkDeviceMemory>(
        vkAllocateMemory,
        VkMemoryAllocateInfo{TYPE(MEMORY_ALLOCATE_INFO), .pNext = &flags,
                             .allocationSize = needs.size, .memoryTypeIndex = type});
  }

  void* map(const Buffer& buffer) {
    void* bytes;
    check(vkMapMemory(device_, buffer.memory, 0, VK_WHOLE_SIZE, 0, &bytes));
    return bytes;
  }

  // With a size and no bytes, it is left unfilled.
  Buffer buffer_of(const std::string& bytes, size_t size, VkBufferUsageFlags usage = 0) {
    size = std::max(size, bytes.size());
    usage |= VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
             VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
             VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
             VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
             VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT;
    Buffer made{MAKE(Buffer, TYPE(BUFFER_CREATE_INFO), .size = size, .usage = usage), nullptr,
                size};
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device_, made.handle, &needs);
    made.memory =
        allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    check(vkBindBufferMemory(device_, made.handle, made.memory, 0));
    if (bytes.empty()) return made;
    std::memcpy(map(made), bytes.data(), bytes.size());
    vkUnmapMemory(device_, made.memory);
    return made;
  }

  void add_image(Line& line) {
    const auto format = line.number<VkFormat>("format");
    const auto view = line.number<VkImageViewType>("view", VK_IMAGE_VIEW_TYPE_2D);
    const VkExtent3D extent{line.number("size"), line.number("size", 1, 1),
                            line.number("size", 1, 2)};
    const Words levels = line.list("data");
    const bool is_depth = format >= VK_FORMAT_D16_UNORM && format <= VK_FORMAT_D32_SFLOAT_S8_UINT;
    const VkImageAspectFlags aspect =
        !is_depth ? int{VK_IMAGE_ASPECT_COLOR_BIT}
                  : VK_IMAGE_ASPECT_DEPTH_BIT |
                        (format > VK_FORMAT_S8_UINT ? int{VK_IMAGE_ASPECT_STENCIL_BIT} : 0);
    const VkImageSubresourceRange range{
        aspect, 0, line.number("levels", std::max(count(levels), 1U)), 0, line.number("layers", 1)};
    const auto samples = line.number<VkSampleCountFlagBits>("samples", 1);
    VkImage image = MAKE(
        Image, TYPE(IMAGE_CREATE_INFO),
        .flags =
            view == VK_IMAGE_VIEW_TYPE_CUBE ? uint32_t{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0U,
        .imageType = view == VK_IMAGE_VIEW_TYPE_3D ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
        .format = format, .extent = extent, .mipLevels = range.levelCount,
        .arrayLayers = range.layerCount, .samples = samples, .usage = line.number("usage"));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device_, image, &needs);
    check(
        vkBindImageMemory(device_, image, allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
    const VkImageMemoryBarrier ready{TYPE(IMAGE_MEMORY_BARRIER), .newLayout = kGeneral,
                                     .image = image, .subresourceRange = range};
    vkCmdPipelineBarrier(commands_, kAll, kAll, 0, 0, nullptr, 0, nullptr, 1, &ready);
    for (uint32_t level = 0; level < levels.size(); ++level) {
      const auto halved = [&](uint32_t size) { return std::max(size >> level, 1U); };
      const VkBufferImageCopy copy{
          .imageSubresource = {aspect, level, 0, range.layerCount},
          .imageExtent = {halved(extent.width), halved(extent.height), halved(extent.depth)}};
      vkCmdCopyBufferToImage(
          commands_, buffer_of(bytes_in(levels[level]), 0, VK_BUFFER_USAGE_TRANSFER_SRC_BIT).handle,
          image, kGeneral, 1, &copy);
    }
    images_[line["name"]] = {MAKE(ImageView, TYPE(IMAGE_VIEW_CREATE_INFO), .image = image,
                                  .viewType = view, .format = format, .subresourceRange = range),
                             format, extent, samples};
  }

  void add_sampler(Line& line) {
    const auto filter = line.number<VkFilter>("linear");
    const auto wrap = line.number<VkSamplerAddressMode>("wrap");
    samplers_[line["name"]] =
        MAKE(Sampler, TYPE(SAMPLER_CREATE_INFO), .magFilter = filter, .minFilter = filter,
             .mipmapMode = line.number<VkSamplerMipmapMode>("linear"), .addressModeU = wrap,
             .addressModeV = wrap, .addressModeW = wrap,
             .anisotropyEnable = line.number("anisotropy") != 0,
             .maxAnisotropy = line.number<float>("anisotropy"),
             .compareEnable = line.number("compare") != 0,
             .compareOp = line.number<VkCompareOp>("compare"), .maxLod = VK_LOD_CLAMP_NONE);
  }

  // Each of `bind` is a VkDescriptorType, a name and perhaps a sampler's, with colons between. A
  // dynamic buffer is bound from 16 bytes on. `address` pushes a buffer's address. The first
  // `array` of them are one binding, and with `pushed` there is no set. `record` binds it all.
  VkPipelineLayout bind(Line& line, VkPipelineBindPoint point, std::function<void()>& record) {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    std::vector<VkDescriptorPoolSize> sizes = {{VK_DESCRIPTOR_TYPE_SAMPLER, 1}};
    std::vector<VkWriteDescriptorSet> writes;
    std::vector<uint32_t> offsets;
    for (const std::string& item : line.list("bind")) {
      const Words parts = split(item, ':');
      const auto type = static_cast<VkDescriptorType>(std::stoi(parts[0]));
      const bool is_dynamic = type >= VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
      if (is_dynamic) offsets.push_back(16);
      buffer_infos_.push_back(
          {buffers_[parts[1]].handle, 0, buffers_[parts[1]].size - (is_dynamic ? 16 : 0)});
      image_infos_.push_back({samplers_[parts.back()], images_[parts[1]].view, kGeneral});
      if (writes.empty() || count(writes) >= line.number("array")) {
        bindings.push_back({count(bindings), type, 0, VK_SHADER_STAGE_ALL});
      }
      writes.push_back({TYPE(WRITE_DESCRIPTOR_SET), .dstBinding = count(bindings) - 1,
                        .dstArrayElement = bindings.back().descriptorCount++, .descriptorCount = 1,
                        .descriptorType = type, .pImageInfo = &image_infos_.back(),
                        .pBufferInfo = &buffer_infos_.back()});
      sizes.push_back({type, 1});
    }
    const bool is_pushed = line.number("pushed") != 0;
    VkDescriptorSetLayout set_layout = MAKE(
        DescriptorSetLayout, TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
        .flags = is_pushed ? uint32_t{VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR} : 0U,
        .bindingCount = count(bindings), .pBindings = bindings.data());
    const VkDescriptorSetAllocateInfo info{
        TYPE(DESCRIPTOR_SET_ALLOCATE_INFO),
        .descriptorPool = MAKE(DescriptorPool, TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1,
                               .poolSizeCount = count(sizes), .pPoolSizes = sizes.data()),
        .descriptorSetCount = 1, .pSetLayouts = &set_layout};
    VkDescriptorSet set = VK_NULL_HANDLE;
    if (!is_pushed) {
      check(vkAllocateDescriptorSets(device_, &info, &set));
      for (VkWriteDescriptorSet& write : writes) write.dstSet = set;
      vkUpdateDescriptorSets(device_, writes.size(), writes.data(), 0, nullptr);
    }
    const VkPushConstantRange range{VK_SHADER_STAGE_ALL, 0, 128};
    VkPipelineLayout layout = MAKE(PipelineLayout, TYPE(PIPELINE_LAYOUT_CREATE_INFO),
                                   .setLayoutCount = 1, .pSetLayouts = &set_layout,
                                   .pushConstantRangeCount = 1, .pPushConstantRanges = &range);
    std::string pushed = bytes_in(line["push"]);
    for (const std::string& name : line.list("address")) {
      const VkBufferDeviceAddressInfo of{TYPE(BUFFER_DEVICE_ADDRESS_INFO),
                                         .buffer = buffers_.at(name).handle};
      const VkDeviceAddress address = vkGetBufferDeviceAddress(device_, &of);
      pushed.append(reinterpret_cast<const char*>(&address), sizeof address);
    }
    record = [=, this] {
      if (is_pushed) {
        EXTENSION(vkCmdPushDescriptorSetKHR)
        (commands_, point, layout, 0, writes.size(), writes.data());
      } else {
        vkCmdBindDescriptorSets(commands_, point, layout, 0, 1, &set, offsets.size(),
                                offsets.data());
      }
      if (!pushed.empty())
        vkCmdPushConstants(commands_, layout, VK_SHADER_STAGE_ALL, 0, pushed.size(), pushed.data());
    };
    return layout;
  }

  VkPipelineShaderStageCreateInfo stage_of(const std::string& path, VkShaderStageFlagBits stage) {
    const std::string code = bytes_in(path);
    return {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = stage,
            .module = MAKE(ShaderModule, TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = code.size(),
                           .pCode = reinterpret_cast<const uint32_t*>(code.data())),
            .pName = "main"};
  }

  void dispatch(Line& line) {
    std::function<void()> bind_all;
    VkComputePipelineCreateInfo info{
        TYPE(COMPUTE_PIPELINE_CREATE_INFO),
        .stage = stage_of(line["shader"], VK_SHADER_STAGE_COMPUTE_BIT),
        .layout = bind(line, VK_PIPELINE_BIND_POINT_COMPUTE, bind_all)};
    const uint32_t constant = line.number("constant");
    const VkSpecializationMapEntry entry{0, 0, sizeof constant};
    const VkSpecializationInfo constants{1, &entry, sizeof constant, &constant};
    if (constant != 0) info.stage.pSpecializationInfo = &constants;
    VkPipeline pipeline;
    check(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    bind_all();
    vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    for (uint32_t left = line.number("times", 1); left > 0; --left) {
      if (line["indirect"].empty()) {
        vkCmdDispatch(commands_, line.number("groups", 1), line.number("groups", 1, 1),
                      1);  // @dispatch
      } else {
        vkCmdDispatchIndirect(commands_, buffers_.at(line["indirect"]).handle, 0);
      }
    }
  }

  // It stands for any command that the layer does not know.
  void draw_nothing_conditionally(Line& line) {
    const VkConditionalRenderingBeginInfoEXT info{TYPE(CONDITIONAL_RENDERING_BEGIN_INFO_EXT),
                                                  .buffer = buffers_.at(line["name"]).handle};
    EXTENSION(vkCmdBeginConditionalRenderingEXT)(commands_, &info);
    EXTENSION(vkCmdEndConditionalRenderingEXT)(commands_);
  }

  void begin_pass(Line& line) {
    const auto attach = [&](const std::string& name, VkClearValue clear) {
      size_ = {images_.at(name).extent.width, images_[name].extent.height};
      samples_ = images_[name].samples;
      return VkRenderingAttachmentInfo{
          TYPE(RENDERING_ATTACHMENT_INFO), .imageView = images_[name].view, .imageLayout = kGeneral,
          .loadOp =
              line.number("load") != 0 ? VK_ATTACHMENT_LOAD_OP_LOAD : VK_ATTACHMENT_LOAD_OP_CLEAR,
          .clearValue = clear};
    };
    std::vector<VkRenderingAttachmentInfo> colours;
    formats_.clear();
    for (const std::string& name : line.list("colours")) {
      colours.push_back(attach(name, {.color = {{0.25, 0.5, 0.75, 1}}}));
      formats_.push_back(images_[name].format);
    }
    depth_format_ = images_[line["depth"]].format;
    const auto depth = depth_format_ != 0 ? attach(line["depth"], {.depthStencil = {1, 0}})
                                          : VkRenderingAttachmentInfo();
    const VkRenderingFlags flags = line.number("secondary") != 0
                                       ? int{VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT}
                                       : 0;
    pass_steps_ = {[=, this] {
      const VkRenderingInfo info{
          TYPE(RENDERING_INFO),
          .flags = flags,
          .renderArea = {{}, size_},
          .layerCount = 1,
          .colorAttachmentCount = count(colours),
          .pColorAttachments = colours.data(),
          .pDepthAttachment = depth_format_ != 0 ? &depth : nullptr,
          .pStencilAttachment = depth_format_ > VK_FORMAT_S8_UINT ? &depth : nullptr};
      vkCmdBeginRendering(commands_, &info);
    }};
    pass_steps_[0]();
  }

  // Each of `attributes` is a buffer, a VkFormat, a stride and a VkVertexInputRate.
  void draw(Line& line) {
    std::vector<VkPipelineShaderStageCreateInfo> stages;
    for (const auto& [key, stage] : {std::pair("vertex", VK_SHADER_STAGE_VERTEX_BIT),
                                     {"geometry", VK_SHADER_STAGE_GEOMETRY_BIT},
                                     {"fragment", VK_SHADER_STAGE_FRAGMENT_BIT}}) {
      if (!line[key].empty()) stages.push_back(stage_of(line[key], stage));
    }
    std::vector<VkVertexInputBindingDescription> bindings;
    std::vector<VkVertexInputAttributeDescription> attributes;
    std::vector<VkBuffer> sources;
    for (const std::string& item : line.list("attributes")) {
      const Words parts = split(item, ':');
      const uint32_t at = bindings.size();
      attributes.push_back({at, at, static_cast<VkFormat>(std::stoi(parts[1]))});
      bindings.push_back({at, static_cast<uint32_t>(std::stoi(parts[2])),
                          static_cast<VkVertexInputRate>(std::stoi(parts[3]))});
      sources.push_back(buffers_.at(parts[0]).handle);
    }
    const VkPipelineVertexInputStateCreateInfo input{
        TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
        .vertexBindingDescriptionCount = count(bindings),
        .pVertexBindingDescriptions = bindings.data(),
        .vertexAttributeDescriptionCount = count(attributes),
        .pVertexAttributeDescriptions = attributes.data()};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
        .topology =
            line.number<VkPrimitiveTopology>("topology", VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
        .primitiveRestartEnable = line.number("restart")};
    const VkRect2D scissor{{}, size_};
    const VkPipelineViewportStateCreateInfo view{TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO),
                                                 .viewportCount = 1, .scissorCount = 1,
                                                 .pScissors = &scissor};
    const VkPipelineRasterizationStateCreateInfo raster{
        TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
        .polygonMode = line.number<VkPolygonMode>("polygon"), .cullMode = line.number("cull"),
        .lineWidth = line.number<float>("width", 1)};
    const VkPipelineMultisampleStateCreateInfo samples{TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                       .rasterizationSamples = samples_};
    const VkStencilOpState stencil{{},  line.number<VkStencilOp>("stencil", 0, 1),
                                   {},  line.number<VkCompareOp>("stencil"),
                                   255, 255,
                                   1};
    const VkPipelineDepthStencilStateCreateInfo depth{
        TYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO),
        .depthTestEnable = line.number("depth") != 0,
        .depthWriteEnable = VK_TRUE,
        .depthCompareOp = line.number<VkCompareOp>("depth"),
        .stencilTestEnable = line.number("stencil") != 0,
        .front = stencil,
        .back = stencil};
    const auto source = line.number<VkBlendFactor>("blend");
    const auto stored = line.number<VkBlendFactor>("blend", 0, 1);
    const std::vector<VkPipelineColorBlendAttachmentState> blends(
        formats_.size(), {!line["blend"].empty(), source, stored, {}, source, stored, {}, 15});
    const VkPipelineColorBlendStateCreateInfo blend{TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO),
                                                    .attachmentCount = count(blends),
                                                    .pAttachments = blends.data()};
    const VkDynamicState changing = VK_DYNAMIC_STATE_VIEWPORT;
    const VkPipelineDynamicStateCreateInfo dynamic{TYPE(PIPELINE_DYNAMIC_STATE_CREATE_INFO),
                                                   .dynamicStateCount = 1,
                                                   .pDynamicStates = &changing};
    const VkPipelineRenderingCreateInfo targets{
        TYPE(PIPELINE_RENDERING_CREATE_INFO), .colorAttachmentCount = count(formats_),
        .pColorAttachmentFormats = formats_.data(), .depthAttachmentFormat = depth_format_,
        .stencilAttachmentFormat =
            depth_format_ > VK_FORMAT_S8_UINT ? depth_format_ : VK_FORMAT_UNDEFINED};
    std::function<void()> bind_all;
    const VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            &targets,
                                            0,
                                            count(stages),
                                            stages.data(),
                                            &input,
                                            &assembly,
                                            nullptr,
                                            &view,
                                            &raster,
                                            &samples,
                                            &depth,
                                            &blend,
                                            &dynamic,
                                            bind(line, VK_PIPELINE_BIND_POINT_GRAPHICS, bind_all)};
    VkPipeline pipeline;
    check(vkCreateGraphicsPipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    const VkCommandBufferInheritanceRenderingInfo pass{
        TYPE(COMMAND_BUFFER_INHERITANCE_RENDERING_INFO),
        .colorAttachmentCount = count(formats_),
        .pColorAttachmentFormats = formats_.data(),
        .depthAttachmentFormat = depth_format_,
        .stencilAttachmentFormat = targets.stencilAttachmentFormat,
        .rasterizationSamples = samples_};
    within(line, &pass, pass_steps_.emplace_back(recording_of(line, pipeline, sources, bind_all)));
  }

  // Each of `times` draws binds everything again.
  std::function<void()> recording_of(Line& line, VkPipeline pipeline,
                                     const std::vector<VkBuffer>& sources,
                                     const std::function<void()>& bind_all) {
    const VkViewport viewport{
        0, 0, static_cast<float>(size_.width), static_cast<float>(size_.height), 0, 1};
    const std::vector<VkDeviceSize> starts(sources.size());
    const uint32_t times = line.number("times", 1);
    const uint32_t vertices = line.number("count", 3);
    const uint32_t instances = line.number("instances", 1);
    const uint32_t first = line.number("first");
    VkBuffer indices = buffers_[line["indices"]].handle;
    const Buffer numbers = buffers_[line["indirect"]];
    return [=, this] {
      vkCmdSetViewport(commands_, 0, 1, &viewport);
      if (indices != nullptr) vkCmdBindIndexBuffer(commands_, indices, 0, VK_INDEX_TYPE_UINT16);
      for (uint32_t left = times; left > 0; --left) {
        vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
        bind_all();
        if (!sources.empty())
          vkCmdBindVertexBuffers(commands_, 0, sources.size(), sources.data(), starts.data());
        if (numbers.handle != nullptr) {
          constexpr uint32_t kStride = sizeof(VkDrawIndirectCommand);
          vkCmdDrawIndirect(commands_, numbers.handle, 0, numbers.size / kStride, kStride);
        } else if (indices != nullptr) {
          vkCmdDrawIndexed(commands_, vertices, instances, 0, first, 0);
        } else {
          vkCmdDraw(commands_, vertices, instances, first, 0);
        }
      }
    };
  }

  VkPhysicalDeviceMemoryProperties memory_;
  VkDevice device_;
  VkQueue queue_;
  VkCommandPool pool_;
  VkCommandBuffer commands_;
  std::map<std::string, Buffer> buffers_;
  std::map<std::string, Image> images_;
  std::map<std::string, VkSampler> samplers_;
  std::deque<VkDescriptorBufferInfo> buffer_infos_;
  std::deque<VkDescriptorImageInfo> image_infos_;
  std::vector<VkFormat> formats_;  // The rest are the render pass's.
  VkSampleCountFlagBits samples_;
  std::vector<std::function<void()>> pass_steps_;
  VkFormat depth_format_;
  VkExtent2D size_;
};

}  // namespace

int main(int, char** words) {
  Scene scene;
  for (const std::string& text : split(bytes_in(words[1]), '\n')) {
    Line line;
    for (const std::string& word : split(text, ' ')) {
      line[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    }
    scene.carry_out(text.substr(0, text.find(' ')), line);
  }
}
