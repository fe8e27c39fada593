// What the Vulkan layer and a debugger say to each other about a frame that is captured whole.
//
// The layer runs every draw and dispatch of the frame on the software GPU, and sends pictures as it
// goes. At the frame's end it holds the program, and runs parts of the frame again when asked to. A
// part is one render pass or one dispatch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace wg::wire {

struct FrameWish {
  int64_t from = -1;            // Unless it is negative: capture the first whole frame from it on.
  std::vector<uint32_t> again;  // Parts of the frame that is held.
};

// A picture, as the rectangle in which it differs from an earlier one.
struct KeepTexels {
  uint32_t earlier = 0;  // 0 if the rectangle is the whole.
  uint32_t texel_bytes = 0;
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t width = 0;
  std::vector<std::byte> texels;
  using Reply = uint32_t;  // The picture's number, from 1.
};

struct FrameNote {
  // web/src/api/types.ts has the JSON, which only the workbench reads.
  enum class Kind : uint8_t {
    Begun,
    Held,      // With a CapturedFrame.
    RunAgain,  // With a list of Fate.
    LetGo,
  };

  Kind kind = Kind::Begun;
  std::string json;
  using Reply = bool;
};

}  // namespace wg::wire
