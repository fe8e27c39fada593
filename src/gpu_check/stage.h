// What the parts that check one process share: the software GPU's checkers, and what those expect
// of a process.
#pragma once

#include <set>
#include <vector>

#include "check/checker.h"
#include "check/host/process_scene.h"
#include "check/host/stream_order.h"
#include "gpu_check/session.h"

namespace wg::gpu_check {

using wire::Address;
using HostCall = std::shared_ptr<const device::HostCall>;
using Operation = std::shared_ptr<const device::Operation>;

// Keeps the second look from repeating what the GPU itself has found.
class Gate final : public report::Sink {
 public:
  explicit Gate(Listener listener)
      : user_(listener.sink), take_back_(std::move(listener.take_back_launch)) {}

  // Between these, findings are held, and launches are not counted.
  void begin_second_look() { is_holding_ = true; }
  [[nodiscard]] std::vector<report::Finding> end_second_look();
  // Once the GPU has told what it found in the same launch.
  void release(std::vector<report::Finding> held, bool had_twin);

  void ran_unchecked(const std::string& kernel, const std::string& why);
  // For one that begin_launch has counted. There is no `why` if it did not run at all.
  void take_back_launch(const std::string& kernel, const std::string& why);
  void list_unchecked();

  void add(report::Finding finding) override;
  void not_checked(std::string what) override { user_.not_checked(std::move(what)); }
  bool begin_launch(std::string_view kernel, uint64_t blocks) override {
    return is_holding_ || user_.begin_launch(kernel, blocks);
  }
  void note_missing_lines(std::string_view kernel) override { user_.note_missing_lines(kernel); }
  void note_blocks(uint64_t finished) override { user_.note_blocks(finished); }

 private:
  struct Unchecked {
    uint64_t launches = 0;
    std::set<std::string> kernels;
  };

  report::Sink& user_;
  std::function<void()> take_back_;
  std::map<std::string, Unchecked> unchecked_;  // By why.
  bool is_holding_ = false;
  std::mutex mutex_;
  std::vector<report::Finding> held_;
  std::set<std::string> reported_;
};

// The bytes are on the GPU, so only the objects' places are known.
class Outline final : public device::Process {
 public:
  explicit Outline(int pid) : pid_(pid) {}

  engine::ObjectTable table;
  const engine::ObjectTable* mirrored = nullptr;  // It stands for those during a second look.

  [[nodiscard]] int pid() const override { return pid_; }
  [[nodiscard]] std::vector<int32_t> device_ids() override { return {0}; }
  [[nodiscard]] const engine::ObjectTable& objects() const override {
    return mirrored != nullptr ? *mirrored : table;
  }
  [[nodiscard]] bool read(Address /*address*/, std::span<std::byte> /*into*/) override {
    return false;
  }
  [[nodiscard]] bool write(Address /*address*/, std::span<const std::byte> /*from*/) override {
    return false;
  }
  [[nodiscard]] bool busy() override { return false; }
  [[nodiscard]] std::optional<Standstill> standstill() override { return std::nullopt; }

 private:
  int pid_;
};

struct Stage {
  Stage(const Setup& setup, int pid, Listener listener);

  void add(const device::Allocation& allocation);
  // `operation` is null unless the free is stream-ordered.
  void free(Address base, const HostCall& call, const Operation& operation);
  void transfer(const device::Transfer& transfer);
  // Each text once.
  void tell_user(const std::string& message);

  const Setup& setup;
  Gate gate;
  Outline outline;
  device::Clocks clocks;
  check::ProcessScene scene;
  std::vector<std::unique_ptr<check::Checker>> checkers;
  check::StreamOrderChecker* stream_order = nullptr;
  std::set<std::shared_ptr<const ir::Module>> modules;  // Sites point into them.

 private:
  std::set<std::string> told_;
};

}  // namespace wg::gpu_check
