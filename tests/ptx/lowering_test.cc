#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "tests/ptx/listing.h"

namespace wg::ptx {
namespace {

using ir::Flag;
using ir::Order;
using ir::Scope;
using testing::HasSubstr;

// A kernel of the given statements, with registers and variables for them to use.
class Lowered {
 public:
  explicit Lowered(const std::string& body, const std::string& target = "sm_90")
      : module_(link_texts({R"(
          .global .u32 g[4]; .shared .u32 s[4]; .global .texref picture;
          .extern .global .u32 nowhere;
          .extern .func (.param .b32 y) f(.param .b32 x, .param .f64 z);
          .entry k(.param .u64 arg) {
            .reg .b32 a, b, c, d, e, r<4>; .reg .b64 x, y; .reg .b16 h, i; .reg .pred p, q;
            .reg .v2 .b32 v; .reg .b128 w;
          )" + body + "}"},
                           target)),
        function_(module_->function(*module_->find_function("k"))) {}

  [[nodiscard]] const ir::Function& function() const { return function_; }
  const ir::Instruction* operator->() const { return function_.body.data(); }
  // Without the Return that ends it.
  [[nodiscard]] std::string text() const {
    const std::string all = listing(*module_, function_);
    return all.substr(0, all.rfind("; return"));
  }

