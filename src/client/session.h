// This process's connection to the device. It opens at the first call that needs it, and is never
// destroyed, since programs call CUDA from their own destructors.
#pragma once

#include <atomic>
#include <functional>

#include "client/channel.h"
#include "client/current_device.h"
#include "client/graphs/capture.h"
#include "client/stopwatch.h"
#include "client/witness.h"
#include "wire/messages.h"

namespace wg::client {

// Runs on the library's own thread, with the stream's error if it has one.
using HostCall = std::function<void(wire::Error)>;
// The same, with all that the device says.
using Errand = std::function<void(const wire::HostCallDue&)>;

using wire::kIsOneOf;

// The requests whose place a checker may have to show, or whose work a profiler times.
template <class Request>
inline constexpr bool kNamesItsCall =
    kIsOneOf<Request, wire::Allocate, wire::AllocateFromPool, wire::RegisterHost, wire::Free,
             wire::FreeInOrder, wire::CloseMemory, wire::Reset, wire::Copy, wire::Fill, wire::Write,
             wire::CreateTexture, wire::DestroyTexture, wire::UnmapRange, wire::SetRangeAccess,
             wire::Borrow, wire::Launch, wire::LaunchGraph, wire::UseValue>;

// Thread-safe.
class Session {
 public:
  Session(wire::Descriptor socket, wire::Descriptors descriptors);

  // Waits for the reply. Throws wire::Refusal if it is an error.
  template <class Request>
  typename Request::Reply call(const Request& request) {
    capture::screen(request);
    const wire::Ticket ticket = ++last_ticket_;
    send(request, ticket, witnessed(request));
    const wire::Bytes body = channel_.receive(ticket);
    wire::Decoder decoder(body);
    const auto outcome = decoder.read<wire::Outcome>();
    absorb(outcome);
    if (outcome.error != 0) throw wire::Refusal{outcome.error, outcome.grounds};
    return decoder.read<typename Request::Reply>();
  }

  // For a request that is known to be good. Should it fail, the next synchronisation says so.
  template <class Request>
  void post(const Request& request) {
    if (needs_reply(request)) return call(request), void();
    wire::require_no(sticky_error_);
    capture::screen(request);
    send(request, wire::kNoTicket, witnessed(request));
    if (++posts_ % kPostsBetweenPaces == 0) call(wire::Pace{});
  }

  // For one of wire/notes.h. It neither waits nor fails.
  template <class Note>
  void note(const Note& note, wire::CallId call = wire::kNoCall) {
    send(note, wire::kNoTicket, call);
  }

  void add_host_call(wire::Handle stream, HostCall host_call);
  void resume(uint64_t task);
  // Other processes will act on what this one says that it has done, so the device must have heard.
  void begin_sharing() { is_sharing_ = true; }
  // For a request that asks for a host call. It runs once, unless it is discarded.
  [[nodiscard]] static uint64_t token_for(Errand errand);
  static void discard_token(uint64_t token);

  [[nodiscard]] const wire::DeviceDescription& device() const { return device_; }
  [[nodiscard]] const wire::Descriptors& descriptors() const { return descriptors_; }
  [[nodiscard]] bool is_device_address(wire::Address address) const {
    return address >= device_.addresses_begin && address < device_.addresses_end;
  }

 private:
  friend Session& session();
  static constexpr uint64_t kPostsBetweenPaces = 512;

  // For what mixes devices, which the device may turn down, and what other processes may wait for.
  template <class Request>
  [[nodiscard]] bool needs_reply(const Request& request) const {
    if constexpr (std::is_same_v<Request, wire::Launch>) {
      return wire::device_of(request.kernel) != wire::device_of(request.stream);
    } else if constexpr (kIsOneOf<Request, wire::RecordEvent, wire::WaitEvent>) {
      return is_sharing_ || wire::device_of(request.event) != wire::device_of(request.stream);
    } else {
      return is_sharing_ && kIsOneOf<Request, wire::Copy, wire::Fill, wire::Write>;
    }
  }

  template <class Request>
  static wire::CallId witnessed(const Request& request) {
    if constexpr (!kNamesItsCall<Request>) return wire::kNoCall;
    if (const wire::CallId timed = stopwatch::call()) return timed;
    const wire::CallId call = witness::call();
    if constexpr (requires { witness::on_work(request, call); }) witness::on_work(request, call);
    return call;
  }

  template <class Request>
  void send(const Request& request, wire::Ticket ticket, wire::CallId call) {
    channel_.send(wire::make_frame(
        ticket, [&](wire::Bytes& body) { wire::encode_alternative<wire::Request>(request, body); },
        call, current_device));
  }

  void start();
  void absorb(const wire::Outcome& outcome);
  [[noreturn]] void run_host_calls();

  Channel channel_;
  wire::Descriptors descriptors_;
  wire::DeviceDescription device_;
  std::atomic<wire::Ticket> last_ticket_ = wire::kNoTicket;
  std::atomic<bool> is_sharing_ = false;
  std::atomic<uint64_t> posts_ = 0;
  std::atomic<wire::Error> sticky_error_ = 0;
};

// Throws wire::Refusal where CUDA may not be used: in a child forked since it was first used, and
// inside a host function.
Session& session();

}  // namespace wg::client
