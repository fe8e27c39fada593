// Where the user is, for a run on another machine than theirs.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "report/finding.h"

namespace wg::report {

// All are empty if the user is here.
struct Home {
  std::string folder;  // Their working folder.
  std::string mirror;  // Their files are copied to the same paths below this.
  std::function<std::string(const Frame&)> read_line;
  std::function<std::string(const std::string& source)> read_file;
};

// Set it before any thread starts.
inline Home& home() {
  static Home home;
  return home;
}

// Paths are shown from here. Empty if it has been removed.
inline std::filesystem::path working_folder() {
  std::error_code ignored;
  return home().folder.empty() ? std::filesystem::current_path(ignored)
                               : std::filesystem::path(home().folder);
}

}  // namespace wg::report
