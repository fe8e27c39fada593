// What became of one fragment at the pixel that a debugger follows.
#pragma once

#include "vulkan/draw/target.h"

namespace wg::vulkan {

struct Fate {
  struct Colour {
    size_t location = 0;
    const Target* target = nullptr;
    Texel given{};
    Texel became{};  // What the target then held.
  };

  bool is_shaded = false;
  bool is_discarded = false;
  float depth = 0;
  const char* failed_test = nullptr;
  std::vector<Colour> colours;
  uint32_t primitive = 0;
  uint32_t instance = 0;

  // "primitive 3 was discarded"
  [[nodiscard]] std::string text() const;
};

}  // namespace wg::vulkan
