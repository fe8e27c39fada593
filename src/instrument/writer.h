// Writes the body of one function of a twin.
#pragma once

#include <fmt/core.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "instrument/access.h"
#include "instrument/code.h"
#include "instrument/provenance.h"

namespace wg::instrument {

// A register or a constant, as PTX spells it. As a condition, the empty text is always true.
using Value = std::string;

// What all the functions of one twin have in common.
struct Context {
  const Code& code;
  const Plan& plan;
  Twin& twin;

  bool follows_marks = false;
  // CUB and Thrust mean to compute on their unwritten scratch, so it starts out as written.
  bool is_librarys = false;
  bool marks_shared = false;
  bool finds_races = false;
  bool compares_barriers = false;
  bool has_copies = false;          // Asynchronous ones.
  bool allows_strangers = false;    // It may reach memory that no table has.
  bool has_param_pointers = false;  // To its own arguments.
  uint32_t cell_bytes = 16;         // Of shared memory, for each Cell.
  uint32_t static_positions = 0;    // Where dynamic shared memory's begin.
  uint32_t marks_offset = 0;        // In a slot.
  std::vector<uint32_t> positions;  // By variable.
  std::map<std::string, uint32_t> sites_by_line;

  [[nodiscard]] uint32_t first_marks() const {
    return (is_librarys ? kDefined : kUnwritten) * 0x01010101U;
  }
  [[nodiscard]] bool has_slots() const { return marks_shared || finds_races || compares_barriers; }
};

class Writer {
 public:
  Writer(Context& context, const Function& function, const Provenances& provenances)
      : context(context), function(function), provenances(provenances) {}

  Context& context;
  const Function& function;
  const Provenances& provenances;

  [[nodiscard]] bool is_kernel() const { return &function == context.code.functions.data(); }

  // One instruction, without its semicolon.
  template <class... Values>
  void put(fmt::format_string<Values...> pattern, Values&&... values) {
    add({}, {}, fmt::vformat(pattern, fmt::make_format_args(values...)));
  }
  template <class... Values>
  void put_if(const Value& condition, fmt::format_string<Values...> pattern, Values&&... values) {
    add(condition, {}, fmt::vformat(pattern, fmt::make_format_args(values...)));
  }
  // The same for one whose first operand is a new register of that many bits; 1 for a predicate.
  template <class... Values>
  Value make(uint32_t bits, std::string_view opcode, fmt::format_string<Values...> sources,
             Values&&... values) {
    Value made = temporary(bits);
    add({}, opcode, made + ", " + fmt::vformat(sources, fmt::make_format_args(values...)));
    return made;
  }
  void put(const Statement& statement, const Value& condition);
  void put_text(std::string_view text);

  [[nodiscard]] Value temporary(uint32_t bits);
  [[nodiscard]] Value new_label();
  // A register that keeps the statement's guard.
  [[nodiscard]] Value guard_of(const Statement& statement);
  [[nodiscard]] Value both(const Value& one, const Value& other);
  [[nodiscard]] Value widened(const Value& word);
  // The bits of a register or a constant, in a register of 64.
  [[nodiscard]] Value bits_of(const Operand& operand, uint32_t bytes);
  // `body` may have labels and calls.
  void when(const Value& condition, const std::function<void()>& body);

  [[nodiscard]] uint32_t add_site(const Statement& statement, Site site);
  // One for all the copies that the compiler has made of a source line's statement.
  [[nodiscard]] uint32_t site_of_line(const Statement& statement, Site::Kind kind);
  void report(uint32_t site, Event event, const Value& address, const Value& detail);

  // A branch after each access would keep the loads that follow from starting early. So trouble is
  // only noted, and `explain` runs a little later where there has been any.
  void put_off(const Value& trouble, std::function<void()> explain);
  void catch_up();
  [[nodiscard]] bool is_far_behind() const { return put_off_.size() >= kMostPutOff; }

  // The declarations of its own registers, and all that has been put.
  [[nodiscard]] std::string finish() &&;

 private:
  // Each keeps a few registers alive.
  static constexpr size_t kMostPutOff = 12;

  [[nodiscard]] Value plain(const Value& condition);  // With no `!`.
  void add(const Value& condition, std::string_view opcode, const std::string& text);

  std::string text_;
  std::array<uint32_t, 3> temporaries_{};
  uint32_t labels_ = 0;
  Value any_trouble_;
  std::vector<std::pair<Value, std::function<void()>>> put_off_;
};

[[nodiscard]] Value negated(const Value& condition);

}  // namespace wg::instrument
