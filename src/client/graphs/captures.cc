#include "client/graphs/captures.h"

#include <algorithm>

#include "client/handles.h"

namespace wg::client::graphs {
namespace {

constexpr const char* kInvalidated = "an earlier error has invalidated the capture";
constexpr const char* kCapturedEvent = "the event was last recorded in a capturing stream";
constexpr const char* kEventOfEndedCapture =
    "the event was last recorded in a capture that is over";

void insist(bool holds, Capture& capture, cudaError_t error, const char* why) {
  capture.is_invalidated |= !holds;
  require(holds, error, why);
}

// The error that invalidated the capture has been shown to a checker, and this one would repeat it.
void check_valid(const Capture& capture) {
  if (!capture.is_invalidated) return;
  throw wire::Refusal{cudaErrorStreamCaptureInvalidated, {wire::Grounds::Kind::Told, kInvalidated}};
}

}  // namespace

Captures& captures() {
  static auto* const instance = new Captures;
  return *instance;
}

void Frontier::add(std::span<const Link> more) {
  std::set<const Node*> present;
  for (const Link& link : nodes) present.insert(link.node);
  for (const Link& link : more) {
    if (present.insert(link.node).second) nodes.push_back(link);
  }
}

void Captures::join(wire::Handle stream, Frontier frontier) {
  streams_[stream] = {std::move(frontier),
                      (handles().settings(stream).flags & cudaStreamNonBlocking) == 0};
}

void Captures::begin(wire::Handle stream, cudaStreamCaptureMode mode, Graph* graph,
                     std::vector<Link> dependencies) {
  require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed, "the mode is unknown");
  require(!wire::is_legacy(stream), cudaErrorStreamCaptureUnsupported,
          "the legacy default stream cannot capture; create a stream");
  require(find(stream) == nullptr, cudaErrorIllegalState, "the stream is capturing already");
  require(graph == nullptr || !graph->is_capturing, cudaErrorIllegalState,
          "another stream is capturing to the graph");
  Frontier frontier{std::make_shared<Capture>(
      Capture{++last_id_, graph != nullptr ? graph->shared_from_this() : std::make_shared<Graph>(),
              graph == nullptr, stream, mode, std::this_thread::get_id()})};
  frontier.add(dependencies);
  frontier.capture->graph->is_capturing = true;
  join(stream, std::move(frontier));
  capture::has_ever_begun = true;
}

bool Captures::is_joined(const Capture& capture) const {
  std::vector<Link> to_visit = streams_.at(capture.origin).nodes;
  to_visit.insert(to_visit.end(), capture.let_go.begin(), capture.let_go.end());
  std::set<const Node*> reached;
  while (!to_visit.empty()) {
    const Node* node = to_visit.back().node;
    to_visit.pop_back();
    if (!reached.insert(node).second) continue;
    to_visit.insert(to_visit.end(), node->dependencies.begin(), node->dependencies.end());
  }
  const auto are_reached = [&](const std::vector<Link>& links) {
    return std::ranges::all_of(links,
                               [&](const Link& link) { return reached.contains(link.node); });
  };
  return are_reached(capture.of_destroyed_streams) &&
         std::ranges::all_of(streams_, [&](const auto& each) {
           return each.second.capture.get() != &capture || are_reached(each.second.nodes);
         });
}

// The caller holds the capture.
std::shared_ptr<Graph> Captures::close(Capture& capture) {
  std::erase_if(streams_, [&](const auto& each) { return each.second.capture.get() == &capture; });
  capture.graph->is_capturing = false;
  return std::move(capture.graph);
}

cudaGraph_t Captures::end(wire::Handle stream) {
  require(find(stream) != nullptr, cudaErrorIllegalState, "the stream is not capturing");
  const std::shared_ptr<Capture> capture = find(stream)->capture;
  insist(capture->origin == stream, *capture, cudaErrorStreamCaptureUnmatched,
         "the capture began in another stream, and has to end there");
  const bool is_whole = is_joined(*capture);
  std::shared_ptr<Graph> graph = close(*capture);
  require(capture->mode == cudaStreamCaptureModeRelaxed ||
              capture->thread == std::this_thread::get_id(),
          cudaErrorStreamCaptureWrongThread,
          "the capture began in another thread, and its mode is not relaxed");
  check_valid(*capture);
  require(is_whole, cudaErrorStreamCaptureUnjoined,
          "another stream has captured work that this one has not waited for; record an event "
          "there, and call cudaStreamWaitEvent here");
  return capture->owns_graph ? hand_over(std::move(graph)) : graph->handle();
}

CapturingStream* Captures::find(wire::Handle stream) {
  const auto found = streams_.find(stream);
  return found == streams_.end() ? nullptr : &found->second;
}

