// What the Vulkan layer and the device say to each other, inside a ShaderRequest. Each gets a
// reply.
#pragma once

#include <variant>

#include "wire/captured_frame.h"
#include "wire/shader_interface.h"

namespace wg::wire {

// Set, it makes every draw and dispatch run, and be compared with what the driver gives.
inline constexpr const char* kCompareVariable = "WARPGLASS_VULKAN_COMPARE";

// Which draws and dispatches are to run on the software GPU.
struct ShaderAim {
  static constexpr int64_t kAny = -1;

  bool is_everything = true;
  std::vector<uint64_t> kernels;  // Otherwise those that use one of these.
  int64_t frame = kAny;
  int64_t command = kAny;
  int64_t x = kAny;  // Only this pixel need be drawn, and what becomes of it is to be told.
  int64_t y = kAny;
  int64_t vertex = kAny;
  FrameWish wish;
};

struct BeginShaders {
  using Reply = bool;  // Whether commands are to come with the stacks that recorded them.
};

struct LoadedShader {
  uint64_t kernel = 0;
  ShaderInterface interface;
  std::string failure;  // Unless it is empty: why the shader cannot be run.
};

struct LoadShader {
  ShaderSource source;
  using Reply = LoadedShader;
};

struct GetShaderAim {
  using Reply = ShaderAim;
};

struct SharedBytes {
  uint64_t address = 0;  // 0 if there was no room.
  uint64_t size = 0;
  uint64_t offset = 0;  // In the store, where the layer reads and writes them.
};

struct AllocateResource {
  uint64_t size = 0;
  std::string name;
  bool is_blank = false;  // To a checker its bytes are unwritten, until they are given.
  using Reply = SharedBytes;
};

struct FreeResource {
  uint64_t address = 0;
  using Reply = bool;
};

struct ShaderEnd {
  bool has_finished = false;
  ShaderAim aim;  // A debugger's user may have changed it meanwhile.
};

struct RunShader {
  uint64_t kernel = 0;
  std::vector<uint32_t> grid;
  std::vector<std::byte> arguments;
  std::vector<SharedBytes> given;  // What the layer has written for it,
  std::vector<SharedBytes> taken;  // and what it will read afterwards.
  using Reply = ShaderEnd;
};

struct ShaderNote {
  enum class Kind : uint8_t {
    Skipped,  // The text follows "not checked: ".
    Message,  // For the user, at once.
    Pixel,    // A line of the history of the pixel that is aimed at.
  };

  Kind kind = Kind::Message;
  std::string text;
  uint32_t frame = 0;
  using Reply = bool;
};

using ShaderMessage = std::variant<BeginShaders, LoadShader, GetShaderAim, AllocateResource,
                                   FreeResource, RunShader, ShaderNote, KeepTexels, FrameNote>;

}  // namespace wg::wire
