// The driver's calls that launch and describe kernels.
#include "client/driver/kernels.h"

#include <algorithm>

#include "client/driver/driver_call.h"
#include "client/registry.h"

using namespace wg;
using namespace wg::client;

std::vector<void*> wg::client::arguments_for(CUfunction function, void** pointers, void** extra) {
  const std::vector<wire::Parameter>& parameters = registry().kernel(function).signature.parameters;
  require(pointers == nullptr || extra == nullptr, "both kernelParams and extra are given");
  if (pointers != nullptr) return std::vector(pointers, pointers + parameters.size());

  char* buffer = nullptr;
  const size_t* size = nullptr;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<char*>(extra[1]);
    } else {
      require(extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE, "extra has an unknown key");
      size = static_cast<const size_t*>(extra[1]);
    }
  }
  if (parameters.empty()) return {};
  require(buffer != nullptr && size != nullptr && *size != 0,
          "the arguments are null, and the kernel has ", parameters.size());
  const uint64_t needed = parameters.back().offset + parameters.back().size;
  require(*size <= needed, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "the buffer of arguments has ",
          *size, " bytes; the kernel takes ", needed);
  if (*size < needed) {  // A GPU takes it, which suits a kernel that ignores its last parameters.
    thread_local std::vector<char> padded;
    padded.assign(buffer, buffer + *size);
    padded.resize(needed);
    buffer = padded.data();
  }
  std::vector<void*> arguments;
  arguments.reserve(parameters.size());
  for (const wire::Parameter& each : parameters) arguments.push_back(buffer + each.offset);
  return arguments;
}

