#include "client/launcher.h"

#include <cstring>

#include "client/api_call.h"
#include "client/handles.h"
#include "client/refusals.h"
#include "client/registry.h"

namespace wg::client {
namespace {

wire::Size3 size_of(dim3 size) { return {size.x, size.y, size.z}; }

wire::Bytes lay_out(const wire::KernelSignature& signature, void** arguments) {
  require(arguments != nullptr || signature.parameters.empty(),
          "the arguments are null, and the kernel has ", signature.parameters.size());
  wire::Bytes bytes(signature.argument_bytes);
  for (const wire::Parameter& parameter : signature.parameters) {
    std::memcpy(bytes.data() + parameter.offset, *arguments++, parameter.size);
  }
  return bytes;
}

bool within_limits(wire::Size3 grid) {
  const auto within = [](unsigned size, cudaDeviceAttr limit) {
    return size - 1 < static_cast<unsigned>(session().device().attributes[limit]);
  };
  return within(grid.x, cudaDevAttrMaxGridDimX) && within(grid.y, cudaDevAttrMaxGridDimY) &&
         within(grid.z, cudaDevAttrMaxGridDimZ);
}

}  // namespace

Launcher& launcher() {
  static auto* const instance = new Launcher;
  return *instance;
}

wire::Launch describe_launch(const void* host_function, const LaunchShape& shape,
                             void** arguments) {
  const wire::KernelSignature& signature = registry().kernel(host_function).signature;
  return {.kernel = signature.kernel,
          .grid = size_of(shape.grid),
          .block = size_of(shape.block),
          .dynamic_shared_bytes = shape.dynamic_shared_bytes,
          .arguments = lay_out(signature, arguments),
          .cluster = shape.cluster,
          .starts_early = shape.starts_early};
}

wire::Size3 cluster_in(const cudaLaunchAttributeValue& value) {
  return {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
}

void refuse_if_lacking(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
  if (id == cudaLaunchAttributeDeviceUpdatableKernelNode &&
      value.deviceUpdatableKernelNode.deviceUpdatable != 0) {
    refuse("a kernel node that the device can update");
  }
}

void Launcher::launch(const void* host_function, const LaunchShape& shape, void** arguments,
                      bool cooperative) {
  wire::Launch request = describe_launch(host_function, shape, arguments);
  request.stream = handles().stream(shape.stream);
  request.cooperative = cooperative;
  if (capture::has_ever_begun && capture::take(request, host_function)) return;
  if (was_accepted(request)) return session().post(request);
  note_accepted(request, session().call(request));
}

void Launcher::check(const wire::Launch& request) {
  if (was_accepted(request)) return;
  note_accepted(request, session().call(wire::CheckLaunch{request}));
}

Launcher::Key Launcher::key_of(const wire::Launch& request) {
  const wire::Size3 block = request.block;
  return {
      request.kernel,    block.x,           block.y,          block.z, request.dynamic_shared_bytes,
      request.cluster.x, request.cluster.y, request.cluster.z};
}

bool Launcher::was_accepted(const wire::Launch& request) {
  if (request.cooperative || !within_limits(request.grid)) return false;
  const std::lock_guard lock(mutex_);
  const auto known = accepted_.find(key_of(request));
  if (known == accepted_.end()) return false;
  const auto [x, y, z] = known->second;
  return request.grid.x % x == 0 && request.grid.y % y == 0 && request.grid.z % z == 0;
}

void Launcher::note_accepted(const wire::Launch& request, wire::Size3 cluster) {
  const std::lock_guard lock(mutex_);
  accepted_[key_of(request)] = cluster;
}

void Launcher::forget_accepted() {
  const std::lock_guard lock(mutex_);
  accepted_.clear();
}

}  // namespace wg::client
