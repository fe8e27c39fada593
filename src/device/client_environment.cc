#include "device/client_environment.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "device/python_environment.h"
#include "error/error.h"
#include "wire/shaders.h"

namespace wg::device {
namespace {

std::string inherited(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ":" + second;
}

}  // namespace

// The loader splits its lists at spaces, colons or semicolons, expands names after a dollar sign,
// and has no way to quote. So such a path is reached through a descriptor that this process keeps
// open.
std::string preloadable_path(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    throw InputError(
        fmt::format("cannot open {}: {}.\n  Install Warpglass again, and move its bin and lib "
                    "folders only together.",
                    path, std::strerror(errno)));
  }
  if (path.find_first_of(" :;$") != std::string::npos) {
    return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
  }
  close(descriptor);
  return path;
}

std::vector<std::pair<std::string, std::string>> client_environment(
    const Server& server, const std::string& client_library, bool is_debugging) {
  auto variables = server.environment();
  const std::string folder = client_library.substr(0, client_library.rfind('/') + 1);
  std::string library = client_library;
  if (server.is_checking()) library = folder + "libwarpglass-checked-client.so";
  if (server.is_profiling()) library = folder + "libwarpglass-profiled-client.so";
  library = preloadable_path(library);
  const std::string alias = preloadable_path(folder + "libwarpglass-driver-alias.so");
  variables.emplace_back("LD_PRELOAD", joined(inherited("LD_PRELOAD"), joined(library, alias)));
  // So that a program that links cuBLAS starts where that is not installed.
  variables.emplace_back("LD_LIBRARY_PATH",
                         joined(inherited("LD_LIBRARY_PATH"), preloadable_path(folder)));
  if (server.is_checking() || server.is_profiling()) {
    variables.emplace_back("NVTX_INJECTION64_PATH", library);
  }
  if (server.is_checking()) {
    // Open MPI 4 and 5 otherwise read another rank's buffers directly, and those may be protected.
    variables.emplace_back("OMPI_MCA_btl_vader_single_copy_mechanism", "none");
    variables.emplace_back("OMPI_MCA_smsc", "^cma");
  }
  // Vulkan's loader finds the layer's manifest under each of these folders.
  if (is_debugging || server.is_checking() || server.is_profiling() ||
      !inherited(wire::kCompareVariable).empty()) {
    const std::string own = inherited("XDG_CONFIG_DIRS");
    variables.emplace_back("XDG_CONFIG_DIRS",
                           joined(own.empty() ? "/etc/xdg" : own, preloadable_path(folder)));
  }
  // AddressSanitizer otherwise refuses to start when any library is loaded before its own.
  variables.emplace_back("ASAN_OPTIONS",
                         joined("verify_asan_link_order=0", inherited("ASAN_OPTIONS")));
  const Purpose purpose = is_debugging           ? Purpose::Debug
                          : server.is_checking() ? Purpose::Check
                                                 : Purpose::Run;
  for (auto& variable : python_environment(folder, library, purpose)) {
    variables.push_back(std::move(variable));
  }
  return variables;
}

}  // namespace wg::device
