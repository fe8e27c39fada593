// Checks each access against its object, and finds its shadows.
#pragma once

#include <map>

#include "instrument/writer.h"

namespace wg::instrument {

// Where one access goes. Neighbouring loads share these registers, each with its own `offset`.
struct Target {
  uint32_t site = 0;
  ir::Space space = ir::Space::Generic;  // Generic if it is known only as the kernel runs.
  Value is_good;  // The lane makes the access, and it is in bounds and aligned.
  Value may_run;  // The same, unless `address` leads the other lanes somewhere harmless.
  Value address;  // For the instruction. Empty if it keeps its own.
  int64_t offset = 0;

  Value has_marks;  // Both are empty if it never has.
  Value marks;      // In local memory for a local, and otherwise in global memory.
  Value is_shared;  // For Space::Generic; empty if it never is.
  Value cell;       // Its distance from the first cell of writes, or of reads.
  Value shared_address;
  // Gives Record::address. It is for the rare paths, where it costs nothing until it is needed.
  std::function<Value()> locate;
};

class BoundsChecks {
 public:
  explicit BoundsChecks(Writer& writer);

  void begin_function();
  // For function.body[at].
  [[nodiscard]] Target check(size_t at, const Access& access, const Value& guard);

 private:
  // Those of the pointers that are looked up take turns with this many sets of registers.
  static constexpr uint32_t kCaches = 3;

  struct Object {
    uint32_t bits = 64;
    Value begin;
    Value end;
    Value to_marks;
    const Variable* variable = nullptr;
  };

  struct Span {
    int64_t first = 0;
    int64_t last = 0;
    std::vector<size_t> members;
  };

  [[nodiscard]] Provenance provenance_of(const Operand& address, const Access& access) const;
  [[nodiscard]] Span span_of(size_t at, const Access& access) const;
  [[nodiscard]] Object object_of(const Provenance& root, const Access& access);
  [[nodiscard]] Value address_of(const Operand& base, int64_t offset, uint32_t bits);
  [[nodiscard]] Value fits(const Object& object, const Value& address, int64_t size,
                           uint32_t alignment);
  [[nodiscard]] Target check_rooted(size_t at, const Access& access, const Provenance& root,
                                    const Value& guard);
  [[nodiscard]] Target look_up(const Statement& statement, const Access& access,
                               const Provenance& origin, const Value& guard);
  void find_shadows(Target& target, const Object& object, const Value& address, uint32_t variable);
  [[nodiscard]] uint32_t site_for(const Statement& statement, const Access& access,
                                  const Variable* variable);

  Writer& w_;
  std::map<size_t, Target> prepared_;  // The later loads of a span.
  std::map<uint32_t, uint32_t> caches_;
  std::set<uint32_t> marked_locals_;
};

// Where the access goes, as far as that is known before the kernel runs.
[[nodiscard]] ir::Space space_reached(const Code& code, const Provenances& provenances,
                                      const Statement& statement, const Access& access);

// The distance in cells' bytes that stands for so many bytes of shared memory.
[[nodiscard]] Value cell_distance(Writer& writer, const Value& bytes);

}  // namespace wg::instrument
