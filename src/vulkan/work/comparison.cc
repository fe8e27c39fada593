#include "vulkan/work/comparison.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <cstring>

#include "vulkan/device_link.h"

namespace wg::vulkan {
namespace {

using Match = Comparison::Match;

constexpr float kWordTolerance = 1e-4F;  // Also for depths.
constexpr float kColourTolerance = 2.001F / 255;

bool are_close(float ours, float theirs, float tolerance) {
  return (std::isnan(ours) && std::isnan(theirs)) || ours == theirs ||
         std::abs(ours - theirs) <= tolerance * std::max(1.0F, std::abs(theirs));
}

// A buffer has no types. The bits of a small integer are a subnormal float, or a NaN.
Match match_of(uint32_t ours, uint32_t theirs) {
  if (ours == theirs) return Match::Same;
  const auto is_real = [](uint32_t bits) { return std::isnormal(real_of(bits)) || bits << 1 == 0; };
  const bool is_close =
      is_real(ours) && is_real(theirs) && are_close(real_of(ours), real_of(theirs), kWordTolerance);
  return is_close ? Match::Close : Match::Different;
}

}  // namespace

bool is_comparing() {
  static const char* const value = std::getenv(wire::kCompareVariable);
  return value != nullptr && *value != '\0';
}

bool Comparison::add(Match match, double distance) {
  ++counts_[static_cast<size_t>(match)];
  if (match != Match::Different || distance <= farthest_) return false;
  farthest_ = distance;
  return true;
}

void Comparison::keep_example(size_t index, const std::string& ours, const std::string& theirs) {
  const std::string place = width_ == 0
                                ? fmt::format("number {}", index)
                                : fmt::format("pixel ({},{})", index % width_, index / width_);
  example_ = fmt::format("; {} is {} here and {} there", place, ours, theirs);
}

void Comparison::count(size_t index, uint32_t ours, uint32_t theirs) {
  if (!add(match_of(ours, theirs), 0)) return;
  keep_example(index, fmt::format("{:#010x}", ours), fmt::format("{:#010x}", theirs));
}

// sRGB is compared as it is stored.
void Comparison::count(size_t index, const Format& format, const Texel& ours,
                       const std::byte* theirs, bool is_depth) {
  std::array<std::byte, sizeof ours> stored{};
  format.encode(ours, stored.data());
  Format plain = format;
  if (plain.number == Format::Number::Srgb) plain.number = Format::Number::UnsignedNormal;
  const Texel one = plain.decode(stored.data());
  const Texel other = plain.decode(theirs);
  bool is_close = !format.is_integer();
  float distance = 0;
  for (size_t i = 0; i < one.size(); ++i) {
    distance = std::max(distance, std::abs(real_of(one[i]) - real_of(other[i])));
    is_close &=
        are_close(real_of(one[i]), real_of(other[i]), is_depth ? kWordTolerance : kColourTolerance);
  }
  if (!add(one == other ? Match::Same : is_close ? Match::Close : Match::Different, distance))
    return;
  keep_example(index, plain.text(one), plain.text(other));
}

void Comparison::tell(const std::string& commands, const std::string& resource,
                      const char* unit) const {
  device_link().ask(wire::ShaderNote{
      .text = fmt::format("compared {}: {} has {} {} the same, {} close and {} different{}",
                          commands, resource, counts_[0], unit, counts_[1], counts_[2], example_)});
}

void compare_written(Snapshot& snapshot, const std::string& commands) {
  for (const auto& [range, name] : snapshot.written_buffers) {
    const std::span<const std::byte> ours = snapshot.bytes_of(range);
    const std::span<const std::byte> theirs =
        snapshot.reader.read(range.buffer, range.offset, range.size);
    Comparison comparison;
    for (size_t at = 0; at < ours.size(); at += sizeof(uint32_t)) {
      uint32_t words[2] = {};
      const size_t size = std::min(sizeof(uint32_t), ours.size() - at);
      std::memcpy(&words[0], &ours[at], size);
      std::memcpy(&words[1], &theirs[at], size);
      comparison.count(at / sizeof(uint32_t), words[0], words[1]);
    }
    comparison.tell(commands, name, "words");
  }
  for (const auto& [serial, image] : snapshot.written_images) {
    const Format format = Format::of(image.view.format);
    const std::span<const std::byte> theirs =
        snapshot.reader.read(image.view, image.layout, VK_IMAGE_ASPECT_COLOR_BIT, 0);
    const std::span<const Texel> ours = Snapshot::texels_of(*image.resident);
    Comparison comparison;
    for (size_t i = 0; i < theirs.size() / format.bytes; ++i) {
      comparison.count(i, format, ours[i], &theirs[i * format.bytes]);
    }
    comparison.tell(commands, "`" + image.name + "`'s image", "texels");
  }
}

}  // namespace wg::vulkan
