// The breakpoints in device code.
//
// The protocol says only where gdb has inserted one. Our script adds which of them are the user's;
// the rest are gdb's own, for a `next` or a `finish`.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "debug/gpu/shader_focus.h"
#include "debug/symbols/address_map.h"
#include "engine/geometry.h"

namespace wg::debug {

// All of the user's breakpoints at one address.
struct BreakpointSite {
  bool unconditional = false;  // One of them has no condition, and is no dprintf.
  bool may_decline = false;    // One has an ignore count, or is a dprintf.
  // As our script has compiled them. Empty unless it has one for each breakpoint.
  std::vector<std::string> conditions;
};

// Hits of one breakpoint of which gdb is not to hear.
struct Skip {
  mutable uint64_t left = 0;
  std::vector<Address> addresses;
};

struct Watchpoint {
  enum class Kind : uint8_t { Write = 2, Read, Access };  // By the protocol's numbers.
  struct Register {
    const ir::Function* function = nullptr;
    uint32_t depth = 0;  // Of its frame. The kernel's is 0.
    uint32_t index = 0;
  };

  Kind kind = Kind::Write;
  Address address = 0;
  uint64_t size = 0;
  // The thread that gdb saw when it was set, whose locals and shared memory are meant.
  engine::ThreadId owner;
  uint32_t image = 0;
  std::optional<Register> in_register;
  std::optional<uint64_t> argument;  // For the cell of a kernel's argument: its value then.
  bool is_on_host_too = false;
};

struct Breakpoints {
  // gdb wants the stop if any of the conditions holds. There are none if it wants every stop,
  // as it does when it evaluates a condition itself.
  std::unordered_map<Address, std::vector<std::string>> inserted;
  // `break` and `hbreak` insert one each, even at one address.
  std::array<std::unordered_set<Address>, 2> inserted_by_kind;
  std::unordered_map<Address, BreakpointSite> sites;
  std::vector<Skip> skips;
  std::vector<Watchpoint> watched;
  // For `last-write`: all that a run backwards is to look for, even if it changed nothing.
  std::optional<Watchpoint> sought_write;
  // From `continue` until the user sees a stop. gdb then has no breakpoint of its own.
  bool is_continuing = false;
  ShaderFocus shader_focus;

  // gdb takes nothing out of a process that has ended.
  void forget_insertions() {
    inserted.clear();
    inserted_by_kind = {};
    watched.clear();
  }
};

}  // namespace wg::debug
