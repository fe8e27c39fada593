#include "client/forwarding/functions.h"

#include <cuda.h>

#include <algorithm>
#include <cstring>

namespace wg::client::forwarding {
namespace {

// For a handle that came by some other way than by its name.
Function ask_about(uint64_t handle) {
  Function function;
  const char* name = nullptr;
  uint64_t home = 0;
  if (call_driver("cuFuncGetName", &name, handle) == 0) {
    (void)call_driver("cuFuncGetModule", &home, handle);
  } else if (call_driver("cuKernelGetName", &name, handle) == 0) {
    function.is_kernel = true;
    (void)call_driver("cuKernelGetLibrary", &home, handle);
  }
  function.image = holdings().image_with(home);
  if (name != nullptr) function.name = name;
  return function;
}

}  // namespace

Function describe(uint64_t handle) {
  std::optional<Function> function = holdings().function(handle);
  if (function && function->parameters) return std::move(*function);
  if (!function) function = ask_about(handle);
  const char* query = function->is_kernel ? "cuKernelGetParamInfo" : "cuFuncGetParamInfo";
  std::vector<Parameter>& all = function->parameters.emplace();
  for (Parameter next; call_driver(query, handle, all.size(), &next.offset, &next.size) == 0;) {
    all.push_back(next);
  }
  if (function->image != 0) holdings().set_function(handle, *function);
  return std::move(*function);
}

std::optional<wire::Bytes> gather(const std::vector<Parameter>& parameters, void** pointers,
                                  void** extra) {
  if (parameters.empty()) return wire::Bytes();
  wire::Bytes bytes(parameters.back().offset + parameters.back().size);
  if (pointers != nullptr) {
    for (const Parameter& each : parameters) {
      if (*pointers == nullptr) return std::nullopt;
      std::memcpy(bytes.data() + each.offset, *pointers++, each.size);
    }
    return bytes;
  }
  const void* buffer = nullptr;
  size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = extra[1];
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const size_t*>(extra[1]);
  }
  if (buffer == nullptr) return std::nullopt;
  std::copy_n(static_cast<const std::byte*>(buffer), std::min(size, bytes.size()), bytes.begin());
  return bytes;
}

std::vector<std::byte*> scatter(uint64_t function, wire::Bytes& arguments) {
  const std::vector<Parameter> parameters = *describe(function).parameters;
  std::vector<std::byte*> pointers;
  for (const Parameter& each : parameters) {
    arguments.resize(std::max(arguments.size(), each.offset + each.size));
  }
  pointers.reserve(parameters.size());
  for (const Parameter& each : parameters) pointers.push_back(arguments.data() + each.offset);
  return pointers;
}

wire::Error start_kernel(const fwd::Start& start) {
  wire::Bytes arguments = start.arguments;
  const std::vector<std::byte*> pointers = scatter(start.function, arguments);
  const auto& [grid, block, cluster, shared_bytes, is_cooperative] = start.shape;
  return call_driver(is_cooperative ? "cuLaunchCooperativeKernel" : "cuLaunchKernel",
                     start.function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                     shared_bytes, start.stream, pointers.data());
}

}  // namespace wg::client::forwarding
