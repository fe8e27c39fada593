#include "client/textures/arrays.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>

#include "client/allocations.h"
#include "client/api_call.h"
#include "client/refusals.h"
#include "ir/alignment.h"

namespace wg::client {
namespace {

// The widest access to a surface. Rows start at its multiples, so that only x decides alignment.
constexpr uint64_t kRowAlignment = 16;
// Tells a mipmapped array's handle from that of its first level.
constexpr uint64_t kLevelsShift = wire::kArrayHandleShift + 8;

constexpr unsigned kKnownFlags =
    cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap | cudaArrayTextureGather;

struct Table {
  std::mutex mutex;
  std::map<wire::Address, std::vector<Array>> by_address;  // Of the allocation.
};

Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

// The levels in the live allocation that holds the address. A reset frees them unseen.
std::vector<Array> find(wire::Address address) {
  const std::optional<wire::Allocation> allocation = allocations().find(address);
  if (!allocation) return {};
  const std::lock_guard lock(table().mutex);
  const auto found = table().by_address.find(allocation->address);
  return found == table().by_address.end() ? std::vector<Array>() : found->second;
}

[[noreturn]] void reject_handle(const void* handle, uint64_t shift, wire::Grounds::Kind use) {
  const wire::Address address = number_of(handle) - shift;
  require(session().is_device_address(address), cudaErrorInvalidResourceHandle,
          handle == nullptr ? "the array is null" : "the handle is no array's");
  throw wire::Refusal{cudaErrorInvalidResourceHandle, {use, {}, address}};
}

// The attributes that give the most of each dimension.
std::array<cudaDeviceAttr, 3> limits_of(const Array& array) {
  const ir::ImageShape shape = array.shape();
  const bool is_writable = (array.flags & cudaArraySurfaceLoadStore) != 0;
  if (shape.is_cube) {
    const auto side = shape.is_layered ? cudaDevAttrMaxTextureCubemapLayeredWidth
                                       : cudaDevAttrMaxTextureCubemapWidth;
    return {side, side, cudaDevAttrMaxTexture2DLayeredLayers};
  }
  if (shape.is_layered) {
    return {cudaDevAttrMaxTexture2DLayeredWidth, cudaDevAttrMaxTexture2DLayeredHeight,
            cudaDevAttrMaxTexture2DLayeredLayers};
  }
  if (array.extent.depth > limit(cudaDevAttrMaxTexture3DDepth) && !is_writable) {
    return {cudaDevAttrMaxTexture3DWidthAlt, cudaDevAttrMaxTexture3DHeightAlt,
            cudaDevAttrMaxTexture3DDepthAlt};
  }
  if (shape.dimensions == 3) {
    return {cudaDevAttrMaxTexture3DWidth, cudaDevAttrMaxTexture3DHeight,
            cudaDevAttrMaxTexture3DDepth};
  }
  if ((array.flags & cudaArrayTextureGather) != 0) {
    return {cudaDevAttrMaxTexture2DGatherWidth, cudaDevAttrMaxTexture2DGatherHeight};
  }
  if (array.is_level)
    return {cudaDevAttrMaxTexture2DMipmappedWidth, cudaDevAttrMaxTexture2DMipmappedHeight};
  if (shape.dimensions == 1 && is_writable) return {cudaDevAttrMaxSurface1DWidth};
  return {cudaDevAttrMaxTexture2DWidth, cudaDevAttrMaxTexture2DHeight};
}

void check(const Array& array) {
  const auto [width, height, depth] = array.extent;
  const ir::ImageShape shape = array.shape();
  if ((array.flags & (cudaArraySparse | cudaArrayDeferredMapping)) != 0) {
    refuse("a sparse array, or one whose mapping is deferred,");
  }
  require((array.flags & ~kKnownFlags) == 0, kUnknownFlags, array.flags);
  require(width != 0, "the width is 0");
  require(height != 0 || depth == 0 || shape.is_layered, "an array with a depth needs a height");
  require(depth != 0 || !shape.is_layered,
          "a layered array needs a depth, which counts its layers");
  require(!shape.is_cube || (width == height && (shape.is_layered ? depth % 6 == 0 : depth == 6)),
          "a cubemap is square, and has 6 faces for each layer");
  require((array.flags & cudaArrayTextureGather) == 0 || (height != 0 && depth == 0),
          "cudaArrayTextureGather is only for arrays of two dimensions");
  const std::array<cudaDeviceAttr, 3> most = limits_of(array);
  for (size_t axis = 0; const size_t size : {width, height, depth}) {
    require(size <= limit(most[axis]), "the ", std::array{"width", "height", "depth"}[axis], " is ",
            size, "; the limit is ", limit(most[axis]));
    ++axis;
  }
}

// Gives the allocation's address.
wire::Address create(Array array, unsigned count) {
  check(array);
  const bool is_solid = array.shape().dimensions == 3;
  const auto [width, height, depth] = array.extent;
  const unsigned most = std::bit_width(std::max({width, height, is_solid ? depth : 0}));
  std::vector<Array> levels;
  uint64_t size = 0;
  for (unsigned level = 0; level < std::clamp(count, 1U, most); ++level) {
    const auto halved = [&](size_t side) {
      return side == 0 ? 0 : std::max<size_t>(side >> level, 1);
    };
    const auto held = [](size_t side) { return std::max<uint32_t>(side, 1); };
    array.extent = {halved(width), halved(height), is_solid ? halved(depth) : depth};
    array.level = {
        .address = size,
        .size = {held(array.extent.width), held(array.extent.height), held(array.extent.depth)}};
    const wire::Extent stored = array.stored();
    array.level.row_pitch = ir::round_up(stored.width, kRowAlignment);
    array.level.slice_pitch = array.level.row_pitch * stored.height;
    size += array.level.slice_pitch * stored.depth;
    levels.push_back(array);
  }
  const wire::Allocation memory =
      session().call(wire::Allocate{wire::MemoryKind::Device, size, wire::kArrayMemory});
  allocations().add(memory);
  for (Array& level : levels) level.level.address += memory.address;
  const std::lock_guard lock(table().mutex);
  table().by_address[memory.address] = std::move(levels);
  return memory.address;
}

void destroy(const void* handle, bool has_levels) {
  const uint64_t shift = has_levels ? kLevelsShift : wire::kArrayHandleShift;
  const wire::Address address = number_of(handle) - shift;
  const std::vector<Array> levels = find(address);
  if (levels.empty()) reject_handle(handle, shift, wire::Grounds::Kind::Freed);
  if (levels[0].is_level && !has_levels) return;  // A level lasts as long as the others.
  require(levels[0].is_level == has_levels && levels[0].level.address == address,
          cudaErrorInvalidResourceHandle, "the handle is of another kind");
  session().call(wire::Free{address, wire::MemoryKind::Device});
  allocations().remove(address);
  const std::lock_guard lock(table().mutex);
  table().by_address.erase(address);
}

}  // namespace

size_t limit(cudaDeviceAttr attribute) { return session().device().attributes[attribute]; }

ir::ImageShape Array::shape() const {
  ir::ImageShape shape{1, (flags & cudaArrayLayered) != 0, (flags & cudaArrayCubemap) != 0};
  if (extent.height != 0) shape.dimensions = 2;
  if (extent.depth != 0 && !shape.is_layered && !shape.is_cube) shape.dimensions = 3;
  return shape;
}

wire::Extent Array::stored() const {
  const auto elements = [&](uint64_t texels) {
    return (texels + format.block() - 1) / format.block();
  };
  return {elements(level.size[0]) * format.texel.bytes(), elements(level.size[1]), level.size[2]};
}

wire::Place Array::place(cudaPos at, const wire::Extent& box) const {
  if (box.empty()) return {};
  const wire::Extent whole = stored();
  const auto fit = [](uint64_t start, uint64_t count, uint64_t size, const char* unit) {
    require(start <= size && count <= size - start, "the copy has ", count, unit, " from ", start,
            " on; the array has ", size);
  };
  fit(at.x, box.width, whole.width, " bytes of each row,");
  fit(at.y, box.height, whole.height, " rows,");
  fit(at.z, box.depth, whole.depth, " slices or layers,");
  return {level.address + at.z * level.slice_pitch + at.y * level.row_pitch + at.x, level.row_pitch,
          level.slice_pitch};
}

cudaArray_t create_array(const ArrayFormat& format, cudaExtent extent, unsigned flags) {
  return pointer_from<cudaArray_t>(create({format, extent, flags}, 1) + wire::kArrayHandleShift);
}

cudaMipmappedArray_t create_levels(const ArrayFormat& format, cudaExtent extent, unsigned flags,
                                   unsigned count) {
  return pointer_from<cudaMipmappedArray_t>(create({format, extent, flags, {}, true}, count) +
                                            kLevelsShift);
}

void destroy_array(cudaArray_t array) { destroy(array, false); }
void destroy_levels(cudaMipmappedArray_t levels) { destroy(levels, true); }

Array array_at(cudaArray_const_t array) {
  const wire::Address address = number_of(array) - wire::kArrayHandleShift;
  const std::vector<Array> levels = find(address);
  for (const Array& each : levels) {
    if (each.level.address == address) return each;
  }
  require(levels.empty(), cudaErrorInvalidResourceHandle,
          "a mipmapped array stands for none of its levels");
  reject_handle(array, wire::kArrayHandleShift, wire::Grounds::Kind::Source);
}

std::vector<Array> levels_at(cudaMipmappedArray_const_t levels) {
  const wire::Address address = number_of(levels) - kLevelsShift;
  std::vector<Array> found = find(address);
  if (found.empty() || !found[0].is_level || found[0].level.address != address) {
    reject_handle(levels, kLevelsShift, wire::Grounds::Kind::Source);
  }
  return found;
}

cudaArray_t handle_of(const Array& array) {
  return pointer_from<cudaArray_t>(array.level.address + wire::kArrayHandleShift);
}

}  // namespace wg::client
