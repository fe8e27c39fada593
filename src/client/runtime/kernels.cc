// The runtime's calls that launch and describe kernels. A cudaKernel_t or cudaFunction_t is the
// address of the kernel's host function.
#include <vector>

#include "client/api_call.h"
#include "client/handles.h"
#include "client/launcher.h"
#include "client/refusals.h"
#include "client/registry.h"
#include "client/witness.h"
#include "wire/function_attributes.h"

using namespace wg;
using namespace wg::client;

namespace {

// A launch's arguments may hold other launches. Nothing here is destroyed at exit, when destructors
// may still launch.
struct PushedShape {
  LaunchShape shape;
  PushedShape* below;
};
thread_local PushedShape* pushed = nullptr;

wire::Handle handle_of(const void* function) {
  return registry().kernel(function).signature.kernel;
}

// A launch with attributes. The events that they name are recorded once the kernel has finished,
// which is the latest that CUDA allows.
void launch_with(const cudaLaunchConfig_t& config, const void* function, void** arguments) {
  require(config.attrs != nullptr || config.numAttrs == 0, "attrs is null, and numAttrs is ",
          config.numAttrs);
  LaunchShape shape{config.gridDim, config.blockDim, config.dynamicSmemBytes, config.stream};
  bool cooperative = false;
  std::vector<wire::Handle> events;
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const cudaLaunchAttributeValue& value = attribute.val;
    if (attribute.id == cudaLaunchAttributeCooperative) {
      cooperative = value.cooperative != 0;
    } else if (attribute.id == cudaLaunchAttributeClusterDimension) {
      shape.cluster = cluster_in(value);
    } else if (attribute.id == cudaLaunchAttributeProgrammaticEvent) {
      events.push_back(handles().event(value.programmaticEvent.event));
    } else if (attribute.id == cudaLaunchAttributeLaunchCompletionEvent) {
      events.push_back(handles().event(value.launchCompletionEvent.event));
    } else if (attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization) {
      shape.starts_early = value.programmaticStreamSerializationAllowed != 0;
    } else {
      refuse_if_lacking(attribute.id, value);
    }
  }
  if (!events.empty()) witness::on_early_start();
  launcher().launch(function, shape, arguments, cooperative);
  for (const wire::Handle event : events) {
    const wire::RecordEvent record{event, handles().stream(config.stream)};
    if (!capture::has_ever_begun || !capture::take(record, false)) session().post(record);
  }
}

cudaError_t ask_about_clusters(int* answer, const void* function, const cudaLaunchConfig_t* config,
                               bool seeks_size) {
  return api_call(answer, [&] {
    require(config != nullptr && (config->attrs != nullptr || config->numAttrs == 0),
            "the configuration or its attrs is null");
    const auto [grid, block] = std::pair(config->gridDim, config->blockDim);
    wire::Launch launch{.kernel = handle_of(function),
                        .grid = {grid.x, grid.y, grid.z},
                        .block = {block.x, block.y, block.z},
                        .dynamic_shared_bytes = config->dynamicSmemBytes};
    for (const cudaLaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
      if (attribute.id == cudaLaunchAttributeClusterDimension)
        launch.cluster = cluster_in(attribute.val);
    }
    return session().call(wire::GetClusterOccupancy{launch, seeks_size});
  });
}

// For a preference that changes nothing on a device with no caches or banks.
cudaError_t check_preference(const void* function, unsigned value, unsigned most) {
  return api_call([&] {
    handle_of(function);
    require(value <= most, "the value is ", value, "; the limit is ", most);
  });
}

}  // namespace

extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  pushed = new PushedShape{{grid, block, shared, stream}, pushed};
  return cudaSuccess;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared,
                                       cudaStream_t* stream) {
  return untimed_call([&] {
    require(pushed != nullptr, cudaErrorMissingConfiguration,
            "a kernel was called as a plain function, without <<<...>>>");
    const std::unique_ptr<PushedShape> top(std::exchange(pushed, pushed->below));
    *grid = top->shape.grid;
    *block = top->shape.block;
    *shared = top->shape.dynamic_shared_bytes;
    *stream = top->shape.stream;
  });
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  *kernel = pointer_from<cudaKernel_t>(number_of(function));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

}  // extern "C"

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared, cudaStream_t stream) {
  return api_call([&] {
    launcher().launch(function, {grid, block, shared, stream}, arguments, false);
  });
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared, cudaStream_t stream) {
  return api_call([&] {
    launcher().launch(function, {grid, block, shared, stream}, arguments, true);
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                void** arguments) {
  return api_call([&] {
    require(config != nullptr, "the configuration is null");
    launch_with(*config, function, arguments);
  });
}

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return api_call(kernel, [&] {
    handle_of(function);
    return pointer_from<cudaKernel_t>(number_of(function));
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* function) {
  return api_call(handle, [&] {
    handle_of(function);
    return pointer_from<cudaFunction_t>(number_of(function));
  });
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return api_call(name, [&] { return registry().kernel(function).name.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset, size_t* size) {
  return api_call(offset, [&] {
    const std::vector<wire::Parameter>& all = registry().kernel(function).signature.parameters;
    require(index < all.size(), "the index is ", index, "; the kernel has ", all.size());
    if (size != nullptr) *size = all[index].size;
    return all[index].offset;
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return api_call(attributes, [&] {
    const wire::KernelAttributes own =
        session().call(wire::GetKernelAttributes{handle_of(function)});
    return wire::function_attributes(own, session().device().attributes);
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return api_call([&] {
    session().call(wire::SetKernelAttribute{handle_of(function), attribute, value});
    launcher().forget_accepted();
  });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute,
                                            int value, int device) {
  return api_call([&] {
    const OnDevice named(device);
    return cudaFuncSetAttribute(kernel, attribute, value);
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache config) {
  return check_preference(function, config, cudaFuncCachePreferEqual);
}

cudaError_t cudaFuncSetSharedMemConfig(const void* function, cudaSharedMemConfig config) {
  return check_preference(function, config, cudaSharedMemBankSizeEightByte);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* function,
                                                                   int threads, size_t shared,
                                                                   unsigned flags) {
  return api_call(blocks, [&] {
    require(flags <= cudaOccupancyDisableCachingOverride, kUnknownFlags, flags);
    return session().call(wire::GetOccupancy{handle_of(function), threads, shared});
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                          int threads, size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared,
                                                                cudaOccupancyDefault);
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function,
                                                 const cudaLaunchConfig_t* config) {
  return ask_about_clusters(blocks, function, config, true);
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                           const cudaLaunchConfig_t* config) {
  return ask_about_clusters(clusters, function, config, false);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared, const void* function,
                                                      int blocks, int threads) {
  return api_call(shared, [&] {
    return session().call(wire::GetSharedHeadroom{handle_of(function), threads, blocks});
  });
}
