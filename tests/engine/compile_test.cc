// Compiled code against the handlers, on random kernels. ctest runs this with each setting of
// WARPGLASS_COMPILE and WARPGLASS_VECTORS. The kernels have races, and still have to agree.
// WARPGLASS_TEST_KERNELS sets how many there are.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <random>
#include <sstream>

#include "engine/compile/policy.h"
#include "engine/monitor.h"
#include "tests/engine/rig.h"

namespace wg::engine {
namespace {

// A monitored launch has the schedule of a plain one, and compiles nothing.
class Bystander final : public Monitor {
 public:
  const Op* step(Cursor& cursor, const Op* op) override { return op->run(cursor, op); }
  void on_block_start(Block& /*block*/) override {}
  void on_block_end(Block& /*block*/) override {}
  void on_barrier(Block& /*block*/, uint32_t /*id*/) override {}
  void on_meeting(Block& /*block*/, const WarpMeeting& /*meeting*/) override {}
};

// `{a|b}` is a choice. A capital letter is an operand: Half, Word, Long, Float, Double, Predicate,
// and a Count of bits. The first operand is the result.
constexpr std::array kForms{
    "{add|sub|mul.lo|mul.hi|min|max|div|rem}.{s|u}32 W, W, W",
    "{add|sub|mul.lo|mul.hi|min|max}.{s|u}16 H, H, H",
    "{add|sub|mul.lo|min|max}.{s|u}64 L, L, L",
    "{mul.lo|mul.hi|div|rem}.{s|u}32 W, W, {1|4|7|256|0x80000000}",
    "mad.{lo|hi}.{s|u}32 W, W, W, W",
    "mad.lo.s64 L, L, L, L",
    "mul.wide.{s|u}32 L, W, {W|4|-8}",
    "mul.wide.{s|u}16 W, H, {H|4}",
    "mad.wide.{s|u}32 L, W, W, L",
    "{abs|neg}.{s16 H, H|s32 W, W|s64 L, L}",
    "{and|or|xor}.{b16 H, H, H|b32 W, W, W|b64 L, L, L|pred P, P, P}",
    "{not|mov}.{b16 H, H|b32 W, W|b64 L, L|pred P, P}",
    "{shl.b|shr.u|shr.s}{16 H, H|32 W, W|64 L, L}, {C|C|W|%c}",
    "shf.{l|r}.wrap.b32 W, W, W, {C|W}",
    "bfe.u32 W, W, {C|%c}, {C|%c}",
    "setp.{eq|ne|lt|le|gt|ge}.{s|u}{16 P, H, H|32 P, W, W|64 P, L, L}",
    "setp.{eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan}.{f32 P, F, F|ftz.f32 P, F, F|f64 P, "
    "D, D}",
    "selp.{b16 H, H, H|b32 W, W, W|b64 L, L, L|f32 F, F, F|f64 D, D, D}, P",
    "cvt.{s|u}{8|16|32}.{s|u}{8|16|32} W, W",
    "cvt.{s|u}64.{s|u}{8|16|32} L, W",
    "cvt.{s|u}{8|16|32}.{s|u}64 W, L",
    "mov.{b32 W, F|b32 F, W|b64 L, D|f32 F, F|f64 D, D|u32 W, %tid.x|u32 W, %ctaid.x}",
    "mov.{b64 L, [W, W]|b64 [%r0, %r1], L|b32 W, [H, H]|b32 [%h0, %h1], W}",
    "{add|sub|mul|div}.rn.{f32 F, F, F|ftz.f32 F, F, F|f64 D, D, D}",
    "fma.rn.{f32 F, F, F, F|ftz.f32 F, F, F, F|f64 D, D, D, D}",
    "{min|max}.{f32 F, F, F|ftz.f32 F, F, F|f64 D, D, D}",
    "{abs|neg|sqrt.rn|rcp.rn}.{f32 F, F|ftz.f32 F, F|f64 D, D}",
    "copysign.{f32 F, F, F|f64 D, D, D}",
    "div.{approx|full}.{f32|ftz.f32} F, F, F",
    "{rcp|sqrt|rsqrt|ex2|lg2|sin}.approx.{f32|ftz.f32} F, F",
    "cvt.{rni|rzi|rmi|rpi}.{s32.f32 W, F|u32.f32 W, F|ftz.s32.f32 W, F|s32.f64 W, D|u32.f64 W, D}",
    "cvt.{rni|rzi|rmi|rpi}.{f32.f32 F, F|ftz.f32.f32 F, F|f64.f64 D, D}",
    "cvt.rn.{f32.s32 F, W|f32.u32 F, W|f32.s16 F, H|f32.u8 F, W|f64.s32 D, W|f64.u32 D, W}",
    "cvt.{f64.f32 D, F|rn.f32.f64 F, D|sat.f32.f32 F, F|ftz.sat.f32.f32 F, F}",
};

struct Transfer {
  const char* form;
  uint32_t size;
};
constexpr std::array<Transfer, 10> kTransfers{
    {{"{u8|s8} W", 1},
     {"{u16|s16} W", 2},
     {"v2.u8 [%h0, %h1]", 2},
     {"{u32 W|f32 F}", 4},
     {"{u32 W|f32 F}", 4},
     {"{v4.s8 [%r0, %r1, %r2, %r3]|v2.s16 [%r2, %r3]}", 4},
     {"{u64 L|f64 D}", 8},
     {"{v2.f32 [%f0, %f1]|v4.u16 [%r0, %r1, %r2, %r3]}", 8},
     {"v4.u32 [%r0, %r1, %r2, %r3]", 16},
     {"v2.u64 [%rd0, %rd1]", 16}}};

// The buffer has a row of inputs for each register, then what kernels may use, then the results.
constexpr uint32_t kMostThreads = 512;
constexpr uint32_t kRowBytes = 8 * kMostThreads;
constexpr uint32_t kRegisters = 4;  // Of each kind.
constexpr std::string_view kKinds = "HWLFDP";
constexpr uint32_t kInputBytes = kKinds.size() * kRegisters * kRowBytes;
constexpr uint32_t kScratchBytes = 1 << 15;
constexpr uint32_t kSharedBytes = 1 << 14;

class KernelWriter {
 public:
  explicit KernelWriter(uint32_t seed) : random_(seed) {}

