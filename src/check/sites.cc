#include "check/sites.h"

#include <mutex>

namespace wg::check {

Site Sites::intern(Site caller, engine::CodePlace place) {
  const ir::Instruction& instruction = place.get();
  // With no line to go by, each instruction is a place of its own.
  const bool has_line = instruction.location != ir::kNoLocation &&
                        place.function->locations[instruction.location].line != 0;
  Key key{caller, place.function,    instruction.opcode, instruction.combine,
          {},     place.instruction, ir::kNoLocation};
  if (has_line) {
    const ir::SourceLocation& at = place.function->locations[instruction.location];
    key = {caller,  place.function, instruction.opcode, instruction.combine,
           at.file, at.line,        at.inlined_at};
  }
  {
    // Every worker asks for the same ones as each launch begins.
    const std::shared_lock lock(mutex_);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
  }
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = known_.try_emplace(key, static_cast<Site>(entries_.size() + 1));
  if (is_new) entries_.push_back({caller, place});
  return entry->second;
}

std::vector<engine::CodePlace> Sites::stack(Site site) const {
  std::vector<engine::CodePlace> places;
  const std::shared_lock lock(mutex_);
  while (site != Site::None) {
    const Entry& entry = entries_[static_cast<uint32_t>(site) - 1];
    places.push_back(entry.place);
    site = entry.caller;
  }
  return places;
}

}  // namespace wg::check
