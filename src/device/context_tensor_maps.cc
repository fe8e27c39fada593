// The requests that make tensor maps, with the driver's rules for their arguments.
#include <cuda.h>
#include <driver_types.h>

#include <algorithm>
#include <cstring>

#include "device/context.h"
#include "ir/tensor_map.h"

namespace wg::device {
namespace {

using ir::TensorMap;
using wire::require;
using Element = TensorMap::Element;

constexpr uint64_t kMostSize = uint64_t{1} << 32;
constexpr uint64_t kStrideLimit = uint64_t{1} << 40;
constexpr uint64_t kAddressLimit = uint64_t{1} << 57;
constexpr uint32_t kMostBox = 256;
constexpr uint32_t kMostPixels = 1024;
constexpr uint32_t kMostStep = 8;

// By CUtensorMapDataType. Later types are for later devices.
constexpr Element kElements[] = {
    Element::U8,         Element::U16,  Element::U32,        Element::S32, Element::U64,
    Element::S64,        Element::F16,  Element::F32,        Element::F64, Element::BF16,
    Element::F32Flushed, Element::TF32, Element::TF32Flushed};

void require_support(const Architecture& architecture) {
  require(architecture.has_clusters(), cudaErrorNotSupported,
          "tensor maps need sm_90, and the device is sm_", architecture.number);
}

uint32_t alignment_of(const TensorMap& map) {
  return map.interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 32 : 16;
}

void set_address(TensorMap& map, wire::Address address) {
  require(address % alignment_of(map) == 0, "globalAddress is no multiple of ", alignment_of(map));
  require(address < kAddressLimit, "globalAddress is no address");
  map.address = address;
}

void set_format(TensorMap& map, const wire::TensorFormat& format) {
  require(format.type < std::size(kElements), "the device has no data type ", format.type);
  require(format.interleave <= CU_TENSOR_MAP_INTERLEAVE_32B, "there is no interleave ",
          format.interleave);
  require(format.swizzle <= CU_TENSOR_MAP_SWIZZLE_128B, "the device has no swizzle ",
          format.swizzle);
  require(format.promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B, "there is no L2 promotion ",
          format.promotion);
  require(format.fill <= CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA, "there is no fill ",
          format.fill);
  map.element = kElements[format.type];
  map.interleave = format.interleave;
  map.swizzle = format.swizzle;
  map.fills_with_nan = format.fill;
  require(format.fill == 0 || map.element >= Element::F16, "integers cannot be filled with NaNs");
}

void set_shape(TensorMap& map, const wire::EncodeTensorMap& request) {
  const size_t rank = request.sizes.size();
  require(map.interleave == 0 || rank >= 3, "an interleaved tensor needs 3 dimensions or more");
  map.last_dimension = rank - 1;
  for (size_t i = 0; i < rank; ++i) {
    require(request.sizes[i] - 1 < kMostSize, "globalDim[", i, "] is ", request.sizes[i],
            "; it must be from 1 to 2^32");
    require(request.steps[i] - 1 < kMostStep, "elementStrides[", i, "] is ", request.steps[i],
            "; it must be from 1 to 8");
    map.sizes[i] = static_cast<uint32_t>(request.sizes[i]);
    map.steps[i] = request.steps[i];
  }
  for (size_t i = 0; i + 1 < rank; ++i) {
    const uint64_t stride = map.strides[i] = request.strides[i];
    require(stride % alignment_of(map) == 0 && stride < kStrideLimit, "globalStrides[", i, "] is ",
            stride, "; it must be below 2^40, and a multiple of ", alignment_of(map));
  }
}

void set_box(TensorMap& map, const std::vector<uint32_t>& box, uint64_t most_bytes) {
  uint64_t bytes = map.element_bytes();
  for (size_t i = 0; i < box.size(); ++i) {
    const uint32_t most = map.is_for_columns != 0 && i == 1 ? kMostPixels : kMostBox;
    require(box[i] - 1 < most, "side ", i, " of the box is ", box[i], "; it must be from 1 to ",
            most);
    map.box[i] = box[i];
    bytes *= i == 0 || map.is_for_columns != 0 ? box[i] : box[i] / map.steps[i];
  }
  require(bytes <= most_bytes, "the box has ", bytes, " bytes; the limit is ", most_bytes);
  const uint32_t row = box[0] * map.element_bytes();
  require(row % 16 == 0, "a row of the box has ", row, " bytes, which is no multiple of 16");
  require(map.interleave != 0 || map.swizzle == 0 || row <= 16U << map.swizzle,
          "a row of the box has ", row, " bytes, and the swizzle allows ", 16 << map.swizzle);
}

void set_corners(TensorMap& map, const wire::EncodeTensorMap& request) {
  const size_t count = request.lower_corner.size();
  const int32_t limit = 1 << (16 / count - 1);
  for (size_t i = 0; i < count; ++i) {
    const int32_t lower = request.lower_corner[i];
    const int32_t upper = request.upper_corner[i];
    require(std::min(lower, upper) >= -limit && std::max(lower, upper) < limit,
            "the corners must be from ", -limit, " to ", limit - 1);
    require(int64_t{map.sizes[i + (map.interleave == 0 ? 1 : 0)]} + upper > lower,
            "there are no pixels between the corners");
    map.lower_corner[i] = static_cast<int16_t>(lower);
    map.upper_corner[i] = static_cast<int16_t>(upper);
  }
}

bool is_well_formed(const wire::EncodeTensorMap& request) {
  const size_t rank = request.sizes.size();
  const size_t corners = request.lower_corner.size();
  return rank - 1 < TensorMap::kMostDimensions && request.strides.size() == rank - 1 &&
         request.steps.size() == rank && request.upper_corner.size() == corners &&
         (corners == 0 ? request.box.size() == rank
                       : request.box.size() == 2 && corners + 2 == rank);
}

wire::Bytes bytes_of(const TensorMap& map) {
  const auto* first = reinterpret_cast<const std::byte*>(&map);
  return {first, first + sizeof(map)};
}

}  // namespace

wire::Bytes Context::handle(const wire::EncodeTensorMap& request) {
  if (!is_well_formed(request)) throw wire::Malformed("a tensor map with lists of other lengths");
  require_support(*architecture_);
  TensorMap map{};
  map.is_for_columns = request.lower_corner.empty() ? 0 : 1;
  set_format(map, request.format);
  set_address(map, request.address);
  set_shape(map, request);
  set_box(map, request.box, architecture_->shared_per_multiprocessor());
  if (map.is_for_columns != 0) set_corners(map, request);
  return bytes_of(map);
}

wire::Bytes Context::handle(const wire::MoveTensorMap& request) {
  TensorMap map{};
  if (request.map.size() != sizeof(map)) throw wire::Malformed("a tensor map of another size");
  require_support(*architecture_);
  std::memcpy(&map, request.map.data(), sizeof(map));
  set_address(map, request.address);
  return bytes_of(map);
}

}  // namespace wg::device
