#include <gtest/gtest.h>

#include <string>
#include <thread>

#include "ir/module.h"

namespace wg::ir {
namespace {

std::string repeated(std::string_view text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

// `p<T, T>`, where T is that again, for up to 35 levels. It has to be a name's first part.
std::string doubling_type(size_t levels) {
  std::string type = "1pI" + repeated("S_I", levels - 1) + "iiE";
  for (size_t level = 1; level < levels; ++level) {
    type += std::string("S") + "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[level - 1] + "_E";
  }
  return type;
}

TEST(Demangle, GivesWhatTheProgrammerWrote) {
  EXPECT_EQ(demangle("_ZN5image5scaleILi3EEEvPf"), "void image::scale<3>(float*)");
  EXPECT_EQ(demangle("_Z1f" + doubling_type(2)), "f(p<p<int, int>, p<int, int> >)");
  for (const char* name : {"f", "", "_Z", "_Z9short"}) EXPECT_EQ(demangle(name), name);
}

TEST(Demangle, TakesNamesAsLongAsATemplateLibrarys) {
  EXPECT_EQ(demangle("_Z1f" + repeated("9parameter", 800)),
            "f(" + repeated("parameter, ", 799) + "parameter)");
}

TEST(Demangle, LeavesANameThatGrowsTooLarge) {
  EXPECT_GT(demangle("_Z1f" + doubling_type(16)).size(), 400'000U);
  const std::string name = "_Z1f" + doubling_type(35);
  EXPECT_EQ(demangle(name), name);
}

// All of a pack's pattern is searched before any of it is printed.
TEST(Demangle, LeavesANameThatTakesTooLong) {
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "ThreadSanitizer holds a signal back until the demangler returns";
#endif
#endif
  const std::string name = "_Z1fDp" + doubling_type(35);
  std::thread([&] {
    EXPECT_EQ(demangle(name), name);
    EXPECT_EQ(demangle(name + "i"), name + "i");
    EXPECT_EQ(demangle("_Z1fv"), "f()");
  }).join();
}

TEST(Demangle, LeavesANameThatWouldOverflowTheStack) {
  for (const std::string& name :
       {"_Z1f" + repeated("P", 8000) + "i", "_Z1f" + repeated("P", 1'000'000) + "i",
        "_Z1fIiEv" + repeated("1aIRT_E", 1100)}) {
    EXPECT_EQ(demangle(name), name);
  }
}

}  // namespace
}  // namespace wg::ir
