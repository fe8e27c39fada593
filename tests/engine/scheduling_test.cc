#include <gtest/gtest.h>

#include <set>

#include "tests/engine/rig.h"

namespace wg::engine {
namespace {

using Status = Launch::Status;

// Each test runs under the default schedule and under others, which must all be legal.
class Schedule : public testing::TestWithParam<uint64_t> {
 protected:
  static Words finish(Rig&& rig, uint32_t blocks, uint32_t threads, uint32_t workers = 1) {
    rig.config.seed = GetParam();
    Status status = rig.run(blocks, threads, workers);
    while (status == Status::Stalled) status = rig.resume();
    EXPECT_EQ(status, Status::Finished);
    EXPECT_TRUE(rig.launch->warnings().empty());
    return rig.buffer;
  }
};
INSTANTIATE_TEST_SUITE_P(Seeds, Schedule, testing::Values(0, 1, 2));

TEST_P(Schedule, LanesMeetAgainAfterABranchThatLiesAtTheEnd) {
  const Words masks = finish(Rig(R"(
      and.b32 %r0, %t, 1;  setp.eq.u32 %p0, %r0, 0;  @%p0 bra COLD;
    JOIN:
      activemask.b32 %r1;  st.global.u32 [%own], %r1;  ret;
    COLD:
      st.global.u32 [%own], 7;  bra JOIN;)",
                                 Words(40)),
                             1, 40);
  EXPECT_EQ(masks, words_from(40, [](uint32_t i) { return i < 32 ? ~0U : 0xffU; }));
}

TEST_P(Schedule, LanesStayInStepThroughALoopWithTwoWaysBack) {
  const Words masks = finish(Rig(R"(
      mov.u32 %r0, 0;  mov.u32 %r2, -1;
    HEAD:
      activemask.b32 %r1;  and.b32 %r2, %r2, %r1;
      add.u32 %r0, %r0, 1;  setp.gt.u32 %p0, %r0, 5;  @%p0 bra DONE;
      setp.lt.u32 %p1, %t, 9;  @%p1 bra HEAD;
      st.global.u32 [%own], 0;  bra HEAD;
    DONE:
      st.global.u32 [%own], %r2;)",
                                 Words(32)),
                             1, 32);
  EXPECT_EQ(masks, Words(32, ~0U));
}

TEST_P(Schedule, LanesWaitForTheLongestLoop) {
  const Words masks = finish(Rig(R"(
      mul.lo.u32 %r0, %t, 300;
    LOOP:
      setp.eq.u32 %p0, %r0, 0;  @%p0 bra DONE;  sub.u32 %r0, %r0, 1;  bra LOOP;
    DONE:
      activemask.b32 %r1;  st.global.u32 [%own], %r1;)",
                                 Words(64)),
                             1, 64);
  EXPECT_EQ(masks, Words(64, ~0U));
}

TEST_P(Schedule, ALockPassesBetweenLanesWarpsAndWorkers) {
  const Words words = finish(Rig(R"(
    TRY:
      atom.acquire.gpu.global.cas.b32 %r0, [%buffer], 0, 1;  setp.ne.u32 %p0, %r0, 0;  @%p0 bra TRY;
      ld.global.u32 %r1, [%buffer+4];  add.u32 %r1, %r1, 1;  st.global.u32 [%buffer+4], %r1;
      st.release.gpu.global.u32 [%buffer], 0;)",
                                 Words(2)),
                             6, 300, 3);
  EXPECT_EQ(words, (Words{0, 1800}));
}

TEST_P(Schedule, EachThreadCanWaitForTheNext) {
  Words words(4 * 70 + 1);
  words.back() = 1;
  words = finish(Rig(R"(
    WAIT:
      ld.volatile.global.u32 %r0, [%own+4];  setp.eq.u32 %p0, %r0, 0;  @%p0 bra WAIT;
      add.u32 %r0, %r0, 1;  st.volatile.global.u32 [%own], %r0;)",
                     words),
                 4, 70, 2);
  EXPECT_EQ(words[0], words.size());
}

TEST_P(Schedule, ABlockThatPollsThroughABarrierLetsALaterBlockRun) {
  const Words words = finish(Rig(R"(
      .shared .u32 flag;
      setp.eq.u32 %p0, %b, 2;  @%p0 st.volatile.global.u32 [%buffer], 5;
      setp.eq.u32 %p1, %t, 0;
    POLL:
      @%p1 ld.volatile.global.u32 %r0, [%buffer];  @%p1 st.shared.u32 [flag], %r0;
      bar.sync 0;  ld.shared.u32 %r1, [flag];  bar.sync 0;
      setp.eq.u32 %p2, %r1, 0;  @%p2 bra POLL;
      red.global.add.u32 [%buffer+4], %r1;)",
                                 Words(2)),
                             3, 512);
  EXPECT_EQ(words[1], 3 * 512 * 5);
}

