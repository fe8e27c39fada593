// What the user asked for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "check/options.h"
#include "cli/gpu/choices.h"
#include "cli/prof/profiling.h"
#include "cli/reporting.h"
#include "ui/choices.h"

namespace wg::cli {

struct Request {
  enum class Command : uint8_t { Run, Gdb, Check, Prof, Report, Init, Serve, Doctor, Ui };

  Command command = Command::Run;
  uint32_t workers = 1;
  uint64_t seed = 0;
  std::optional<uint32_t> architecture;  // 90 for sm_90.
  std::optional<uint64_t> device_memory;
  uint32_t devices = 1;
  std::vector<std::string> nvcc_flags;
  std::vector<std::string> words;  // PROGRAM and its arguments, gdb's, or the saved reports.

  std::string remote;                   // [USER@]HOST, if it is to be done there.
  std::vector<std::string> copied;      // More files and folders that are needed there.
  std::vector<std::string> typed;       // The whole command line, from argv[0] on.
  std::vector<std::string> near_words;  // On the far side: `words` as they were typed.

  bool stops_at_findings = false;  // Under gdb.
  check::Options checks;
  Reporting reporting;
  Profiling profiling;
  GpuChoices gpu;
  ui::Choices workbench;

  [[nodiscard]] bool is_on_real_gpu() const { return profiling.gpu == Profiling::Gpu::Real; }
};

}  // namespace wg::cli
