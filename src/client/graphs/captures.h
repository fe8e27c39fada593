// The captures that are under way, and the streams and events that have become part of them.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "client/graphs/graph.h"

namespace wg::client::graphs {

struct Capture {
  unsigned long long id = 0;
  std::shared_ptr<Graph> graph;  // Null once it has ended.
  bool owns_graph = true;
  wire::Handle origin = 0;
  cudaStreamCaptureMode mode{};
  std::thread::id thread;
  bool is_invalidated = false;
  std::vector<Link> of_destroyed_streams;  // The origin has to come to depend on these too.
  std::vector<Link> let_go;                // The program has taken these from a stream.
};

// Where a stream or an event stands in a capture.
struct Frontier {
  std::shared_ptr<Capture> capture;
  std::vector<Link> nodes;  // The next node depends on these.

  void add(std::span<const Link> more);
};

struct CapturingStream : Frontier {
  bool is_blocking = false;
  // What the program was last told.
  std::vector<cudaGraphNode_t> shown_nodes;
  std::vector<cudaGraphEdgeData> shown_edges;
};

// Under the graphs' lock. Methods throw wire::Refusal.
class Captures {
 public:
  // With no graph it makes one.
  void begin(wire::Handle stream, cudaStreamCaptureMode mode, Graph* graph,
             std::vector<Link> dependencies);
  [[nodiscard]] cudaGraph_t end(wire::Handle stream);

  // Null if it is not capturing.
  [[nodiscard]] CapturingStream* find(wire::Handle stream);
  // The same, but it throws if the capture has been invalidated.
  [[nodiscard]] CapturingStream* active(wire::Handle stream);
  // Whether it is the legacy stream, and would have to wait for a stream that is capturing.
  [[nodiscard]] bool is_held_up(wire::Handle stream) const;

  void record(wire::Handle event, const CapturingStream& stream) { events_[event] = stream; }
  // False if neither is part of a capture.
  [[nodiscard]] bool wait(wire::Handle event, wire::Handle stream);

  void forbid(wire::Handle stream);
  void forbid_all();
  void check_unsafe_call(cudaStreamCaptureMode threads_mode);
  void check_event(wire::Handle event, bool invalidates);
  void forget_stream(wire::Handle stream);
  void forget_event(wire::Handle event) { events_.erase(event); }
  void forget_all();

 private:
  void join(wire::Handle stream, Frontier frontier);
  [[nodiscard]] bool is_joined(const Capture& capture) const;
  std::shared_ptr<Graph> close(Capture& capture);
  // Invalidates the captures of the streams that it picks, and then throws if there was one.
  template <class Pick>
  void invalidate(Pick pick, cudaError_t error, const char* why);

  unsigned long long last_id_ = 0;
  std::map<wire::Handle, CapturingStream> streams_;
  std::map<wire::Handle, Frontier> events_;  // Those last recorded in a capture.
};

Captures& captures();

}  // namespace wg::client::graphs
