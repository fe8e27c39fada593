// The part in a launch of a checker that has nothing but a probe for each worker.
#pragma once

#include <deque>

#include "check/tally.h"

namespace wg::check {

// A `SomeProbe` is made from the LaunchScene, and has a Tally called `tally`.
template <class SomeProbe>
class TalliedLaunch final : public LaunchChecker {
 public:
  explicit TalliedLaunch(const LaunchScene& launch) : launch_(launch) {}

  Probe* add_probe() override { return &probes_.emplace_back(launch_); }

  void on_end(Ending /*ending*/) override {
    Tally all;
    for (SomeProbe& probe : probes_) all.take(probe.tally);
    all.flush(launch_);
  }

 private:
  const LaunchScene& launch_;
  std::deque<SomeProbe> probes_;
};

}  // namespace wg::check
