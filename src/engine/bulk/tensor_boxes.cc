#include "engine/bulk/tensor_boxes.h"

#include <algorithm>

namespace wg::engine {
namespace {

using ir::TensorMap;
using Element = TensorMap::Element;
using Place = std::array<int64_t, TensorMap::kMostDimensions>;

constexpr uint32_t kMostTileBytes = 256 << 10;
constexpr uint64_t kNanFiller = 0x7ff7'7ff7'7ff7'7ff7;

// By Element.
constexpr ir::Type kTypes[] = {ir::Type::U8,  ir::Type::U16, ir::Type::U32,  ir::Type::S32,
                               ir::Type::U64, ir::Type::S64, ir::Type::F16,  ir::Type::F32,
                               ir::Type::F32, ir::Type::F64, ir::Type::BF16, ir::Type::TF32,
                               ir::Type::TF32};

int64_t size_of(const TensorMap& map, size_t dimension) {
  return int64_t{map.sizes[dimension] - 1} + 1;
}

// The dimensions, from the innermost, are channels, those of space, and images. A row of a box is
// some channels of one pixel. Interleaving puts space first, and makes a row one slice of channels.
size_t channel_dimension(const TensorMap& map) {
  return map.interleave == 0 ? 0 : map.last_dimension - 1;
}

size_t first_in_space(const TensorMap& map) { return map.interleave == 0 ? 1 : 0; }

// What the innermost coordinate counts.
uint32_t unit_bytes(const TensorMap& map) {
  return map.interleave == 0 ? map.element_bytes() : 8U << map.interleave;
}

uint32_t row_bytes(const TensorMap& map) {
  return unit_bytes(map) * (map.interleave == 0 ? map.box[0] : 1);
}

uint64_t rows_of(const TensorMap& map) {
  if (map.is_for_columns != 0) return map.box[1];
  uint64_t rows = 1;
  for (size_t i = 0; i <= map.last_dimension; ++i) {
    if (i != channel_dimension(map)) rows *= (map.box[i] + map.steps[i] - 1) / map.steps[i];
  }
  return rows;
}

bool starts_between_corners(const TensorMap& map, const BoxRequest& request) {
  for (size_t axis = 0; axis + 1 < map.last_dimension; ++axis) {
    const size_t i = first_in_space(map) + axis;
    const int64_t at = request.start[i];
    if (at < map.lower_corner[axis] || at >= size_of(map, i) + map.upper_corner[axis]) return false;
  }
  return true;
}

bool is_whole(const TensorMap& map) {
  const auto is_set = [](uint32_t value) { return value != 0; };
  const size_t rank = map.last_dimension + 1;
  return rank <= TensorMap::kMostDimensions && map.element <= Element::TF32Flushed &&
         map.interleave <= 2 && map.swizzle <= 3 && map.swizzle_atomicity == 0 &&
         (map.interleave == 0 || rank >= 3) &&
         std::all_of(map.box, map.box + (map.is_for_columns != 0 ? 2 : rank), is_set) &&
         std::all_of(map.steps, map.steps + rank, is_set) &&
         std::ranges::none_of(map.unused, is_set);
}

class BoxCutter {
 public:
  BoxCutter(const TensorMap& map, const BoxRequest& request)
      : map_(map), request_(request), unit_(unit_bytes(map)) {
    std::ranges::copy(request.start, place_.begin());
    copy_.type = kTypes[static_cast<size_t>(map.element)];
    copy_.filler = map.fills_with_nan != 0 ? kNanFiller : 0;
  }

  BulkCopy cut() && {
    for (uint64_t rows = rows_of(map_); rows > 0; --rows) {
      add_row();
      request_.takes_columns ? next_pixel() : next_row();
    }
    return std::move(copy_);
  }

 private:
  void next_row() {
    for (size_t i = 0; i <= map_.last_dimension; ++i) {
      if (i == channel_dimension(map_)) continue;
      place_[i] += map_.steps[i];
      if (place_[i] < int64_t{request_.start[i]} + map_.box[i]) return;
      place_[i] = request_.start[i];
    }
  }

