// `warpglass init IDE [PROGRAM]`: adds launch settings to the project in the working folder.
#include <fmt/core.h>

#include <filesystem>
#include <optional>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/init/ide_settings.h"
#include "cli/newest_program.h"
#include "cli/nvcc.h"
#include "cli/program_file.h"
#include "error/error.h"

namespace wg::cli {
namespace {

namespace fs = std::filesystem;

const Ide& ide_named(const std::string& name) {
  std::string names;
  for (const Ide& ide : known_ides()) {
    if (ide.name == name) return ide;
    names.append(names.empty() ? "" : ", ").append(ide.name);
  }
  throw InputError(fmt::format("{}\n  Say `warpglass init IDE [PROGRAM]`, where IDE is one of {}.",
                               name.empty() ? "which IDE?" : "`" + name + "` is no IDE of ours.",
                               names));
}

// Named after the folder's only .cu file, or else as nvcc names it.
fs::path program_to_come() {
  std::vector<fs::path> sources;
  for (const fs::directory_entry& entry : fs::directory_iterator(".")) {
    if (is_cuda_source(entry.path().string())) sources.push_back(entry.path());
  }
  return sources.size() == 1 ? sources[0].replace_extension() : "./a.out";
}

fs::path program_for(const std::vector<std::string>& words) {
  if (words.size() > 1 && words.back().starts_with('-')) {
    throw InputError(
        fmt::format("`init` has no option `{}`.\n  See `warpglass init --help`.", words.back()));
  }
  if (words.size() > 2) {
    throw InputError(
        fmt::format("`{}` is a word too many.\n  Put the program's arguments in the settings "
                    "afterwards.",
                    words[2]));
  }
  if (words.size() == 2 && is_cuda_source(words[1])) {
    throw InputError(
        fmt::format("an IDE debugs a program that has been built, and {} is source code.\n"
                    "  Build it with `nvcc -g -G`, and name the program.",
                    words[1]));
  }
  if (words.size() == 2) {
    if (!fs::path(words[1]).has_filename() || fs::exists(words[1]))
      check_program(words[1], std::nullopt);
    return words[1];
  }
  const fs::path program = newest_cuda_program(".").value_or(program_to_come());
  fmt::print("Taking {} for the program. For another, say `warpglass init {} PROGRAM`.\n",
             program.string(), words[0]);
  return program;
}

ProjectPaths paths_for(const fs::path& program) {
  const fs::path self = fs::read_symlink("/proc/self/exe");
  const fs::path whole = fs::absolute(program);
  // The program's own name stays, though it be a link that each build points elsewhere.
  ProjectPaths paths{fs::current_path(),
                     fs::weakly_canonical(whole.parent_path()) / whole.filename(), self,
                     self.parent_path().parent_path() / "libexec/warpglass/compat/cuda-gdb"};
  if (!fs::exists(paths.cuda_gdb)) {
    throw InputError(fmt::format("{} is missing.\n  Install Warpglass again, with all its folders.",
                                 paths.cuda_gdb.string()));
  }
  for (const std::string path : {paths.folder, paths.program, paths.cuda_gdb}) {
    if (is_plain_text(path) && path.find("${") == std::string::npos) continue;
    throw InputError(
        fmt::format("an IDE's settings cannot hold the path {}.\n  Give it a name in UTF-8, with "
                    "no control character and no `${{`.",
                    path));
  }
  return paths;
}

// Nothing if the file has all that it needs. What the user may have changed is never replaced.
std::optional<std::string> new_text_of(const SettingsFile& file) {
  const bool exists = fs::exists(file.path);
  if (exists && !fs::is_regular_file(file.path)) {
    throw InputError(fmt::format("{} is not a regular file.", file.path.string()));
  }
  if (file.configurations.empty()) return exists ? std::nullopt : std::optional(file.text);
  const std::string old = exists ? read_input(file.path) : "";
  std::string text = old;
  try {
    for (const JsonConfiguration& each : file.configurations) {
      text = with_configuration(std::move(text), file.form, each);
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "{} is damaged: {}.\n  It has not been changed. Mend it or move it away, and try again.",
        file.path.string(), error.what()));
  }
  return text == old ? std::nullopt : std::optional(text);
}

void write(const fs::path& path, const std::string& text) {
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (error) {
    throw InputError(fmt::format("cannot make the folder {}: {}.", path.parent_path().string(),
                                 error.message()));
  }
  OutputFile(path, {}).replace(text);
}

}  // namespace

int init_command(const Request& request) {
  const Ide& ide = ide_named(request.words.empty() ? "" : request.words[0]);
  const fs::path program = program_for(request.words);
  const IdeSettings settings = ide.settings(paths_for(program));
  for (const SettingsFile& file : settings.files) {
    if (const std::optional<std::string> text = new_text_of(file)) {
      write(file.path, *text);
      fmt::print("Wrote {}.\n", file.path.string());
    } else {
      fmt::print("Kept {}: it has settings for this program. Delete those to get new ones.\n",
                 file.path.string());
    }
  }
  if (!fs::exists(program)) {
    fmt::print("{} is not there yet. Build it with `nvcc -g -G`.\n", program.string());
  }
  fmt::print("{}\n", settings.advice);
  return 0;
}

}  // namespace wg::cli
