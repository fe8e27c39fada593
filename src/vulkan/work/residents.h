// The software GPU's copies of a device's resources. Each keeps its address from one command to the
// next, so that a watchpoint on it lasts.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "wire/shaders.h"

namespace wg::vulkan {

struct Resident {
  wire::SharedBytes place;
  std::span<std::byte> bytes;
  // Whoever fills it may use these to tell whether it is up to date.
  uint64_t version = 0;
  std::vector<std::byte> source;
  // While some of its bytes may be unwritten to a checker: all of them, as they were last filled.
  std::vector<std::byte> as_filled;
};

class Residents {
 public:
  // A resource's serial number and an offset in it. Or 0, and one of Own.
  using Key = std::pair<uint64_t, uint64_t>;
  enum Own : uint64_t {
    // clang-format off
    kVertexInputs, kVertexOutputs, kFragmentInputs, kFragmentOutputs, kPushConstants, kAddresses,
    kNoImage, kNoSampler, kInlineBlocks,
    // clang-format on
  };

  Residents() = default;
  Residents(const Residents&) = delete;
  ~Residents() { clear(); }

  // A new one has that name, and is all zero. To a checker, a blank one is unwritten until it is
  // given. Throws Skip if there is no room.
  [[nodiscard]] Resident& get(Key key, uint64_t size, const std::string& name,
                              bool is_blank = false);
  // Frees them all if they have grown large. None may be in use.
  void trim();
  [[nodiscard]] uint64_t new_version() { return ++last_version_; }

 private:
  void clear();

  std::map<std::pair<Key, uint64_t>, Resident> all_;
  uint64_t total_bytes_ = 0;
  uint64_t last_version_ = 0;
};

}  // namespace wg::vulkan