CapturingStream* Captures::active(wire::Handle stream) {
  CapturingStream* found = find(stream);
  if (found != nullptr) check_valid(*found->capture);
  return found;
}

bool Captures::is_held_up(wire::Handle stream) const {
  return wire::is_legacy(stream) && std::ranges::any_of(streams_, [&](const auto& each) {
           return each.second.is_blocking && wire::device_of(each.first) == wire::device_of(stream);
         });
}

bool Captures::wait(wire::Handle event, wire::Handle stream) {
  CapturingStream* waiting = active(stream);
  const auto found = events_.find(event);
  if (found == events_.end()) {
    if (waiting == nullptr) return false;
    insist(!session().call(wire::WasRecorded{event}), *waiting->capture,
           cudaErrorStreamCaptureIsolation,
           "the event was recorded outside the capture; wait with cudaEventWaitExternal");
    return true;
  }
  const Frontier& recorded = found->second;
  Capture& capture = *recorded.capture;
  if (waiting != nullptr && waiting->capture != recorded.capture) {
    capture.is_invalidated = true;
    const bool is_over = capture.graph == nullptr;
    insist(false, *waiting->capture, is_over ? cudaErrorInvalidValue : cudaErrorStreamCaptureMerge,
           "the event was recorded in another capture");
  }
  require(capture.graph != nullptr, kEventOfEndedCapture);
  check_valid(capture);
  insist(!wire::is_legacy(stream), capture, cudaErrorStreamCaptureImplicit,
         "the legacy default stream cannot join a capture");
  if (waiting != nullptr) {
    waiting->add(recorded.nodes);
  } else {
    join(stream, recorded);
  }
  return true;
}

template <class Pick>
void Captures::invalidate(Pick pick, cudaError_t error, const char* why) {
  bool is_any = false;
  for (auto& [handle, stream] : streams_) {
    if (pick(handle, stream)) is_any = stream.capture->is_invalidated = true;
  }
  require(!is_any, error, why);
}

void Captures::forbid(wire::Handle stream) {
  if (const CapturingStream* capturing = active(stream)) {
    insist(false, *capturing->capture, cudaErrorStreamCaptureUnsupported,
           "the stream is capturing, and a graph cannot hold this call");
  }
  if (!wire::is_legacy(stream)) return;
  invalidate(
      [&](wire::Handle other, const CapturingStream& each) {
        return each.is_blocking && wire::device_of(other) == wire::device_of(stream);
      },
      cudaErrorStreamCaptureImplicit,
      "the legacy default stream would have to wait for a stream that is capturing");
}

void Captures::forbid_all() {
  invalidate([](wire::Handle stream,
                const CapturingStream&) { return wire::device_of(stream) == current_device; },
             cudaErrorStreamCaptureUnsupported, "a stream of the device is capturing");
}

void Captures::check_unsafe_call(cudaStreamCaptureMode threads_mode) {
  if (threads_mode == cudaStreamCaptureModeRelaxed) return;
  invalidate(
      [&](wire::Handle, const CapturingStream& stream) {
        const Capture& capture = *stream.capture;
        if (capture.thread == std::this_thread::get_id()) {
          return capture.mode != cudaStreamCaptureModeRelaxed;
        }
        return capture.mode == cudaStreamCaptureModeGlobal &&
               threads_mode == cudaStreamCaptureModeGlobal;
      },
      cudaErrorStreamCaptureUnsupported,
      "a stream is capturing, and its graph would not repeat this call; make it before the "
      "capture, or use cudaStreamCaptureModeRelaxed");
}

void Captures::check_event(wire::Handle event, bool invalidates) {
  const auto found = events_.find(event);
  if (found == events_.end()) return;
  Capture& capture = *found->second.capture;
  require(capture.graph != nullptr, kEventOfEndedCapture);
  capture.is_invalidated |= invalidates;
  require(false, cudaErrorCapturedEvent, kCapturedEvent);
}

void Captures::forget_stream(wire::Handle stream) {
  const auto gone = streams_.extract(stream);
  if (gone.empty()) return;
  const auto& [capture, nodes] = static_cast<const Frontier&>(gone.mapped());
  capture->of_destroyed_streams.insert(capture->of_destroyed_streams.end(), nodes.begin(),
                                       nodes.end());
  if (capture->origin == stream) close(*capture);
}

void Captures::forget_all() {
  std::vector<wire::Handle> doomed;
  for (const auto& [stream, state] : streams_) {
    if (wire::device_of(stream) == current_device) doomed.push_back(stream);
  }
  for (const wire::Handle stream : doomed) forget_stream(stream);
}

}  // namespace wg::client::graphs
