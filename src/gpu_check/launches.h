// Starts each launch as its twin, and collects what the twins have found.
#pragma once

#include <map>

#include "gpu_check/findings.h"
#include "gpu_check/host_watch.h"
#include "gpu_check/second_look.h"

namespace wg::gpu_check {

class Launches {
 public:
  Launches(Stage& stage, forward::Process& process, Objects& objects, Streams& streams,
           HostWatch& host);

  // That of the current context. Throws forward::DriverError.
  [[nodiscard]] Workspace& workspace_of(forward::Call& call);

  // Makes the call.
  wire::Error launch(forward::Call& call, forward::Launch& launch, const HostCall& origin);
  // graph_launches.cc
  void reset_graph(uint64_t executable, bool is_whole);
  void fit_node(forward::Call& call, forward::GraphKernel& node);
  // After the call has succeeded.
  void launch_graph(forward::Call& call, const forward::Order& order, const HostCall& origin);

  // For a copy to the host, whose bytes had better not be computed from undefined ones.
  void expect_arrival(const device::Transfer& copy);
  // Reports what has been found so far. It waits for nothing.
  void collect(forward::Call& call);
  [[nodiscard]] const Findings& findings() const { return findings_; }

  void unload(forward::Call& call, uint64_t image) { twins_.unload(call, image); }
  void forget_stream(forward::Call& call, forward::Stream stream);
  // A host function counts as a wait, though the stream may not have come so far yet.
  void distrust_waits() { are_waits_true_ = false; }
  // The current context's work has all been waited for.
  void tidy(forward::Call& call);
  void before_end(forward::Call& call, uint64_t context, bool is_sure);
  void end_context(uint64_t context);
  void wait_at_exit(forward::Call& call);
  void end();

 private:
  struct Context {
    Workspace workspace;
    int32_t device = 0;
    std::map<uint32_t, OpenLaunch> launches;
    std::set<forward::Stream> streams;  // Those that they are in.
    // Some may be in streams that cannot be asked about: destroyed ones, or other threads' own.
    bool has_hidden_streams = false;
  };

  struct GraphNode {
    std::string kernel;
    std::string why_not;  // Why it has no twin, if so.
    uint64_t context = 0;
    uint32_t number = 0;  // The same at each launch.
    OpenLaunch launch;
  };

  struct Graph {
    bool is_whole = false;  // It can run no other kernels.
    std::map<uint64_t, GraphNode> nodes;
  };

  [[nodiscard]] Twins::Fitted fit(forward::Call& call, const forward::Launch& launch,
                                  uint32_t number);
  // Proceeds with the twin in the kernel's place. If that fails, `fitted` says why it has none.
  void start_twin(forward::Call& call, forward::Launch& launch, Twins::Fitted& fitted);
  void open(Context& context, uint32_t number, OpenLaunch launch, forward::Stream stream);
  wire::Error launch_natively(forward::Call& call, const forward::Launch& launch,
                              const HostCall& origin, const std::string& why);
  void look_again(forward::Call& call, const forward::Launch& launch, OpenLaunch& open);
  void collect(forward::Call& call, uint64_t handle, Context& context);
  void close(Context& context, bool is_all);
  void check_arrivals(forward::Call& call);
  // Gives up on kernels that run for long.
  void wait_and_collect(forward::Call& call, uint64_t handle, Context& context);

  Stage& stage_;
  Objects& objects_;
  Streams& streams_;
  HostWatch& host_;
  Twins twins_{stage_, objects_};
  Findings findings_{stage_, objects_};
  SecondLook second_look_;
  std::map<uint64_t, Context> contexts_;
  std::map<uint64_t, Graph> graphs_;
  std::vector<device::Transfer> arrivals_;
  bool are_waits_true_ = true;
  uint32_t last_number_ = 0;
  uint64_t without_second_look_ = 0;
};

}  // namespace wg::gpu_check
