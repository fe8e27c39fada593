// The calls that allocate, free, copy and fill memory.
#include <cuda.h>

#include <algorithm>

#include "client/forwarding/holdings.h"
#include "client/forwarding/link.h"

namespace wg::client::forwarding {
namespace {

using enum fwd::MemoryKind;

wire::Error noted(const Invocation& call, const fwd::Allocate& event, wire::Error error) {
  if (error == 0 && event.size != 0) holdings().add_allocation(event, caller_of(call.entry.symbol));
  return error;
}

template <fwd::MemoryKind kKind, size_t kFlags = kNone, size_t kStream = kNone>
wire::Error allocate(Invocation& call) {
  auto* result = call.get<wire::Address*>(0);
  if (result == nullptr) return call.pass();
  const uint64_t size = call.words[1];
  fwd::Allocate event{kKind, size, call.stream(call.words[kStream]), call.get<uint32_t>(kFlags)};
  event.is_in_graph = kStream != kNone && is_in_graph(event.stream);
  const wire::Error error = offer(call, event, [&](fwd::Allocate& asked) {
    call.words[1] = asked.size;
    const wire::Error made = call.pass();
    if (made == 0) asked.address = *result;
    return made;
  });
  if (error == 0) *result = event.address;
  event.size = size;
  return noted(call, event, error);
}

wire::Error allocate_with_pitch(Invocation& call) {
  fwd::Allocate event{.size = call.words[2] * call.words[3], .has_pitch = true};
  const wire::Error result = offer(call, event, [&](fwd::Allocate& asked) {
    const wire::Error error = call.pass();
    if (error != 0) return error;
    asked.address = *call.get<wire::Address*>(0);
    asked.size = *call.get<size_t*>(1) * call.words[3];
    return error;
  });
  return noted(call, event, result);
}

template <fwd::MemoryKind kKind, size_t kFlags = kNone>
wire::Error allocate_in_place(Invocation& call) {
  const fwd::Allocate event{.kind = kKind,
                            .size = call.words[1],
                            .flags = call.get<uint32_t>(kFlags),
                            .address = call.words[0]};
  return noted(call, event, offer(call, event));
}

// Its size is known only afterwards, as that of an allocation with a pitch is.
wire::Error open_shared(Invocation& call) {
  fwd::Allocate event{.kind = Mapped, .has_pitch = true};
  const wire::Error result = offer(call, event, [&](fwd::Allocate& asked) {
    const wire::Error error = call.pass();
    if (error != 0) return error;
    asked.address = *call.get<wire::Address*>(0);
    (void)call_driver("cuMemGetAddressRange_v2", &asked.address, &asked.size, asked.address);
    return error;
  });
  return noted(call, event, result);
}

template <fwd::MemoryKind kKind, size_t kSize = kNone, size_t kStream = kNone>
wire::Error free(Invocation& call) {
  const fwd::Free first{kKind, call.words[0], call.words[kSize], call.stream(call.words[kStream])};
  fwd::Free event = first;
  event.is_in_graph = kStream != kNone && is_in_graph(event.stream);
  const wire::Error error = offer(call, event, [&](const fwd::Free& asked) {
    call.words[0] = asked.address;
    return call.pass();
  });
  if (error == 0) holdings().remove_allocations(first.address, first.size);
  return error;
}

template <class Transfer>
wire::Error transfer(Invocation& call, Transfer event, size_t stream) {
  event.stream = call.stream(call.words[stream]);
  event.is_async = stream != kNone;
  event.is_in_graph = event.is_async && is_in_graph(event.stream);
  return offer(call, event);
}

wire::Place run_at(wire::Address address, uint64_t size) { return {address, size, size}; }

template <size_t kTo, size_t kFrom, size_t kSize, size_t kStream = kNone>
wire::Error copy(Invocation& call) {
  const uint64_t size = call.words[kSize];
  return transfer(call,
                  fwd::Copy{run_at(call.words[kTo], size), run_at(call.words[kFrom], size), {size}},
                  kStream);
}

wire::Place corner(CUmemorytype type, const void* host, CUdeviceptr device, uint64_t pitch,
                   uint64_t height, const wire::Extent& offset, const wire::Extent& extent) {
  if (type == CU_MEMORYTYPE_ARRAY) return wire::packed(extent);
  if (pitch == 0) pitch = extent.width;
  const uint64_t slice = pitch * (height != 0 ? height : extent.height);
  const wire::Address start = type == CU_MEMORYTYPE_HOST ? word_of(host) : device;
  return {start + offset.width + offset.height * pitch + offset.depth * slice, pitch, slice};
}

template <class Box, size_t kStream = kNone>
wire::Error copy_box(Invocation& call) {
  if (call.words[0] == 0) return call.pass();
  const Box& box = *call.get<const Box*>(0);
  wire::Extent extent{box.WidthInBytes, box.Height};
  wire::Extent to{box.dstXInBytes, box.dstY, 0};
  wire::Extent from{box.srcXInBytes, box.srcY, 0};
  uint64_t to_height = 0;
  uint64_t from_height = 0;
  if constexpr (requires { box.Depth; }) {
    extent.depth = box.Depth;
    to.depth = box.dstZ;
    from.depth = box.srcZ;
    to_height = box.dstHeight;
    from_height = box.srcHeight;
  }
  const fwd::Copy event{
      corner(box.dstMemoryType, box.dstHost, box.dstDevice, box.dstPitch, to_height, to, extent),
      corner(box.srcMemoryType, box.srcHost, box.srcDevice, box.srcPitch, from_height, from,
             extent),
      extent};
  return transfer(call, event, kStream);
}

template <uint64_t kValueBytes, size_t kStream = kNone>
wire::Error fill(Invocation& call) {
  const uint64_t size = call.words[2] * kValueBytes;
  return transfer(call, fwd::Fill{run_at(call.words[0], size), {size}}, kStream);
}

template <uint64_t kValueBytes, size_t kStream = kNone>
wire::Error fill_rows(Invocation& call) {
  const wire::Extent extent{call.words[3] * kValueBytes, call.words[4]};
  const uint64_t pitch = extent.height > 1 ? call.words[1] : extent.width;
  return transfer(call, fwd::Fill{{call.words[0], pitch, pitch * extent.height}, extent}, kStream);
}

using fwd::kTransfers;

constexpr Treatment kTreatments[] = {
    {"cuMemAlloc_v2", allocate<Device>},
    {"cuMemAllocManaged", allocate<Managed, 2>},
    {"cuMemAllocHost_v2", allocate<Pinned>},
    {"cuMemHostAlloc", allocate<Pinned, 2>},
    {"cuMemAllocAsync", allocate<StreamOrdered, kNone, 2>},
    {"cuMemAllocFromPoolAsync", allocate<StreamOrdered, kNone, 3>},
    {"cuMemAllocPitch_v2", allocate_with_pitch},
    {"cuMemHostRegister_v2", allocate_in_place<Registered, 2>},
    {"cuMemMap", allocate_in_place<Mapped>},
    {"cuIpcOpenMemHandle", open_shared},
    {"cuIpcOpenMemHandle_v2", open_shared},
    {"cuIpcCloseMemHandle", free<Mapped>},
    {"cuMemFree_v2", free<Device>},
    {"cuMemFreeHost", free<Pinned>},
    {"cuMemFreeAsync", free<StreamOrdered, kNone, 1>},
    {"cuMemHostUnregister", free<Registered>},
    {"cuMemUnmap", free<Mapped, 1>},
    {"cuMemcpy", copy<0, 1, 2>, kTransfers},
    {"cuMemcpyHtoD_v2", copy<0, 1, 2>, kTransfers},
    {"cuMemcpyDtoH_v2", copy<0, 1, 2>, kTransfers},
    {"cuMemcpyDtoD_v2", copy<0, 1, 2>, kTransfers},
    {"cuMemcpyAsync", copy<0, 1, 2, 3>, kTransfers},
    {"cuMemcpyHtoDAsync_v2", copy<0, 1, 2, 3>, kTransfers},
    {"cuMemcpyDtoHAsync_v2", copy<0, 1, 2, 3>, kTransfers},
    {"cuMemcpyDtoDAsync_v2", copy<0, 1, 2, 3>, kTransfers},
    {"cuMemcpyPeer", copy<0, 2, 4>, kTransfers},
    {"cuMemcpyPeerAsync", copy<0, 2, 4, 5>, kTransfers},
    {"cuMemcpyAtoD_v2", copy<0, kNone, 3>, kTransfers},
    {"cuMemcpyAtoH_v2", copy<0, kNone, 3>, kTransfers},
    {"cuMemcpyAtoHAsync_v2", copy<0, kNone, 3, 4>, kTransfers},
    {"cuMemcpyDtoA_v2", copy<kNone, 2, 3>, kTransfers},
    {"cuMemcpyHtoA_v2", copy<kNone, 2, 3>, kTransfers},
    {"cuMemcpyHtoAAsync_v2", copy<kNone, 2, 3, 4>, kTransfers},
    {"cuMemcpy2D_v2", copy_box<CUDA_MEMCPY2D>, kTransfers},
    {"cuMemcpy2DUnaligned_v2", copy_box<CUDA_MEMCPY2D>, kTransfers},
    {"cuMemcpy2DAsync_v2", copy_box<CUDA_MEMCPY2D, 1>, kTransfers},
    {"cuMemcpy3D_v2", copy_box<CUDA_MEMCPY3D>, kTransfers},
    {"cuMemcpy3DAsync_v2", copy_box<CUDA_MEMCPY3D, 1>, kTransfers},
    {"cuMemcpy3DPeer", copy_box<CUDA_MEMCPY3D_PEER>, kTransfers},
    {"cuMemcpy3DPeerAsync", copy_box<CUDA_MEMCPY3D_PEER, 1>, kTransfers},
    {"cuMemsetD8_v2", fill<1>, kTransfers},
    {"cuMemsetD16_v2", fill<2>, kTransfers},
    {"cuMemsetD32_v2", fill<4>, kTransfers},
    {"cuMemsetD8Async", fill<1, 3>, kTransfers},
    {"cuMemsetD16Async", fill<2, 3>, kTransfers},
    {"cuMemsetD32Async", fill<4, 3>, kTransfers},
    {"cuMemsetD2D8_v2", fill_rows<1>, kTransfers},
    {"cuMemsetD2D16_v2", fill_rows<2>, kTransfers},
    {"cuMemsetD2D32_v2", fill_rows<4>, kTransfers},
    {"cuMemsetD2D8Async", fill_rows<1, 5>, kTransfers},
    {"cuMemsetD2D16Async", fill_rows<2, 5>, kTransfers},
    {"cuMemsetD2D32Async", fill_rows<4, 5>, kTransfers},
};

}  // namespace

const Treatment* memory_treatment(std::string_view symbol) { return find_in(kTreatments, symbol); }

}  // namespace wg::client::forwarding
