#include "cli/progress_line.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <thread>

#include "cli/terminal.h"
#include "report/function_name.h"
#include "report/wording.h"

namespace wg::cli {
namespace {

constexpr std::chrono::seconds kQuietTime{2};
constexpr std::chrono::milliseconds kTick{250};
constexpr size_t kUsualColumns = 80;

constexpr const char* kEraseBelow = "\033[J";
// Down and up, which scrolls if the cursor is on the last row. Then: save it, and go below it.
constexpr const char* kGoBelow = "\033D\033M\0337\033D\r";
constexpr const char* kGoBack = "\0338";

size_t columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col
                                                                          : kUsualColumns;
}

// A terminal that is not our own has no foreground to be out of.
bool is_in_background() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

struct ProgressLine::Ticker {
  explicit Ticker(ProgressLine& line)
      : thread([this, &line](const std::stop_token& stop) {
          std::unique_lock lock(line.mutex_);
          while (!waker.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) {
            line.tick();
          }
          line.erase();
        }) {}

  std::condition_variable_any waker;
  std::jthread thread;
};

ProgressLine::ProgressLine() {
  if (is_capable_terminal(STDERR_FILENO)) ticker_ = std::make_unique<Ticker>(*this);
}

ProgressLine::~ProgressLine() = default;

void ProgressLine::stop() { ticker_.reset(); }

void ProgressLine::begin_launch(std::string_view kernel, uint64_t blocks) {
  if (!ticker_) return;
  const std::lock_guard lock(mutex_);
  kernel_ = kernel;
  launch_start_ = Clock::now();
  ++launches_;
  finished_ = 0;
  blocks_ = blocks;
}

void ProgressLine::note_blocks(uint64_t finished) {
  if (!ticker_ || finished_.fetch_add(finished) + finished < blocks_) return;
  // The program may print next. After a short launch, though, it is more likely to launch again.
  const std::lock_guard lock(mutex_);
  if (Clock::now() - launch_start_ > kTick) erase();
}

std::unique_lock<std::mutex> ProgressLine::hide() {
  std::unique_lock lock(mutex_);
  erase();
  return lock;
}

void ProgressLine::tick() {
  const Clock::time_point now = Clock::now();
  const bool is_busy = finished_ < blocks_ || (launches_ != 0 && now - launch_start_ < kTick);
  if (now - start_ < kQuietTime || !is_busy || is_in_background()) return erase();
  const std::string line = report::printable(text().substr(0, columns() - 1));
  std::fputs(fmt::format("{}{}{}{}", kEraseBelow, kGoBelow, line, kGoBack).c_str(), stderr);
  is_drawn_ = true;
}

std::string ProgressLine::text() const {
  const auto seconds = (Clock::now() - start_) / std::chrono::seconds(1);
  return fmt::format("warpglass: {}:{:02}  launch {}, {} of {} blocks done, in {}()", seconds / 60,
                     seconds % 60, launches_, std::min(finished_.load(), blocks_.load()),
                     blocks_.load(), report::short_function_name(kernel_));
}

void ProgressLine::erase() {
  if (is_drawn_) std::fputs(kEraseBelow, stderr);
  is_drawn_ = false;
}

}  // namespace wg::cli
