// A copy of what the program has put into a command buffer.
//
// The program's own buffer is recorded as usual, and is what is submitted unless the software GPU
// wants some of the work. Then the copy is recorded again in pieces, with reads between them.
#pragma once

#include <functional>

#include "vulkan/device.h"
#include "wire/frame.h"

namespace wg::vulkan {

struct BoundSet {
  std::shared_ptr<const DescriptorSet> set;
  std::vector<uint32_t> offsets;
};

struct BindPoint {
  std::shared_ptr<const Pipeline> pipeline;
  std::map<uint32_t, BoundSet> sets;
};

// What a command buffer's commands have set so far.
struct Bound {
  struct Vertices {
    VkBuffer buffer = VK_NULL_HANDLE;
    uint64_t offset = 0;
    uint64_t size = VK_WHOLE_SIZE;
    uint32_t stride = 0;
  };

  std::map<VkPipelineBindPoint, BindPoint> points;
  std::vector<std::byte> push_constants;
  std::map<uint32_t, Vertices> vertices;
  Vertices indices;  // Its stride is the size of one.
  FixedState dynamic;
};

// The numbers of a draw or a dispatch, or the place where they will be.
struct Work {
  bool is_indexed = false;
  std::array<uint32_t, 6> numbers{};  // As in Vulkan's indirect commands; then a dispatch's base.
  VkBuffer buffer = VK_NULL_HANDLE;
  uint64_t offset = 0;
  uint32_t count = 1;
  uint32_t stride = 0;
  VkBuffer count_buffer = VK_NULL_HANDLE;
  uint64_t count_offset = 0;
  wire::CallId call = wire::kNoCall;
  std::vector<std::array<uint32_t, 6>> several;  // For a multi-draw, in place of `numbers`.
};

struct Clear {
  std::span<const VkClearAttachment> attachments;
  std::span<const VkClearRect> rectangles;
};

struct Command {
  enum class Kind : uint8_t {
    // clang-format off
    Other, Setting, Dispatch, Draw, Clear, BeginPass, NextSubpass, EndPass, BeginQuery, EndQuery,
    Secondary,
    // clang-format on
  };

  Kind kind = Kind::Other;
  std::function<void(VkCommandBuffer)> record;
  // Of a Setting. One makes earlier ones of the same key needless, unless that is 0.
  uint64_t key = 0;
  std::function<void(Device&, Bound&)> set;
  std::variant<std::monostate, Work, Clear, Pass, std::shared_ptr<const Recording>> detail;
  std::vector<Stretch> fills;  // Other than by its shaders.
};

struct Recording {
  VkCommandPool pool = VK_NULL_HANDLE;
  std::vector<Command> commands;
  std::vector<std::unique_ptr<std::byte[]>> arrays;  // What the commands point to.
  // These count its secondary buffers too.
  std::vector<std::shared_ptr<const Pipeline>> pipelines;
  uint32_t draws = 0;
  uint32_t dispatches = 0;
  bool has_unknown_work = false;  // It draws, dispatches or traces in a way that we do not know.
  std::string obstacle;           // Unless it is empty: why it cannot be recorded again.
};

}  // namespace wg::vulkan
