// The last frame that the Vulkan layer has captured: see wire/captured_frame.h.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "debug/symbols/code_image.h"
#include "wire/captured_frame.h"

namespace wg::debug {

class HeldFrame {
 public:
  // Along rows or columns, sample i is texel `first + i * step`.
  struct Axis {
    uint64_t first = 0;
    uint64_t step = 1;
    uint64_t count = 0;
  };

  void note(const wire::FrameNote& note);
  // Its pictures stay.
  void let_go();
  // Gives the picture's number. Throws wire::Malformed.
  [[nodiscard]] uint32_t keep(const wire::KeepTexels& picture);
  // Row by row, and zero outside the picture. Throws InputError if there is no such picture.
  [[nodiscard]] std::string sample(uint64_t picture, const Axis& down, const Axis& across) const;

  wire::FrameWish wish;
  uint64_t serial = 0;  // Counts the frames that have been held.
  bool is_held = false;
  std::string listing;                           // Empty while there is no whole frame.
  std::string fates;                             // Of the last run of some parts.
  std::map<uint64_t, const CodeImage*> shaders;  // By their kernels' handles.

 private:
  std::vector<wire::KeepTexels> pictures_;
};

}  // namespace wg::debug
