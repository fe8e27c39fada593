// The socket to one thread of the program's.
#pragma once

#include <poll.h>

#include <optional>
#include <span>

#include "forward/driver.h"
#include "wire/frame.h"
#include "wire/socket.h"
#include "wire/spinner.h"

namespace wg::forward {

// Not thread-safe. Methods throw ProcessGone and wire::Malformed.
class Conversation {
 public:
  explicit Conversation(int socket) : socket_(socket) {}

  template <class Command>
  void tell(const Command& command) {
    const wire::Bytes frame = wire::make_frame(wire::kNoTicket, [&](wire::Bytes& body) {
      wire::encode_alternative<wire::forwarded::Command>(command, body);
    });
    if (!wire::send_all(socket_, frame)) throw ProcessGone{};
  }

  template <class Command>
  wire::forwarded::Answer ask(const Command& command) {
    tell(command);
    return wire::Decoder(receive()).read<wire::forwarded::Answer>();
  }

  // Valid until the next call.
  [[nodiscard]] std::span<const std::byte> receive() {
    while (true) {
      if (const std::optional<wire::Frame> frame = reader_.next()) return frame->body;
      pollfd input{socket_, POLLIN};
      spinner_.spin_until([&] { return poll(&input, 1, 0) > 0; });
      if (!reader_.fill(socket_)) throw ProcessGone{};
    }
  }

  [[nodiscard]] int socket() const { return socket_; }

 private:
  int socket_;
  wire::FrameReader reader_;
  wire::Spinner spinner_;
};

}  // namespace wg::forward
