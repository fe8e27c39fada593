// The source line that each instruction counts for.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "ir/module.h"
#include "profile/profile.h"

namespace wg::prof {

// An index in a LineTable.
using LineId = uint32_t;
inline constexpr LineId kNoLine = ~0U;

// Numbers one kernel's lines. Code with no line information has the empty place.
class LineTable {
 public:
  // By instruction: the innermost line in the user's own files. Failing that `caller`, unless it is
  // kNoLine, and failing that the innermost line of all.
  [[nodiscard]] std::vector<LineId> lines_of(const ir::Function& function, LineId caller);

  [[nodiscard]] const profile::Place& place(LineId line) const { return lines_[line].place; }
  [[nodiscard]] bool is_users(LineId line) const { return lines_[line].is_users; }

 private:
  struct Line {
    profile::Place place;
    bool is_users = false;
  };

  LineId blame(const ir::Function& function, ir::LocationId location);
  LineId intern(std::string_view file, uint32_t line);

  std::vector<Line> lines_;
  std::map<profile::Place, LineId> ids_;
};

// The first line that the function's code has, or the empty place.
[[nodiscard]] profile::Place start_of(const ir::Function& function);

}  // namespace wg::prof
