#include "cli/nvcc.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <fstream>
#include <thread>

#include "cli/ending.h"
#include "cli/program_cache.h"
#include "cli/program_file.h"
#include "cli/supervisor.h"
#include "cli/words.h"
#include "disk/scratch_folder.h"
#include "error/error.h"
#include "wire/socket.h"

namespace wg::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr uint32_t kDefaultArchitecture = 90;
constexpr uintmax_t kRoomForNvcc = 16 << 20;
constexpr std::chrono::seconds kLongestWaitForTurn{120};

// nvcc pastes paths into shell commands, and into lists that commas separate.
constexpr const char* kUnsafeForNvcc = "$`\"\\,\n";

// The variables through which nvcc and the host compiler take options.
constexpr std::array kCompilerVariables = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                           "NVCC_CCBIN",         "CPATH",
                                           "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"};

bool is_executable(const std::string& path) { return access(path.c_str(), X_OK) == 0; }

bool has_flag(const Words& flags, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(flags, [&](std::string_view flag) {
    return std::ranges::count(names, flag.substr(0, flag.find('='))) != 0;
  });
}

Words flags_for(const Request& request) {
  const Words& users = request.nvcc_flags;
  Words flags;
  if (!has_flag(users, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"})) {
    flags.push_back(
        fmt::format("-arch=sm_{}", request.architecture.value_or(kDefaultArchitecture)));
  }
  if (request.command == Request::Command::Gdb || request.command == Request::Command::Serve ||
      request.command == Request::Command::Doctor) {
    flags.insert(flags.end(), {"-g", "-G"});
  } else if (!has_flag(users, {"-G", "--device-debug"})) {
    flags.emplace_back("-lineinfo");
  }
  if (request.command == Request::Command::Check || request.command == Request::Command::Prof) {
    flags.emplace_back("-g");
  }
  flags.insert(flags.end(), users.begin(), users.end());
  return flags;
}

// The values of an option such as -L, whether joined to it or in the next word.
Words values_of(const Words& flags, std::string_view option) {
  Words values;
  for (size_t at = 0; at < flags.size(); ++at) {
    if (flags[at] == option && at + 1 < flags.size()) {
      values.push_back(flags[++at]);
    } else if (flags[at].starts_with(option)) {
      values.push_back(flags[at].substr(option.size()));
    }
  }
  return values;
}

// The objects and static libraries that the flags name, which `nvcc -M` leaves out.
Words linked_files(const Words& flags) {
  Words files;
  std::ranges::copy_if(flags, std::back_inserter(files), [](const std::string& flag) {
    std::error_code ignored;
    return fs::is_regular_file(flag, ignored);
  });
  for (const std::string& folder : values_of(flags, "-L")) {
    for (const std::string& name : values_of(flags, "-l")) {
      files.push_back(fmt::format("{}/lib{}.a", folder, name));
    }
  }
  return files;
}

// Runs that start together, such as MPI's ranks, let one of them compile. That only saves time, so
// they do without where there are no locks, or if the holder takes too long.
wire::Descriptor take_turn_at(const std::string& source) {
  wire::Descriptor lock(open(source.c_str(), O_RDONLY | O_CLOEXEC));
  const auto deadline = std::chrono::steady_clock::now() + kLongestWaitForTurn;
  while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return lock;
}

// One way of compiling one file.
class Compilation {
 public:
  Compilation(std::string source, Words flags)
      : nvcc_(find_nvcc()), source_(std::move(source)), flags_(std::move(flags)) {}

  [[nodiscard]] std::string recipe() const {
    std::string text;
    const auto add = [&text](const std::string& part) { text += part + '\0'; };
    const fs::path nvcc = fs::canonical(nvcc_);
    add(fmt::format("{} {} {}", nvcc.string(), fs::file_size(nvcc),
                    fs::last_write_time(nvcc).time_since_epoch().count()));
    add(fs::current_path());
    add(source_);
    std::ranges::for_each(flags_, add);
    for (const char* name : kCompilerVariables) {
      if (const char* value = std::getenv(name)) add(fmt::format("{}={}", name, value));
    }
    return text;
  }

  [[nodiscard]] fs::path build(const ProgramCache& cache, const fs::path& name) const {
    if (cache.folder().string().find_first_of(kUnsafeForNvcc) != std::string::npos) {
      throw InputError(
          fmt::format("nvcc cannot work in {}, because of a character in that path.\n"
                      "  Set XDG_CACHE_HOME to a folder with a plainer name.",
                      cache.folder().string()));
    }
    Supervisor supervisor;  // It holds Ctrl-C back until the scratch folder has been removed.
    const disk::ScratchFolder scratch(cache.folder(), "XDG_CACHE_HOME");
    const std::string source = source_for_nvcc(scratch.path());
    const Words inputs = list_inputs(supervisor, source, scratch.path());
    uint64_t digest = ProgramCache::digest(inputs);
    const fs::path program = scratch.path() / "program";
    run_nvcc(supervisor, {source, "-o", program}, scratch.path(), STDERR_FILENO);
    // A file was saved meanwhile. The program serves this run, under a name that no other will
    // find.
    if (ProgramCache::digest(inputs) != digest) digest = ProgramCache::digest({scratch.path()});

    const fs::path made = scratch.path() / "made";
    fs::create_directory(made);
    if (!fs::exists(program)) {
      throw InputError(
          "nvcc made no program.\n  Leave such options as --dryrun out of --nvcc-flags.");
    }
    fsync(wire::Descriptor(open(program.c_str(), O_RDONLY | O_CLOEXEC)).get());
    fs::rename(program, made / name);
    return cache.store(recipe(), inputs, digest, made);
  }

 private:
  // A file whose name nvcc would misread is included from one with a plain name.
  [[nodiscard]] std::string source_for_nvcc(const fs::path& scratch) const {
    const std::string path = fs::absolute(source_);
    const std::string real_path = fs::canonical(source_);
    if (source_.ends_with(".cu") && !source_.starts_with('-') &&
        (path + real_path).find_first_of(kUnsafeForNvcc) == std::string::npos) {
      return source_;
    }
    if (path.find_first_of("\"\\\n") != std::string::npos) {
      throw InputError(
          fmt::format("nvcc cannot compile {}.\n  Take the double quote, backslash or "
                      "line break out of that path.",
                      path));
    }
    std::string wrapper = scratch / "source.cu";
    std::ofstream(wrapper) << "#include \"" << path << "\"\n";
    return wrapper;
  }

  [[nodiscard]] Words list_inputs(Supervisor& supervisor, const std::string& source,
                                  const fs::path& scratch) const {
    const fs::path rules_path = scratch / "rules";
    const int output = open(rules_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR);
    run_nvcc(supervisor, {source, "-M", "-w"}, scratch, output);
    close(output);
    std::string rules;
    std::getline(std::ifstream(rules_path), rules, '\0');

    Words inputs = prerequisites(rules);
    std::erase(inputs, scratch / "source.cu");
    inputs.push_back(source_);
    std::ranges::move(linked_files(flags_), std::back_inserter(inputs));
    return inputs;
  }

  void run_nvcc(Supervisor& supervisor, const Words& words, const fs::path& scratch,
                int output) const {
    Command command{.path = nvcc_,
                    .arguments = {nvcc_},
                    .environment = {{"TMPDIR", scratch}},
                    .output = output};
    command.arguments.insert(command.arguments.end(), words.begin(), words.end());
    command.arguments.insert(command.arguments.end(), flags_.begin(), flags_.end());
    const Exit exit = supervisor.run(command, [] { return false; });
    if (exit.interruption != 0) throw Killed{exit.interruption};
    if (exit.status == 0 && exit.signal == 0) return;
    std::string why = "Its messages are above. Other files and options go in --nvcc-flags.";
    std::error_code ignored;
    if (exit.signal != 0) {
      why = fmt::format("It was killed by signal {} ({}).", exit.signal, strsignal(exit.signal));
    } else if (fs::space(scratch, ignored).available < kRoomForNvcc) {
      why = fmt::format("The disk of {} is full, or nearly. XDG_CACHE_HOME chooses another place.",
                        scratch.parent_path().string());
    }
    throw InputError(fmt::format("nvcc could not compile {}.\n  {}", source_, why));
  }

  std::string nvcc_;
  std::string source_;
  Words flags_;
};

}  // namespace