namespace {

int attribute_of(const void* function, CUfunction_attribute which) {
  cudaFuncAttributes all{};
  must(cudaFuncGetAttributes(&all, function));
  // In the order of their numbers.
  const int values[] = {all.maxThreadsPerBlock,
                        static_cast<int>(all.sharedSizeBytes),
                        static_cast<int>(all.constSizeBytes),
                        static_cast<int>(all.localSizeBytes),
                        all.numRegs,
                        all.ptxVersion,
                        all.binaryVersion,
                        all.cacheModeCA,
                        all.maxDynamicSharedSizeBytes,
                        all.preferredShmemCarveout,
                        all.clusterDimMustBeSet,
                        all.requiredClusterWidth,
                        all.requiredClusterHeight,
                        all.requiredClusterDepth,
                        all.nonPortableClusterSizeAllowed,
                        all.clusterSchedulingPolicyPreference};
  require(static_cast<size_t>(which) < std::size(values), "there is no attribute ",
          static_cast<int>(which));
  return values[which];
}

cudaLaunchConfig_t respelled(const CUlaunchConfig* config) {
  require(config != nullptr, "the configuration is null");
  return {{config->gridDimX, config->gridDimY, config->gridDimZ},
          {config->blockDimX, config->blockDimY, config->blockDimZ},
          config->sharedMemBytes,
          config->hStream,
          as<cudaLaunchAttribute>(config->attrs),
          config->numAttrs};
}

// Of the blocks that keep the most threads resident, the largest; and how many fill the device.
std::pair<int, int> best_block(CUfunction function, CUoccupancyB2DSize shared_for, size_t shared,
                               int limit, unsigned flags) {
  const std::vector<int32_t>& device = session().device().attributes;
  const int warp = device[cudaDevAttrWarpSize];
  const int most = attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  limit = limit == 0 ? most : std::min(limit, most);
  int best_threads = 0;
  int best_blocks = 0;
  for (int threads = limit; threads > 0; threads = (threads - 1) / warp * warp) {
    int blocks = 0;
    must(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        &blocks, function, threads, shared_for != nullptr ? shared_for(threads) : shared, flags));
    if (blocks * threads <= best_blocks * best_threads) continue;
    best_threads = threads;
    best_blocks = blocks;
    if (blocks * threads == device[cudaDevAttrMaxThreadsPerMultiProcessor]) break;
  }
  return {best_threads, best_blocks * device[cudaDevAttrMultiProcessorCount]};
}

}  // namespace

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void** pointers, void** extra) {
  return driver_call([&] {
    return cudaLaunchKernel(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                            arguments_for(function, pointers, extra).data(), shared, stream);
  });
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared, CUstream stream,
                                   void** pointers) {
  return driver_call([&] {
    return cudaLaunchCooperativeKernel(function, {grid_x, grid_y, grid_z},
                                       {block_x, block_y, block_z}, pointers, shared, stream);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** pointers,
                          void** extra) {
  return driver_call([&] {
    const cudaLaunchConfig_t same = respelled(config);
    return cudaLaunchKernelExC(&same, function, arguments_for(function, pointers, extra).data());
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  return driver_call(Needs::Start, value, [&] { return attribute_of(function, which); });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  return same(cudaFuncSetAttribute, function, which, value);
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) {
  return same(cudaFuncSetCacheConfig, function, config);
}

CUresult cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig config) {
  return driver_call(Needs::Start, [&] {
    (void)registry().kernel(function);
    require(config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE, "there is no such size of bank");
  });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return same(cudaFuncGetName, name, function);
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  return same(cudaFuncGetParamInfo, function, index, offset, size);
}

CUresult cuFuncLoad(CUfunction function) {
  return driver_call(Needs::Start, [&] { (void)registry().kernel(function); });
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction function) {
  return driver_call(Needs::Start, state, [&] {
    return (void)registry().kernel(function), CU_FUNCTION_LOADING_STATE_LOADED;
  });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return same(Needs::Context, cudaGetFuncBySymbol, function, kernel);
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute which, CUkernel kernel,
                              CUdevice device) {
  return driver_call(Needs::Start, value, [&] {
    check_device(device);
    const OnDevice scope(device);
    return attribute_of(kernel, which);
  });
}

CUresult cuKernelSetAttribute(CUfunction_attribute which, int value, CUkernel kernel,
                              CUdevice device) {
  return same(cudaKernelSetAttributeForDevice, kernel, which, value, device);
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice device) {
  return driver_call(Needs::Start, [&] {
    check_device(device);
    return cudaFuncSetCacheConfig(kernel, static_cast<cudaFuncCache>(config));
  });
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return cuFuncGetName(name, reinterpret_cast<CUfunction>(kernel));
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* size) {
  return cuFuncGetParamInfo(reinterpret_cast<CUfunction>(kernel), index, offset, size);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function,
                                                              int threads, size_t shared,
                                                              unsigned flags) {
  return same(Needs::Context, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, blocks,
              function, threads, shared, flags);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared, 0);
}

CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction function,
                                            const CUlaunchConfig* config) {
  return driver_call([&] {
    const cudaLaunchConfig_t same = respelled(config);
    return cudaOccupancyMaxPotentialClusterSize(blocks, function, &same);
  });
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction function,
                                      const CUlaunchConfig* config) {
  return driver_call([&] {
    const cudaLaunchConfig_t same = respelled(config);
    return cudaOccupancyMaxActiveClusters(clusters, function, &same);
  });
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* shared, CUfunction function, int blocks,
                                                 int threads) {
  return same(Needs::Context, cudaOccupancyAvailableDynamicSMemPerBlock, shared, function, blocks,
              threads);
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* blocks, int* threads, CUfunction function,
                                                   CUoccupancyB2DSize shared_for, size_t shared,
                                                   int limit, unsigned flags) {
  return driver_call([&] {
    require(blocks != nullptr && threads != nullptr, "a pointer for a result is null");
    require(limit >= 0, "the limit is negative");
    std::tie(*threads, *blocks) = best_block(function, shared_for, shared, limit, flags);
  });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, CUfunction function,
                                          CUoccupancyB2DSize shared_for, size_t shared, int limit) {
  return cuOccupancyMaxPotentialBlockSizeWithFlags(blocks, threads, function, shared_for, shared,
                                                   limit, 0);
}
