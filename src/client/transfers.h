// Copies and fills, with CUDA's rules for when the host waits.
//
// The device does those between memory that it can reach. Pageable memory only this process can
// reach, so it waits for its turn in the stream and then copies straight to or from the store.
#pragma once

#include <driver_types.h>

#include <optional>

#include "wire/messages.h"

namespace wg::client {

class Session;

// When a transfer happens. With `asynchronous`, the host waits only if it has to do the copy.
struct Timing {
  cudaStream_t stream = nullptr;
  bool asynchronous = false;
};

inline constexpr Timing kNow;

inline Timing queued_in(cudaStream_t stream) { return {stream, true}; }

// These throw wire::Refusal.
void copy(const wire::Place& to, const wire::Place& from, const wire::Extent& extent,
          cudaMemcpyKind kind, Timing timing);
void fill(const wire::Place& to, const wire::Extent& extent, uint32_t value, Timing timing,
          uint8_t value_bytes = 1);

// The kinds of memory that a copy joins. Nothing stands for pageable memory.
struct CopyEnds {
  std::optional<wire::MemoryKind> to;
  std::optional<wire::MemoryKind> from;
};

// These throw as copy and fill would, for a box that is not empty.
[[nodiscard]] CopyEnds check_copy(const wire::Place& to, const wire::Place& from,
                                  const wire::Extent& extent, cudaMemcpyKind kind);
[[nodiscard]] wire::MemoryKind check_fill(const wire::Place& to, const wire::Extent& extent);
// For a graph's copy with a pageable end, in its host call. `offset` is a Loan's.
void copy_when_due(Session& device, const wire::Copy& copy, CopyEnds ends, uint64_t offset);

}  // namespace wg::client
