// Takes the stack of the program's thread that has called into this library.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "wire/notes.h"

namespace wg::client {

struct Stack {
  static constexpr size_t kMostFrames = 32;

  // First where the program entered this library, or 0; then the program's own frames.
  std::array<wire::Address, kMostFrames + 1> addresses{};
  size_t size = 1;
  std::vector<wire::PythonFrame> python;

  auto operator<=>(const Stack&) const = default;
};

// Whether the instruction is this library's.
[[nodiscard]] bool is_own_code(wire::Address instruction);

[[nodiscard]] Stack current_stack();
// For a signal's handler: that of the instruction that raised it. Nothing if that was itself in a
// handler.
[[nodiscard]] std::optional<Stack> interrupted_stack();

// It takes the loader's lock. With no `function`, the call is named by where it entered.
[[nodiscard]] wire::DescribeCall describe(const Stack& stack, const char* function);

}  // namespace wg::client
