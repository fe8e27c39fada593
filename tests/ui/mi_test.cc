#include "ui/gdb/mi.h"

#include <gtest/gtest.h>

namespace wg::ui {
namespace {

TEST(MiLink, AProgramThatIsLostWithNoStopHasEnded) {
  MiLink link(
      {.send = [](std::string_view) {}, .print = [](std::string_view) {}, .on_resume = [] {}});
  link.hear("*running,thread-id=\"all\"\n=thread-group-exited,id=\"i1\"\n");
  ASSERT_TRUE(link.await_stop());
  EXPECT_EQ(link.take_stop().value_or(MiLink::Stop{}).record["reason"], "exited-signalled");
}

}  // namespace
}  // namespace wg::ui
