// The arithmetic of copies that combine with what is at their destination.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ir/instruction.h"

namespace wg::engine {

// Each element is changed atomically.
using Reduction = void (*)(std::byte* to, const std::byte* from, uint32_t bytes);

// Null if hardware has no such reduction.
[[nodiscard]] Reduction reduction_for(ir::Combine combine, ir::Type type, bool flushes);

}  // namespace wg::engine
