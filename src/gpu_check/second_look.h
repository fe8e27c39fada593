// Puts chosen launches through the software GPU's checkers too, before the real GPU runs them.
#pragma once

#include <condition_variable>
#include <map>

#include "check/checked_launch.h"
#include "forward/mirror.h"
#include "gpu_check/stage.h"

namespace wg::gpu_check {

class SecondLook final : private device::Observer {
 public:
  SecondLook(Stage& stage, forward::Process& process) : stage_(stage), process_(process) {}
  ~SecondLook() override;

  // Counts the launch as one of the chosen, if it is.
  [[nodiscard]] bool chooses(const forward::Launch& launch);
  struct Outcome {
    bool is_whole = false;
    std::vector<report::Finding> findings;
  };
  // It leaves no trace in the program's memory.
  [[nodiscard]] Outcome run(forward::Call& call, const forward::Launch& launch,
                            const Operation& operation);

 private:
  void on_launch_start(device::Process& process, engine::Launch& launch) override;
  engine::Launch::Status run(device::Process& process, engine::Launch& launch,
                             engine::WorkerPool& workers) override;
  void on_launch_end(device::Process& process, engine::Launch& launch) override;

  Stage& stage_;
  forward::Process& process_;
  std::map<std::pair<uint64_t, std::string>, uint64_t> looks_;  // By image and kernel.
  std::mutex mutex_;
  std::condition_variable has_ended_;
  Operation operation_;
  const engine::Launch* running_ = nullptr;
  std::unique_ptr<check::CheckedLaunch> checked_;
  std::unique_ptr<device::Server> server_;
  std::unique_ptr<forward::Mirror> mirror_;
};

}  // namespace wg::gpu_check
