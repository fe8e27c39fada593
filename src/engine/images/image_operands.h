// What the lanes of an op on images are asking for. Its handlers and its watchers share this.
#pragma once

#include <optional>

#include "engine/executor.h"
#include "engine/images/footprint.h"

namespace wg::engine {

class ImageOperands {
 public:
  ImageOperands(const Cursor& cursor, const Op* op);

  // Chooses the lane that the other methods are about. False if its handles are bad.
  [[nodiscard]] bool choose(uint32_t warp, uint32_t lane);
  [[nodiscard]] Fault bad_handle() const;
  // Whether such a lane's handle is 0, or a live object's.
  [[nodiscard]] bool is_tolerable() const { return image_handle_ == 0 || image_ != nullptr; }

  [[nodiscard]] const ir::Image& image() const { return *image_; }
  [[nodiscard]] const ir::Sampler& sampler() const { return *sampler_; }
  // The row of one of the op's sources.
  template <typename Lane>
  [[nodiscard]] const Lane* row(uint32_t source) const {
    return cursor_.row<Lane>(sources_[source], warp_);
  }
  [[nodiscard]] uint32_t word(uint32_t source) const { return row<uint32_t>(source)[lane_]; }

  // For Sample.
  [[nodiscard]] Lookup lookup() const;
  // For TexelAddress. Nothing for a place outside the image, unless it is clamped.
  [[nodiscard]] std::optional<Address> texel_address() const;
  [[nodiscard]] uint32_t access_bytes() const;
  // For that, or for a sample past a buffer's ends.
  [[nodiscard]] Fault outside_image() const;

  const ir::ImageForm form;

 private:
  template <typename Description>
  [[nodiscard]] const Description* find(Address handle);
  [[nodiscard]] bool bind();

  const Cursor& cursor_;
  const ir::Opcode opcode_;
  const Slot* const sources_;
  uint32_t warp_ = 0;
  uint32_t lane_ = 0;
  Address image_handle_ = 0;
  Address sampler_handle_ = 0;
  bool is_bound_ = false;
  const ir::Image* image_ = nullptr;
  const ir::Sampler* sampler_ = nullptr;
};

}  // namespace wg::engine
