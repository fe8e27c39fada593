#include "gpu/installation.h"

#include <cuda.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <glob.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <vector>

#include "gpu/tape.h"
#include "wire/socket.h"

namespace wg::gpu {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestGeneration = 12;
constexpr int kNewestGeneration = 13;

// Patterns, under the prefix of a toolkit, a conda environment or a Python.
constexpr const char* kLibraryFolders[] = {"lib/python3*/*-packages/nvidia/*/lib",
                                           "lib64",
                                           "lib",
                                           "extras/CUPTI/lib64",
                                           "targets/x86_64-linux/lib",
                                           "lib/x86_64-linux-gnu"};

template <class Function>
Function* driver_function(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  return driver != nullptr ? reinterpret_cast<Function*>(dlsym(driver, name)) : nullptr;
}

std::vector<fs::path> folders_in(const char* variable) {
  const char* value = std::getenv(variable);
  std::istringstream list(value != nullptr ? value : "");
  std::vector<fs::path> folders;
  for (std::string folder; std::getline(list, folder, ':');) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

// The pattern that matches this path alone.
std::string literal(const fs::path& path) {
  std::string pattern;
  for (const char letter : path.string()) {
    if (std::string_view("\\*?[").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

// The likeliest first.
std::vector<std::string> prefixes(const fs::path& program) {
  std::vector<std::string> all;
  std::error_code ignored;
  // A virtual environment's Python is a link, which must not be followed.
  if (program.parent_path().filename() == "bin")
    all.push_back(literal(program.parent_path() / ".."));
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"}) {
    for (const fs::path& folder : folders_in(variable)) all.push_back(literal(folder));
  }
  for (const fs::path& folder : folders_in("PATH")) {
    const fs::path nvcc = fs::canonical(folder / "nvcc", ignored);
    if (!nvcc.empty()) all.push_back(literal(nvcc.parent_path().parent_path()));
    if (fs::exists(folder / "python3", ignored)) all.push_back(literal(folder / ".."));
  }
  for (const fs::path& home : folders_in("HOME")) all.push_back(literal(home / ".local"));
  all.insert(all.end(), {"/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", "/usr/local", "/usr",
                         literal(WARPGLASS_BUILD_CUPTI_HEADERS "/..")});
  return all;
}

std::optional<std::string> last_match(const std::string& pattern) {
  glob_t found{};
  std::optional<std::string> path;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) path = found.gl_pathv[found.gl_pathc - 1];
  globfree(&found);
  return path;
}

}  // namespace

std::optional<int> driver_version() {
  auto* const get_version = driver_function<decltype(cuDriverGetVersion)>("cuDriverGetVersion");
  int version = 0;
  if (get_version == nullptr || get_version(&version) != CUDA_SUCCESS) return std::nullopt;
  return version;
}

std::optional<int> driver_generation() {
  const std::optional<int> version = driver_version();
  return version ? std::optional(*version / 1000) : std::nullopt;
}

std::optional<std::string> why_no_gpu() {
  const std::optional<int> generation = driver_generation();
  if (!generation) return "this machine has no driver for one (libcuda.so.1)";
  if (*generation < kOldestGeneration) {
    return fmt::format("the driver is for CUDA {}, not {} or later", *generation,
                       kOldestGeneration);
  }
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && (*visible == '\0' || *visible == '-')) {
    return "CUDA_VISIBLE_DEVICES hides them all";
  }
  // Starting a driver that has GPUs is slow. The second is WSL's.
  if (last_match("/dev/nvidia[0-9]*") || last_match("/dev/dxg")) return std::nullopt;
  if (first_architecture()) return std::nullopt;
  return "the driver finds none; `nvidia-smi` may say why";
}

std::optional<uint32_t> first_architecture() {
  auto* const start = driver_function<decltype(cuInit)>("cuInit");
  auto* const get = driver_function<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute");
  std::array<int, 2> ends{};
  if (start == nullptr || get == nullptr || pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  const wire::Descriptor answer(ends[0]);
  const pid_t child = fork();
  if (child == 0) {
    int major = 0;
    int minor = 0;
    if (start(0) == CUDA_SUCCESS) {
      get(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
      get(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);
    }
    const uint32_t number = major * 10 + minor;
    _exit(write(ends[1], &number, sizeof number) < 0 ? 1 : 0);
  }
  close(ends[1]);
  uint32_t number = 0;
  const ssize_t size = TEMP_FAILURE_RETRY(read(answer.get(), &number, sizeof number));
  if (child > 0) waitpid(child, nullptr, 0);
  return size == sizeof number && number != 0 ? std::optional(number) : std::nullopt;
}

std::optional<std::string> find_cupti(int generation, const std::string& program) {
  if (const char* chosen = std::getenv(kCuptiVariable); chosen != nullptr && *chosen != '\0') {
    return fs::absolute(chosen);
  }
  std::vector<std::string> folders;
  for (const fs::path& folder : folders_in("LD_LIBRARY_PATH")) folders.push_back(literal(folder));
  for (const fs::path& folder : folders_in("PYTHONPATH")) {
    folders.push_back(literal(folder) + "/nvidia/*/lib");
  }
  for (const std::string& prefix : prefixes(program)) {
    for (const char* folder : kLibraryFolders) folders.push_back(prefix + "/" + folder);
  }
  for (int each = std::min(generation, kNewestGeneration); each >= kOldestGeneration; --each) {
    for (const std::string& folder : folders) {
      const auto path = last_match(fmt::format("{}/libcupti.so.{}", folder, each));
      std::error_code error;
      const fs::path real = path ? fs::canonical(*path, error) : fs::path();
      if (!real.empty()) return real.string();
    }
  }
  return std::nullopt;
}

}  // namespace wg::gpu
