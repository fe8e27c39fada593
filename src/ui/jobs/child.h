// One process that the server starts, with all that it starts in turn.
//
// It gets a terminal of its own, so that its output comes line by line, its input can be typed, and
// ssh can ask for a password. It runs under `warpglass --kept`, so that no process outlives it,
// even if the server is killed. Make it on a thread that outlives it. The methods are thread-safe.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <thread>

#include "ui/options.h"
#include "wire/socket.h"

namespace wg::ui {

class Child {
 public:
  using Hear = std::function<void(std::string_view)>;

  static constexpr int kSignalled = 128;
  static constexpr std::chrono::seconds kTimeToEnd{2};

  // The functions are called on one thread of the child's own.
  struct Plan {
    Words words;
    Path folder;
    Hear hear_terminal;
    Hear hear_pipe;  // If there is one, standard input and output are pipes.
    std::function<void()> on_end;
    Words variables;  // NAME=VALUE, in place of ours.
  };

  // Throws InputError.
  Child(const Path& warpglass, Plan plan);
  ~Child();

  [[nodiscard]] const std::string& terminal_name() const { return terminal_name_; }
  // Throws Refusal if the terminal cannot take it.
  void type(std::string_view text, bool is_end);
  void send(std::string_view bytes);
  void close_pipe();
  // As Ctrl-C.
  void interrupt();
  // Asks it to end, and kills it if it does not.
  void end();
  // Unless it has ended by then.
  void kill_after(std::chrono::seconds time = kTimeToEnd);
  // The exit status, or kSignalled and the signal, once all output has been heard. Only for the
  // thread that made it.
  int wait();

 private:
  void listen();
  void signal(int number);

  const Plan plan_;
  wire::Descriptor terminal_;
  std::string terminal_name_;
  wire::Descriptor input_;
  wire::Descriptor output_;
  std::mutex mutex_;
  pid_t pid_ = 0;  // 0 once it has been waited for.
  int status_ = 0;
  using Clock = std::chrono::steady_clock;
  std::atomic<Clock::time_point> deadline_ = Clock::time_point::max();
  std::thread listener_;
};

}  // namespace wg::ui
