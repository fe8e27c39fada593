#include "debug/symbols/outline.h"

#include <dwarf.h>

#include <algorithm>
#include <map>

#include "debug/symbols/source_name.h"
#include "ptx/dwarf_entries.h"

namespace wg::debug {
namespace {

struct InlinedCall {
  std::string_view callee;
  ir::LocationId site = ir::kNoLocation;

  bool operator==(const InlinedCall&) const = default;
};

// Outermost first.
std::vector<InlinedCall> calls_leading_to(const ir::Function& function, ir::LocationId id) {
  std::vector<InlinedCall> calls;
  while (id != ir::kNoLocation && calls.size() < ptx::dwarf::kMaxEntryDepth) {
    const ir::SourceLocation& location = function.locations[id];
    id = location.inlined_at;
    if (id != ir::kNoLocation) calls.push_back({location.inlined_function, id});
  }
  std::reverse(calls.begin(), calls.end());
  return calls;
}

class Outline {
 public:
  explicit Outline(UnitOutput& output) : output_(output), info_(output.sections.info) {}

  void write_function(const ir::Function& function) {
    InfoEntry entry(DW_TAG_subprogram);
    output_.describe(function, SourceName::of(function.name).qualified(), entry);
    info_.open(entry.flag(DW_AT_external));
    calls_.clear();
    for (const ir::Instruction& instruction : function.body) {
      const ir::LocationId id = instruction.location;
      // An instruction with no line belongs to the one before it, as in the line table.
      const bool has_line = id != ir::kNoLocation && function.locations[id].line != 0;
      calls_.push_back(has_line || calls_.empty() ? calls_leading_to(function, id) : calls_.back());
    }
    write_calls(function, 0, function.body.size(), 0);
    info_.close();
  }

  void write_callees() {
    for (const auto& [name, key] : callees_) {
      info_.leaf(InfoEntry(DW_TAG_subprogram, key)
                     .string(DW_AT_name, SourceName::of(name).qualified())
                     .number(DW_AT_inline, DW_INL_inlined));
    }
  }

 private:
  // Each unbroken run of a call's instructions gets an entry.
  void write_calls(const ir::Function& function, uint32_t begin, uint32_t end, uint32_t depth) {
    for (uint32_t last = begin; begin < end; begin = last) {
      ++last;
      if (calls_[begin].size() <= depth) continue;
      const InlinedCall call = calls_[begin][depth];
      while (last < end && calls_[last].size() > depth && calls_[last][depth] == call) ++last;

      const ir::SourceLocation& site = function.locations[call.site];
      const auto callee = callees_.try_emplace(call.callee, kFirstSpareKey + callees_.size()).first;
      info_.open(InfoEntry(DW_TAG_inlined_subroutine)
                     .reference(DW_AT_abstract_origin, callee->second)
                     .code_range(output_.image.address_of({&function, begin}),
                                 output_.image.address_of({&function, last}))
                     .number(DW_AT_call_file, output_.lines.number_of(site.file))
                     .number(DW_AT_call_line, site.line));
      write_calls(function, begin, last, depth + 1);
      info_.close();
    }
  }

  UnitOutput& output_;
  InfoWriter& info_;
  std::vector<std::vector<InlinedCall>> calls_;  // For each instruction of the current function.
  std::map<std::string_view, EntryKey> callees_;
};

}  // namespace

void write_outline(UnitOutput& output) {
  output.begin(output.image.linked()->files(output.unit).begin()->second, "");
  Outline outline(output);
  for (const ir::Function* function : output.image.functions(output.unit)) {
    if (!function->locations.empty()) outline.write_function(*function);
  }
  outline.write_callees();
  output.end();
}

}  // namespace wg::debug
