// The runtime's many spellings of a copy and a fill.
#include <algorithm>
#include <span>

#include "client/allocations.h"
#include "client/api_call.h"
#include "client/handles.h"
#include "client/registry.h"
#include "client/runtime/copies.h"
#include "client/textures/array_copies.h"
#include "client/transfers.h"

using namespace wg;
using namespace wg::client;

namespace {

void copy_bytes(void* to, const void* from, size_t size, cudaMemcpyKind kind, Timing timing) {
  copy({number_of(to)}, {number_of(from)}, {size}, kind, timing);
}

void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, wire::Extent extent,
               cudaMemcpyKind kind, Timing timing) {
  require(extent.empty() || (extent.width <= to_pitch && extent.width <= from_pitch),
          extent.height == 1 ? cudaErrorInvalidValue : cudaErrorInvalidPitchValue, "rows of ",
          extent.width, " bytes; the limit is the ",
          to_pitch < from_pitch ? "destination" : "source", "'s pitch of ",
          std::min(to_pitch, from_pitch));
  copy({number_of(to), to_pitch}, {number_of(from), from_pitch}, extent, kind, timing);
}

// For cudaMemcpy3DParms and cudaMemcpy3DPeerParms.
template <class Parameters>
cudaError_t copy_box(const Parameters* p, Timing timing) {
  return api_call([&] {
    require(p != nullptr, "the parameters are null");
    cudaMemcpyKind kind = cudaMemcpyDeviceToDevice;
    if constexpr (std::is_same_v<Parameters, cudaMemcpy3DParms>) {
      kind = p->kind;
    } else {
      check_device(p->srcDevice);
      check_device(p->dstDevice);
    }
    const wire::Copy box = describe_copy(
        {p->srcArray, p->srcPos, p->srcPtr, p->dstArray, p->dstPos, p->dstPtr, p->extent, kind});
    copy(box.to, box.from, box.extent, kind, timing);
  });
}

void copy_between(void* to, int to_device, const void* from, int from_device, size_t size,
                  Timing timing) {
  check_device(to_device);
  check_device(from_device);
  copy_bytes(to, from, size, cudaMemcpyDeviceToDevice, timing);
}

cudaError_t copy_to_symbol(const void* symbol, const void* from, size_t size, size_t offset,
                           cudaMemcpyKind kind, Timing timing) {
  return api_call([&] {
    void* to = within_symbol(symbol, offset, size, kind, cudaMemcpyHostToDevice);
    copy_bytes(to, from, size, kind, timing);
  });
}

cudaError_t copy_from_symbol(void* to, const void* symbol, size_t size, size_t offset,
                             cudaMemcpyKind kind, Timing timing) {
  return api_call([&] {
    const void* from = within_symbol(symbol, offset, size, kind, cudaMemcpyDeviceToHost);
    copy_bytes(to, from, size, kind, timing);
  });
}

bool is_during_call(cudaMemcpySrcAccessOrder order) {
  require(order >= cudaMemcpySrcAccessOrderStream && order <= cudaMemcpySrcAccessOrderAny,
          "srcAccessOrder is ", static_cast<int>(order), ", which is no cudaMemcpySrcAccessOrder");
  return order == cudaMemcpySrcAccessOrderDuringApiCall;
}

// One of a batch. A pageable source is always read before the call returns.
void copy_in_batch(const wire::Copy& box, bool reads_during_call, cudaStream_t stream) {
  copy(box.to, box.from, box.extent, cudaMemcpyDefault, queued_in(stream));
  if (reads_during_call && allocations().find(box.from.address)) {
    session().call(wire::Synchronize{wire::Scope::Stream, handles().stream(stream)});
  }
}

cudaError_t fill_box(cudaPitchedPtr to, int value, cudaExtent extent, Timing timing) {
  return api_call([&] {
    fill({number_of(to.ptr), to.pitch, to.pitch * to.ysize},
         {extent.width, extent.height, extent.depth}, value, timing);
  });
}

}  // namespace

