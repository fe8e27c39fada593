// For `gdb --check`: runs the checkers beside the debugger, and keeps what they have to say.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>

#include "check/options.h"
#include "device/observer.h"
#include "report/report.h"
#include "report/sink.h"
#include "report/source_lines.h"

namespace wg::debug {

// Thread-safe.
class Findings final : report::Sink {
 public:
  explicit Findings(check::Options options);

  [[nodiscard]] device::Observer& checkers() { return *checkers_; }
  // An error that a running kernel has just made for the first time.
  [[nodiscard]] bool has_sighting() const { return has_sighting_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::deque<report::Finding> take_sightings();
  void set_colour(bool colour) { colour_ = colour; }
  [[nodiscard]] std::string text_of(const report::Finding& finding) const;
  // Forgets the findings of a run that was killed.
  void begin_run();
  // Adds the summary of a run to the text, and starts afresh.
  void end_run(bool was_killed);
  [[nodiscard]] std::string take_text();

 private:
  void add(report::Finding finding) override;
  void sight(report::Finding finding) override;
  void not_checked(std::string what) override;
  bool begin_launch(std::string_view kernel, uint64_t blocks) override;
  void note_blocks(uint64_t /*finished*/) override {}

  const bool checks_nan_;
  std::atomic<bool> colour_ = false;
  std::mutex mutex_;
  report::Report report_;
  report::SourceLines source_lines_;
  std::string text_;
  std::deque<report::Finding> sightings_;
  std::atomic<bool> has_sighting_ = false;
  std::unique_ptr<device::Observer> checkers_;
};

}  // namespace wg::debug
