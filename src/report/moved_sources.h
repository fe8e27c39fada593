// Finds the sources of a program whose project has been moved, or was built on another machine.
#pragma once

#include <string>

namespace wg::report {

// The path itself, unless there is no such file. Then it is the file that shares the most of that
// path's end, below the working folder or one of the two above it, if there is one. Thread-safe.
[[nodiscard]] std::string present_path(const std::string& path);

}  // namespace wg::report