  uint32_t below(uint32_t bound) { return random_() % bound; }

  std::string body() {
    text_ << ".reg .b16 %h<4>; .reg .f32 %f<4>; .reg .f64 %d<4>; .reg .b32 %c, %x, %left;\n"
          << ".reg .b64 %a, %row; .reg .pred %go; .shared .align 16 .b8 tile[" << kSharedBytes
          << "];\nmad.wide.u32 %row, %i, 8, %buffer; and.b32 %c, %i, 63;\n";
    for_each_register([&](char kind, const std::string& name, uint32_t offset) {
      const std::string place = ", [%row+" + std::to_string(offset) + "];\n";
      if (kind != 'P') text_ << "ld.global." << type_of(kind) << " " << name << place;
      if (kind == 'P')
        text_ << "ld.global.u8 %x" << place << "setp.lt.u32 " << name << ", %x, 128;\n";
    });
    for (uint32_t part = 0, parts = 1 + below(3); part < parts; ++part) write_part(part);
    for_each_register([&](char kind, const std::string& name, uint32_t offset) {
      if (kind == 'P') text_ << "selp.u32 %x, 1, 0, " << name << ";\n";
      text_ << "st.global." << type_of(kind) << " [%row+" << kInputBytes + kScratchBytes + offset
            << "], " << (kind == 'P' ? "%x" : name) << ";\n";
    });
    return text_.str();
  }