 private:
  std::shared_ptr<const LinkedModule> module_;
  const ir::Function& function_;
};

void expect_lowerings(std::initializer_list<std::pair<const char*, const char*>> cases) {
  for (const auto& [body, expected] : cases) EXPECT_EQ(Lowered(body).text(), expected) << body;
}

TEST(Lowering, LiteralsBecomeBitsOfTheTypeThatIsRead) {
  expect_lowerings({
      {"add.s16 h, h, -1;", "add.s16 h = h,#ffff"},
      {"mad.wide.s32 x, a, -2, -3;", "mad.s32 x = a,#fffffffe,#fffffffffffffffd"},
      {"shl.b16 h, h, 0x10001;", "shl.b16 h = h,#10001"},
      {"selp.f32 a, 1.5, -0f3F800000, 7;", "selp.f32 a = #3fc00000,#bf800000,#1"},
      {"mov.b32 a, 0f7F800001;", "mov.b32 a = #7f800001"},
      {"mov.f64 x, 25e-2;", "mov.f64 x = #3fd0000000000000"},
      {"cvt.rn.f32.f64 a, 0d3FF0000000000001;", "cvt.f32.f64 a = #3ff0000000000001"},
      {"mov.pred p, -1;", "mov.pred p = #1"},
      {"mov.u32 a, WARP_SZ * 2 + 010 - 0b11;", "mov.u32 a = #45"},
      {"mov.s32 a, (-8 >> 1) / 2;", "mov.s32 a = #fffffffe"},
      {"mov.u32 a, -1 < 0U ? 1 : 1 << 4 | 7 % 4;", "mov.u32 a = #13"},
      {"mov.u64 x, (.u64)-1 >> 60;", "mov.u64 x = #f"},
  });
}

TEST(Lowering, ModifiersBecomeFields) {
  const Lowered convert("cvt.rzi.ftz.sat.s32.f32 a, b;");
  EXPECT_EQ(convert->rounding, ir::Rounding::Zero);
  EXPECT_TRUE(convert->has(Flag::Integral) && convert->has(Flag::FlushSubnormals) &&
              convert->has(Flag::Saturate));
  const Lowered funnel("shf.r.wrap.b32 a, b, c, d;");
  EXPECT_EQ(funnel->mode, ir::Mode::Right);
  EXPECT_EQ(funnel->flags, 0);
  EXPECT_EQ(Lowered("mad.rz.f32 a, b, c, d;")->opcode, ir::Opcode::FusedMultiplyAdd);
  const Lowered lower("setp.lo.b32 p, a, b;");
  EXPECT_EQ(std::pair(lower->type, lower->comparison),
            std::pair(ir::Type::U32, ir::Comparison::Less));
  EXPECT_TRUE(Lowered("bar.sync 0;")->has(Flag::Aligned));
  EXPECT_FALSE(Lowered("barrier.sync 0;")->has(Flag::Aligned));
}

TEST(Lowering, OrderAndScopeHaveTheirDefaults) {
  const auto ordering = [](const char* body) {
    const Lowered lowered(body);
    return std::pair(lowered->order, lowered->scope);
  };
  EXPECT_EQ(ordering("ld.global.cs.u32 a, [x];"), std::pair(Order::Plain, Scope::None));
  EXPECT_EQ(ordering("ld.global.cv.u32 a, [x];"), std::pair(Order::Volatile, Scope::None));
  EXPECT_EQ(ordering("st.release.sys.u32 [x], a;"), std::pair(Order::Release, Scope::System));
  EXPECT_EQ(ordering("atom.add.u32 a, [x], 1;"), std::pair(Order::Relaxed, Scope::Device));
  EXPECT_EQ(ordering("red.and.release.cta.b32 [x], 1;"), std::pair(Order::Release, Scope::Block));
  EXPECT_EQ(ordering("membar.gl;"), std::pair(Order::Sequential, Scope::Device));
  EXPECT_EQ(ordering("fence.cta;"), std::pair(Order::AcquireRelease, Scope::Block));
  EXPECT_EQ(ordering("mbarrier.arrive.b64 y, [x];"), std::pair(Order::Release, Scope::Block));
}

TEST(Lowering, SplitsWhatTheIrHasNoFormFor) {
  expect_lowerings({
      {"setp.lt.and.s32 p|q, a, b, !p;",
       "setp.s32 t0 = a,b; not.pred t1 = t0; and.pred t2 = t0,!p; and.pred t3 = t1,!p; "
       "mov.pred p = t2; mov.pred q = t3"},
      {"setp.eq.f16x2 p|q, a, b;",
       "unpack.b32 t0,t1 = a; unpack.b32 t2,t3 = b; setp.f16 t4 = t0,t2; setp.f16 t5 = t1,t3; "
       "mov.pred p = t4; mov.pred q = t5"},
      {"set.eq.f32.s32 a, b, c;", "setp.s32 t0 = b,c; selp.b32 a = #3f800000,#0,t0"},
      {"slct.b32.s32 a, b, c, d;", "setp.s32 t0 = d,#0; selp.b32 a = b,c,t0"},
      {"min.f32 a, a, b, c;", "min.f32 t0 = a,b; min.f32 a = t0,c"},
      {"add.cc.u32 a, a, b; addc.u32 c, c, d;",
       "addc.u32 a,CC.CF = a,b,#0; addc.u32 c,_ = c,d,CC.CF"},
      {"sub.cc.u32 a, a, b;", "subc.u32 a,CC.CF = a,b,#1"},
      {"mov.b64 x, {a, 1};", "pack.b64 x = a,#1"},
      {"mov.b64 {_, a}, x;", "unpack.b64 _,a = x"},
      {"mov.b64 v, x; mov.b32 a, v.y;", "unpack.b64 v.0,v.1 = x; mov.b32 a = v.1"},
      {"mov.v2.b32 {a, b}, {b, a};",
       "mov.b32 t0 = b; mov.b32 t1 = a; mov.b32 a = t0; mov.b32 b = t1"},
      {"vadd2.u32.u32.s32 a.h1, b.h02, c, d;",
       "prmt.b32 t0 = b,c,#1054; elementwise.u16.s16 a = t0,c,d,#2"},
      {"cvt.pack.sat.s16.s32 a, b, c;", "pack_clamped.s32 a = b,c,#0,#10"},
  });
}

TEST(Lowering, AGuardOutlivesBeingOverwritten) {
  EXPECT_EQ(Lowered("@!p setp.eq.s32 p|q, a, b;").text(),
            "mov.pred t2 = p; @!t2 setp.s32 t0 = a,b; @!t2 not.pred t1 = t0; "
            "@!t2 mov.pred p = t0; @!t2 mov.pred q = t1");
}

TEST(Lowering, MemoryAccesses) {
  expect_lowerings({
      {"ld.global.nc.L1::no_allocate.L2::cache_hint.v2.u32 {a, b}, [x+-8], y;",
       "load.u32.global a,b = x offset -8"},
      {"ld.u32 a, [s+4];", "load.u32.shared a = &s offset 4"},
      {"ld.param.u64 x, [arg]; ld.param.u32 a, [x];",
       "load.u64.parameter x = &arg; load.u32.parameter a = x"},
      {"st.b128 [x], w;", "store.b64 x,w.0,w.1"},
      {"st.shared.v2.f32 [16], {1.0, a};", "store.f32.shared #10,#3f800000,a"},
      {"atom.global.cas.b32 a, [g], b, c;", "atomic.b32.global a = &g,b,c"},
      {"red.add.noftz.f16 [x], h;", "atomic.f16 _ = x,h"},
      {"cvta.shared.u64 x, s+8;", "to_generic.u64.shared x = &s+8"},
      {"alloca.u64 x, y;", "stack_allocate.u64 x = y,#8"},
      {"prefetch.global.L2 [x];", "nothing"},
      {"cp.async.ca.shared.global [a+4], [x], 4, p; cp.async.wait_all;",
       "selp.b32 t0 = #0,#4,p; add.u32 t1 = a,#4; copy_async t1,x,#4,t0; copy_commit; "
       "copy_wait #0"},
      {"mbarrier.arrive.expect_tx.shared.b64 _, [a], 64;", "phase_arrive.b64.shared _ = a,#1,#40"},
      {"@p cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [a], [x], b, [c];",
       "@p to_generic.u64.shared t0 = a; @p to_generic.u64.global t1 = x; @p to_generic.u64.shared "
       "t2 = c; @p bulk_copy.shared t0,t1,t2,#0,b"},
  });
}

TEST(Lowering, CollectivesAndSpecialRegisters) {
  expect_lowerings({
      {"bar.red.popc.u32 a, 1, !p;", "barrier_reduce.u32 a = #1,_,!p"},
      {"barrier.arrive 2, 64;", "barrier_arrive #2,#40"},
      {"shfl.sync.up.b32 a|p, b, 1, 0, -1;", "shuffle.b32 a,p = #ffffffff,b,#1,#0"},
      {"vote.ballot.b32 a, p;", "active_mask.b32 t0 =; vote.b32 a = t0,p"},
      {"match.any.sync.b64 a, x, b;", "match.b64 a,_ = b,x"},
      {"elect.sync _|p, b;", "elect _,p = b"},
      {"mov.u32 a, %ntid.y;", "mov.u32 a = builtin4"},
      {"mov.u32 a, %clock_hi;", "clock.u64 t0 =; shr.u64 t1 = t0,#20; mov.u32 a = t1"},
      {"mov.u32 a, %reserved_smem_offset_1;", "mov.u32 a = &%reserved_smem_offset_1"},
  });
  EXPECT_EQ(Lowered("mov.u32 a, %envreg2;")->sources[0],
            ir::Operand::builtin(ir::Builtin::Environment, 2));
}

TEST(Lowering, ScopesShadowRegistersAndLabels) {
  expect_lowerings({
      {"L: { .reg .b32 a; bra L; L: mov.b32 a, b; } { bra L; } mov.b32 a, r3; bra E; E:",
       "branch @1; mov.b32 {a} = b; branch @0; mov.b32 a = r3; branch @5"},
      {"T: .branchtargets B, A<2>; brx.idx a, T; A0: trap; A1: exit; B:",
       "switch.u32 a,@3,@1,@2; trap; exit"},
  });
  EXPECT_THAT(error_of([] { Lowered("{ L: } bra L;"); }), HasSubstr("`L` is not defined"));
  EXPECT_THAT(error_of([] { Lowered("mov.b32 a, r4;"); }), HasSubstr("`r4` is not declared"));
}

TEST(Lowering, CallsPassLocalVariables) {
  expect_lowerings({
      {"{ .param .b32 u; .param .f64 z; .param .b32 o; st.param.b32 [u], a; call (o), f, (u, z); }",
       "store.b32.local &u,a; call &o = f,&u,&z"},
      {"call (a), f, (b, 1.0);",
       "store.b32.local &,b; store.f64.local &,#3ff0000000000000; call & = f,&,&; "
       "load.b32.local a = &"},
      {"P: .callprototype _ (.param .b32 _); call x, (7), P;", "store.b32.local &,#7; call x,&"},
  });
  const auto module = link_texts({".func (.reg .b32 y) f(.reg .b32 x) { add.s32 y, x, 1; }"});
  EXPECT_EQ(listing(*module, module->function(0)),
            "load.b32.local x = &x; add.s32 y = x,#1; store.b32.local &y,y; return");
}

TEST(Lowering, SiblingScopesShareTheFrame) {
  const Lowered lowered(
      ".local .b8 one[1]; { .param .b8 u; .param .b64 z; } { .param .b16 t; } .local .b8 late[2];");
  std::vector<uint32_t> offsets;
  for (const ir::Variable& variable : lowered.function().variables) {
    if (variable.space == ir::Space::Local) offsets.push_back(variable.offset);
  }
  EXPECT_THAT(offsets, testing::ElementsAre(0, 4, 8, 4, 16));
  EXPECT_EQ(lowered.function().frame_bytes, 18);
}

TEST(Lowering, WhatIsNotKnownIsUnsupportedAndKeepsItsText) {
  for (const std::string statement : {
           "frobnicate.b32 a, -b.h0, {c, [d]}",
           "add.novel.s32 a, b, c",
           "add.rn.rz.f32 a, b, c",
           "ld.global.novel.u32 a, [x]",
           "ld.global.u32 a, [s]",
           "cvt.rn.satfinite.e2m1x2.f32 h, a, b",
           "tex.2d.v4.f32.f32 {a, b, c, d}, [picture, {a, b}]",
           "st.bulk.weak [x], 64, 0",
           "atom.exch.b128 w, [x], w",
           "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [x, {a}], [b]",
           "mov.u32 a, %pm0",
           "mov.u64 x, nowhere",
           "pack.b64 x, a, b",
       }) {
    const Lowered lowered("@!p " + statement + "; mov.b32 a, b;");
    EXPECT_EQ(lowered.text(), "@!p unsupported; mov.b32 a = b") << statement;
    EXPECT_EQ(lowered->text, "@!p " + statement);
  }
}

// What is expected here is what ptxas 13.0 makes of the same statements for sm_90.
TEST(Contraction, FusesWherePtxasDoes) {
  expect_lowerings({
      {"mul.f32 r0, a, b; add.f32 r1, c, r0;", "fma.f32 r1 = a,b,c"},
      {"mul.f16 h, h, i; add.f16 h, h, i;", "mov.b16 t0 = h; fma.f16 h = t0,i,i"},
      {"mul.f32 r0, a, b; add.f32 r1, r0, c; @p sub.f32 r2, r0, 1.0;",
       "fma.f32 r1 = a,b,c; @p fma.f32 r2 = a,b,#bf800000"},
      {"mul.f32 r0, a, b; sub.f32 r1, c, r0;", "neg.f32 t0 = a; fma.f32 r1 = t0,b,c"},
      {"mul.f32 r0, a, 2.0; neg.f32 r1, r0; mov.b32 r2, r1; add.f32 r3, r2, c;",
       "fma.f32 r3 = a,#c0000000,c"},
      {"mul.f32 r0, a, b; mov.b32 b, d; add.f32 r1, r0, c;",
       "mov.b32 t0 = b; mov.b32 b = d; fma.f32 r1 = a,t0,c"},
      {"mul.f32 r0, a, b; mul.f32 r1, c, d; add.f32 r2, r1, r0;",
       "mul.f32 r0 = a,b; fma.f32 r2 = c,d,r0"},
      {"mul.f32 r0, a, b; mul.f32 r1, c, d; add.f32 r2, r0, e; add.f32 r3, r0, r1;",
       "mul.f32 r0 = a,b; add.f32 r2 = r0,e; fma.f32 r3 = c,d,r0"},
      {"mov.b32 c, 0; L: mul.f32 r0, a, b; add.f32 c, r0, c; @p bra L; bra E; E:",
       "mov.b32 c = #0; fma.f32 c = a,b,c; @p branch @1; branch @4"},
  });
}

TEST(Contraction, LeavesWhatPtxasLeaves) {
  for (const char* body : {
           "mul.rn.f32 r0, a, b; add.f32 r1, r0, c;",
           "mul.f32 r0, a, b; add.rn.f32 r1, r0, c;",
           "mul.ftz.f32 r0, a, b; add.f32 r1, r0, c;",
           "mul.sat.f32 r0, a, b; add.f32 r1, r0, c;",
           "mul.f32 r0, a, b; add.f32 r1, r0, r0;",
           "mul.f32 r0, a, b; add.f32 r1, r0, c; st.f32 [x], r0;",
           "mul.f32 r0, a, b; @p mov.b32 r0, d; add.f32 r1, r0, c;",
           "mul.f32 r0, a, b; @p bra L; add.f32 r1, r0, c; L:",
           "mul.f32 r0, a, b; add.f32 r1, r0, c; @p bra L; st.f32 [x], r0; L:",
           "L: add.f32 r2, r0, d; mul.f32 r0, a, b; add.f32 r1, r0, c; @p bra L;",
       }) {
    EXPECT_THAT(Lowered(body).text(), testing::Not(HasSubstr("fma"))) << body;
  }
  EXPECT_EQ(Lowered("mul.f32 r0, a, b; add.f32 r1, r0, c;", "sm_90, debug").text(),
            "mul.f32 r0 = a,b; add.f32 r1 = r0,c");
}

}  // namespace
}  // namespace wg::ptx
