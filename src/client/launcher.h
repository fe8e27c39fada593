// Sends launches, without waiting where the answer is already known.
//
// Only the device judges a launch. Once it has accepted a kernel with some block and shared memory,
// it accepts the same with any grid of whole clusters within its limits, so those launches need no
// reply.
#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <mutex>
#include <tuple>

#include "wire/messages.h"

namespace wg::client {

struct LaunchShape {
  dim3 grid;
  dim3 block;
  size_t dynamic_shared_bytes = 0;
  cudaStream_t stream = nullptr;
  wire::Size3 cluster{0, 0, 0};
  bool starts_early = false;
};

// These throw wire::Refusal. The first leaves out the stream.
[[nodiscard]] wire::Launch describe_launch(const void* host_function, const LaunchShape& shape,
                                           void** arguments);
[[nodiscard]] wire::Size3 cluster_in(const cudaLaunchAttributeValue& value);
void refuse_if_lacking(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);

// Thread-safe.
class Launcher {
 public:
  // Throws wire::Refusal.
  void launch(const void* host_function, const LaunchShape& shape, void** arguments,
              bool cooperative);
  // Throws as a launch would. Nothing runs.
  void check(const wire::Launch& request);
  // For when a kernel's attributes have changed.
  void forget_accepted();

 private:
  using Key = std::tuple<wire::Handle, uint32_t, uint32_t, uint32_t, uint64_t, uint32_t, uint32_t,
                         uint32_t>;

  [[nodiscard]] static Key key_of(const wire::Launch& request);
  [[nodiscard]] bool was_accepted(const wire::Launch& request);
  void note_accepted(const wire::Launch& request, wire::Size3 cluster);

  std::mutex mutex_;
  std::map<Key, wire::Size3> accepted_;  // With the size of their clusters.
};

Launcher& launcher();

}  // namespace wg::client
