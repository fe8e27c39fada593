// A valid SPIR-V module, cut into statements, with the names and decorations of its ids.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace wg::spirv {

using Id = uint32_t;

struct Statement {
  spv::Op opcode = spv::OpNop;
  Id type = 0;
  Id result = 0;
  std::span<const uint32_t> operands;  // What follows those two.
  std::string_view text;               // In the disassembly.
  uint32_t line = 0;

  // 0 past the end.
  [[nodiscard]] uint32_t operator[](size_t index) const {
    return index < operands.size() ? operands[index] : 0;
  }
  [[nodiscard]] std::string_view string_at(size_t index) const;
};

// Throws InputError, which says that the shader uses `what`.
[[noreturn]] void refuse(std::string_view what);
[[noreturn]] void refuse(const Statement& statement);

class Binary {
 public:
  static constexpr uint32_t kWhole = ~0U;  // In place of a member's number.

  // Throws InputError with the validator's message.
  explicit Binary(std::vector<uint32_t> words);
  Binary(const Binary&) = delete;

  [[nodiscard]] std::span<const Statement> statements() const { return statements_; }
  [[nodiscard]] const std::string& disassembly() const { return disassembly_; }
  // An OpNop if nothing defines the id.
  [[nodiscard]] const Statement& definition(Id id) const;
  // Empty if it has none.
  [[nodiscard]] std::string_view name(Id id, uint32_t member = kWhole) const;
  // The decoration's first operand, or 0 if it takes none.
  [[nodiscard]] std::optional<uint32_t> decoration(Id id, spv::Decoration which,
                                                   uint32_t member = kWhole) const;
  // Empty unless the statement is an OpExtInst.
  [[nodiscard]] std::string_view instruction_set(const Statement& statement) const;

 private:
  void split();
  void note(const Statement& statement);
  void measure_type(const Statement& statement);
  void disassemble();

  std::vector<uint32_t> words_;
  std::string disassembly_;
  std::vector<Statement> statements_;
  std::map<Id, uint32_t> definitions_;
  struct TypeSize {
    uint32_t depth = 1;
    uint64_t parts = 1;  // With each structure inside it written out.
  };
  std::map<Id, TypeSize> type_sizes_;
  std::map<std::pair<Id, uint32_t>, std::string_view> names_;
  std::map<std::tuple<Id, uint32_t, uint32_t>, uint32_t> decorations_;
};

}  // namespace wg::spirv
