#include "prof/counting/texel_tally.h"

#include <algorithm>

#include "engine/images/image_access.h"
#include "engine/images/image_operands.h"

namespace wg::prof {

using profile::Counts;

void TexelTally::add(uint32_t warp, engine::Address address, uint32_t bytes) {
  std::vector<uint64_t>& sectors = touched_[warp];
  const uint64_t last = (address + bytes - 1) / Counts::kSectorBytes;
  for (uint64_t sector = address / Counts::kSectorBytes; sector <= last; ++sector) {
    if (sectors.empty() || sectors.back() != sector) sectors.push_back(sector);
  }
}

uint64_t TexelTally::take_distinct() {
  uint64_t count = 0;
  for (std::vector<uint64_t>& sectors : touched_) {
    std::ranges::sort(sectors);
    count += std::unique(sectors.begin(), sectors.end()) - sectors.begin();
    sectors.clear();
  }
  return count;
}

void TexelTally::count(engine::Cursor& cursor, const engine::Op* op, LineId line) {
  if (op->instruction->opcode == ir::Opcode::Sample) {
    for (const engine::GangAccess& taps : describe_texels(cursor, op, room_)) {
      for (const engine::Piece& piece : taps.pieces())
        add(piece.warp, piece.address, piece.bytes());
    }
    lines_[line].of_textures += take_distinct();
    return;
  }
  engine::ImageOperands operands(cursor, op);
  for (uint32_t warp = cursor.first; warp < cursor.end; ++warp) {
    for (const uint32_t lane : engine::SetBits(cursor.active[warp])) {
      if (!operands.choose(warp, lane)) continue;
      if (const auto address = operands.texel_address())
        add(warp, *address, operands.access_bytes());
    }
  }
  lines_[line].of_surfaces += take_distinct();
}

void TexelTally::empty_into(Ledger& ledger) {
  for (const auto& [line, sectors] : lines_) {
    ledger.add(line, &Counts::texture_sectors, sectors.of_textures);
    ledger.add(line, &Counts::surface_sectors, sectors.of_surfaces);
  }
  lines_.clear();
}

}  // namespace wg::prof
