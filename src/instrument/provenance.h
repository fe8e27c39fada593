// Works out what each register of a function may point to, whatever the order of its instructions.
//
// An access whose pointer can only come from one object is checked against that object alone, so it
// is cheap, and is caught even where it lands in a neighbour. Any other is looked up as it runs.
#pragma once

#include <optional>
#include <vector>

#include "instrument/code.h"

namespace wg::instrument {

struct Provenance {
  enum class Kind : uint8_t {
    Unset,
    Constant,
    Integer,    // Added to a pointer, it stays in that pointer's object.
    Loaded,     // An integer, or a pointer to anything.
    Argument,   // From the pointer at the offset `index` among the kernel's arguments.
    Variable,   // From Code::variables[index].
    Arguments,  // The address of the arguments themselves.
    Trusted,    // Memory that the driver keeps for the kernel.
    Mixed,      // Any of those, or the distance between two objects.
  };

  Kind kind = Kind::Unset;
  // For Loaded: one more than the register that still holds the pointer as it was loaded, or 0.
  uint32_t index = 0;
  std::optional<int64_t> offset;  // From the start, or a constant's value, if it is always that.

  [[nodiscard]] bool is_rooted() const { return kind >= Kind::Argument && kind <= Kind::Trusted; }
  [[nodiscard]] bool has_root_of(const Provenance& other) const {
    return kind == other.kind && index == other.index;
  }
  bool operator==(const Provenance&) const = default;
};

class Provenances {
 public:
  Provenances(const Code& code, const Function& function, const Plan& plan);

  // That of an address is its base's, moved by its offset.
  [[nodiscard]] Provenance of(const Operand& operand) const;
  [[nodiscard]] std::optional<int64_t> constant(const Operand& operand) const;
  // Whether the variable may be reached by an access that is not known to be one of its own.
  [[nodiscard]] bool escapes(uint32_t variable) const;

 private:
  [[nodiscard]] Provenance result_of(const Statement& statement, const Operand& result,
                                     uint32_t element) const;
  [[nodiscard]] Provenance loaded(const Statement& statement, const Operand& result,
                                  uint32_t element) const;
  [[nodiscard]] Provenance converted(const Statement& statement, const Operand& result) const;

  const Code& code_;
  const Function& function_;
  const Plan& plan_;
  std::vector<Provenance> registers_;
  std::vector<uint32_t> writes_;
};

}  // namespace wg::instrument