TEST_P(Schedule, ManyBlocksMeetAtACounterAgainAndAgain) {
  const Words words = finish(Rig(R"(
      mov.u32 %r1, 0;  setp.ne.u32 %p0, %t, 0;
    ROUND:
      add.u32 %r1, %r1, 200;  bar.sync 0;  @%p0 bra MET;
      red.global.add.u32 [%buffer], 1;
    WAIT:
      ld.acquire.gpu.global.u32 %r0, [%buffer];  setp.lt.u32 %p1, %r0, %r1;  @%p1 bra WAIT;
    MET:
      bar.sync 0;  setp.lt.u32 %p2, %r1, 1000;  @%p2 bra ROUND;)",
                                 Words(1)),
                             200, 64);
  EXPECT_EQ(words[0], 1000);
}

TEST_P(Schedule, AWaitOnPlainLoadsEndsToo) {
  const Words words = finish(Rig(R"(
      setp.eq.u32 %p0, %t, 1;  @%p0 bra SET;
    WAIT:
      ld.global.u32 %r0, [%buffer];  setp.eq.u32 %p1, %r0, 0;  @%p1 bra WAIT;
      st.global.u32 [%buffer+4], %r0;  ret;
    SET:
      st.global.u32 [%buffer], 9;)",
                                 Words(2)),
                             1, 2);
  EXPECT_EQ(words[1], 9);
}

TEST_P(Schedule, AWaitOnPlainLoadsThroughABarrierEndsToo) {
  const Words words = finish(Rig(R"(
      setp.eq.u32 %p0, %b, 1;  @%p0 st.global.u32 [%buffer], 9;
    WAIT:
      bar.sync 0;  ld.global.u32 %r0, [%buffer];  setp.eq.u32 %p1, %r0, 0;  @%p1 bra WAIT;
      red.global.add.u32 [%buffer+4], %r0;)",
                                 Words(2)),
                             2, 1);
  EXPECT_EQ(words[1], 18);
}

TEST_P(Schedule, ABarrierDoesNotWaitForThreadsThatHaveExited) {
  const Words words = finish(Rig(R"(
      rem.u32 %r0, %t, 3;  setp.eq.u32 %p0, %r0, 0;  setp.gt.or.u32 %p0, %t, 500, %p0;  @%p0 bra OUT;
      setp.lt.u32 %p1, %t, 100;  barrier.red.popc.u32 %r1, 0, %p1;
      st.global.u32 [%own], %r1;
    OUT:)",
                                 Words(600)),
                             1, 600);
  EXPECT_EQ(words, words_from(600, [](uint32_t i) { return i % 3 == 0 || i > 500 ? 0 : 66; }));
}

TEST_P(Schedule, CountedBarriersPairAProducerWithAConsumer) {
  const Words words = finish(Rig(R"(
      .shared .u32 box[64];
      and.b32 %r0, %t, 63;  mov.u32 %r1, box;  mad.lo.u32 %r1, %r0, 4, %r1;
      shr.u32 %r2, %r0, 5;  add.u32 %r2, %r2, 1;
      setp.ge.u32 %p0, %t, 64;  @%p0 bra PRODUCE;
      bar.sync %r2, 64;  ld.shared.u32 %r3, [%r1];  st.global.u32 [%own], %r3;  ret;
    PRODUCE:
      st.shared.u32 [%r1], %t;  bar.arrive %r2, 64;)",
                                 Words(64)),
                             1, 128);
  EXPECT_EQ(words, words_from(64, [](uint32_t i) { return i + 64; }));
}

TEST_P(Schedule, LanesMeetAtDifferentShuffles) {
  const Words words = finish(Rig(R"(
      and.b32 %r0, %t, 1;  setp.eq.u32 %p0, %r0, 0;  @%p0 bra EVEN;
      add.u32 %r1, %t, 1000;  shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1;  st.global.u32 [%own], %r1;  ret;
    EVEN:
      shfl.sync.bfly.b32 %r2, %t, 1, 31, -1;  st.global.u32 [%own], %r2;)",
                                 Words(96)),
                             1, 96);
  EXPECT_EQ(words, words_from(96, [](uint32_t i) { return i % 2 == 0 ? i + 1001 : i - 1; }));
}

TEST_P(Schedule, AShuffleReadsZeroFromALaneThatIsAbsent) {
  for (const std::string absence : {"@%p0 ret;  shfl.sync.down.b32 %r1, %r0, 8, 31, -1;",
                                    "@!%p0 shfl.sync.down.b32 %r1, %r0, 8, 31, 0xffff;"}) {
    const std::string body = "add.u32 %r0, %t, 100;  setp.ge.u32 %p0, %t, 16;  " + absence +
                             "  bar.warp.sync -1;  @!%p0 st.global.u32 [%own], %r1;";
    EXPECT_EQ(finish(Rig(body, Words(32)), 1, 32),
              words_from(32, [](uint32_t i) { return i < 8 ? i + 108 : 0; }));
  }
}

