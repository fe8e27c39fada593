// How a shader that has become a kernel is given its work.
//
// A compute shader's workgroups are blocks. For the other stages each thread is one invocation,
// with a record of 32-bit words to read and another to write. Word w of thread t is at index
// w * pitch + t. A fragment shader's threads come in fours, each a quad in reading order.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wg::wire {

enum class Stage : uint8_t { Vertex, Fragment, Compute };

[[nodiscard]] constexpr const char* name_of(Stage stage) {
  return stage == Stage::Vertex ? "vertex" : stage == Stage::Fragment ? "fragment" : "compute";
}

struct Specialisation {
  uint32_t id = 0;
  uint64_t bits = 0;
};

struct BindingCount {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t count = 0;
};

struct ShaderSource {
  std::vector<uint32_t> words;
  std::string entry;
  Stage stage = Stage::Compute;
  std::vector<Specialisation> constants;
  std::vector<BindingCount> counts;  // For arrays of descriptors that have no size of their own.
  uint32_t subgroup_size = 32;
  std::string folder;  // Where the names of source files start from.
};

// The kernel's arguments start with this.
struct ShaderArguments {
  uint64_t inputs = 0;
  uint64_t outputs = 0;
  uint32_t pitch = 0;
  uint32_t first_group[3] = {};
  uint32_t frame = 0;
  uint32_t command = 0;  // Counts the frame's draws, or its dispatches.
};

// One descriptor, among the arguments.
struct ResourceSlot {
  uint64_t first = 0;
  uint64_t second = 0;
};

// Lets a shader follow an address that the driver gave out.
struct AddressRange {
  uint64_t theirs = 0;
  uint64_t size = 0;
  uint64_t ours = 0;
};

struct ShaderResource {
  enum class Kind : uint8_t {
    Buffer,         // Its address and size.
    PushConstants,  // The same.
    Addresses,      // An array of AddressRange, and its length.
    Image,          // A ShaderImage. Texel buffers and input attachments are images too.
    Sampler,
    SampledImage,  // Both.
  };

  Kind kind = Kind::Buffer;
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t count = 1;
  uint32_t offset = 0;  // Of its first ResourceSlot.
  bool is_written = false;
  std::string name;
};

// The words that start each record of inputs.
enum InputWord : uint32_t { kRole, kX, kY, kPrimitive, kInstance, kInputHeaderWords };
// kX is a vertex's index. A helper runs only so that its quad has derivatives.
enum Role : uint32_t { kIdle, kLive, kHelper };
// The first word of outputs is 0 if the fragment was discarded.
inline constexpr uint32_t kOutputHeaderWords = 1;

// One further word of a record.
struct Varying {
  enum class Meaning : uint8_t {
    // clang-format off
    Located, Position, PointSize, ClipDistance, CullDistance,
    VertexIndex, InstanceIndex, BaseVertex, BaseInstance, DrawIndex,
    FragCoord, FrontFacing, PointCoord, PrimitiveId, FragDepth, SampleMask, SamplePosition, Zero,
    // clang-format on
  };
  enum class Interpolation : uint8_t { Perspective, Linear, Flat };

  Meaning meaning = Meaning::Located;
  uint32_t location = 0;
  uint32_t component = 0;
  Interpolation interpolation = Interpolation::Perspective;
  uint32_t index = 0;  // 1 for blending's second source.
};

struct ShaderInterface {
  enum Trait : uint32_t { kNeedsHelpers = 1, kTestsEarly = 2 };

  std::string name;  // For people.
  std::vector<uint32_t> block;
  uint32_t argument_bytes = 0;
  uint32_t traits = 0;
  std::vector<ShaderResource> resources;  // Only those that it uses.
  std::vector<Varying> inputs;
  std::vector<Varying> outputs;  // Only those that it writes somewhere.
};

}  // namespace wg::wire