  // Odd values make compiled code give up, so most kernels get few or none.
  Words buffer() {
    constexpr std::array<uint64_t, 12> kOdd{
        0,    1,         0x8000'0000,    0x7f80'0000,         0xffc0'1234, 0x007f'0001,
        ~0UL, 1UL << 63, 0x7ff0UL << 48, 0x7ff4'5678UL << 32, 0x7f7f'ffff, 0xc317'0000};
    const uint32_t one_in = std::array{~0U, ~0U, 500U, 4U}[below(4)];
    const float lowest = below(2) == 0 ? 0.01F : -40;
    Words words((2 * kInputBytes + kScratchBytes) / 4);
    for (uint32_t offset = 0; offset < kInputBytes + kScratchBytes; offset += 8) {
      const char kind = kKinds[offset / kRowBytes / kRegisters % kKinds.size()];
      const double number = lowest + 80.0 * random_() / 0x1p32;
      uint64_t bits = (uint64_t{random_()} << 32 | random_()) >> (lowest > 0 ? 1 : 0);
      if (kind == 'W' && lowest > 0) bits = 1 + (bits >> (33 + below(30)));
      if (kind == 'F') bits = std::bit_cast<uint32_t>(static_cast<float>(number));
      if (kind == 'D') bits = std::bit_cast<uint64_t>(number);
      if (below(one_in) == 0) bits = kOdd[below(kOdd.size())];
      words[offset / 4] = bits;
      words[offset / 4 + 1] = bits >> 32;
    }
    return words;
  }

 private:
  static std::string type_of(char kind) {
    return std::array{"b16", "b32", "b64", "f32", "f64", "b32"}[kKinds.find(kind)];
  }
  static std::string name_of(char kind, uint32_t number) {
    return std::array{"%h", "%r", "%rd", "%f", "%d", "%p"}[kKinds.find(kind)] +
           std::to_string(number);
  }

  template <typename Visit>
  static void for_each_register(Visit visit) {
    for (uint32_t row = 0; row < kKinds.size() * kRegisters; ++row) {
      const char kind = kKinds[row / kRegisters];
      visit(kind, name_of(kind, row % kRegisters), row * kRowBytes);
    }
  }

  std::string filled(std::string form) {
    for (size_t open = form.find('{'); open != std::string::npos; open = form.find('{')) {
      const size_t length = form.find('}') - open;
      std::istringstream list(form.substr(open + 1, length - 1));
      std::vector<std::string> choices;
      for (std::string choice; std::getline(list, choice, '|');) choices.push_back(choice);
      form.replace(open, length + 1, choices[below(choices.size())]);
    }
    std::string text;
    for (const char letter : form) {
      if (kKinds.find(letter) != std::string::npos) {
        text += name_of(letter, below(kRegisters));
      } else if (letter == 'C') {
        text += std::to_string(below(70));
      } else {
        text += letter == '[' ? '{' : letter == ']' ? '}' : letter;
      }
    }
    return text;
  }

  // Leaves in %a the address of an element, by one of the shapes that compiled code tells apart.
  void write_address(const std::string& space, uint32_t size) {
    text_ << filled(
                 "{mov.u32 %x, %t|mov.u32 %x, %t|mov.u32 %x, %b|shr.u32 %x, %t, 4|"
                 "xor.b32 %x, %t, 1|and.b32 %x, W, 511|sub.u32 %x, 600, %t}")
          << ";\n";
    if (space == "global" || (space.empty() && below(2) == 0)) {
      text_ << "mul.wide." << filled("{s|u}32 %a, %x, ") << size << "; add.s64 %a, %buffer, %a;\n";
      if (below(2) == 0) text_ << "or.b64 %a, %a, 0;\n";
      base_ = kInputBytes;
      return;
    }
    text_ << "mov.u64 %a, tile; mad.wide.u32 %a, %x, " << size << ", %a;\n";
    if (space.empty()) text_ << "cvta.shared.u64 %a, %a;\n";
    base_ = 0;
  }

  void write_access(bool may_write) {
    const uint32_t kind = may_write ? below(5) : 0;
    const Transfer transfer = kind == 4 ? Transfer{"", 4} : kTransfers[below(kTransfers.size())];
    const std::string space = filled("{global|global|shared||}");
    const std::string dotted = space.empty() ? "." : "." + space + ".";
    write_address(space, transfer.size);
    for (uint32_t count = 1 + below(3); count > 0; --count) {
      uint32_t offset = base_ + transfer.size * below(40);
      if (below(100) == 0)
        offset +=
            below(2) == 0 ? 1 : (base_ == 0 ? kSharedBytes : kInputBytes + kScratchBytes) - 512;
      const std::string place = "[%a+" + std::to_string(offset) + "]";
      const std::string form = filled(transfer.form);
      const size_t gap = form.find(' ');
      if (kind == 4) {
        text_ << "red" << dotted << filled("{add.u32|and.b32|or.b32|xor.b32} ") << place
              << filled(", {W|1}");
      } else if (kind < 2) {
        text_ << "ld" << dotted << form << ", " << place;
      } else {
        text_ << "st" << dotted << form.substr(0, gap) << " " << place << "," << form.substr(gap);
      }
      text_ << ";\n";
    }
  }

  // Straight code for all lanes or for some, or a loop that each lane leaves in its own time.
  void write_part(uint32_t number) {
    const std::string label = "part" + std::to_string(number);
    const uint32_t kind = below(4);
    const bool loops = kind >= 2;
    if (kind == 1) text_ << filled("{|setp.lt.u32 %p0, %t, 37;\n}@P bra ") << label << "_end;\n";
    if (loops) text_ << filled("and.b32 %left, W, 7;\n") << label << ":\n";
    for (uint32_t count = 1 + below(loops ? 3 : 12); count > 0; --count) {
      if (below(4) == 0) {
        write_access(kind != 3);
      } else {
        text_ << filled(below(8) == 0 ? "@P " : "") << filled(kForms[below(kForms.size())])
              << ";\n";
      }
      if (loops && below(6) == 0) text_ << filled("@P bra ") << label << "_end;\n";
    }
    if (loops)
      text_ << "sub.s32 %left, %left, 1; setp.gt.s32 %go, %left, 0; @%go bra " << label << ";\n";
    text_ << label << "_end:\n";
  }

  std::mt19937 random_;
  std::ostringstream text_;
  uint32_t base_ = 0;
};

std::string described(const Fault& fault) {
  return std::to_string(static_cast<int>(fault.kind)) + " in thread " +
         std::to_string(fault.thread.thread) + " of block " + std::to_string(fault.thread.block) +
         " at " + std::to_string(fault.access ? fault.access->address : 0) + "\n";
}

// The faults of a launch, or else nothing.
std::string run(Rig& rig, uint32_t blocks, uint32_t threads, Monitor* monitor) {
  Launch& launch = rig.prepare(blocks, threads);
  if (monitor != nullptr) launch.monitor({&monitor, 1});
  std::string faults = rig.resume() == Launch::Status::Failed ? described(launch.fault()) : "";
  for (const Fault& warning : launch.warnings()) faults += described(warning);
  return faults;
}

TEST(Compile, RandomKernelsGiveTheHandlersBitsAndFaults) {
  if (compile::policy() < compile::Policy::Vectors) GTEST_SKIP() << "they are too short to get hot";
  const char* wanted = std::getenv("WARPGLASS_TEST_KERNELS");
  const uint32_t kernels = wanted == nullptr ? 150 : std::stoul(wanted);
  uint32_t finished = 0;
  for (uint32_t seed = 0; seed < kernels; ++seed) {
    KernelWriter writer(seed);
    const std::string body = writer.body();
    const Words buffer = writer.buffer();
    const uint32_t threads = std::array{32, 50, 256, 288}[writer.below(4)];
    const uint32_t blocks = std::min(kMostThreads / threads, 3U);
    Bystander bystander;
    Rig handled(body, buffer);
    Rig compiled(body, buffer);
    SCOPED_TRACE("seed " + std::to_string(seed) + ", " + std::to_string(threads) + " threads\n" +
                 body);
    ASSERT_EQ(run(compiled, blocks, threads, nullptr), run(handled, blocks, threads, &bystander));
    if (handled.launch->has_failed()) {
      ASSERT_NE(handled.launch->fault().kind, Fault::Kind::Unsupported)
          << handled.launch->fault().detail;
      continue;
    }
    ++finished;
    const auto [own, right] = std::ranges::mismatch(compiled.buffer, handled.buffer);
    ASSERT_TRUE(own == compiled.buffer.end()) << std::hex << *own << " for " << *right << std::dec
                                              << " at byte " << 4 * (own - compiled.buffer.begin());
  }
  EXPECT_GT(finished, kernels * 3 / 4);
}

// The loop is hot long before its accesses change shape, and then stray.
TEST(Compile, AHotLoopThatChangesItsWaysGivesTheSameSumsAndFault) {
  const std::string body = R"(
    mov.u32 %r1, 0; mov.u32 %r2, 0;
    again:
      shr.u32 %r3, %r1, 10; add.u32 %r3, %r3, 1; mad.lo.u32 %r3, %r3, %t, 256;
      mad.wide.u32 %rd1, %r3, 4, %buffer; ld.global.u32 %r4, [%rd1];
      add.u32 %r2, %r2, %r4; st.global.u32 [%own], %r2;
      add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 5000; @%p1 bra again;)";
  const Words buffer = words_from(1400, [](uint32_t i) { return i * i; });
  Bystander bystander;
  Rig handled(body, buffer);
  Rig compiled(body, buffer);
  const std::string faults = run(handled, 1, 256, &bystander);
  EXPECT_NE(faults, "");
  EXPECT_EQ(run(compiled, 1, 256, nullptr), faults);
  EXPECT_EQ(compiled.buffer, handled.buffer);
}

}  // namespace
}  // namespace wg::engine
