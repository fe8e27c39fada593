// What is open in the workbench, and how it is built and run.
#pragma once

#include <memory>

#include "ui/files/sources.h"

namespace wg::ui {

// As the user typed them. Nothing but `build` goes to a shell.
struct Settings {
  std::string arguments;
  std::string nvcc_flags;
  std::string build;
  std::string program;
};

struct Project {
  std::string kind;
  std::string name;
  Path main;  // Empty if there is no file to show.
  std::unique_ptr<Sources> sources;
  Settings settings;
  // The JSON of a saved file, of one kind or the other.
  std::string findings;
  std::string profile;
  bool uses_vulkan = false;  // As far as the program's own file tells.
};

// That of the command line. Throws InputError.
[[nodiscard]] Project open_project(const Options& options);

// For a folder, what the user changes of the way to build it is kept for next time.
void change_settings(Project& project, const Settings& settings);

// Admits the files that a report's or a profile's JSON names. It names them as the compiler did,
// with dots and links, and is returned with the names that the editor has for them.
[[nodiscard]] std::string admit_sources_of(std::string json, Sources& sources);

inline constexpr size_t kMostResultBytes = 256 << 20;

}  // namespace wg::ui
