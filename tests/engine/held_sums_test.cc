// Workers keep some atomic additions to themselves for a while, which no kernel may be able to see.

#include <gtest/gtest.h>

#include "tests/engine/rig.h"

namespace wg::engine {
namespace {

constexpr uint32_t kAdders = 64 * 256;

// Each thread goes round that often, with %r0 counting and %rd0 pointing to one of 256 words.
Words after_rounds(uint32_t rounds, const std::string& round, uint32_t workers) {
  Rig rig(R"(
      mov.u32 %r0, 0;
    again:
      mad.lo.u32 %r1, %i, 7, %r0;  and.b32 %r1, %r1, 255;  mad.wide.u32 %rd0, %r1, 4, %buffer;
    )" + round +
              "add.u32 %r0, %r0, 1;  setp.lt.u32 %p0, %r0, " + std::to_string(rounds) +
              ";  @%p0 bra again;",
          Words(512, 5));
  EXPECT_EQ(rig.run(kAdders / 256, 256, workers), Launch::Status::Finished);
  return rig.buffer;
}

TEST(HeldSums, AddUpToWhatOneWorkerGives) {
  for (const char* round : {
           "red.global.add.u32 [%rd0], %i;",
           "atom.add.s32 %r2, [%buffer], -3;",
           "mad.wide.u32 %rd0, %r1, 8, %buffer;  red.global.add.u64 [%rd0], 0x1fffffff1;",
           "red.global.add.u32 [%rd0], %i;  red.global.add.u64 [%buffer+1024], 0x80000000;",
           "red.global.add.u32 [%rd0], %i;  red.global.max.u32 [%rd0+1024], %i;",
           // Half of the lanes are past the end.
           "red.global.add.u32 [%rd0+1536], 1;",
       }) {
    EXPECT_EQ(after_rounds(12, round, 4), after_rounds(12, round, 1)) << round;
  }
}

TEST(HeldSums, ComeBeforeALaterLoadOfTheSameBlock) {
  // Only late blocks look, when the additions have become machine code.
  Rig rig(R"(
      mad.wide.u32 %rd0, %b, 4, %buffer;
      red.global.add.u32 [%rd0], 1;
      setp.lt.u32 %p0, %b, 900;  @%p0 ret;
      bar.sync 0;
      ld.global.u32 %r0, [%rd0];
      setp.ne.u32 %p0, %r0, 256;  @%p0 trap;)",
          Words(1024));
  EXPECT_EQ(rig.run(1024, 256, 3), Launch::Status::Finished);
  EXPECT_EQ(rig.buffer, Words(1024, 256));
}

TEST(HeldSums, AreNotLostInAFault) {
  Rig rig("red.global.add.u32 [%buffer], 1;  setp.eq.u32 %p0, %b, 0;  @%p0 trap;", Words(1));
  EXPECT_EQ(rig.run(2, 32, 2), Launch::Status::Failed);
  EXPECT_GE(rig.buffer[0], 32U);
}

}  // namespace
}  // namespace wg::engine
