// The clusters that one kernel may be launched in.
#pragma once

#include <cstdint>
#include <optional>

#include "device/architecture.h"
#include "ir/module.h"
#include "wire/messages.h"

namespace wg::device {

// Methods throw wire::Refusal with CUDA's error.
class ClusterRules {
 public:
  // The arguments must outlive it.
  ClusterRules(const ir::ClusterBounds& compiled, const Architecture& architecture);

  [[nodiscard]] const wire::ClusterAttributes& attributes() const { return attributes_; }
  // For a cudaFuncAttribute. False if it is not about clusters.
  bool set_attribute(uint32_t which, int32_t value);
  void reset_attributes();

  // What the launch or else the kernel asks for, once it has been checked. Nothing if neither does.
  [[nodiscard]] std::optional<wire::Size3> cluster_for(const wire::Launch& launch) const;

  // These two are given how many of the kernel's blocks fit on one multiprocessor.
  [[nodiscard]] int resident_clusters(uint64_t blocks, int each) const;
  [[nodiscard]] int largest_cluster(int each) const;

 private:
  [[nodiscard]] uint32_t most_blocks() const;

  const ir::ClusterBounds& compiled_;
  const Architecture& architecture_;
  wire::ClusterAttributes attributes_;
};

}  // namespace wg::device
