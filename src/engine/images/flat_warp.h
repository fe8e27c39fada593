// The commonest samples, a warp at a time: of one level of one image, with one or two dimensions.
// Their footprints are those that find_footprint gives.
#pragma once

#include "engine/images/axis.h"
#include "engine/images/image_operands.h"

namespace wg::engine {

class FlatWarp {
 public:
  // False unless the warp's running lanes are of that kind, and the whole level is in live memory.
  [[nodiscard]] bool prepare(ImageOperands& operands, Executor& executor, uint32_t warp,
                             LaneMask lanes);

  // The lanes that read one texel alone, which is inside the image.
  [[nodiscard]] LaneMask singles() const { return singles_; }
  [[nodiscard]] bool is_filtered() const { return is_filtered_; }
  // Of such a lane's texel.
  [[nodiscard]] Address address(uint32_t lane) const { return level_->address + offsets_[lane]; }
  [[nodiscard]] const std::byte* bytes_at(Address address) const {
    return data_ + (address - level_->address);
  }

  void find_footprint(uint32_t lane, Footprint& footprint) const;

 private:
  using Row = std::array<int32_t, kLanes>;

  const ir::ImageLevel* level_ = nullptr;
  const ir::Sampler* sampler_ = nullptr;
  const std::byte* data_ = nullptr;
  uint32_t texel_bytes_ = 0;
  bool is_filtered_ = false;
  bool has_whole_point_ = false;
  LaneMask singles_ = 0;
  std::array<Row, 2> parts_;  // As parts_at gives them; for a whole point, in texels.
  std::array<uint32_t, kLanes> offsets_;
};

}  // namespace wg::engine
