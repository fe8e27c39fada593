#include "engine/held_sums.h"

#include <algorithm>
#include <atomic>
#include <utility>

namespace wg::engine {
namespace {

constexpr uint64_t kAlwaysWorthHolding = 4 << 10;
constexpr uint64_t kLargestHeld = 1 << 20;
// Objects that a worker meets after this many are neither held nor remembered.
constexpr size_t kMostObjects = 32;

// Whether other blocks might count on what came before it.
bool talks_to_other_blocks(const Op& op) {
  const ir::Instruction& instruction = *op.instruction;
  if (instruction.space == ir::Space::Shared || instruction.order == ir::Order::Plain) return false;
  return instruction.opcode != ir::Opcode::Atomic || instruction.order != ir::Order::Relaxed ||
         op.details[1] != 0;
}

template <typename Sum>
void add_and_clear(std::byte* object, std::byte* sums, uint64_t bytes) {
  for (uint64_t offset = 0; offset + sizeof(Sum) <= bytes; offset += sizeof(Sum)) {
    if (const Sum sum = std::exchange(*reinterpret_cast<Sum*>(sums + offset), 0); sum != 0)
      std::atomic_ref(*reinterpret_cast<Sum*>(object + offset)).fetch_add(sum);
  }
}

}  // namespace

uint64_t most_held_bytes(const LaunchContext& launch, uint32_t workers) {
  const Kernel& kernel = launch.kernel;
  if (workers == 1 || launch.decoding != Decoding::Fast || !kernel.may_run(ir::Opcode::Atomic) ||
      kernel.may_run(ir::Opcode::Fence) || kernel.may_run(ir::Opcode::Call) ||
      std::ranges::any_of(launch.entry->ops, talks_to_other_blocks)) {
    return 0;
  }
  // A byte costs less to clear and to look at than the shortest thread does to run.
  const uint64_t blocks = std::min(launch.config.grid.count() / workers, kLargestHeld);
  return std::clamp(blocks * launch.config.block.count(), kAlwaysWorthHolding, kLargestHeld);
}

HeldSums::Held* HeldSums::entry_at(Address address) {
  const auto found = std::ranges::find_if(
      objects_, [address](const Held& held) { return holds(held.object, address, 1); });
  return found == objects_.end() ? nullptr : &*found;
}

bool HeldSums::is_full() const { return objects_.size() == kMostObjects; }

Span HeldSums::find_or_start(const Op* atomic, Address address) {
  const ir::Instruction& instruction = *atomic->instruction;
  if (space_of(address) != ir::Space::Global || instruction.combine != ir::Combine::Add ||
      !ir::is_integer(instruction.type)) {
    return {};
  }
  const uint32_t width = ir::bytes_of(instruction.type);
  Held* held = entry_at(address);
  if (held == nullptr) {
    const Span object = is_full() ? Span{} : launch_.objects.span_at(address);
    if (object.size == 0) return {};
    held = &objects_.emplace_back(Held{object});
    if (object.size <= launch_.most_held_bytes && object.writable && !object.host_visible &&
        object.base % width == 0) {
      held->sums.resize(object.size / sizeof(uint64_t) + 1);
      held->width = width;
    }
  }
  if (held->width != width) return {};
  return {held->object.base, held->object.size, reinterpret_cast<std::byte*>(held->sums.data()),
          true};
}

bool HeldSums::on_reached(const Span& object) {
  if (launch_.most_held_bytes == 0) return false;
  Held* held = entry_at(object.base);
  if (held == nullptr) {
    if (!is_full()) objects_.push_back({object});
    return false;
  }
  pass_on(*held);
  return std::exchange(held->width, 0) != 0;
}

void HeldSums::pass_on(Held& held) {
  auto* sums = reinterpret_cast<std::byte*>(held.sums.data());
  if (held.width == sizeof(uint32_t))
    add_and_clear<uint32_t>(held.object.data, sums, held.object.size);
  if (held.width == sizeof(uint64_t))
    add_and_clear<uint64_t>(held.object.data, sums, held.object.size);
}

void HeldSums::pass_on() {
  for (Held& held : objects_) pass_on(held);
}

void HeldSums::clear() {
  pass_on();
  objects_.clear();
}

}  // namespace wg::engine
