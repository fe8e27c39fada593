// Picks the program's failed calls from among those that fail inside NVIDIA's own libraries.
#pragma once

#include <map>

#include "check/host/failed_calls.h"
#include "gpu_check/findings.h"

namespace wg::gpu_check {

class Failures {
 public:
  explicit Failures(Stage& stage) : stage_(stage), calls_(stage.scene) {}

  // Says why the call under way is failing, before its Failure comes.
  void expect(const forward::Call& call, wire::Grounds grounds);
  // `findings` may already say why a kernel has failed, should this be the news of that.
  void add(forward::Call& call, const forward::Failure& failure, const HostCall& origin,
           const Findings& findings);
  void end() { calls_.report_unexcused(); }

  [[nodiscard]] bool has_lost_context() const { return has_lost_context_; }

 private:
  Stage& stage_;
  check::FailedCalls calls_;
  std::map<uint64_t, wire::Grounds> grounds_;  // By thread.
  bool has_lost_context_ = false;
};

}  // namespace wg::gpu_check
