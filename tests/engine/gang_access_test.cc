// The pieces of an access say what its lanes' own addresses say, whichever way they were cut.

#include "engine/gang_access.h"

#include <gtest/gtest.h>

#include <random>

#include "engine/effects/addressing.h"
#include "engine/executor.h"
#include "tests/engine/rig.h"

namespace wg::engine {
namespace {

// Compares each load's pieces with its lanes, and then leaves the load out.
class PieceJudge final : public Monitor {
 public:
  explicit PieceJudge(Words& buffer) : bytes_(std::as_writable_bytes(std::span(buffer))) {}

  const Op* step(Cursor& cursor, const Op* op) override {
    if (op->instruction->opcode != ir::Opcode::Load) return op->run(cursor, op);
    ++loads;
    describe_accesses(cursor, op, accesses_);
    const GangAccess& access = accesses_[0];
    const Addresses addresses(cursor, op);
    GangMask covered;
    for (const Piece& piece : access.pieces()) {
      covered[piece.warp] ^= piece.mask();
      EXPECT_EQ(piece.data, bytes_.data() + (piece.address - Rig::kBuffer));
      for (uint32_t i = 0; i < piece.lanes; ++i)
        EXPECT_EQ(piece.address + i * piece.stride, addresses.at(piece.warp, piece.lane + i));
    }
    for (uint32_t warp = 0; warp < kGangWarps; ++warp) {
      LaneMask fitting = 0;
      for (const uint32_t lane : SetBits(cursor.active[warp])) {
        const uint64_t depth = addresses.at(warp, lane) - Rig::kBuffer;
        fitting |= LaneMask{depth % 4 == 0 && depth < bytes_.size()} << lane;
      }
      EXPECT_EQ(covered[warp], fitting);
      EXPECT_EQ(access.strays[warp], cursor.active[warp] & ~fitting);
    }
    return op + 1;
  }
  void on_block_start(Block& /*block*/) override {}
  void on_block_end(Block& /*block*/) override {}
  void on_barrier(Block& /*block*/, uint32_t /*id*/) override {}
  void on_meeting(Block& /*block*/, const WarpMeeting& /*meeting*/) override {}

  uint32_t loads = 0;

 private:
  std::span<std::byte> bytes_;
  std::array<GangAccess, 2> accesses_;
};

TEST(Pieces, AgreeWithTheirLanes) {
  std::mt19937 random(1);
  const auto one_of = [&](std::initializer_list<int64_t> values) {
    return values.begin()[random() % values.size()];
  };
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    // Rows of a tile, whose first index is at the middle of the buffer. Some wrap round.
    const bool is_signed = random() % 2 == 0;
    const int64_t first = one_of({0, 300, (int64_t{1} << (is_signed ? 31 : 32)) - 70});
    const int64_t scale = one_of({1, 4, 4});
    const std::string body =
        "shr.u32 %r0, %t, " + std::to_string(one_of({4, 5, 5, 8})) + ";  and.b32 %r1, %t, " +
        std::to_string(one_of({0, 15, 31})) + ";  mad.lo.u32 %r1, %r1, " +
        std::to_string(one_of({1, 1, 4, -1, 12})) + ", " + std::to_string(first) +
        ";  mad.lo.u32 %r1, %r0, " + std::to_string(one_of({0, 2, 32, -32, 100, 1000})) +
        ", %r1;  add.s64 %rd1, %buffer, " + std::to_string(2048 - first * scale) + ";  mul.wide." +
        (is_signed ? "s32" : "u32") + " %rd0, %r1, " + std::to_string(scale) +
        ";  add.s64 %rd0, %rd1, %rd0;  ld.global.u32 %r2, [%rd0];  st.global.u32 [%own], %r2;";
    SCOPED_TRACE(body);
    Rig rig(body, Words(1024));
    PieceJudge judge(rig.buffer);
    const std::array<Monitor*, 1> monitors{&judge};
    rig.prepare(1, one_of({256, 256, 64, 200})).monitor(monitors);
    EXPECT_EQ(rig.resume(), Launch::Status::Finished);
    EXPECT_EQ(judge.loads, 1U);
  }
}

}  // namespace
}  // namespace wg::engine
