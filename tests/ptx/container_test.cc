#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <lz4.h>
#include <rapidcheck.h>
#include <zstd.h>

#include <cstring>
#include <fstream>
#include <string>
#include <tuple>
#include <vector>

#include "ptx/device_code.h"
#include "tests/ptx/listing.h"

namespace wg::ptx {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint64_t kLz4 = 0x2000;
constexpr uint64_t kZstd = 0x8000;
constexpr size_t kVersionField = 16 + 26;
constexpr size_t kUnpackedField = 16 + 56;

const std::string kText = R"(.version 9.0 .target sm_80 .address_size 64
.extern .func (.param .b32 r) f(.param .b64 p);
.global .u64 t[2][2] = {{f, 1 + 2 * 3}, {generic(t)+8}};
.entry k(.param .u64 a) .maxntid 32 {
  .reg .b32 %r<4>; .reg .b64 x; .reg .pred p, q; .reg .v2 .f32 v; .shared .b8 s[8];
  .loc 1 2 3, function_name S, inlined_at 1 1 1
L: ld.param.u64 x, [a]; ld.v2.f32 v, [x+8]; mul.f32 %r0, v.x, 2.5; sub.f32 %r1, v.y, %r0;
  @!p setp.lt.or.f32 p|q, %r1, 0f3F800000, q; mov.b64 {%r2, _}, x; bar.red.or.pred p, 0, q;
  { .param .b64 u; call (%r3), f, (u); } shfl.sync.up.b32 %r0|p, %r1, 1, 0, -1;
  T: .branchtargets L, M; brx.idx %tid.x, T; vadd4.u32.u32.u32 %r0.b1, %r1.b0123, %r2, 0;
M: atom.cas.b32 %r0, [s], 1, 2; cp.async.ca.shared.global [s+4], [x], 4; @p bra L;
}
.file 1 "a.cu"
.section .debug_str { S: .b8 102, 0 })";

template <typename T>
void put(std::string& bytes, size_t offset, T value) {
  std::memcpy(&bytes[offset], &value, sizeof value);
}

std::string compressed(const std::string& text, uint64_t flags) {
  if (flags == 0) return text;
  std::string packed(2 * text.size() + 100, '\0');
  packed.resize(flags == kZstd
                    ? ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1)
                    : LZ4_compress_default(text.data(), packed.data(), text.size(), packed.size()));
  return packed;
}

std::string ptx_entry(const std::string& text, uint32_t architecture, uint64_t flags = 0) {
  const std::string payload = compressed(text, flags);
  std::string entry = std::string(64, '\0') + payload + std::string(8 - payload.size() % 8, '\0');
  put<uint16_t>(entry, 0, 1);
  put<uint32_t>(entry, 4, 64);
  put<uint64_t>(entry, 8, entry.size() - 64);
  put<uint32_t>(entry, 16, flags == 0 ? 0 : payload.size());
  put<uint16_t>(entry, 26, 9);
  put(entry, 28, architecture);
  put(entry, 40, flags);
  put<uint64_t>(entry, 56, flags == 0 ? 0 : text.size());
  return entry;
}

std::string fat_binary(const std::string& entries) {
  std::string header(16, '\0');
  put<uint64_t>(header, 0, 0x0010'0001'BA55ED50);
  put<uint64_t>(header, 8, entries.size());
  return header + entries;
}

Container view(const std::string& bytes) { return std::as_bytes(std::span(bytes)); }

// Does all that a run could do with the container.
std::string container_error(const std::string& bytes, uint32_t architecture = 90) {
  return error_of([&] {
    const Container group[] = {view(bytes)};
    const auto module = load(group, architecture, "./app");
    for (ir::FunctionId id = 0; id < module->functions().size(); ++id) {
      listing(*module, module->function(id));
    }
    std::ignore = kernel_registers(group, architecture, "child");
  });
}

TEST(FatBinary, GivesTheNewestPtxThatCanRun) {
  const std::string bytes = fat_binary(ptx_entry("for 80", 80, kZstd) + ptx_entry("for 100", 100) +
                                       ptx_entry("for 75", 75, kLz4));
  EXPECT_THAT(list_contents(view(bytes)).ptx_architectures, ElementsAre(75, 80, 100));
  EXPECT_EQ(extract_ptx(view(bytes), 120)->text, "for 100");
  EXPECT_EQ(extract_ptx(view(bytes), 90)->text, "for 80");
  EXPECT_EQ(extract_ptx(view(bytes), 75)->text, "for 75");
  EXPECT_FALSE(extract_ptx(view(bytes), 70));
  EXPECT_EQ(trim(view(bytes + "more")).size(), bytes.size());
}

TEST(FatBinary, RefusalsGiveTheCauseAndTheFix) {
  const std::string good = fat_binary(ptx_entry(kText, 80, kZstd));
  EXPECT_EQ(container_error(good), "");
  EXPECT_THAT(container_error(good, 75),
              AllOf(HasSubstr("./app holds PTX for compute_80 only"), HasSubstr("--arch sm_80")));
  std::string newer = good;
  put<uint16_t>(newer, kVersionField, 10);
  EXPECT_THAT(container_error(newer), HasSubstr("./app: the PTX is of version 10.0"));
  std::string huge = good;
  put<uint64_t>(huge, kUnpackedField, uint64_t{1} << 40);
  EXPECT_THAT(container_error(huge), HasSubstr("the limit is 1073741824"));
  put<uint64_t>(huge, kUnpackedField, uint64_t{1} << 29);
  EXPECT_THAT(container_error(huge), HasSubstr("not of the size that it states"));
}

