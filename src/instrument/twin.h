// Makes a kernel's twin: PTX that does the same, and checks itself as it goes.
//
// A twin is one unit that holds the kernel and all that it calls. It reaches the module's variables
// by their addresses, so it runs beside the program's own code, which stays loaded. It leaves out
// the accesses that stray, and goes on. It holds no other address, so the driver's cache of
// compiled code mostly serves the next run.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "instrument/layout.h"
#include "ptx/linked_module.h"
#include "ptx/unit_index.h"

namespace wg::instrument {

// The kernel can have no twin. what() finishes "since it ...".
class NoTwin : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Plan {
  bool checks_memory_only = false;
  // Leaves shared memory's definedness, races and barriers unchecked, and so needs no slots.
  bool has_no_slots = false;
  // It compiles more slowly, but ptxas cannot always keep a kernel's predicates across a call.
  bool reports_in_line = false;
  std::set<uint32_t> pointers;  // Offsets of the arguments that point to known objects.
  uint32_t threads = 1024;      // The most that a block will have.
  uint32_t registers = 255;     // The most that a thread may use.
  uint32_t first_mark = 0;

  // Of a global or constant variable, by its index in the module. It may throw NoTwin.
  std::function<Address(uint32_t)> address_of;
};

struct Site {
  enum class Kind : uint8_t { Other, Read, Write, Atomic, Barrier, WarpCall, Assert, Trap };

  const ir::Function* function = nullptr;
  uint32_t instruction = 0;
  Kind kind = Kind::Other;
  // The rest is for accesses, but for an assert's text.
  uint32_t size = 0;
  uint32_t alignment = 1;
  bool is_strong = false;
  bool is_volatile = false;
  // The one variable that it may reach, if it is a shared or a local one.
  ir::Space space = ir::Space::Generic;
  const ir::Variable* variable = nullptr;
};

struct Twin {
  struct Shared {
    const ir::Variable* variable = nullptr;
    uint32_t position = 0;  // Of its first byte. The dynamic one comes last.
  };

  std::string text;
  std::vector<Site> sites;         // The first stands for none.
  std::vector<uint32_t> pointers;  // Those of the plan's that it needs the bounds of.
  std::vector<Shared> shared;
  uint32_t header_offset = 0;  // Among its arguments.

  bool needs_table = false;
  bool writes_unmarked = false;     // Some of its stores to global memory leave the marks alone.
  std::set<std::string> unchecked;  // Each follows "not checked: ".

  // It needs no slots if the first is 0.
  uint32_t slot_fixed_bytes = 0;
  uint32_t slot_bytes_for_16_dynamic = 0;
  [[nodiscard]] uint64_t slot_bytes(uint32_t dynamic_shared_bytes) const {
    const uint64_t bytes =
        slot_fixed_bytes + (uint64_t{dynamic_shared_bytes} + 15) / 16 * slot_bytes_for_16_dynamic;
    return (bytes + 127) / 128 * 128;
  }
};

// Of one module, which must outlive it and its twins. Not thread-safe.
class Instrumenter {
 public:
  explicit Instrumenter(const ptx::LinkedModule& module) : module_(module) {}

  // Throws NoTwin, and InputError if the PTX is damaged.
  [[nodiscard]] Twin twin_of(ir::FunctionId kernel, const Plan& plan);

 private:
  const ptx::LinkedModule& module_;
  std::map<ptx::UnitId, ptx::UnitIndex> units_;
};

}  // namespace wg::instrument
