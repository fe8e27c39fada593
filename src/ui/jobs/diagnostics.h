// Finds the errors and warnings in what a build printed: nvcc's, the host compiler's and glslang's.
#pragma once

#include "ui/options.h"

namespace wg::ui {

struct Diagnostic {
  Path file;
  uint32_t line = 0;
  uint32_t column = 0;
  bool is_error = false;
  std::string message;

  bool operator==(const Diagnostic&) const = default;
};

// The first 200, each once. The build began in `folder`.
[[nodiscard]] std::vector<Diagnostic> diagnostics_in(std::string_view output, const Path& folder);

}  // namespace wg::ui
