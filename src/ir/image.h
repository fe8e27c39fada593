// Images and samplers, as they lie in global memory, and the forms of the instructions on them.
//
// A handle is the address of one of these structs. The engine trusts no field: a wrong one is a
// fault of the kernel's.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "ir/instruction.h"

namespace wg::ir {

// What a channel's bits stand for. The first two are read as integers, and the others as floats.
enum class Encoding : uint8_t { Unsigned, Signed, Float, UnsignedNormal, SignedNormal, Srgb };

// Other than `None`, a texel has 32 bits, or a block of 4 by 4 of them is stored as one.
enum class Packing : uint8_t { None, Rgb10A2, Bc1, Bc2, Bc3, Bc4, Bc5 };

struct TexelFormat {
  Encoding encoding = Encoding::Float;
  Packing packing = Packing::None;
  uint8_t channels = 4;       // 1, 2 or 4.
  uint8_t channel_bytes = 4;  // 1, 2 or 4.

  [[nodiscard]] constexpr bool is_integer() const { return encoding <= Encoding::Signed; }
  [[nodiscard]] constexpr bool has_blocks() const { return packing >= Packing::Bc1; }
  // Of a texel, or of a block.
  [[nodiscard]] constexpr uint32_t bytes() const {
    if (packing == Packing::None) return uint32_t{channels} * channel_bytes;
    if (packing == Packing::Rgb10A2) return 4;
    return packing == Packing::Bc1 || packing == Packing::Bc4 ? 8 : 16;
  }
};

struct ImageLevel {
  uint64_t address = 0;      // It and the pitches are multiples of the format's bytes.
  uint64_t slice_pitch = 0;  // In bytes.
  uint32_t row_pitch = 0;
  // The width and height in texels, then the depth, or the number of layers. Each of a cube's faces
  // is a layer, in the order +x, -x, +y, -y, +z, -z.
  std::array<uint32_t, 3> size{1, 1, 1};
};

struct ImageShape {
  uint8_t dimensions = 2;  // A cube has 2.
  bool is_layered = false;
  bool is_cube = false;
};

struct Image {
  static constexpr uint32_t kSampled = 0x5458'4757;
  static constexpr uint32_t kWritable = 0x5553'4757;
  static constexpr uint32_t kMostLevels = 18;

  uint32_t tag = kSampled;  // Sample needs kSampled, and TexelAddress kWritable.
  TexelFormat format;
  ImageShape shape;
  bool is_buffer = false;  // One row, which whole numbers index. Outside it, a read gives zero.
  uint32_t level_count = 1;
  std::array<ImageLevel, kMostLevels> levels;
};

enum class Wrap : uint8_t { Repeat, Clamp, Mirror, Border, MirrorOnce };

struct Sampler {
  static constexpr uint32_t kTag = 0x5053'4757;

  uint32_t tag = kTag;
  std::array<Wrap, 3> wrap{};
  bool is_normalised = true;  // Coordinates run from 0 to 1.
  // Whether it filters linearly at a level of detail of 0 or less, above that, and between levels.
  bool blends_magnified = false;
  bool blends_minified = false;
  bool blends_levels = false;
  bool is_seamless = false;  // A cube's filter reaches into the next face.
  // Weights and sums are plain floats. Otherwise they are those of NVIDIA's texture units.
  bool is_exact : 1 = false;
  // An exact one's logarithm of a gradient's square is straight between powers of two.
  bool has_straight_logarithm : 1 = false;
  // Of the reference, on the left, with a texel. None never holds, and BothNumbers always does.
  Comparison comparison = Comparison::None;
  uint8_t anisotropy = 1;
  // In quarters: how much faster than the level the blend between two levels moves.
  uint8_t level_blend_slope = 4;
  float bias = 0;
  float least_level = 0;
  float most_level = 0;
  std::array<uint32_t, 4> border{};  // Floats, unless the format is of integers.
};

// The sources of Sample. All of them are there, and those that its form does not use are None.
struct SampleSources {
  enum : uint8_t {
    kImage,
    kSampler,               // 0 for the one that lies just after the image.
    kPoint,                 // Three floats; for a cube, a direction.
    kLayer = kPoint + 3,    // An unsigned integer, which counts whole cubes.
    kLevel,                 // A float. With gradients it is added to the level that they give.
    kLeastLevel,            // A float, with ImageForm::has_least_level.
    kReference,             // A float, with ImageForm::compares.
    kOffset,                // Three signed integers, in texels.
    kAlongX = kOffset + 3,  // The gradients, three floats each.
    kAlongY = kAlongX + 3,
    kCount = kAlongY + 3,
  };
};

// What TexelAddress does with a place outside the image.
enum class Outside : uint8_t { Fault, Clamp, Skip };

enum class ImageFact : uint8_t { Width, Height, Depth, IsSigned };

// Kept in Instruction::offset.
struct ImageForm {
  ImageShape shape;
  // For Sample.
  bool has_gradients : 1 = false;
  bool has_whole_point : 1 = false;  // The point and the level are integers, and name one texel.
  bool is_unbiased : 1 = false;      // The sampler's bias is not added to the level.
  bool has_least_level : 1 = false;
  bool compares : 1 = false;
  bool gathers : 1 = false;  // The results are `channel` of the four texels that a filter reads.
  // For TexelAddress.
  bool writes : 1 = false;
  uint8_t channel = 0;
  uint8_t bytes = 0;  // Of the access, where x counts bytes. With 0 it is a texel, as x counts.
  Outside outside = Outside::Fault;
  ImageFact fact = ImageFact::Width;  // For ImageQuery.

  [[nodiscard]] int64_t pack() const { return std::bit_cast<int64_t>(*this); }
  [[nodiscard]] static ImageForm of(const Instruction& instruction) {
    return std::bit_cast<ImageForm>(instruction.offset);
  }
};

[[nodiscard]] constexpr bool is_on_image(Opcode opcode) {
  return opcode >= Opcode::Sample && opcode <= Opcode::ImageQuery;
}

}  // namespace wg::ir
