#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <tuple>
#include <vector>

#include "tests/ptx/listing.h"

namespace wg::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const ir::Variable& variable(const LinkedModule& module, std::string_view name) {
  return module.variables()[module.find_variable(name).value()];
}

const ir::Function& function(const LinkedModule& module, std::string_view name) {
  return module.function(module.find_function(name).value());
}

std::vector<int> first_bytes(const LinkedModule& module, std::string_view name) {
  std::vector<int> bytes;
  for (const std::byte byte : variable(module, name).initial)
    bytes.push_back(static_cast<int>(byte));
  return bytes;
}

// Links one unit and reads all its functions.
std::string error_in(const std::string& text) {
  return error_of([&] {
    const auto module = link_texts({text});
    for (ir::FunctionId id = 0; id < module->functions().size(); ++id) {
      std::ignore = module->function(id);
    }
  });
}

TEST(Variables, HaveTheirFirstValues) {
  const auto module = link_texts({R"(
      .global .align 8 .s8 rows[3][2] = {{1}, {-2, 3}};
      .const .u16 unsized[][2] = {{1, 2}, {3}}, second = 0xFF00(0x1234);
      .global .attribute(.managed) .v2 .f32 pair = {1.0, 0f40000000};)"});
  EXPECT_THAT(first_bytes(*module, "rows"), ElementsAre(1, 0, 254, 3));
  EXPECT_EQ(variable(*module, "rows").size, 6);
  EXPECT_EQ(variable(*module, "rows").alignment, 8);
  EXPECT_THAT(first_bytes(*module, "unsized"), ElementsAre(1, 0, 2, 0, 3, 0));
  EXPECT_EQ(variable(*module, "unsized").size, 8);
  EXPECT_THAT(first_bytes(*module, "second"), ElementsAre(0x12, 0));
  EXPECT_EQ(variable(*module, "second").space, ir::Space::Constant);
  EXPECT_THAT(first_bytes(*module, "pair"), ElementsAre(0, 0, 0x80, 0x3f, 0, 0, 0, 0x40));
  EXPECT_TRUE(variable(*module, "pair").is_managed);
}

TEST(Variables, AddressesBecomeRelocations) {
  const auto module = link_texts({R"(
      .func method();
      .global .u32 target[4];
      .global .u64 table[3] = {0, method, generic(target)+4};
      .global .u8 packed[2] = {7, 0xFF00(generic(target)+8)};
      .func method() { ret; })"});
  const auto fields = [](const ir::Relocation& r) {
    return std::tuple(r.offset, r.target, r.first_byte, r.bytes);
  };
  ir::Operand target = *module->find_symbol(0, "target");
  const auto& table = variable(*module, "table").relocations;
  ASSERT_EQ(table.size(), 2);
  EXPECT_EQ(fields(table[0]), std::tuple(8, *module->find_symbol(0, "method"), 0, 8));
  target.value = 4;
  EXPECT_EQ(fields(table[1]), std::tuple(16, target, 0, 8));
  target.value = 8;
  EXPECT_EQ(fields(variable(*module, "packed").relocations.at(0)), std::tuple(1, target, 1, 1));
}

TEST(Variables, ThoseOfFunctionsAreHoistedAndKeptApart) {
  const auto module = link_texts({R"(
      .func f() { .reg .b64 x; .const .u8 t = 1; .global .u64 at = t; ld.const.u8 x, [t]; }
      .func g() { .reg .b64 x; /* .global */ .const .u8 t = 2; ld.const.u8 x, [t]; })"});
  ASSERT_EQ(module->variables().size(), 3);
  EXPECT_EQ(module->variables()[1].relocations.at(0).target.index, 0);
  const uint32_t used = function(*module, "g").body[0].sources[0].index;
  EXPECT_THAT(module->variables()[used].initial, ElementsAre(std::byte{2}));
}

TEST(Linking, JoinsUnitsAndKeepsPrivateNamesApart) {
  const auto module = link_texts({R"(
      .extern .func outer(); .extern .global .u32 count; .extern .shared .align 4 .b8 pool[];
      .weak .func both() { exit; } .weak .func soft() { exit; } .func own() { exit; }
      .common .global .u32 room[1];)",
                                  R"(
      .visible .global .u32 count; .extern .shared .align 16 .b8 pool[];
      .visible .func outer() { trap; } .visible .func both() { trap; } .weak .func soft() { trap; }
      .func own() { trap; } .visible .func twin(); .alias twin, own;
      .common .global .u32 room[2];)"});
  for (const char* name : {"outer", "count", "pool", "both", "soft", "room"}) {
    EXPECT_EQ(module->find_symbol(0, name).value(), module->find_symbol(1, name).value()) << name;
  }
  EXPECT_NE(module->find_symbol(0, "own"), module->find_symbol(1, "own"));
  EXPECT_EQ(module->find_function("twin"), module->find_symbol(1, "own")->index);
  EXPECT_EQ(module->unit_of_function(*module->find_function("both")), 1);
  EXPECT_EQ(module->unit_of_function(*module->find_function("soft")), 0);
  EXPECT_EQ(module->unit_of_variable(*module->find_variable("count")), 1);
  EXPECT_EQ(variable(*module, "room").size, 8);
  EXPECT_TRUE(variable(*module, "pool").is_dynamic);
  EXPECT_EQ(variable(*module, "pool").alignment, 16);
  EXPECT_THAT(error_of([] {
                link_texts({".visible .func f() {}", ".visible .func f() {}"});
              }),
              HasSubstr("defines `f` twice"));
}

TEST(Functions, AnExternalOneHasItsParameters) {
  const std::string declaration =
      ".extern .func (.param .b32 r) serve(.param .b8 a, .param .b64 b);";
  const auto module = link_texts({declaration, declaration});
  ASSERT_EQ(module->functions().size(), 1);
  EXPECT_TRUE(module->functions()[0].is_external);
  const ir::Function& serve = module->function(0);
  EXPECT_TRUE(serve.body.empty());
  EXPECT_EQ(serve.variables[serve.parameters.at(1)].size, 8);
  EXPECT_EQ(serve.variables[serve.results.at(0)].space, ir::Space::Local);
}

TEST(Functions, AKernelHasItsArgumentsAndBounds) {
  const auto module = link_texts({R"(
      .entry k(.param .u8 a, .param .u64 .ptr .global .align 1 b, .param .align 16 .b8 c[20])
          .maxntid 64, 2 .reqntid 32, 4 .minnctapersm 2 {}
      .entry clustered() .blocksareclusters {}
      .func variadic(.param .b8 rest[]) {})"});
  const ir::Function& kernel = function(*module, "k");
  EXPECT_EQ(kernel.variables[kernel.parameters.at(1)].offset, 8);
  EXPECT_EQ(kernel.variables[kernel.parameters.at(2)].offset, 16);
  EXPECT_EQ(kernel.argument_bytes, 36);
  EXPECT_EQ(kernel.max_threads, 128);
  EXPECT_THAT(kernel.required_threads, ElementsAre(32, 4, 1));
  EXPECT_EQ(listing(*module, function(*module, "clustered")), "unsupported; return");
  EXPECT_EQ(listing(*module, function(*module, "variadic")), "unsupported; return");
}

TEST(Functions, KnowTheirSourceLines) {
  const auto module =
      link_texts({".entry k() {\r\n .loc 1 10 3\r\n"
                  ".loc 2 20 5, function_name $s+1, inlined_at 1 10 3\r\n"
                  ".loc 2 30 7, function_name $s, inlined_at 2 20 5\r\n"
                  "$begin: ret; // }\r\n $end: }\r\n"
                  R"(.file 1 "/my {caf\303\251}/\"a\".cu", 12, 34
      .file 2 "/include", 0, 0
      .section .debug_str { $s: .b8 102, 103, 0 })"});
  const ir::Function& kernel = module->function(0);
  const ir::SourceLocation& inner = kernel.locations.at(kernel.body[0].location);
  EXPECT_EQ(std::tuple(inner.line, inner.column, inner.inlined_function), std::tuple(30, 7, "fg"));
  const ir::SourceLocation& middle = kernel.locations.at(inner.inlined_at);
  EXPECT_EQ(middle.inlined_function, "g");
  const ir::SourceLocation& outer = kernel.locations.at(middle.inlined_at);
  EXPECT_EQ(outer.file, "/my {café}/\"a\".cu");
  EXPECT_EQ(outer.inlined_at, ir::kNoLocation);
  EXPECT_EQ(std::pair(kernel.labels.at(1).name, kernel.labels[1].instruction),
            std::pair(std::string_view("$end"), 1U));
  EXPECT_EQ(module->sections(0)[0].text, " $s: .b8 102, 103, 0 ");
}

TEST(BadText, DamageFailsOnlyItsFunctionAndNamesItsLine) {
  const auto module = link_texts({".entry good() { ret; }\n.entry bad() {\nret }"});
  EXPECT_EQ(listing(*module, function(*module, "good")), "return");
  EXPECT_THAT(error_of([&] { function(*module, "bad"); }), HasSubstr("line 3: expected"));
}

TEST(BadText, IsRefusedWithItsCause) {
  const std::pair<std::string, const char*> cases[] = {
      {".entry k() { ret;", "`{` is never closed"},
      {"/* open", "comment is never closed"},
      {".global .u8 a[2] = {1, 2, 3};", "more values"},
      {".global .u8 a[][0] = {{1}};", "more values"},
      {".global .u64 a = missing;", "`missing` is not defined"},
      {".global .u32 a = 1 / 0;", "`/` has no value"},
      {".global .u64 a = 99999999999999999999;", "expected a number"},
      {".global .align 3 .u8 a;", "power of two"},
      {".global .u8 a[4000000000][4000000000];", "limit"},
      {".global .u8 a[2][999999999] = {{1}, {1}};", "limit"},
      {".entry k() { .reg .b32 %r<4000000000>; }", "at most 16777216"},
      {".entry k() { .local .b8 a[2000000000]; }", "limit"},
      {".entry k() {" + std::string(5000, '{') + std::string(5001, '}'), "nest more than 200"},
      {".global .u8 a = " + std::string(100000, '('), "nests more than 200"},
      {".entry k() { L: L: }", "defined twice"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(error_in(text), HasSubstr(cause)) << text.substr(0, 60);
  }
}

TEST(BadText, ANewerVersionIsRefusedWithTheFix) {
  EXPECT_EQ(error_of([] { std::ignore = link({{".version 9.1"}}); }), "");
  EXPECT_THAT(error_of([] { std::ignore = link({{".version 9.10 .novel"}}); }),
              testing::AllOf(HasSubstr("version 9.10"), HasSubstr("CUDA 13.2 or older")));
}

}  // namespace
}  // namespace wg::ptx