std::string find_nvcc() {
  if (const char* chosen = std::getenv("NVCC"); chosen != nullptr && chosen[0] != '\0') {
    std::string path = find_program(chosen);
    check_is_file(path);
    return path;
  }
  // `make` installs a toolkit of its own only where the one on PATH is missing or of no use.
  std::string of_build = WARPGLASS_BUILD_NVCC;
  if (of_build.ends_with("/.toolkit/bin/nvcc") && is_executable(of_build)) return of_build;
  if (auto on_path = find_on_path("nvcc")) return *on_path;
  for (const char* path : {WARPGLASS_BUILD_NVCC, "/usr/local/cuda/bin/nvcc"}) {
    if (is_executable(path)) return path;
  }
  throw InputError(
      "a .cu file needs nvcc, and there is none on PATH.\n"
      "  Install the CUDA 13 toolkit (it needs no GPU), or set NVCC to its nvcc.");
}

bool is_cuda_source(std::string_view path) { return extension_of(path) == ".cu"; }

std::string compile(const std::string& source, const Request& request) {
  check_is_file(source);
  const Compilation compilation(source, flags_for(request));
  const ProgramCache cache(ProgramCache::users_folder());
  const fs::path name = fs::path(source).stem();
  if (const std::optional<fs::path> found = cache.find(compilation.recipe())) return *found / name;
  const wire::Descriptor turn = take_turn_at(source);
  const std::optional<fs::path> found = cache.find(compilation.recipe());
  return (found ? *found : compilation.build(cache, name)) / name;
}

}  // namespace wg::cli
