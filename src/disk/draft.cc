#include "disk/draft.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>

namespace wg::disk {

Draft::Draft(const std::filesystem::path& folder)
    : hidden_path_(folder / fmt::format(".warpglass-{}-{:08x}", getpid(), std::random_device()())),
      descriptor_(open((folder / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE)) {
  if (descriptor_ >= 0) return;
  descriptor_ = open(hidden_path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
  is_named_ = descriptor_ >= 0;
}

Draft::~Draft() {
  const int error = errno;
  if (descriptor_ >= 0) close(descriptor_);
  if (is_named_) unlink(hidden_path_.c_str());
  errno = error;
}

std::string Draft::path() const {
  return is_named_ ? hidden_path_.string() : fmt::format("/proc/self/fd/{}", descriptor_);
}

bool Draft::add(std::string_view bytes) const { return write_all(descriptor_, bytes); }

bool Draft::flush() const { return fsync(descriptor_) == 0; }

bool Draft::link_to(const std::filesystem::path& target) const {
  return linkat(AT_FDCWD, path().c_str(), AT_FDCWD, target.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

// Only a rename can take another file's place, and that needs a name for a moment.
bool Draft::replace(const std::filesystem::path& target) {
  if (!is_named_ && link_to(target)) return true;
  is_named_ = is_named_ || link_to(hidden_path_);
  return is_named_ && rename(hidden_path_.c_str(), target.c_str()) == 0;
}

// NFS has links but not this kind of rename, and FAT the reverse.
bool Draft::create(const std::filesystem::path& target) {
  return link_to(target) || (is_named_ && errno != EEXIST &&
                             renameat2(AT_FDCWD, hidden_path_.c_str(), AT_FDCWD, target.c_str(),
                                       RENAME_NOREPLACE) == 0);
}

bool write_all(int descriptor, std::string_view bytes, int seconds) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
      continue;
    }
    if (errno != EAGAIN && errno != EINTR) return false;
    pollfd room{descriptor, POLLOUT};
    const int ready = poll(&room, 1, seconds < 0 ? -1 : seconds * 1000);
    if (ready == 0 || (room.revents & POLLHUP) != 0) {
      errno = ready == 0 ? ETIMEDOUT : EPIPE;
      return false;
    }
  }
  return true;
}

}  // namespace wg::disk
