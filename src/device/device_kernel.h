// A kernel as CUDA sees it: its parameters, its attributes, and the launches that it allows.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "device/cluster_rules.h"
#include "device/modules.h"
#include "device/occupancy.h"

namespace wg::device {

// Not thread-safe. Methods throw wire::Refusal with CUDA's error.
class DeviceKernel {
 public:
  // Throws InputError if its code is damaged. The arguments must outlive it.
  DeviceKernel(const Module& module, ir::FunctionId entry, const Architecture& architecture,
               int device);

  [[nodiscard]] const std::shared_ptr<const engine::Kernel>& code() const { return code_; }
  [[nodiscard]] const Module& module() const { return module_; }
  [[nodiscard]] wire::KernelSignature signature(wire::Handle own) const;

  [[nodiscard]] wire::KernelAttributes attributes();
  void set_attribute(uint32_t which, int32_t value);
  void reset_attributes();

  [[nodiscard]] int blocks_per_multiprocessor(int threads, uint64_t dynamic_shared_bytes);
  [[nodiscard]] uint64_t shared_headroom(int threads, int blocks);

  [[nodiscard]] const ClusterRules& clusters() const { return clusters_; }
  [[nodiscard]] int cluster_occupancy(const wire::GetClusterOccupancy& request);

  // Checks the launch, and gives the number of its blocks that the device holds at once.
  [[nodiscard]] uint32_t admit(const wire::Launch& launch);
  // For a launch that has been admitted. The first call unpacks the machine code.
  [[nodiscard]] BlockNeeds needs(const wire::Launch& launch);

 private:
  void check_shape(const wire::Launch& launch) const;
  [[nodiscard]] std::optional<uint32_t> known_registers();
  [[nodiscard]] int registers();
  [[nodiscard]] int threads_that_bounds_allow() const;
  [[nodiscard]] int threads_that_registers_allow();
  [[nodiscard]] int blocks_that_fit(int threads, int registers, uint64_t dynamic_bytes) const;

  const Module& module_;
  const Architecture& architecture_;
  std::shared_ptr<const engine::Kernel> code_;
  ClusterRules clusters_;
  std::optional<uint32_t> registers_;
  bool has_sought_registers_ = false;
  int max_dynamic_shared_bytes_ = 0;
  int shared_carveout_ = 0;
};

}  // namespace wg::device
