// The software GPU takes PTX that NVIDIA's assembler would not, so twins go through that too.
#include "instrument/twin.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "ptx/ptx.h"

namespace wg::instrument {
namespace {

constexpr std::string_view kThroughPointer = "_Z15through_pointerPi";
constexpr std::string_view kRecursive = "_Z9recursivePi";

const ptx::LinkedModule& scenes() {
  static const std::shared_ptr<const ptx::LinkedModule> module = [] {
    std::stringstream text;
    text << std::ifstream(FOLDER "scenes.ptx").rdbuf();
    return ptx::link({{text.str()}});
  }();
  return *module;
}

Twin twin_of(std::string_view kernel, Plan plan) {
  plan.address_of = [](uint32_t index) { return 0x7f00'0000'0000 + index * 0x1000; };
  return Instrumenter(scenes()).twin_of(scenes().find_function(kernel).value(), plan);
}

bool assembles(const std::string& name, const Twin& twin) {
  const std::string path = FOLDER + name + ".ptx";
  std::ofstream(path) << twin.text;
  const std::string command = "'" NVCC "' -arch=sm_90 -cubin -o /dev/null '" + path + "'";
  return std::system(command.c_str()) == 0;  // NOLINT(bugprone-command-processor)
}

TEST(Twin, AssemblesForEveryKernel) {
  for (const ir::FunctionEntry& function : scenes().functions()) {
    if (!function.is_kernel || function.name == kThroughPointer || function.name == kRecursive)
      continue;
    EXPECT_TRUE(assembles("all", twin_of(function.name, {.pointers = {0, 8}}))) << function.name;
  }
}

TEST(Twin, AssemblesInEveryForm) {
  constexpr std::string_view kKernel = "_Z7callersPKiPiii";
  EXPECT_TRUE(assembles("form", twin_of(kKernel, {.checks_memory_only = true})));
  EXPECT_TRUE(assembles("form", twin_of(kKernel, {.has_no_slots = true})));
  EXPECT_TRUE(assembles("form", twin_of(kKernel, {.reports_in_line = true, .registers = 32})));
}

TEST(Twin, LooksUpOnlyPointersOfUnknownOrigin) {
  const Twin rooted = twin_of("_Z6gatherPKiPii", {.pointers = {0, 8}});
  EXPECT_EQ(rooted.pointers, (std::vector<uint32_t>{0, 8}));
  EXPECT_FALSE(rooted.needs_table);
  EXPECT_TRUE(twin_of("_Z6gatherPKiPii", {.pointers = {8}}).needs_table);
  EXPECT_TRUE(twin_of("_Z13through_tablePKPil", {.pointers = {0}}).needs_table);
}

TEST(Twin, RefusesCallsThroughPointersAndRecursion) {
  EXPECT_THROW((void)twin_of(kThroughPointer, {}), NoTwin);
  EXPECT_THROW((void)twin_of(kRecursive, {}), NoTwin);
}

}  // namespace
}  // namespace wg::instrument
