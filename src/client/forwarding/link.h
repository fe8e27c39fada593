// The forwarder's side of the talk with Warpglass. If Warpglass goes, the program runs on by
// itself.
#pragma once

#include <functional>

#include "client/forwarding/entry.h"

namespace wg::client::forwarding {

// Those with which the process was started.
[[nodiscard]] fwd::Interests first_interests();
// Whether Warpglass is to hear of such a call. This is also what notices a debugger that attaches.
[[nodiscard]] bool is_wanted(fwd::Interests interest);
// Once CUDA has started.
void introduce_process();

// `make` makes the call that an encoded event describes, and encodes the event again.
struct Exchange {
  uint8_t kind = 0;  // Its index in fwd::Event.
  wire::Bytes event;
  std::function<wire::Error(wire::Bytes&)> make;
};
[[nodiscard]] wire::Error exchange(fwd::Caller caller, Exchange& exchange);
[[nodiscard]] fwd::Caller caller_of(std::string_view symbol);

template <class Event, class Make>
wire::Error offer(fwd::Caller caller, Event& event, Make make) {
  Exchange talk{.kind = static_cast<uint8_t>(fwd::Event(std::in_place_type<Event>).index()),
                .make = [&](wire::Bytes& bytes) {
                  auto changed = wire::Decoder(bytes).read<Event>();
                  const wire::Error error = make(changed);
                  bytes.clear();
                  wire::encode(changed, bytes);
                  return error;
                }};
  wire::encode(event, talk.event);
  const wire::Error error = exchange(std::move(caller), talk);
  event = wire::Decoder(talk.event).read<Event>();
  return error;
}

// Lets Warpglass stand around the call, if it wants to. `make` makes it as the event says, and
// fills in the event's results.
template <class Event, class Make>
wire::Error offer(const Invocation& call, Event& event, Make make) {
  if (!is_wanted(call.entry.treatment->interest)) return make(event);
  return offer(caller_of(call.entry.symbol), event, make);
}

// For a call that cannot be changed.
template <class Event>
wire::Error offer(const Invocation& call, Event event) {
  return offer(call, event, [&](Event&) { return call.pass(); });
}

// For what has already happened.
template <class Event>
void tell(fwd::Caller caller, Event event) {
  (void)offer(std::move(caller), event, [](Event&) { return 0; });
}
inline void tell(const Invocation& call, fwd::Failure failure) {
  tell(caller_of(call.entry.symbol), std::move(failure));
}

}  // namespace wg::client::forwarding
