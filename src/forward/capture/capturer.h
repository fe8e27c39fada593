// Saves launches of the processes of one run.
//
// A chosen launch first runs on the software GPU and leaves no trace, which shows what memory it
// touches. Nobody knows that a launch will fail, so for those all that their arguments lead to is
// copied beforehand.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "device/server.h"
#include "forward/capture/choices.h"
#include "forward/hooks.h"

namespace wg::forward {

class Capturer {
 public:
  struct Options {
    CaptureChoices choices;
    uint32_t workers = 1;
    std::function<void(std::string_view)> tell_user;
    // Under a checker: how many errors it has found so far.
    std::function<uint64_t()> count_errors;
  };

  // Throws InputError if the folder cannot be written to.
  explicit Capturer(Options options);

  // They go outside all others, and may not outlive this.
  [[nodiscard]] std::unique_ptr<Hooks> hooks_for(Process& process);
  // Once the program has ended: tells the user if no launch was one of those chosen.
  void finish() const;

 private:
  class ProcessHooks;

  const Options options_;
  device::Server server_;
  std::atomic<bool> has_picked_ = false;
};

}  // namespace wg::forward
