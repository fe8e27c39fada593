#include "gpu/recording.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <thread>

#include "error/error.h"
#include "gpu/decoder.h"
#include "gpu/installation.h"
#include "gpu/tape.h"
#include "wire/socket.h"

namespace wg::gpu {
namespace {

namespace fs = std::filesystem;

// A tape's name starts with it.
int pid_of(const fs::path& tape) {
  return static_cast<int>(std::strtol(tape.filename().c_str(), nullptr, 10));
}

}  // namespace

// Tells of each tape as it appears.
class Recording::Watcher {
 public:
  Watcher(const std::string& folder, std::function<void(int)> on_process)
      : events_(inotify_init1(IN_CLOEXEC)),
        watch_(inotify_add_watch(events_.get(), folder.c_str(), IN_CREATE)) {
    if (watch_ < 0)
      throw InputError(fmt::format("cannot watch {}: {}.", folder, std::strerror(errno)));
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    thread_ = std::thread([this, on_process = std::move(on_process)] { watch(on_process); });
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  // Removing the watch queues a last event, after all the others.
  ~Watcher() {
    inotify_rm_watch(events_.get(), watch_);
    thread_.join();
  }

 private:
  void watch(const std::function<void(int)>& on_process) const {
    alignas(inotify_event) std::array<char, sizeof(inotify_event) + NAME_MAX + 1> bytes{};
    for (ssize_t size = 0; (size = read(events_.get(), bytes.data(), bytes.size())) > 0;) {
      for (const char* at = bytes.data(); at < bytes.data() + size;) {
        const auto& event = *reinterpret_cast<const inotify_event*>(at);
        if ((event.mask & IN_IGNORED) != 0) return;
        if (event.len != 0) on_process(pid_of(event.name));
        at += sizeof event + event.len;
      }
    }
  }

  wire::Descriptor events_;
  int watch_;
  std::thread thread_;
};

Recording::Recording(const profile::Options& options, const std::string& library_folder,
                     const std::string& program) {
  if (const std::optional<std::string> reason = why_no_gpu()) {
    throw InputError(fmt::format(
        "--gpu needs an NVIDIA GPU, and {}.\n  Leave out --gpu to count on the software GPU.",
        *reason));
  }
  const std::string library = fs::absolute(library_folder) / "libwarpglass-injection.so";
  if (access(library.c_str(), R_OK) != 0) {
    throw InputError(
        fmt::format("cannot open {}: {}.\n  Install Warpglass again, and move its bin and lib "
                    "folders only together.",
                    library, std::strerror(errno)));
  }
  environment_ = {{"CUDA_INJECTION64_PATH", library}, {"NVTX_INJECTION64_PATH", library}};
  // With none, the program may still bring its own, as PyTorch does.
  if (const auto cupti = find_cupti(driver_generation().value_or(0), program)) {
    environment_.emplace_back(kCuptiVariable, *cupti);
  }
  if (!options.from_start) environment_.emplace_back(kPausedVariable, "1");

  environment_.emplace_back(kFolderVariable, folder_.path());
  if (options.on_process) watcher_ = std::make_unique<Watcher>(folder_.path(), options.on_process);
}

Recording::~Recording() = default;

profile::Profile Recording::finish() {
  watcher_.reset();
  std::vector<std::string> tapes;
  std::error_code error;
  for (const fs::directory_entry& tape : fs::directory_iterator(folder_.path(), error)) {
    tapes.push_back(tape.path());
  }
  if (error) {
    throw InputError(
        fmt::format("the recording in {} is lost: {}.", folder_.path().string(), error.message()));
  }
  std::ranges::sort(tapes, {},
                    [](const std::string& tape) { return std::pair(pid_of(tape), tape); });
  return decode(tapes);
}

}  // namespace wg::gpu
