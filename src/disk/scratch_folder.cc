#include "disk/scratch_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <random>

#include "error/error.h"

namespace wg::disk {
namespace {

// A line dismisses it. A process that is being killed may add a file during the first try.
constexpr const char* kSweep =
    R"(PATH=/usr/bin:/bin:$PATH; read -r line || rm -rf "$0" || { sleep 1; rm -rf "$0"; })";

const char* temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

}  // namespace

ScratchFolder::ScratchFolder() : ScratchFolder(temporary_folder(), "TMPDIR") {}

// The sweeper starts first, so that the folder is never without one.
ScratchFolder::ScratchFolder(const std::filesystem::path& parent, std::string_view variable) {
  std::random_device random;
  path_ = std::filesystem::absolute(parent) /
          fmt::format("{}{:08x}{:08x}", kPrefix, random(), random());
  const bool has_sweeper = start_sweeper();
  if (has_sweeper && mkdir(path_.c_str(), S_IRWXU) == 0) return;
  const std::string cause = std::strerror(errno);
  dismiss_sweeper();
  if (!has_sweeper) throw InputError(fmt::format("cannot start /bin/sh: {}.", cause));
  throw InputError(fmt::format("cannot make a folder in {}: {}.\n  {} chooses another place.",
                               parent.string(), cause, variable));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  dismiss_sweeper();
}

bool ScratchFolder::start_sweeper() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
  to_sweeper_ = ends[0];
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&files, output, "/dev/null", O_WRONLY, 0);
  }
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSID);
  std::array<const char*, 5> words = {"sh", "-c", kSweep, path_.c_str(), nullptr};
  const int error = posix_spawn(&sweeper_, "/bin/sh", &files, &settings,
                                const_cast<char**>(words.data()), environ);
  posix_spawnattr_destroy(&settings);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  errno = error;
  return error == 0;
}

void ScratchFolder::dismiss_sweeper() const {
  send(to_sweeper_, "\n", 1, MSG_NOSIGNAL);
  close(to_sweeper_);
  if (sweeper_ > 0) waitpid(sweeper_, nullptr, 0);
}

}  // namespace wg::disk
