#include "engine/images/image_ops.h"

#include <bit>
#include <optional>

#include "engine/effects/effects.h"
#include "engine/effects/lane_memory.h"
#include "engine/images/detail.h"
#include "engine/images/filter.h"
#include "engine/images/flat_warp.h"
#include "engine/images/image_access.h"
#include "engine/images/image_operands.h"
#include "engine/per_lane.h"

namespace wg::engine {
namespace {

using ir::ImageFact;

void give(const Cursor& cursor, const Op* op, uint32_t warp, uint32_t lane,
          const Channels& values) {
  for (size_t i = 0; i < values.size(); ++i)
    write_lane(cursor, op->slots[i], warp, lane, values[i]);
}

// Hardware reads zeros through a handle of the wrong kind. False if the launch cannot go on.
bool tolerate(Cursor& cursor, const Op* op, const ImageOperands& operands, uint32_t warp,
              uint32_t lane) {
  Executor& executor = *cursor.executor;
  if (!operands.is_tolerable()) {
    executor.fail(op, warp, lane, operands.bad_handle());
    return false;
  }
  if (!executor.has_warned_at({executor.frame().code->function, op->origin})) {
    executor.warn(op, warp, lane, operands.bad_handle());
  }
  if (op->instruction->opcode == ir::Opcode::TexelAddress) {
    write_lane(cursor, op->slots[1], warp, lane, false);
    return true;
  }
  for (size_t i = 0; i < op->instruction->results.size(); ++i)
    write_lane(cursor, op->slots[i], warp, lane, 0U);
  return true;
}

// Nothing after a fault.
std::optional<Channels> sample_at(Cursor& cursor, const Op* op, const ImageOperands& operands,
                                  const Lookup& lookup, uint32_t warp, uint32_t lane) {
  const ir::Image& image = operands.image();
  const ir::Sampler& sampler = operands.sampler();
  Footprint footprint;
  find_footprint(image, sampler, lookup, footprint);
  LaneMemory memory(cursor, op, AccessKind::Read, ir::Space::Global, image.format.bytes());
  std::array<Channels, Footprint::kMostTaps> texels;
  for (uint32_t i = 0; i < footprint.count; ++i) {
    const Tap& tap = footprint.storage[i];
    const auto read = [&](const std::byte* bytes) {
      texels[i] = read_texel(image.format, bytes, tap.within);
    };
    if (tap.address == Tap::kBorder) {
      texels[i] = border_texel(image.format, sampler);
    } else if (!memory.access(warp, lane, tap.address, read)) {
      return std::nullopt;
    }
  }
  return filter(image.format, sampler, lookup, footprint, texels.data());
}

// False after a fault.
bool sample_lane(Cursor& cursor, const Op* op, const ImageOperands& operands, uint32_t warp,
                 uint32_t lane) {
  const ir::Sampler& sampler = operands.sampler();
  const Lookup lookup = operands.lookup();
  if (lookup.form.has_gradients && sampler.anisotropy > 1 && !sampler.is_exact) {
    cursor.executor->fail(op, warp, lane,
                          {.kind = Fault::Kind::Unsupported, .detail = "anisotropic filtering"});
    return false;
  }
  const auto [count, along] = probes_of(operands.image(), sampler, lookup);
  if (count == 1) {
    const std::optional<Channels> only = sample_at(cursor, op, operands, lookup, warp, lane);
    if (only) give(cursor, op, warp, lane, *only);
    return only.has_value();
  }
  std::array<float, 4> mean{};
  for (uint32_t probe = 1; probe <= count; ++probe) {
    Lookup moved = lookup;
    const float distance = static_cast<float>(probe) / static_cast<float>(count + 1) - 0.5F;
    for (size_t axis = 0; axis < along.size(); ++axis) moved.point[axis] += distance * along[axis];
    const std::optional<Channels> one = sample_at(cursor, op, operands, moved, warp, lane);
    if (!one) return false;
    for (size_t i = 0; i < mean.size(); ++i) mean[i] += std::bit_cast<float>((*one)[i]);
  }
  for (float& sum : mean) sum /= static_cast<float>(count);
  give(cursor, op, warp, lane, std::bit_cast<Channels>(mean));
  return true;
}

// For the lanes whose results are one texel's words as they are. Gives the others.
LaneMask copy_singles(const Cursor& cursor, const Op* op, const FlatWarp& flat,
                      ir::TexelFormat format, uint32_t warp) {
  if (format.channel_bytes != 4 || format.packing != ir::Packing::None) return cursor.active[warp];
  LaneMask changed = 0;  // A filter flushes subnormal numbers, and has one NaN.
  for (uint32_t channel = 0; channel < Channels().size(); ++channel) {
    auto* results = cursor.row<uint32_t>(op->slots[channel], warp);
    if (channel >= format.channels && flat.singles() == kAllLanes) {
      std::fill_n(results, kLanes, 0);
      continue;
    }
    for (const uint32_t lane : SetBits(flat.singles())) {
      uint32_t word = 0;
      if (channel < format.channels)
        std::memcpy(&word, flat.bytes_at(flat.address(lane)) + channel * sizeof word, sizeof word);
      results[lane] = word;
      const uint32_t size = word << 1;
      changed |= LaneMask{size - 1 < 0x00ff'ffff || size > 0xff00'0000} << lane;
    }
  }
  return (cursor.active[warp] & ~flat.singles()) | (flat.is_filtered() ? changed : 0);
}

void sample_flat(const Cursor& cursor, const Op* op, const ImageOperands& operands,
                 const FlatWarp& flat, uint32_t warp) {
  const ir::TexelFormat format = operands.image().format;
  const Lookup lookup{operands.form};
  Footprint footprint;
  std::array<Channels, 4> texels;
  for (const uint32_t lane : SetBits(copy_singles(cursor, op, flat, format, warp))) {
    flat.find_footprint(lane, footprint);
    for (uint32_t i = 0; i < footprint.count; ++i) {
      const Address address = footprint.storage[i].address;
      texels[i] = address == Tap::kBorder ? border_texel(format, operands.sampler())
                                          : read_texel(format, flat.bytes_at(address), 0);
    }
    give(cursor, op, warp, lane,
         filter(format, operands.sampler(), lookup, footprint, texels.data()));
  }
}

const Op* sample(Cursor& cursor, const Op* op) {
  if (cursor.executor->watcher != nullptr) announce_texels(cursor, op);
  ImageOperands operands(cursor, op);
  FlatWarp flat;
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    if (flat.prepare(operands, *cursor.executor, warp, cursor.active[warp])) {
      sample_flat(cursor, op, operands, flat, warp);
      continue;
    }
    for (const uint32_t lane : SetBits(cursor.active[warp])) {
      const bool goes_on = operands.choose(warp, lane)
                               ? sample_lane(cursor, op, operands, warp, lane)
                               : tolerate(cursor, op, operands, warp, lane);
      if (!goes_on) return nullptr;
    }
  }
  return op + 1;
}

// `run` gives false for a lane that faults outside its image.
template <typename Run>
const Op* for_each_lane(Cursor& cursor, const Op* op, Run run) {
  ImageOperands operands(cursor, op);
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    for (const uint32_t lane : SetBits(cursor.active[warp])) {
      if (!operands.choose(warp, lane)) {
        if (!tolerate(cursor, op, operands, warp, lane)) return nullptr;
      } else if (!run(operands, warp, lane)) {
        return cursor.executor->fail(op, warp, lane, operands.outside_image());
      }
    }
  }
  return op + 1;
}

