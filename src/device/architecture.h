// The devices that Warpglass can present, each modelled on one real GPU.
#pragma once

#include <cstdint>
#include <span>

#include "wire/messages.h"

namespace wg::device {

struct Architecture {
  uint32_t number = 0;  // 90 for sm_90.
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  int blocks_per_multiprocessor = 0;
  int shared_kib_per_multiprocessor = 0;
  int l2_mib = 0;
  int memory_gib = 0;

  [[nodiscard]] int shared_per_multiprocessor() const {
    return shared_kib_per_multiprocessor * 1024;
  }
  [[nodiscard]] int reserved_shared_per_block() const { return number >= 80 ? 1024 : 0; }
  // With them come bulk copies and tensor maps.
  [[nodiscard]] bool has_clusters() const { return number >= 90; }
  // What a block can have if its kernel asks for it.
  [[nodiscard]] int most_shared_per_block() const {
    return shared_per_multiprocessor() - reserved_shared_per_block();
  }
  // No more than the machine has.
  [[nodiscard]] uint64_t total_memory() const;
};

// The same on every architecture.
inline constexpr wire::Size3 kMaxGrid{0x7FFF'FFFF, 65535, 65535};
inline constexpr wire::Size3 kMaxBlock{1024, 1024, 64};
inline constexpr int kUsualSharedPerBlock = 48 << 10;
inline constexpr int kRegistersPerMultiprocessor = 64 << 10;

inline constexpr uint32_t kDefaultArchitecture = 90;

// Oldest first.
[[nodiscard]] std::span<const Architecture> architectures();
// Throws InputError, which lists those that there are.
[[nodiscard]] const Architecture& architecture(uint32_t number);
[[nodiscard]] uint64_t machine_memory();

[[nodiscard]] wire::DeviceDescription describe(const Architecture& architecture);

}  // namespace wg::device