TEST_P(Schedule, AShuffleMayOverwriteItsSource) {
  const Words words = finish(Rig(R"(
      add.u32 %r0, %t, 0;  shfl.sync.bfly.b32 %r0, %r0, 31, 31, -1;  st.global.u32 [%own], %r0;)",
                                 Words(32)),
                             1, 32);
  EXPECT_EQ(words, words_from(32, [](uint32_t i) { return 31 - i; }));
}

constexpr const char* kFibonacci = R"(
  .func (.param .b32 out) fib(.param .b32 in) {
    .reg .b32 %r<6>;  .reg .pred %p;
    ld.param.b32 %r0, [in];  setp.lt.u32 %p, %r0, 2;  @%p bra END;
    { .param .b32 a; .param .b32 r;
      sub.u32 %r1, %r0, 1;  st.param.b32 [a], %r1;  call (r), fib, (a);  ld.param.b32 %r2, [r]; }
    { .param .b32 a; .param .b32 r;
      sub.u32 %r3, %r0, 2;  st.param.b32 [a], %r3;  call (r), fib, (a);  ld.param.b32 %r4, [r]; }
    add.u32 %r0, %r2, %r4;
  END:
    st.param.b32 [out], %r0;  ret;
  }
  .extern .func (.param .b32 out) twice(.param .b32 in);
)";

TEST_P(Schedule, LanesRecurseToTheirOwnDepthsThroughTheirOwnPointers) {
  const Words words = finish(Rig(R"(
      rem.u32 %r0, %t, 12;  setp.lt.u32 %p0, %t, 48;
      mov.u64 %rd0, fib;  mov.u64 %rd1, twice;  selp.b64 %rd2, %rd0, %rd1, %p0;
      { .param .b32 a; .param .b32 r;  st.param.b32 [a], %r0;
        shape: .callprototype (.param .b32 _) _ (.param .b32 _);
        call (r), %rd2, (a), shape;  ld.param.b32 %r1, [r]; }
      activemask.b32 %r2;  and.b32 %r1, %r1, %r2;  setp.eq.u32 %p1, %r2, -1;
      @%p1 st.global.u32 [%own], %r1;)",
                                 Words(64), kFibonacci),
                             1, 64);
  const Words fibonacci{0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89};
  EXPECT_EQ(words,
            words_from(64, [&](uint32_t i) { return i < 48 ? fibonacci[i % 12] : i % 12 * 2; }));
}

constexpr const char* kTakeTickets = R"(
    atom.global.add.u32 %r0, [%buffer], 1;  st.global.u32 [%own+4], %r0;)";

TEST(Seed, RepeatsItsScheduleAndDiffersFromOthers) {
  std::set<Words> orders;
  for (const uint64_t seed : {0, 1, 2, 3, 1, 0}) {
    Rig rig(kTakeTickets, Words(8 * 128 + 1));
    rig.config.seed = seed;
    ASSERT_EQ(rig.run(8, 128), Status::Finished);
    orders.insert(rig.buffer);
  }
  EXPECT_EQ(orders.size(), 4);
}

TEST(Workers, RunEveryBlockOnce) {
  Rig rig("red.global.add.u32 [%own], 1;  red.global.add.u32 [%buffer], 2;", Words(5000 * 3));
  ASSERT_EQ(rig.run(5000, 3, 4), Status::Finished);
  EXPECT_EQ(rig.buffer, words_from(15000, [](uint32_t i) { return i == 0 ? 30001 : 1; }));
}

TEST(Workers, LoseNoUpdateToBinsThatTheyShare) {
  Rig rig(
      "mad.wide.u32 %rd0, %t, 8, %buffer;  red.global.add.u32 [%rd0], 1;  red.global.add.f32 "
      "[%rd0+4], 1.0;",
      Words(80));
  ASSERT_EQ(rig.run(4096, 40, 4), Status::Finished);
  EXPECT_EQ(rig.buffer, words_from(80, [](uint32_t i) {
              return i % 2 == 0 ? 4096 : std::bit_cast<uint32_t>(4096.0F);
            }));
}

// The first run of words is aligned for updating four at once, and the second is not.
TEST(Workers, LoseNoUpdateToATableThatWholeWarpsAddTo) {
  Rig rig(R"(
      mad.wide.u32 %rd0, %t, 4, %buffer;
      red.global.add.u32 [%rd0], %t;  red.global.add.u32 [%rd0+4], 1;)",
          Words(65));
  ASSERT_EQ(rig.run(4096, 64, 4), Status::Finished);
  EXPECT_EQ(rig.buffer, words_from(65, [](uint32_t i) { return 4096 * (i % 64 + (i != 0)); }));
}