  // The filter moves through the box between the corners, and then on to the next image.
  void next_pixel() {
    for (size_t axis = 0; axis + 1 < map_.last_dimension; ++axis) {
      const size_t i = first_in_space(map_) + axis;
      place_[i] += map_.steps[i];
      if (place_[i] < size_of(map_, i) + map_.upper_corner[axis]) return;
      place_[i] = map_.lower_corner[axis];
    }
    place_[map_.last_dimension] += map_.steps[map_.last_dimension];
  }

  void add_row() {
    Place at = place_;
    for (size_t axis = 0; axis < request_.offsets.size(); ++axis) {
      at[first_in_space(map_) + axis] += request_.offsets[axis];
    }
    Address row = map_.address;
    bool is_inside = true;
    for (size_t i = 1; i <= map_.last_dimension; ++i) {
      is_inside &= at[i] >= 0 && at[i] < size_of(map_, i);
      row += at[i] * map_.strides[i - 1];
    }
    // In bytes. A store finishes its last 16, even past the tensor's edge.
    const int64_t grain = request_.loads ? 1 : kChunk;
    const int64_t edge = (size_of(map_, 0) * unit_ + grain - 1) / grain * grain;
    const int64_t first = at[0] * unit_;
    const int64_t end = first + row_bytes(map_);
    const int64_t inside = is_inside ? std::clamp<int64_t>(0, first, end) : end;
    const int64_t after = std::clamp(edge, inside, end);
    add(0, inside - first);
    add(row + inside, after - inside);
    add(0, end - after);
    // A swizzled row takes the swizzle's whole width.
    if (map_.swizzle != 0 && map_.interleave == 0)
      tile_ += (kChunk << map_.swizzle) - (end - first);
  }

  // The tile's next bytes. `element` is 0 if they are outside the tensor.
  void add(Address element, uint64_t size) {
    copy_.bytes += size;
    while (size != 0) {
      const uint32_t part = map_.swizzle == 0 ? size : std::min(size, kChunk - tile_ % kChunk);
      const Address swizzled = tile_ ^ (tile_ >> 7 & ((1U << map_.swizzle) - 1)) << 4;
      if (request_.loads) {
        append({swizzled, element, part});
      } else if (element != 0) {
        append({element, swizzled, part});
      }
      tile_ += part;
      element += element == 0 ? 0 : part;
      size -= part;
    }
  }

  void append(BulkCopy::Run run) {
    if (!copy_.runs.empty()) {
      BulkCopy::Run& last = copy_.runs.back();
      if (last.to + last.size == run.to &&
          run.from == (last.from == 0 ? 0 : last.from + last.size)) {
        last.size += run.size;
        return;
      }
    }
    copy_.runs.push_back(run);
  }

  const TensorMap& map_;
  const BoxRequest& request_;
  const uint32_t unit_;
  Place place_{};
  Address tile_ = request_.tile;
  BulkCopy copy_;
};

}  // namespace

std::string flaw_in(const TensorMap& map, const BoxRequest& request) {
  using std::to_string;
  if (!is_whole(map)) return "what it was given is no finished tensor map";
  if (map.last_dimension + 1U != request.dimensions) {
    return "it has " + to_string(request.dimensions) + " coordinates, and its tensor map " +
           to_string(map.last_dimension + 1);
  }
  if ((map.is_for_columns != 0) != request.takes_columns) {
    return "of the instruction and its tensor map, only one is for im2col";
  }
  if (rows_of(map) * row_bytes(map) > kMostTileBytes) {
    return "its box is larger than shared memory";
  }
  if (int64_t{request.start[0]} * unit_bytes(map) % kChunk != 0) {
    return "its first coordinate, " + to_string(request.start[0]) +
           ", is at no multiple of 16 bytes";
  }
  if (request.takes_columns && !starts_between_corners(map, request)) {
    return "its coordinates are not between the corners of its tensor map";
  }
  if (!request.loads && std::ranges::min(request.start) < 0) {
    return "a store cannot start at a negative coordinate";
  }
  return {};
}

BulkCopy cut_box(const TensorMap& map, const BoxRequest& request) {
  return BoxCutter(map, request).cut();
}

}  // namespace wg::engine
