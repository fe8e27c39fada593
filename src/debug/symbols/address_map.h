// The addresses that exist only for gdb.
//
// gdb takes device code for x86-64 code, and a CUDA thread for a host thread. So each instruction
// gets an address, each call a stack frame that holds its registers, and each variable a cell that
// holds its true address. All of these lie above anything that a process can map.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/address_space.h"

namespace wg::debug {

using engine::Address;

// Only an instruction's first byte can hold a breakpoint. The second stands for "past the
// breakpoint, but not yet run": see LaunchDriver::step_over_breakpoint.
inline constexpr Address kInstructionBytes = 2;
inline constexpr uint8_t kNop = 0x90;

inline constexpr Address kCodeBegin = 0x8000'0000'0000;
inline constexpr Address kCodeEnd = 0x8100'0000'0000;
// threadIdx, blockIdx, blockDim, gridDim, clusterIdx and clusterDim, one after the other.
inline constexpr Address kCoordinates = kCodeEnd;
// What the last function to return gave.
inline constexpr Address kReturnValue = 0x8200'0000'0000;
// gdb tells frames apart by their addresses, so threads that may meet have different stacks.
inline constexpr Address kStacksBegin = 0x8300'0000'0000;
inline constexpr Address kStackBytes = Address{1} << 28;
inline constexpr Address kStackCount = 1 << 14;
inline constexpr Address kStacksEnd = kStacksBegin + kStackCount * kStackBytes;
// The first values of variables whose module the program has not yet used.
inline constexpr Address kInitialValuesBegin = 0x9000'0000'0000;
inline constexpr Address kCellsBegin = Address{1} << 56;

[[nodiscard]] constexpr bool is_code(Address address) {
  return address >= kCodeBegin && address < kCodeEnd;
}
[[nodiscard]] constexpr bool is_stack(Address address) {
  return address >= kStacksBegin && address < kStacksEnd;
}

// A frame, from its lowest address: where its Local variables are, its registers, and the return
// address, eight bytes each.
inline constexpr uint64_t kSlotBytes = 8;
[[nodiscard]] constexpr uint64_t register_offset(uint32_t index) {
  return kSlotBytes * (1 + uint64_t{index});
}
[[nodiscard]] inline uint64_t frame_bytes(const ir::Function& function) {
  return register_offset(function.registers.size()) + kSlotBytes;
}

// Holds the address of a variable, which is not known until its module or kernel is in use. That of
// a kernel's argument holds the argument itself.
struct Cell {
  static constexpr uint32_t kMaxImages = 1 << 12;
  static constexpr uint32_t kMaxFunctions = (1 << 20) - 1;
  static constexpr uint32_t kMaxVariables = 1 << 21;

  uint32_t image = 0;
  std::optional<ir::FunctionId> function;  // Nothing for a variable of the module.
  uint32_t variable = 0;

  [[nodiscard]] constexpr Address address() const {
    return kCellsBegin | Address{image} << 44 | Address{function ? *function + 1 : 0} << 24 |
           Address{variable} << 3;
  }

  [[nodiscard]] static constexpr std::optional<Cell> at(Address address) {
    if (address >> 56 != kCellsBegin >> 56 || address % kSlotBytes != 0) return std::nullopt;
    const uint32_t function = address >> 24 & kMaxFunctions;
    return Cell{static_cast<uint32_t>(address >> 44) % kMaxImages,
                function == 0 ? std::nullopt : std::optional(function - 1),
                static_cast<uint32_t>(address >> 3) % kMaxVariables};
  }
};

}  // namespace wg::debug