TEST(Stall, LastsUntilMemoryChanges) {
  Rig rig(R"(
    WAIT:
      ld.relaxed.sys.global.u32 %r0, [%buffer];  setp.eq.u32 %p0, %r0, 0;  @%p0 bra WAIT;
      red.global.add.u32 [%buffer+4], 1;)",
          Words(2));
  rig.config.resident_blocks = 4;
  EXPECT_EQ(rig.run(9, 64, 2), Status::Stalled);
  EXPECT_EQ(rig.resume(), Status::Stalled);
  rig.buffer[0] = 1;
  EXPECT_EQ(rig.resume(), Status::Finished);
  EXPECT_EQ(rig.buffer[1], 9 * 64);
}

TEST(Stall, IsNotWhatALongLoopThatWorksGives) {
  Rig rig(R"(
      mov.u32 %r0, 0;
    LOOP:
      add.u32 %r0, %r0, 1;  setp.lt.u32 %p0, %r0, 16000000;  @%p0 bra LOOP;
      st.global.u32 [%buffer], %r0;)",
          Words(1));
  EXPECT_EQ(rig.run(1, 1), Status::Finished);
  EXPECT_EQ(rig.buffer[0], 16000000);
}

TEST(Interrupt, PausesALaunchThatCanThenGoOn) {
  Rig rig("st.global.u32 [%own], 3;", Words(64));
  rig.prepare(2, 32).interrupt();
  EXPECT_EQ(rig.resume(), Status::Paused);
  EXPECT_EQ(rig.resume(), Status::Finished);
  EXPECT_EQ(rig.buffer, Words(64, 3));
}

TEST(Failure, ADeadlockSaysWhoWaitsForWhat) {
  Rig rig("setp.lt.u32 %p0, %t, 32;  @%p0 bar.sync 1;  @!%p0 bar.sync 2, 96;", Words(1));
  ASSERT_EQ(rig.run(1, 96), Status::Failed);
  EXPECT_EQ(rig.launch->fault().kind, Fault::Kind::Deadlock);
  EXPECT_EQ(rig.launch->fault().detail,
            "32 threads wait at barrier 1 for the whole block; "
            "64 threads wait at barrier 2 for 96 threads");
}

TEST(Failure, AMaskThatNamesAbsentLanesIsAWarning) {
  Rig rig("setp.lt.u32 %p0, %t, 16;  @%p0 bar.warp.sync -1;  barrier.sync 0;", Words(1));
  ASSERT_EQ(rig.run(2, 32), Status::Finished);
  ASSERT_EQ(rig.launch->warnings().size(), 1);
  EXPECT_EQ(rig.launch->warnings()[0].detail,
            "its mask is 0xffffffff, and only lanes 0x0000ffff came");
}

TEST(Failure, AnUnknownInstructionFailsOnlyTheLaunchThatReachesIt) {
  Rig rig("setp.eq.u32 %p0, %t, 40;  @%p0 frobnicate.b32 %r0, %r1;", Words(1));
  EXPECT_EQ(rig.run(1, 40), Status::Finished);
  ASSERT_EQ(rig.run(1, 41), Status::Failed);
  EXPECT_EQ(rig.launch->fault().kind, Fault::Kind::Unsupported);
  EXPECT_EQ(rig.launch->fault().thread.thread, 40);
  EXPECT_NE(rig.launch->fault().detail.find("frobnicate"), std::string::npos);
}

TEST(Failure, EndlessRecursionOverflowsTheStack) {
  Rig rig("call again;", Words(1), ".func again() { call again; ret; }");
  ASSERT_EQ(rig.run(1, 1), Status::Failed);
  EXPECT_EQ(rig.launch->fault().kind, Fault::Kind::StackOverflow);
}

TEST(Failure, AServiceCanStopTheLaunch) {
  Rig rig("{ .param .b32 a; .param .b32 r;  st.param.b32 [a], %i;  call (r), twice, (a); }",
          Words(1), kFibonacci);
  ASSERT_EQ(rig.run(4, 8), Status::Failed);
  EXPECT_EQ(rig.launch->fault().kind, Fault::Kind::Stopped);
  EXPECT_EQ(rig.launch->fault().thread, (ThreadId{1, 5}));
}

TEST(Failure, ACallThroughADataPointerIsABadJump) {
  Rig rig("{ shape: .callprototype _ ();  call %buffer, shape; }", Words(1));
  ASSERT_EQ(rig.run(1, 1), Status::Failed);
  EXPECT_EQ(rig.launch->fault().kind, Fault::Kind::BadJump);
}

}  // namespace
}  // namespace wg::engine
