// The ends of copies to and from symbols.
#pragma once

#include <driver_types.h>

#include <cstddef>

namespace wg::client {

// `usual` is the one direction that involves the host. Throws wire::Refusal.
[[nodiscard]] void* within_symbol(const void* symbol, size_t offset, size_t size,
                                  cudaMemcpyKind kind, cudaMemcpyKind usual);

}  // namespace wg::client
