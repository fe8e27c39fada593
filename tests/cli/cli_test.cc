#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "cli/program_cache.h"
#include "cli/words.h"
#include "disk/scratch_folder.h"
#include "error/error.h"

namespace wg::cli {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

TEST(SplitWords, QuotesAsAShellDoes) {
  EXPECT_THAT(split_words("  -O2\t-I'my dir' \"a \\\"b\\\" \\c\" x\\ y '' '\\'"),
              ElementsAre("-O2", "-Imy dir", "a \"b\" \\c", "x y", "", "\\"));
  EXPECT_THAT(split_words(" "), ElementsAre());
}

TEST(SplitWords, ExpandsNothing) {
  EXPECT_THAT(split_words("$HOME ~ * `id`"), ElementsAre("$HOME", "~", "*", "`id`"));
}

TEST(SplitWords, RefusesAnOpenQuote) { EXPECT_THROW((void)split_words("-I'a"), InputError); }

TEST(Prerequisites, ReadsSeveralRules) {
  EXPECT_THAT(prerequisites("a b.o : a\\ b.cu \\\n    /x/h\\ :\\ i.h \\\n    g.h\n"
                            "c.o : c.cu \\\n    g.h\n"),
              ElementsAre("/x/h : i.h", "a b.cu", "c.cu", "g.h"));
}

class CacheTest : public testing::Test {
 public:
  // Stores a program of 1,000 bytes.
  fs::path store(const std::string& recipe) {
    const disk::ScratchFolder scratch(cache.folder(), "XDG_CACHE_HOME");
    const fs::path made = scratch.path() / "made";
    fs::create_directory(made);
    std::ofstream(made / "program") << std::string(1000, 'x');
    return cache.store(recipe, {input}, ProgramCache::digest({input}), made);
  }

  const disk::ScratchFolder home;
  const std::string input = home.path() / "input.cu";
  const ProgramCache cache{home.path() / "cache", 2900};
};

TEST_F(CacheTest, FindsAProgramByItsInputsContents) {
  std::ofstream(input) << "one";
  const fs::path stored = store("recipe");
  EXPECT_EQ(cache.find("recipe"), stored);
  EXPECT_EQ(cache.find("another recipe"), std::nullopt);
  std::ofstream(input) << "two";
  EXPECT_EQ(cache.find("recipe"), std::nullopt);
  std::ofstream(input) << "one";
  EXPECT_EQ(cache.find("recipe"), stored);
  fs::remove(input);
  EXPECT_EQ(cache.find("recipe"), std::nullopt);
}

TEST_F(CacheTest, RemovesWhatWasUsedLongestAgo) {
  store("first");
  store("second");
  ASSERT_TRUE(cache.find("first"));
  store("third");
  EXPECT_TRUE(cache.find("first"));
  EXPECT_FALSE(cache.find("second"));
  EXPECT_TRUE(cache.find("third"));
}

TEST_F(CacheTest, IsPrivate) {
  EXPECT_EQ(fs::status(cache.folder()).permissions(), fs::perms::owner_all);
  fs::permissions(cache.folder(), fs::perms::all);
  EXPECT_THROW(ProgramCache{cache.folder()}, InputError);
}

}  // namespace
}  // namespace wg::cli
