// Marks that pass through bulk copies.
#include <algorithm>
#include <cstring>

#include "check/marks/flow.h"
#include "engine/cluster.h"

namespace wg::check {

using engine::Address;

std::pair<ByteMarks*, uint64_t> Flow::marks_at(const Step& step, Address address) {
  if (engine::space_of(address) == ir::Space::Shared) {
    return {blocks_[engine::owner_of(step.block(), address).block->slot].shared.get(),
            engine::SharedVariable{.address = static_cast<uint32_t>(address)}.offset()};
  }
  if (engine::space_of(address) != ir::Space::Global) return {};
  const Object object = object_at(step, address);
  return {object.marks, address - object.base};
}

void Flow::before_copies(const Step& step) {
  for (size_t i = 0; rows_.any() && i < step.instruction().sources.size(); ++i) {
    use_row(step, step.op->slots[i], Use::Address);
  }
  const bool reduces = step.instruction().combine != ir::Combine::None;
  for (const engine::BulkCopy& copy : step.copies) {
    const Lane lane{copy.warp, copy.lane};
    for (const Address barrier : copy.barriers) {
      use_bytes(step, lane, barrier, sizeof(uint64_t), Use::PhaseBarrier);
    }
    for (const engine::BulkCopy::Run& run : copy.runs) {
      const auto [source, from] = marks_at(step, run.from);
      if (source != nullptr && !source->is_clean(from, run.size)) {
        copy_marked(step, lane, run);
      } else if (const auto [target, to] = marks_at(step, run.to); target != nullptr && !reduces) {
        target->clear(to, run.size);
      }
    }
  }
}

// A reduction's elements take their addends' marks, and keep their own.
void Flow::copy_marked(const Step& step, Lane lane, const engine::BulkCopy::Run& run) {
  const bool reduces = step.instruction().combine != ir::Combine::None;
  const auto [source, from] = marks_at(step, run.from);
  const auto [target, to] = marks_at(step, run.to);
  const engine::Span span = step.executor().span_at(run.from);
  for (uint32_t done = 0; done < run.size;) {
    const auto bytes = std::span(buffer_).first(std::min<size_t>(run.size - done, buffer_.size()));
    source->read(from + done, bytes);
    Origin unwritten_here = Origin::None;
    for (uint32_t i = 0; i < bytes.size(); ++i) {
      ByteMark& byte = bytes[i];
      if (byte == kUnwritten) {
        if (unwritten_here == Origin::None)
          unwritten_here = unwritten(step, lane, run.from + done + i);
        byte = unwritten_here == Origin::None ? ByteMark{} : ByteMark{unwritten_here, byte.bits};
      }
      if (target != nullptr && reduces && byte.bits != 0) target->write(to + done + i, {&byte, 1});
    }
    if (target != nullptr && !reduces) target->write(to + done, bytes);
    for (uint32_t i = 0; target == nullptr && i + sizeof(uint32_t) <= bytes.size();
         i += sizeof(uint32_t)) {
      Mark mark;
      for (uint32_t j = 0; j < sizeof(uint32_t); ++j) {
        mark = {mark.bits | uint64_t{bytes[i + j].bits} << 8 * j,
                either(mark.origin, bytes[i + j].origin)};
      }
      uint32_t value = 0;
      std::memcpy(&value, span.data + (run.from + done + i - span.base), sizeof(value));
      if (mark) on_escape(step, lane, mark, value);
    }
    done += bytes.size();
  }
}

}  // namespace wg::check
