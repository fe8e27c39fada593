#include "client/textures/array_copies.h"

#include <algorithm>

#include "client/api_call.h"

namespace wg::client {
namespace {

void check_direction(bool to_array, bool from_array, cudaMemcpyKind kind,
                     cudaError_t error = cudaErrorInvalidMemcpyDirection) {
  if (kind == cudaMemcpyDefault || kind == cudaMemcpyDeviceToDevice) return;
  require((!to_array || kind == cudaMemcpyHostToDevice) &&
              (!from_array || kind == cudaMemcpyDeviceToHost),
          error, "the direction does not have the array on the device");
}

wire::Place place_of(const CopyEnd& end, const wire::Extent& extent) {
  if (!end.array) return end.place;
  return end.array->place(end.position, extent);
}

// The format that the extent is counted in. Both ends must have elements of its size.
std::optional<ArrayFormat> common_format(const cudaMemcpy3DParms& p) {
  const ArrayFormat to = array_at(p.dstArray != nullptr ? p.dstArray : p.srcArray).format;
  const ArrayFormat from = p.srcArray != nullptr ? array_at(p.srcArray).format : to;
  if (to.texel.bytes() != from.texel.bytes()) return std::nullopt;
  return from;
}

wire::Place place_in(const cudaPitchedPtr& whole, cudaPos at, cudaExtent extent) {
  if (extent.width != 0 && extent.height != 0 && extent.depth != 0) {
    const bool one_row = extent.height == 1 && extent.depth == 1;
    require(one_row || at.x + extent.width <= whole.pitch, cudaErrorInvalidPitchValue,
            "rows reach byte ", at.x + extent.width, "; the limit is the pitch of ", whole.pitch);
    require(extent.depth == 1 || at.y + extent.height <= whole.ysize, "slices reach row ",
            at.y + extent.height, "; the limit is the ysize of ", whole.ysize);
  }
  const uint64_t slice = whole.pitch * whole.ysize;
  return {number_of(whole.ptr) + at.z * slice + at.y * whole.pitch + at.x, whole.pitch, slice};
}

bool has_array(const cudaMemcpy3DParms& p) {
  return p.srcArray != nullptr || p.dstArray != nullptr;
}

// Calls scale(x, y, format) for the extent, and for each position in an array.
template <class Scale>
void rescale(cudaMemcpy3DParms& p, const ArrayFormat& common, Scale scale) {
  scale(p.extent.width, p.extent.height, common);
  if (p.srcArray != nullptr) scale(p.srcPos.x, p.srcPos.y, array_at(p.srcArray).format);
  if (p.dstArray != nullptr) scale(p.dstPos.x, p.dstPos.y, array_at(p.dstArray).format);
}

}  // namespace

CopyEnd CopyEnd::at(const void* pointer, size_t pitch) {
  return {.place = {number_of(pointer), pitch}};
}

void copy_array_rows(const CopyEnd& to, const CopyEnd& from, const wire::Extent& extent,
                     cudaMemcpyKind kind, Timing timing) {
  check_direction(to.array.has_value(), from.array.has_value(), kind);
  for (const CopyEnd* end : {&to, &from}) {
    require(end->array || extent.height <= 1 || extent.width <= end->place.pitch,
            cudaErrorInvalidPitchValue, "rows of ", extent.width,
            " bytes; the limit is the pitch of ", end->place.pitch);
  }
  copy(place_of(to, extent), place_of(from, extent), extent, kind, timing);
}

void copy_array_run(CopyEnd to, CopyEnd from, size_t size, cudaMemcpyKind kind, Timing timing) {
  check_direction(to.array.has_value(), from.array.has_value(), kind);
  for (const CopyEnd* end : {&to, &from}) {
    if (!end->array || size == 0) continue;
    const wire::Extent whole = end->array->stored();
    const auto [x, y, z] = end->position;
    require(x < whole.width && y < whole.height && size <= (whole.height - y) * whole.width - x,
            "the copy has ", size, " bytes, from byte ", x, " of row ", y, " on; the array has ",
            whole.height, " rows of ", whole.width);
  }
  while (size != 0) {
    wire::Extent part{size};
    for (const CopyEnd* end : {&to, &from}) {
      if (end->array)
        part.width = std::min(part.width, end->array->stored().width - end->position.x);
    }
    const auto has_whole_rows = [&](const CopyEnd& end) {
      return !end.array || end.array->stored().width == part.width;
    };
    if (has_whole_rows(to) && has_whole_rows(from)) part.height = size / part.width;
    to.place.pitch = from.place.pitch = part.width;
    copy_array_rows(to, from, part, kind, timing);
    const uint64_t done = part.width * part.height;
    size -= done;
    for (CopyEnd* end : {&to, &from}) {
      end->place.address += done;
      if (!end->array) continue;
      const uint64_t byte = end->position.x + done;
      end->position.x = byte % end->array->stored().width;
      end->position.y += byte / end->array->stored().width;
    }
  }
}

cudaMemcpy3DParms counted_in_bytes(cudaMemcpy3DParms p) {
  if (!has_array(p)) return p;
  require((p.srcArray == nullptr) != (p.srcPtr.ptr == nullptr) &&
              (p.dstArray == nullptr) != (p.dstPtr.ptr == nullptr),
          "each end must have either an array or a pointer");
  const std::optional<ArrayFormat> common = common_format(p);
  require(common.has_value(), "the arrays' elements differ in size");
  rescale(p, *common, [](size_t& x, size_t& y, const ArrayFormat& format) {
    require(std::max(x, y) <= UINT32_MAX, "a position or the extent is outside the array");
    x = (x + format.block() - 1) / format.block() * format.texel.bytes();
    y = (y + format.block() - 1) / format.block();
  });
  return p;
}

cudaMemcpy3DParms counted_in_texels(cudaMemcpy3DParms p) {
  if (!has_array(p)) return p;
  const cudaMemcpy3DParms plain = without_arrays(p);
  const std::optional<ArrayFormat> common = common_format(p);
  if (!common) return plain;
  bool is_whole = true;
  rescale(p, *common, [&](size_t& x, size_t& y, const ArrayFormat& format) {
    is_whole &= x % format.texel.bytes() == 0;
    x = x / format.texel.bytes() * format.block();
    y *= format.block();
  });
  return is_whole ? p : plain;
}

cudaMemcpy3DParms without_arrays(cudaMemcpy3DParms p) {
  if (!has_array(p)) return p;
  check_direction(p.dstArray != nullptr, p.srcArray != nullptr, p.kind, cudaErrorInvalidValue);
  for (const cudaPitchedPtr& end : {p.srcPtr, p.dstPtr}) {
    if (end.ptr == nullptr || p.extent.height * p.extent.depth <= 1) continue;
    require(p.extent.width <= end.pitch, "rows of ", p.extent.width,
            " bytes; the limit is the pitch of ", end.pitch);
    require(p.extent.depth == 1 || p.extent.height <= end.ysize, cudaErrorInvalidPitchValue,
            "slices of ", p.extent.height, " rows; the limit is the ysize of ", end.ysize);
  }
  const auto open = [&](cudaArray_t& handle, cudaPos& at, cudaPitchedPtr& pointer) {
    if (handle == nullptr) return;
    const Array array = array_at(std::exchange(handle, nullptr));
    const wire::Place place =
        array.place(std::exchange(at, {}), {p.extent.width, p.extent.height, p.extent.depth});
    pointer = {pointer_from(place.address), place.pitch, p.extent.width, array.stored().height};
  };
  open(p.srcArray, p.srcPos, p.srcPtr);
  open(p.dstArray, p.dstPos, p.dstPtr);
  return p;
}

wire::Copy describe_copy(const cudaMemcpy3DParms& parameters) {
  const cudaMemcpy3DParms p = without_arrays(counted_in_bytes(parameters));
  return {0,
          place_in(p.dstPtr, p.dstPos, p.extent),
          place_in(p.srcPtr, p.srcPos, p.extent),
          {p.extent.width, p.extent.height, p.extent.depth}};
}

cudaMemcpy3DParms parameters_of(const cudaMemcpy3DBatchOp& copy) {
  cudaMemcpy3DParms p{.extent = copy.extent, .kind = cudaMemcpyDefault};
  ArrayFormat element{.texel = {.channels = 1, .channel_bytes = 1}};
  const auto take_array = [&](const cudaMemcpy3DOperand& end, cudaArray_t& array, cudaPos& at) {
    if (end.type == cudaMemcpyOperandTypePointer) return;
    require(end.type == cudaMemcpyOperandTypeArray, "an operand's type is unknown");
    array = end.op.array.array;
    at = {end.op.array.offset.x, end.op.array.offset.y, end.op.array.offset.z};
    element = array_at(array).format;
  };
  take_array(copy.src, p.srcArray, p.srcPos);
  take_array(copy.dst, p.dstArray, p.dstPos);
  const auto pitched = [&](const cudaMemcpy3DOperand& end) -> cudaPitchedPtr {
    const auto elements = [&](size_t given, size_t usual) {
      return ((given != 0 ? given : usual) + element.block() - 1) / element.block();
    };
    return {end.op.ptr.ptr, elements(end.op.ptr.rowLength, p.extent.width) * element.texel.bytes(),
            0, elements(end.op.ptr.layerHeight, p.extent.height)};
  };
  if (copy.src.type == cudaMemcpyOperandTypePointer) p.srcPtr = pitched(copy.src);
  if (copy.dst.type == cudaMemcpyOperandTypePointer) p.dstPtr = pitched(copy.dst);
  return p;
}

}  // namespace wg::client
