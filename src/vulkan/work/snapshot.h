// A device's resources as they stand before one dispatch or render pass, with what our own run of
// it has since written. Each is read from the driver when it is first needed.
#pragma once

#include <set>

#include "vulkan/work/formats.h"
#include "vulkan/work/reader.h"
#include "vulkan/work/residents.h"

namespace wg::vulkan {

struct Target;

// Methods throw Skip.
class Snapshot {
 public:
  struct Range {
    VkBuffer buffer = VK_NULL_HANDLE;
    uint64_t offset = 0;
    uint64_t size = 0;

    auto operator<=>(const Range&) const = default;
  };
  struct WrittenImage {
    ImageView view;
    VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
    const Resident* resident = nullptr;
    std::string name;
  };

  Snapshot(Device& device, Contents& reader, wire::ShaderAim& aim);

  // The part of it that lies inside its buffer.
  [[nodiscard]] Range clipped(Range range) const;
  // They are valid for as long as the snapshot is.
  [[nodiscard]] std::span<std::byte> bytes_of(Range range);
  // The range may not be empty.
  [[nodiscard]] Resident& resident_of(const Range& range, const std::string& name);
  // Takes over what a shader has left there. `resident` is as in Blank.
  void take_back(const Range& range, std::span<const std::byte> bytes, const std::string& name,
                 uint64_t resident = 0);

  // In images.cc. Each starts with a wire::ShaderImage. For a handle that names nothing there is
  // one texel of zero.
  [[nodiscard]] Resident& image_of(const VkDescriptorImageInfo& info, bool is_written,
                                   const std::string& name);
  [[nodiscard]] Resident& image_of(VkBufferView handle, const std::string& name);
  // `resident` is as in Blank.
  void note_written(VkImageView handle, uint64_t resident);
  void take_back(VkBufferView handle, const Resident& image, const std::string& name);
  [[nodiscard]] Resident& sampler_of(VkSampler handle);
  [[nodiscard]] static std::span<Texel> texels_of(const Resident& image);

  Device& device;
  Contents& reader;
  Residents& residents;
  wire::ShaderAim& aim;
  // A render pass's attachments, which stand in for their images. Null for an image that is none.
  std::function<const Target*(const ImageView&)> find_target;
  std::vector<wire::SharedBytes> filled;  // Since the last launch.
  std::map<Range, std::string> written_buffers;
  std::map<uint64_t, WrittenImage> written_images;  // By their views' serial numbers.

 private:
  struct Copy {
    std::shared_ptr<std::byte> bytes;
    std::vector<bool> has_piece;
    uint64_t version = 0;
  };

  // Lets `copy` bring it up to date, and adds to `filled` all but its blanks, which count bytes.
  void refill(Resident& resident, const std::vector<Blank>& blanks,
              const std::function<void()>& copy);
  [[nodiscard]] Resident& no_image();

  std::map<VkBuffer, Copy> buffers_;
  std::map<uint64_t, Resident*> images_;  // By their views' serial numbers.
};

}  // namespace wg::vulkan
