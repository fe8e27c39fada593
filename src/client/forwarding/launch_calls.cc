// The calls that launch a kernel.
#include <cuda.h>

#include <span>

#include "client/forwarding/functions.h"
#include "client/forwarding/link.h"

namespace wg::client::forwarding {
namespace {

// Where a call has its function, its pointers to the arguments, and `extra` if it takes that.
struct Positions {
  size_t function = 0;
  size_t pointers = 0;
  std::optional<size_t> extra;
};

// `shared_bytes` is where the call takes them from.
template <class Bytes>
wire::Error launch(Invocation& call, Positions at, const fwd::Shape& shape, uint64_t stream,
                   Bytes& shared_bytes) {
  const uint64_t handle = call.words[at.function];
  if (handle == 0) return call.pass();
  if ((first_interests() & fwd::kOnlyFirstLaunches) != 0 &&
      !holdings().note_launch(handle, fwd::threads_of(shape)))
    return call.pass();
  Function function = describe(handle);
  const std::optional<wire::Bytes> arguments =
      gather(*function.parameters, call.get<void**>(at.pointers),
             at.extra ? call.get<void**>(*at.extra) : nullptr);
  if (!arguments) return call.pass();
  fwd::Launch event{function.image, std::move(function.name), handle,
                    shape,          call.stream(stream),      *arguments};
  event.is_in_graph = is_in_graph(event.stream);
  return offer(call, event, [&](fwd::Launch& asked) {
    shared_bytes = asked.shape.dynamic_shared_bytes;
    if (asked.function == handle && asked.arguments == *arguments) return call.pass();
    wire::Bytes bytes = asked.arguments;
    const std::vector<std::byte*> pointers = scatter(asked.function, bytes);
    Invocation changed = call;
    changed.words[at.function] = asked.function;
    changed.words[at.pointers] = word_of(pointers.data());
    if (at.extra) changed.words[*at.extra] = 0;
    return changed.pass();
  });
}

template <bool kIsCooperative>
wire::Error launch_plainly(Invocation& call) {
  if (!is_wanted(fwd::kCodeAndMemory)) return call.pass();
  const auto size_at = [&](size_t first) {
    return fwd::Size3{call.get<uint32_t>(first), call.get<uint32_t>(first + 1),
                      call.get<uint32_t>(first + 2)};
  };
  const fwd::Shape shape{size_at(1), size_at(4), {}, call.get<uint32_t>(7), kIsCooperative};
  return launch(call, {0, 9, kIsCooperative ? std::nullopt : std::optional(10)}, shape,
                call.words[8], call.words[7]);
}

wire::Error launch_with_attributes(Invocation& call) {
  if (!is_wanted(fwd::kCodeAndMemory) || call.words[0] == 0) return call.pass();
  CUlaunchConfig config = *call.get<const CUlaunchConfig*>(0);
  call.words[0] = word_of(&config);
  fwd::Shape shape{{config.gridDimX, config.gridDimY, config.gridDimZ},
                   {config.blockDimX, config.blockDimY, config.blockDimZ},
                   {},
                   config.sharedMemBytes};
  for (const CUlaunchAttribute& each :
       std::span(config.attrs, config.attrs != nullptr ? config.numAttrs : 0)) {
    if (each.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
      shape.is_cooperative = each.value.cooperative != 0;
    if (each.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      shape.cluster = {each.value.clusterDim.x, each.value.clusterDim.y, each.value.clusterDim.z};
    }
  }
  return launch(call, {1, 2, 3}, shape, word_of(config.hStream), config.sharedMemBytes);
}

constexpr Treatment kTreatments[] = {{"cuLaunchKernel", launch_plainly<false>},
                                     {"cuLaunchCooperativeKernel", launch_plainly<true>},
                                     {"cuLaunchKernelEx", launch_with_attributes}};

}  // namespace

const Treatment* launch_treatment(std::string_view symbol) { return find_in(kTreatments, symbol); }

}  // namespace wg::client::forwarding