void* wg::client::within_symbol(const void* symbol, size_t offset, size_t size, cudaMemcpyKind kind,
                                cudaMemcpyKind usual) {
  const wire::Allocation variable = registry().variable(symbol);
  require(offset <= variable.size, "an offset of ", offset, " bytes; the symbol has ",
          variable.size);
  require(offset != variable.size || size == 0, "the offset is at the end of the symbol's ",
          variable.size, " bytes");
  if (size > variable.size - offset) {
    using enum wire::Grounds::Kind;
    const auto end = usual == cudaMemcpyHostToDevice ? Target : Source;
    throw wire::Refusal{cudaErrorInvalidValue, {end, {}, variable.address + offset, size}};
  }
  require(kind == usual || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection, "the direction does not have the symbol on the device");
  return pointer_from(variable.address + offset);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return api_call([&] { copy_bytes(to, from, size, kind, kNow); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return api_call([&] { copy_bytes(to, from, size, kind, queued_in(stream)); });
}

// But for srcAccessOrder, the attributes are hints.
cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const size_t* sizes,
                                 size_t count, cudaMemcpyAttributes* attributes,
                                 size_t* first_indices, size_t attribute_count,
                                 cudaStream_t stream) {
  return api_call([&] {
    require(to != nullptr && from != nullptr && sizes != nullptr && attributes != nullptr &&
                first_indices != nullptr,
            "an array is null");
    require(attribute_count != 0 && attribute_count <= count, "there are ", attribute_count,
            " attributes; there must be from 1 to ", count);
    for (size_t i = 0, own = 0; i < count; ++i) {
      while (own + 1 < attribute_count && first_indices[own + 1] <= i) ++own;
      copy_in_batch({0, {number_of(to[i])}, {number_of(from[i])}, {sizes[i]}},
                    is_during_call(attributes[own].srcAccessOrder), stream);
    }
  });
}

cudaError_t cudaMemcpy3DBatchAsync(size_t count, cudaMemcpy3DBatchOp* copies,
                                   unsigned long long flags, cudaStream_t stream) {
  return api_call([&] {
    require(copies != nullptr && count != 0, "there are no copies");
    require(flags == 0, kUnknownFlags, flags);
    for (const cudaMemcpy3DBatchOp& each : std::span(copies, count)) {
      copy_in_batch(describe_copy(parameters_of(each)), is_during_call(each.srcAccessOrder),
                    stream);
    }
  });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return api_call([&] { copy_rows(to, to_pitch, from, from_pitch, {width, height}, kind, kNow); });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return api_call([&] {
    copy_rows(to, to_pitch, from, from_pitch, {width, height}, kind, queued_in(stream));
  });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* p) { return copy_box(p, kNow); }
cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* p) { return copy_box(p, kNow); }

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* p, cudaStream_t stream) {
  return copy_box(p, queued_in(stream));
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* p, cudaStream_t stream) {
  return copy_box(p, queued_in(stream));
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                           size_t size) {
  return api_call([&] { copy_between(to, to_device, from, from_device, size, kNow); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t size, cudaStream_t stream) {
  return api_call([&] { copy_between(to, to_device, from, from_device, size, queued_in(stream)); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset,
                               cudaMemcpyKind kind) {
  return copy_to_symbol(symbol, from, size, offset, kind, kNow);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_to_symbol(symbol, from, size, offset, kind, queued_in(stream));
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset,
                                 cudaMemcpyKind kind) {
  return copy_from_symbol(to, symbol, size, offset, kind, kNow);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_from_symbol(to, symbol, size, offset, kind, queued_in(stream));
}

cudaError_t cudaMemset(void* to, int value, size_t size) {
  return fill_box({to}, value, {size, 1, 1}, kNow);
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t stream) {
  return fill_box({to}, value, {size, 1, 1}, queued_in(stream));
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return fill_box({to, pitch}, value, {width, height, 1}, kNow);
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return fill_box({to, pitch}, value, {width, height, 1}, queued_in(stream));
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return fill_box(to, value, extent, kNow);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return fill_box(to, value, extent, queued_in(stream));
}
