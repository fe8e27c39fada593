#include "ui/jobs/tools.h"

#include <fmt/core.h>

#include "disk/scratch_folder.h"
#include "error/error.h"
#include "ui/files/disk.h"
#include "ui/jobs/diagnostics.h"
#include "ui/json.h"

namespace wg::ui {
namespace {

constexpr size_t kMostBuildOutput = 4 << 20;

bool is_cuda_source(const Path& path) { return extension_of(path) == ".cu"; }

}  // namespace

Tools::Tools(const Options& options, Feed& feed, const Project& project)
    : options_(options),
      feed_(feed),
      sources_(*project.sources),
      settings_(project.settings),
      arguments_(options.split_words(settings_.arguments)) {
  static_cast<void>(options.split_words(settings_.nvcc_flags));
}

void Tools::build(Job& job, const std::string& command) {
  feed_.publish("diagnostics", Json::array());
  if (!settings_.build.empty()) {
    feed_.print(Stream::Build, "$ " + settings_.build + '\n');
    run_build_step(job, {"/bin/sh", "-c", settings_.build});
  }
  program_ = find_program();
  if (is_cuda_source(program_)) {
    Words words = command_line(command, {}, {});
    words.emplace(words.begin() + 1, kCompileOption);
    run_build_step(job, words);
  }
  job.note_built();
}

void Tools::run_build_step(Job& job, const Words& words) {
  const disk::ScratchFolder scratch;
  const auto hear = [this](std::string_view text) {
    if (build_output_.size() < kMostBuildOutput) build_output_ += text;
    feed_.print(Stream::Build, text);
  };
  // A compiler that is stopped leaves its temporary files.
  const int status = job.run({.words = words,
                              .folder = sources_.folder(),
                              .hear_terminal = hear,
                              .variables = {"TMPDIR=" + scratch.path().string()}});

  Json all = Json::array();
  for (const Diagnostic& each : diagnostics_in(build_output_, sources_.folder())) {
    sources_.admit(each.file);
    all.push_back({{"file", each.file.string()},
                   {"line", each.line},
                   {"column", each.column},
                   {"severity", each.is_error ? "error" : "warning"},
                   {"message", each.message}});
  }
  feed_.publish("diagnostics", all);
  if (status != 0) throw Job::Ending{Job::Outcome::BuildFailed, status, "The build failed."};
}

// A bare name would be looked for on PATH first, and one with a dash taken for an option.
Path Tools::find_program() const {
  const Path& folder = sources_.folder();
  if (const Path name = settings_.program; !name.empty()) {
    const bool is_plain = is_cuda_source(name) && !name.native().starts_with('-');
    return is_plain || !std::filesystem::exists(folder / name) ? name : "." / name;
  }
  const std::optional<Path> newest = options_.newest_program(folder);
  if (!newest) {
    throw InputError(
        "There is no CUDA program in this folder. Give a build command, or name a program or a .cu "
        "file, in the settings.");
  }
  Path name = "." / newest->lexically_relative(folder);
  feed_.print(Stream::Note, fmt::format("{} is the newest CUDA program here.\n", name.string()));
  return name;
}

Words Tools::command_line(const std::string& command, const Words& more,
                          const Words& arguments) const {
  Words words = {options_.warpglass, command};
  words.insert(words.end(), options_.passed_on.begin(), options_.passed_on.end());
  if (is_cuda_source(program_) && !settings_.nvcc_flags.empty()) {
    words.push_back("--nvcc-flags=" + settings_.nvcc_flags);
  }
  words.insert(words.end(), more.begin(), more.end());
  words.push_back(program_);
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

}  // namespace wg::ui