TEST(FatBinary, EveryCutIsRefused) {
  const std::string whole = fat_binary(ptx_entry(kText, 80, kLz4));
  for (size_t size = 0; size < whole.size(); ++size) {
    ASSERT_THAT(container_error(whole.substr(0, size)), HasSubstr("cut short or damaged")) << size;
  }
}

TEST(Programs, RelocatableCodeIsOneGroupWithoutTheDeviceRuntime) {
  const DeviceCode code = find_device_code(PROGRAMS "linked.bin");
  ASSERT_EQ(code.groups.size(), 1);
  for (const uint32_t architecture : {90, 121}) {
    const auto module = load(code.groups[0], architecture, "linked");
    EXPECT_EQ(module->units().size(), 2);
    EXPECT_EQ(module->unit_of_function(module->find_function("parent").value()), 0);
    EXPECT_EQ(module->unit_of_function(module->find_function("scaled").value()), 1);
  }
  EXPECT_GT(kernel_registers(code.groups[0], 90, "child").value(), 4);
  EXPECT_FALSE(kernel_registers(code.groups[0], 90, "absent"));
  EXPECT_THAT(error_of([&] { check_runnable(code.groups[0], 80, "linked"); }),
              HasSubstr("compute_90 only"));
}

TEST(Programs, ASharedLibraryKeepsItsDebugInformation) {
  const DeviceCode code = find_device_code(PROGRAMS "library.bin");
  ASSERT_EQ(code.groups.size(), 1);
  const auto module = load(code.groups[0], 90, "library");
  EXPECT_TRUE(module->units()[0].has_debug_info);
  EXPECT_THAT(module->files(0).at(1), testing::EndsWith("callee.cu"));
}

TEST(Programs, MachineCodeRunsOnlyIfItKeepsItsPtx) {
  const DeviceCode bare = find_device_code(PROGRAMS "machine.bin");
  EXPECT_EQ(error_of([&] { check_runnable(bare.groups.at(0), 90, "./app"); }),
            "./app holds machine code for sm_80 only, and the software GPU runs PTX.\n"
            "  Add `-gencode arch=compute_80,code=compute_80` (or `-lineinfo`) to nvcc.");
  const DeviceCode with_lines = find_device_code(PROGRAMS "lines.bin");
  const auto module = load(with_lines.groups.at(0), 90, "./app");
  EXPECT_THAT(listing(*module, module->function(module->find_function("child").value())),
              HasSubstr("= scaled"));
}

TEST(Programs, OtherFilesHaveNoDeviceCodeOrAreRefused) {
  EXPECT_TRUE(find_device_code("/proc/self/exe").groups.empty());
  EXPECT_TRUE(find_device_code(PROGRAMS).groups.empty());
  EXPECT_THAT(error_of([] { std::ignore = find_device_code(PROGRAMS "absent"); }),
              HasSubstr("No such file"));
  std::string start(5000, '\0');
  std::ifstream(PROGRAMS "linked.bin").read(start.data(), start.size());
  std::ofstream(PROGRAMS "cut.bin") << start;
  EXPECT_THAT(error_of([] { std::ignore = find_device_code(PROGRAMS "cut.bin"); }),
              HasSubstr("cut short"));
}

// Any other exception, or a crash, fails these two.
using Edits = std::vector<std::pair<uint32_t, uint32_t>>;

Edits any_edits() {
  return *rc::gen::resize(100, rc::gen::container<Edits>(rc::gen::arbitrary<Edits::value_type>()));
}

void expect_result_or_plain_error(const std::string& bytes) {
  const std::string error = container_error(bytes);
  RC_ASSERT(error.empty() || error.find(".\n  ") != std::string::npos);
}

TEST(Damage, ToTextGivesAResultOrAnError) {
  for (size_t size = 0; size < kText.size(); ++size) {
    expect_result_or_plain_error(fat_binary(ptx_entry(kText.substr(0, size), 80)));
  }
  EXPECT_TRUE(rc::check([] {
    for (const auto& [at, how] : any_edits()) {
      const std::string piece = kText.substr(how / 64 % kText.size(), how % 8);
      std::string text = kText;
      text.replace(at % text.size(), how / 8 % 8, piece);
      expect_result_or_plain_error(fat_binary(ptx_entry(text, 80)));
    }
  }));
}

TEST(Damage, ToContainersGivesAResultOrAnError) {
  const DeviceCode code = find_device_code(PROGRAMS "lines.bin");
  const Container cubin = code.groups.at(0).at(0);
  const std::string originals[] = {
      fat_binary(ptx_entry(kText, 80, kZstd)), fat_binary(ptx_entry(kText, 80, kLz4)),
      std::string(reinterpret_cast<const char*>(cubin.data()), cubin.size())};
  EXPECT_TRUE(rc::check([&] {
    for (const auto& [at, how] : any_edits()) {
      std::string bytes = originals[how / 512 % 3];
      // Half of the edits hit the headers.
      bytes[at % (how / 256 % 2 == 0 ? bytes.size() : 200)] = static_cast<char>(how);
      expect_result_or_plain_error(bytes);
    }
  }));
}

}  // namespace
}  // namespace wg::ptx
