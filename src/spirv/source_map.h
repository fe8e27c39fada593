// Where each statement of a module came from, and what its programmer called things.
//
// That is read from NonSemantic.Shader.DebugInfo.100, or else from OpLine and OpName. The source of
// a module that has no lines is its disassembly.
#pragma once

#include <deque>

#include "spirv/binary.h"
#include "spirv/source_files.h"

namespace wg::spirv {

class SourceMap {
 public:
  struct Line {
    const SourceFile* file = nullptr;
    uint32_t number = 0;

    auto operator<=>(const Line&) const = default;
  };

  // `fallback_name` is for the disassembly.
  SourceMap(const Binary& binary, const std::string& folder, const std::string& fallback_name);

  [[nodiscard]] bool is_disassembly() const { return is_disassembly_; }
  // For an OpFunction, or a statement inside one.
  [[nodiscard]] Line line_of(const Statement& statement) const {
    return lines_[&statement - binary_.statements().data()];
  }
  // The line of the function's closing brace, as far as can be told.
  [[nodiscard]] Line end_of(const Statement& function) const;
  // Of a function, a variable or a value. Empty for one that the compiler has made up.
  [[nodiscard]] std::string name_of(Id id) const;
  // For a DebugValue that gives a whole variable of the source: that variable, and its new value.
  // The variable has a name_of.
  [[nodiscard]] std::optional<std::pair<Id, Id>> assignment_in(const Statement& statement) const;

 private:
  void read_sources();
  void read_lines();
  [[nodiscard]] uint32_t debug_opcode(const Statement& statement) const;
  [[nodiscard]] std::string_view string(Id id) const;
  [[nodiscard]] Line line_given_by(const Statement& statement);

  const Binary& binary_;
  std::string folder_;
  bool is_disassembly_ = false;

  std::map<Id, std::string> texts_;  // By the OpString of the file's name.
  std::map<Id, SourceFile> files_;   // The same.
  std::map<Id, std::string_view> names_;
  std::vector<Line> lines_;
};

}  // namespace wg::spirv
