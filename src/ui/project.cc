#include "ui/project.h"

#include <algorithm>
#include <fstream>

#include "disk/scratch_folder.h"
#include "error/error.h"
#include "ui/files/disk.h"
#include "ui/files/state_file.h"
#include "ui/gdb/mi.h"
#include "ui/jobs/child.h"

namespace wg::ui {
namespace {

namespace fs = std::filesystem;

// A folder of our own, so that the user's build keeps its type.
constexpr const char* kCmakeBuild =
    "cmake -B build-warpglass -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CUDA_FLAGS_DEBUG='-g -G' && "
    "cmake --build build-warpglass";

// As Options::split_words reads them.
std::string joined(const Words& words) {
  std::string text;
  for (const std::string& word : words) {
    if (!text.empty()) text += ' ';
    if (word.empty()) text += "''";
    for (const char each : word) {
      if (std::string_view(" \t\n\r'\"\\").find(each) != std::string::npos) text += '\\';
      text += each;
    }
  }
  return text;
}

// Relative to the folder, if it lies there.
std::string short_name(const Path& path, const Path& folder) {
  return lies_in(path, folder) ? path.lexically_relative(folder) : path;
}

bool has_main(const Path& source) {
  std::ifstream file(source);
  for (std::string line; std::getline(file, line);) {
    std::erase(line, ' ');
    if (line.starts_with("intmain(") || line.starts_with("main(")) return true;
  }
  return false;
}

std::vector<Path> cuda_sources(Sources& sources) {
  std::vector<Path> paths = sources.list().paths;
  std::erase_if(paths, [](const Path& path) { return extension_of(path) != ".cu"; });
  std::ranges::stable_partition(paths, has_main);
  return paths;
}

struct Answer {
  int status = 0;
  std::string output;
  std::string errors;
};

Answer ask_warpglass(const Options& options, Words words) {
  Answer answer;
  words.insert(words.begin(), options.warpglass);
  Child child(options.warpglass,
              {.words = std::move(words),
               .folder = fs::current_path(),
               .hear_terminal = [&](std::string_view text) { answer.errors += text; },
               .hear_pipe = [&](std::string_view text) { answer.output += text; }});
  child.close_pipe();
  answer.status = child.wait();
  return answer;
}

void open_folder(const Options& options, Project& project) {
  const Path& folder = project.sources->folder();
  const auto has = [&](const char* name) { return fs::exists(folder / name); };
  const char* usual = has("Makefile") || has("makefile") || has("GNUmakefile") ? "make"
                      : has("CMakeLists.txt")                                  ? kCmakeBuild
                                                                               : "";
  project.settings.build = options.choices.build.value_or(usual);
  const std::vector<Path> sources = cuda_sources(*project.sources);
  if (!project.settings.build.empty() || sources.empty()) return;
  project.settings.program = short_name(sources[0], folder);
  // The parts of one program, which have no main().
  Words flags = options.nvcc_flags;
  for (const Path& source : sources) {
    const bool is_part = source.parent_path() == sources[0].parent_path() && !has_main(source);
    if (is_part && source != sources[0]) flags.push_back(short_name(source, folder));
  }
  if (flags != options.nvcc_flags) flags.emplace_back("-rdc=true");
  project.settings.nvcc_flags = joined(flags);
}

StateFile folders_file() { return {"folders.json", "folders"}; }

// The command line has the last word.
void recall_settings(const Options& options, Project& project) {
  Settings& settings = project.settings;
  folders_file().read(project.sources->folder(), [&](const Json& entry) {
    if (!options.choices.build) settings.build = entry.value("build", settings.build);
    if (options.nvcc_flags.empty())
      settings.nvcc_flags = entry.value("nvccFlags", settings.nvcc_flags);
    settings.program = entry.value("program", settings.program);
  });
}

// Whether the program links Vulkan's loader or opens it, it holds its name.
bool names_vulkan_loader(const Path& program) {
  constexpr size_t kMostSearched = 64 << 20;
  std::ifstream file(program, std::ios::binary);
  size_t searched = 0;
  for (std::string text; searched < kMostSearched && std::getline(file, text, '\0');) {
    if (text.starts_with("libvulkan.so")) return true;
    searched += text.size() + 1;
  }
  return false;
}

// A script has no debug information, and then the files come with the findings.
void open_program(const Options& options, Project& project) {
  project.uses_vulkan = names_vulkan_loader(options.opened);
  const Answer answer = ask_warpglass(
      options, {"gdb", "-batch", "-nx", "-ex", "interpreter-exec mi -file-list-exec-source-files",
                fs::absolute(options.opened)});
  const size_t at = answer.output.find("^done,");
  if (at == std::string::npos) return;
  const MiRecord reply = parse_mi(answer.output.substr(at, answer.output.find('\n', at) - at));
  for (const Json& file : reply.results.value("files", Json())) {
    project.sources->admit(file.value("fullname", ""));
  }
}

std::set<std::string> files_in(const Json& result) {
  std::set<std::string> files;
  if (!result.contains("findings")) {
    for (const auto& source : result.at("sources").items()) files.insert(source.key());
    return files;
  }
  for (const Json& finding : result.at("findings")) {
    for (const Json& place : finding.at("locations")) {
      if (const Json file = place.value("file", Json()); file.is_string()) files.insert(file);
    }
  }
  return files;
}

std::string replaced(std::string_view text, std::string_view old, std::string_view anew) {
  std::string result;
  for (size_t at = text.find(old); at != std::string_view::npos; at = text.find(old)) {
    result.append(text.substr(0, at)).append(anew);
    text.remove_prefix(at + old.size());
  }
  return result.append(text);
}

// `warpglass report` refuses what is damaged, and brings older formats up to date.
void open_saved(const Options& options, Project& project) {
  const disk::ScratchFolder scratch;
  const Path copy = scratch.path() / "saved.json";
  Answer answer = ask_warpglass(
      options, {"report", "--log-file", "/dev/null", "--json", copy, "--", options.opened});
  if (answer.status != 0) {
    constexpr std::string_view kOurName = "warpglass: ";
    if (answer.errors.starts_with(kOurName)) answer.errors.erase(0, kOurName.size());
    throw InputError(
        answer.errors +
        "  `warpglass ui` opens a program, a .cu file, a folder, or what --json saved.");
  }
  std::string text = read_file(copy, kMostResultBytes);
  const Json saved = parse_object(text, options.opened.string(), "activities");
  if (saved.contains("findings")) {
    project.findings = admit_sources_of(std::move(text), *project.sources);
    return;
  }
  for (const auto& source : saved.at("sources").items()) {
    project.sources->admit_copy(source.key(), source.value());
  }
  project.profile = std::move(text);
}

}  // namespace

Project open_project(const Options& options) {
  using Kind = Options::Kind;
  const Path real = fs::canonical(options.opened);
  const Path folder = options.kind == Kind::Folder ? real : fs::current_path();
  const auto reach = options.kind == Kind::Folder  ? Sources::Reach::WholeFolder
                     : options.kind == Kind::Saved ? Sources::Reach::OwnSourcesReadOnly
                                                   : Sources::Reach::OwnSources;
  Project project{.name = real.filename(),
                  .sources = std::make_unique<Sources>(folder, reach),
                  .settings = {joined(options.arguments), joined(options.nvcc_flags),
                               options.choices.build.value_or("")}};
  if (options.kind == Kind::Folder) {
    project.kind = "folder";
    open_folder(options, project);
    recall_settings(options, project);
  } else if (options.kind == Kind::Saved) {
    project.kind = "saved";
    open_saved(options, project);
  } else {
    const Path whole = fs::absolute(options.opened);
    project.settings.program =
        short_name(fs::canonical(whole.parent_path()) / whole.filename(), folder);
    project.kind = options.kind == Kind::Source ? "source" : "program";
    if (options.kind == Kind::Program) open_program(options, project);
  }
  if (options.kind == Kind::Source) {
    project.sources->admit(project.main = real);
  } else if (const std::vector<Path> sources = cuda_sources(*project.sources); !sources.empty()) {
    project.main = sources[0];
  }
  return project;
}

void change_settings(Project& project, const Settings& settings) {
  const Settings old = std::exchange(project.settings, settings);
  Json changes = Json::object();
  if (settings.build != old.build) changes["build"] = settings.build;
  if (settings.nvcc_flags != old.nvcc_flags) changes["nvccFlags"] = settings.nvcc_flags;
  if (settings.program != old.program) changes["program"] = settings.program;
  if (project.kind != "folder" || changes.empty()) return;
  folders_file().change(project.sources->folder(), [&](Json& entry) { entry.update(changes); });
}

std::string admit_sources_of(std::string json, Sources& sources) {
  for (const std::string& file : files_in(parse_object(json, "The result", "activities"))) {
    const std::string real = sources.admit(file);
    // A profile may be too large to parse whole. A string in its quotes is never part of another.
    if (real != file) json = replaced(json, text_of(file), text_of(real));
  }
  return json;
}

}  // namespace wg::ui
