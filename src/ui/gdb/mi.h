// Talks to gdb through its machine interface: sends commands, and sorts what comes back into their
// replies, stops and text. Thread-safe.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>

#include "ui/json.h"

namespace wg::ui {

struct MiRecord {
  uint64_t token = 0;
  char sign = 0;     // One of ^*+=~@&, or 0 for a line that is not MI.
  std::string text;  // The record's class, such as "done", or else what was printed.
  Json results = Json::object();
};

[[nodiscard]] MiRecord parse_mi(std::string_view line);
// As an argument of a command.
[[nodiscard]] std::string mi_quoted(std::string_view text);

class MiLink {
 public:
  struct Reply {
    std::optional<std::string> error;
    Json results;
    std::string text;
  };
  struct Stop {
    Json record;
    std::string text;  // What was printed since the program was resumed.
  };
  // All but `send` are called from hear().
  struct Ends {
    std::function<void(std::string_view)> send;
    std::function<void(std::string_view)> print;  // What belongs to no reply.
    std::function<void()> on_resume;
  };

  explicit MiLink(Ends ends) : ends_(std::move(ends)) {}

  // For all that gdb writes, and then for its end.
  void hear(std::string_view bytes);
  void close();

  // One at a time. Throws Refusal if gdb has gone.
  Reply ask(const std::string& command);
  // For a command that a late Ctrl-C must not break off.
  Reply insist(const std::string& command);
  // Whether Ctrl-C has anything to act on: the program, or a command that is taking long.
  [[nodiscard]] bool is_busy() const;
  // Whether it ceases to be so within that time, if only for a moment.
  [[nodiscard]] bool await_rest(std::chrono::milliseconds time);
  // From when the program is resumed until its stop has been taken.
  [[nodiscard]] bool is_running() const;
  // False if gdb has gone.
  [[nodiscard]] bool await_stop();
  [[nodiscard]] std::optional<Stop> take_stop();

 private:
  void take(MiRecord record);

  const Ends ends_;
  std::string unfinished_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool is_closed_ = false;
  bool has_lost_program_ = false;
  bool is_running_ = false;
  bool is_asking_ = false;
  std::chrono::steady_clock::time_point asked_at_;
  uint64_t token_ = 0;
  uint64_t stops_ = 0;
  Reply reply_;
  std::string printed_;
  std::optional<Stop> stop_;
};

}  // namespace wg::ui
