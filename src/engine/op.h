// Decoded instructions, and what their handlers see.
//
// A gang is up to eight neighbouring warps of a block. Those of its lanes that are at the same
// place run together, so one dispatch serves up to 256 threads. A value is a row of 32 lanes for
// each warp.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/geometry.h"
#include "ir/instruction.h"

namespace wg::engine {

inline constexpr uint32_t kGangWarps = 8;

// A set of a gang's lanes. It is also how a predicate register is stored.
struct alignas(32) GangMask {
  std::array<LaneMask, kGangWarps> warps{};

  LaneMask& operator[](uint32_t warp) { return warps[warp]; }
  LaneMask operator[](uint32_t warp) const { return warps[warp]; }

  [[nodiscard]] bool any() const {
    const auto quads = std::bit_cast<std::array<uint64_t, kGangWarps / 2>>(warps);
    return (quads[0] | quads[1] | quads[2] | quads[3]) != 0;
  }
  [[nodiscard]] GangMask without(const GangMask& other) const {
    GangMask rest;
    for (uint32_t warp = 0; warp < kGangWarps; ++warp) rest[warp] = warps[warp] & ~other[warp];
    return rest;
  }
  GangMask operator&(const GangMask& other) const {
    GangMask both;
    for (uint32_t warp = 0; warp < kGangWarps; ++warp) both[warp] = warps[warp] & other[warp];
    return both;
  }
  void operator|=(const GangMask& other) {
    for (uint32_t warp = 0; warp < kGangWarps; ++warp) warps[warp] |= other[warp];
  }
  static GangMask of_warp(uint32_t warp, LaneMask lanes) {
    GangMask mask;
    mask[warp] = lanes;
    return mask;
  }
};

// Rows are made of these, which gives them their alignment.
struct alignas(64) CacheLine {
  std::array<std::byte, 64> bytes;
};
inline constexpr uint32_t kWordRowBytes = kLanes * 4;
inline constexpr uint32_t kLongRowBytes = kLanes * 8;

// How a row is stored. Values of 8 and 16 bits sit in 32-bit lanes, whose upper bits mean nothing.
enum class Storage : uint8_t { Predicate, Word, Long };

[[nodiscard]] inline Storage storage_of(ir::Type type) {
  if (type == ir::Type::Pred) return Storage::Predicate;
  return ir::bits_of(type) > 32 ? Storage::Long : Storage::Word;
}

// Where rows live. Rows of Literals and Uniforms hold one value in every lane, and serve all warps.
enum class Bank : uint8_t {
  Registers,  // The running function's frame.
  Literals,   // Its immediates and the addresses that it names.
  Uniforms,   // The same for the whole block: its place, the launch's sizes and arguments.
  Threads,    // Each thread's place in its block.
};
inline constexpr size_t kBanks = 4;

struct Slot {
  uint32_t offset = 0;
  Bank bank = Bank::Registers;

  [[nodiscard]] bool is_uniform() const { return bank == Bank::Literals || bank == Bank::Uniforms; }
  bool operator==(const Slot&) const = default;
};

class Executor;

// The lanes that are running, and where their rows are.
struct Cursor {
  GangMask active;
  uint32_t first = 0;  // Warps outside [first, end) have no active lane.
  uint32_t end = 0;
  bool dense = false;  // Every lane of those warps is active.
  std::array<std::byte*, kBanks> bases{};
  std::array<size_t, kBanks> strides{};
  Executor* executor = nullptr;

  [[nodiscard]] size_t stride(Slot slot) const { return strides[static_cast<size_t>(slot.bank)]; }
  // Rows are aligned to 64 bytes.
  template <typename Lane>
  [[nodiscard]] Lane* row(Slot slot, uint32_t warp) const {
    return reinterpret_cast<Lane*>(bases[static_cast<size_t>(slot.bank)] + slot.offset +
                                   warp * stride(slot));
  }
  [[nodiscard]] GangMask& predicate(Slot slot) const { return *row<GangMask>(slot, 0); }
};

struct Op;
// Runs an op for the cursor's lanes. Returns the next op, or null to go back to the scheduler.
using Handler = const Op* (*)(Cursor& cursor, const Op* op);

struct Op {
  Handler run = nullptr;
  const Slot* slots = nullptr;  // The results, then the sources.
  const ir::Instruction* instruction = nullptr;
  std::array<uint32_t, 2> details{};  // The handler's own; for jumps, indices of ops.
  uint32_t origin = 0;                // The index in its function's body that it stands for.
  uint32_t stretch = 0;               // If one starts here; see compile/stretches.h.
};

// How to run an instruction. The decoder gives the handler each operand in the storage named here,
// converting where a register has another, and gives a result that is thrown away a spare row.
struct Meaning {
  static constexpr size_t kMaxOperands = 23;

  Handler handler = nullptr;  // Null if the instruction is not supported.
  uint8_t operands = 0;
  std::array<Storage, kMaxOperands> storage{};  // The results, then the sources.

  explicit operator bool() const { return handler != nullptr; }
};

}  // namespace wg::engine
