// Which texels a sample reads, and how much each of them counts.
#pragma once

#include <span>

#include "engine/address_space.h"
#include "ir/image.h"

namespace wg::engine {

using Vector3 = std::array<float, 3>;

// One lane's sources; see ir::SampleSources.
struct Lookup {
  ir::ImageForm form;
  Vector3 point{};
  uint32_t layer = 0;
  float level = 0;
  float least_level = 0;
  float reference = 0;
  std::array<int32_t, 3> offset{};
  Vector3 along_x{};
  Vector3 along_y{};
};

inline constexpr int kWeightBits = 8;
inline constexpr uint32_t kWholeWeight = 1U << kWeightBits;

// Its fields have no defaults, since most of a footprint's taps are never set.
struct Tap {
  static constexpr Address kBorder = 0;

  Address address;
  float weight;    // For an exact sampler, or one that compares.
  uint16_t parts;  // Otherwise: of kWholeWeight. It may have been rounded to 0.
  uint8_t within;  // Which texel of a block.
  uint8_t quad;    // Those of one slice of one level have the same. It never falls.
};

// For a gather it has the four texels in the order of the results. Otherwise it has none of
// weight 0, and none at all for a whole point that is outside the image.
struct Footprint {
  static constexpr uint32_t kMostQuads = 4;
  static constexpr uint32_t kMostTaps = 4 * kMostQuads;

  [[nodiscard]] std::span<const Tap> taps() const { return {storage.data(), count}; }

  uint32_t count = 0;
  bool is_filtered = false;
  std::array<Tap, kMostTaps> storage;
};

void find_footprint(const ir::Image& image, const ir::Sampler& sampler, const Lookup& lookup,
                    Footprint& footprint);

}  // namespace wg::engine
