#include "prof/counting/bulk_traffic.h"

#include <algorithm>

#include "engine/bulk/bulk_copy.h"

namespace wg::prof {
namespace {

using engine::Address;
using profile::Counts;

constexpr uint64_t kLineBytes = 128;

// How many units the range touches, other than the one in which the range before it ended.
uint64_t new_units(Address begin, Address end, Address last_end, uint64_t unit) {
  return (end - 1) / unit + 1 - std::max(begin / unit, (last_end + unit - 1) / unit);
}

}  // namespace

void BulkTraffic::count(LineId line, engine::Cursor& cursor, const engine::Op* op) {
  const bool stores = op->instruction->space == ir::Space::Global;
  Moved& moved = moved_[{line, stores}];
  for (const engine::BulkCopy& copy : engine::describe_bulk_copies(cursor, op)) {
    std::vector<std::pair<Address, Address>> ranges;
    for (const engine::BulkCopy::Run& run : copy.runs) {
      const Address begin = stores ? run.to : run.from;
      if (begin != 0 && engine::space_of(begin) == ir::Space::Global)
        ranges.emplace_back(begin, begin + run.size);
    }
    std::ranges::sort(ranges);
    Address last_end = 0;
    for (const auto& [begin, end] : ranges) {
      if (end <= last_end) continue;  // A multicast reads once.
      moved.requests += new_units(begin, end, last_end, kLineBytes);
      moved.sectors += new_units(begin, end, last_end, Counts::kSectorBytes);
      moved.bytes += new_units(begin, end, last_end, 1);
      last_end = end;
    }
  }
}

void BulkTraffic::empty_into(Ledger& ledger) {
  for (const auto& [key, moved] : moved_) {
    const auto [line, stores] = key;
    ledger.add(line, stores ? &Counts::global_store_requests : &Counts::global_load_requests,
               moved.requests);
    ledger.add(line, stores ? &Counts::global_store_sectors : &Counts::global_load_sectors,
               moved.sectors);
    ledger.add(line,
               stores ? &Counts::global_store_ideal_sectors : &Counts::global_load_ideal_sectors,
               moved.sectors);
    ledger.add(line, stores ? &Counts::global_store_bytes : &Counts::global_load_bytes,
               moved.bytes);
  }
  moved_.clear();
}

}  // namespace wg::prof
