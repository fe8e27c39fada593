// The real gdbserver, which controls the program's host threads.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "debug/remote/packet_stream.h"
#include "debug/remote/thread_name.h"

namespace wg::debug {

// The thread of a stop reply, or of one of its fields such as "fork".
[[nodiscard]] std::optional<ThreadName> thread_in(std::string_view stop, std::string_view field);

// Methods throw InputError if gdbserver has gone.
class HostServer {
 public:
  // gdbserver ends when the calling thread does, and takes the program with it.
  explicit HostServer(const std::string& gdbserver);
  ~HostServer();

  [[nodiscard]] int descriptor() const { return stream_->descriptor(); }
  void send(std::string_view packet);
  [[nodiscard]] std::string receive();
  [[nodiscard]] std::string ask(std::string_view packet);
  // What gdbserver has printed since the last call.
  [[nodiscard]] std::string take_log();

  void resume(const std::string& packet);
  // The reply to resume(), once there is one.
  [[nodiscard]] std::optional<std::string> try_stop();
  void interrupt();
  // Stops a resumed process without its noticing. If it had just stopped for a reason of its own,
  // this is that stop's reply.
  [[nodiscard]] std::optional<std::string> halt(int pid);

 private:
  template <class Action>
  auto guarded(Action action);
  bool is_our_halt(std::string_view stop);

  int pid_ = -1;
  wire::Descriptor log_;
  int64_t log_read_ = 0;
  std::optional<PacketStream> stream_;
  std::string last_resume_;
  int halted_pid_ = 0;  // That has been sent a SIGSTOP which has not been reported yet.
};

}  // namespace wg::debug
