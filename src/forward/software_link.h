// A client's end of the software GPU's socket, for one thread at a time.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <utility>

#include "wire/forwarded.h"
#include "wire/frame.h"
#include "wire/messages.h"
#include "wire/socket.h"

namespace wg::forward {

// Methods throw wire::Refusal if the device turns a request down, and InputError if it has gone.
class SoftwareLink {
 public:
  // The device presents that architecture, and leaves room for a real GPU's addresses.
  SoftwareLink(wire::Descriptor socket, uint32_t architecture);

  template <class Request>
  typename Request::Reply call(const Request& request, wire::CallId origin = wire::kNoCall) {
    send(request, ++last_ticket_, origin);
    return wire::Decoder(receive()).read<typename Request::Reply>();
  }

  // For the requests that a checker or a profiler has to place in the program.
  [[nodiscard]] wire::CallId describe(const wire::DescribeCall& call);

  void launch(wire::Handle kernel, const wire::forwarded::Shape& shape, wire::Bytes arguments,
              wire::CallId origin);
  // The launch is abandoned at the limit, or if the other end of the socket `asker` goes, and the
  // result is then false. Its fault is a Refusal.
  bool wait(std::optional<std::chrono::milliseconds> limit, int asker = -1);
  [[nodiscard]] wire::Output take_output() { return std::exchange(output_, {}); }

  // By offset in the store. They go round any protection of the device's pages.
  void read(uint64_t offset, std::span<std::byte> into) const;
  [[nodiscard]] bool write(uint64_t offset, std::span<const std::byte> from) const;
  void discard(uint64_t offset, uint64_t size) const;

 private:
  template <class Request>
  void send(const Request& request, wire::Ticket ticket, wire::CallId origin = wire::kNoCall) {
    send_frame(wire::make_frame(
        ticket, [&](wire::Bytes& body) { wire::encode_alternative<wire::Request>(request, body); },
        origin));
  }
  void send_frame(const wire::Bytes& frame);
  // What follows the Outcome. Valid until the next.
  std::span<const std::byte> receive();

  wire::Descriptor socket_;
  wire::Descriptors descriptors_;
  wire::FrameReader reader_;
  wire::Ticket last_ticket_ = wire::kNoTicket;
  wire::CallId last_call_ = wire::kNoCall;
  bool wants_calls_ = false;
  wire::Output output_;
};

}  // namespace wg::forward
