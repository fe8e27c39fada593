// What `warpglass ui` was asked for, and what the server needs of the command line's layer.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ui/choices.h"

namespace wg::ui {

using Words = std::vector<std::string>;
using Path = std::filesystem::path;

// `warpglass --kept PROGRAM ARGS` runs a child of the server's, and leaves nothing of it
// behind. `warpglass --compile COMMAND ...` only compiles the .cu file of that command line.
inline constexpr std::string_view kKeptOption = "--kept";
inline constexpr std::string_view kCompileOption = "--compile";

struct Options {
  enum class Kind : uint8_t { Nothing, Source, Folder, Program, Saved };

  Kind kind = Kind::Nothing;
  Path opened;
  Words arguments;
  Words nvcc_flags;
  Words passed_on;  // Options for each run, check, prof and gdb.
  std::string remote;
  Choices choices;

  Path warpglass;
  std::function<Words(std::string_view)> split_words;
  std::function<std::optional<Path>(const Path& folder)> newest_program;
};

}  // namespace wg::ui
