// Small work of the device's own, which takes its turn among the launches.
#pragma once

#include <functional>
#include <utility>

#include "device/executor.h"

namespace wg::device {

class Errand final : public Job {
 public:
  // It is called with no lock held, and again later for as long as it gives false.
  explicit Errand(std::function<bool()> deed) : deed_(std::move(deed)) {}

  Turn take_turn(engine::WorkerPool& /*workers*/) override {
    return deed_() ? Turn::Ended : Turn::Stalled;
  }
  void interrupt() override {}

 private:
  std::function<bool()> deed_;
};

}  // namespace wg::device
