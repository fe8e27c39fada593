#include "vulkan/draw/fate.h"

#include <fmt/core.h>

namespace wg::vulkan {

std::string Fate::text() const {
  std::string story = fmt::format("primitive {} ", primitive);
  if (instance != 0) story += fmt::format("of instance {} ", instance);
  if (is_discarded) return story + "was discarded";
  if (!is_shaded && failed_test == nullptr) {
    return story + "has no fragment shader, and passed the tests";
  }
  for (const Colour& colour : colours) {
    story += fmt::format("gave {} for colour {}, ", colour.target->format.text(colour.given),
                         colour.location);
  }
  if (!colours.empty()) story += "and ";
  if (failed_test != nullptr) {
    return story + fmt::format("failed the {} test at depth {:.6g}", failed_test, depth);
  }
  story += fmt::format("passed at depth {:.6g}", depth);
  for (const Colour& colour : colours) {
    story += fmt::format("; colour {} became {}", colour.location,
                         colour.target->format.text(colour.became));
  }
  return story;
}

}  // namespace wg::vulkan