const Op* find_address(Cursor& cursor, const Op* op) {
  return for_each_lane(cursor, op,
                       [&](const ImageOperands& operands, uint32_t warp, uint32_t lane) {
                         const std::optional<Address> address = operands.texel_address();
                         write_lane(cursor, op->slots[0], warp, lane, address.value_or(0));
                         write_lane(cursor, op->slots[1], warp, lane, address.has_value());
                         return address || operands.form.outside != ir::Outside::Fault;
                       });
}

const Op* encode(Cursor& cursor, const Op* op) {
  return for_each_lane(cursor, op,
                       [&](const ImageOperands& operands, uint32_t warp, uint32_t lane) {
                         const ir::TexelFormat format = operands.image().format;
                         const Channels values{operands.word(1), operands.word(2), operands.word(3),
                                               operands.word(4)};
                         give(cursor, op, warp, lane, encode_texel(format, values));
                         write_lane(cursor, op->slots[values.size()], warp, lane, format.bytes());
                         return true;
                       });
}

uint32_t fact_of(const ir::Image& image, ImageFact fact, uint32_t level) {
  if (level >= image.level_count) return 0;
  const std::array<uint32_t, 3>& size = image.levels[level].size;
  const ir::ImageShape shape = image.shape;
  const bool is_sampled = image.tag == ir::Image::kSampled;
  switch (fact) {
    case ImageFact::Width:
      return size[0];
    case ImageFact::Height:
      if (shape.dimensions > 1) return size[1];
      return shape.is_layered ? size[2] : uint32_t{is_sampled && !image.is_buffer};
    case ImageFact::Depth:
      if (shape.is_cube && is_sampled) return shape.is_layered ? size[2] / 6 : 0;
      return shape.is_cube || shape.dimensions + uint32_t{shape.is_layered} >= 3 ? size[2] : 0;
    default:
      return image.format.encoding == ir::Encoding::Signed ? 1 : 0;
  }
}

const Op* query(Cursor& cursor, const Op* op) {
  return for_each_lane(
      cursor, op, [&](const ImageOperands& operands, uint32_t warp, uint32_t lane) {
        write_lane(cursor, op->slots[0], warp, lane,
                   fact_of(operands.image(), operands.form.fact, operands.word(1)));
        return true;
      });
}

}  // namespace

Meaning image_meaning(const ir::Instruction& instruction) {
  using enum Storage;
  switch (instruction.opcode) {
    case ir::Opcode::Sample: {
      Meaning meaning = with_operands(sample, {Word, Word, Word, Word, Long, Long});
      while (meaning.operands < 4 + ir::SampleSources::kCount)
        meaning.storage[meaning.operands++] = Word;
      return meaning;
    }
    case ir::Opcode::TexelAddress:
      return with_operands(find_address, {Long, Predicate, Long, Word, Word, Word});
    case ir::Opcode::TexelEncode:
      return with_operands(encode, {Word, Word, Word, Word, Word, Long, Word, Word, Word, Word});
    default:
      return with_operands(query, {Word, Long, Word});
  }
}

}  // namespace wg::engine
