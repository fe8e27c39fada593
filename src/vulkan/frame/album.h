// Sends a captured frame's pictures to the debugger. Of each image only the rectangle that has
// changed since its last picture is sent.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "vulkan/work/formats.h"

namespace wg::vulkan {

// How a picture's texels are sent: a byte for a channel where that is exact, and otherwise a word.
struct TexelForm {
  Format::Number number = Format::Number::Float;
  uint32_t first = 0;  // Among a Texel's words.
  uint32_t channels = 4;

  [[nodiscard]] static TexelForm of(const Format& format);
  [[nodiscard]] bool has_bytes() const {
    return number == Format::Number::UnsignedNormal || number == Format::Number::Srgb;
  }
};

class Album {
 public:
  // Tells apart the series of pictures. It starts with a view's serial number.
  using Key = std::array<uint64_t, 3>;

  // Gives the picture's number.
  [[nodiscard]] uint32_t add(const Key& key, const TexelForm& form, std::span<const Texel> texels,
                             uint32_t width);
  [[nodiscard]] uint64_t size() const { return size_; }

 private:
  struct Last {
    uint32_t number = 0;
    std::vector<size_t> hashes;  // Of the pieces of each row.
  };

  std::map<Key, Last> last_;
  uint64_t size_ = 0;
};

}  // namespace wg::vulkan
