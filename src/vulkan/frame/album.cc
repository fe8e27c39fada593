#include "vulkan/frame/album.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "vulkan/device_link.h"

namespace wg::vulkan {
namespace {

constexpr uint32_t kTexelsInPiece = 64;

}  // namespace

TexelForm TexelForm::of(const Format& format) {
  const auto count = [&](uint8_t bits) -> uint32_t {
    return std::ranges::count(format.channels, bits, &Format::Channel::bits);
  };
  TexelForm form{format.number, 0, 4 - count(0)};
  const bool is_exact = format.is_integer() || (form.has_bytes() && count(8) == form.channels);
  if (!is_exact) form.number = Format::Number::Float;
  return form;
}

uint32_t Album::add(const Key& key, const TexelForm& form, std::span<const Texel> texels,
                    uint32_t width) {
  const uint32_t height = texels.size() / width;
  Last& last = last_[key];
  last.hashes.resize(size_t{height} * (width / kTexelsInPiece + 1));
  uint32_t left = width;
  uint32_t right = 0;
  uint32_t top = height;
  uint32_t bottom = 0;
  auto hash = last.hashes.begin();
  for (uint32_t y = 0; y < height; ++y) {
    for (uint32_t x = 0; x < width; x += kTexelsInPiece) {
      const auto piece = texels.subspan(size_t{y} * width + x, std::min(kTexelsInPiece, width - x));
      const size_t now = std::hash<std::string_view>()(
          {reinterpret_cast<const char*>(piece.data()), piece.size_bytes()});
      if (std::exchange(*hash++, now) == now && last.number != 0) continue;
      left = std::min(left, x);
      right = std::max<uint32_t>(right, x + piece.size());
      top = std::min(top, y);
      bottom = y + 1;
    }
  }
  if (bottom == 0) return last.number;

  const size_t count = size_t{right - left} * (bottom - top);
  const uint32_t each = form.channels * (form.has_bytes() ? 1 : sizeof(uint32_t));
  wire::KeepTexels picture{count == texels.size() ? 0 : last.number,
                           each,
                           left,
                           top,
                           right - left,
                           wire::Bytes(count * each)};
  const Format in_bytes{each, form.number, {{{0, 8}, {8, 8}, {16, 8}, {24, 8}}}};
  std::byte* to = picture.texels.data();
  for (uint32_t y = top; y < bottom; ++y) {
    for (const Texel& texel : texels.subspan(size_t{y} * width + left, picture.width)) {
      if (form.has_bytes()) {
        in_bytes.encode(texel, to);
      } else {
        std::memcpy(to, &texel[form.first], each);
      }
      to += each;
    }
  }
  size_ += picture.texels.size();
  return last.number = device_link().ask(picture);
}

}  // namespace wg::vulkan
