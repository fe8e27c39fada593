#include "ui/files/disk.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "disk/draft.h"
#include "disk/private_files.h"
#include "ui/refusal.h"
#include "wire/socket.h"

namespace wg::ui {
namespace {

void check(bool has_succeeded, std::string_view verb, const Path& path) {
  if (has_succeeded) return;
  throw Refusal(errno == ENOENT ? Refusal::NotFound : Refusal::Forbidden,
                fmt::format("Cannot {} {}: {}.", verb, path.string(), std::strerror(errno)));
}

}  // namespace

std::string read_file(const Path& path, size_t most_bytes) {
  const wire::Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat facts {};
  check(file && fstat(file.get(), &facts) == 0, "read", path);
  if (!S_ISREG(facts.st_mode)) {
    throw InputError(fmt::format("{} is not a regular file.", path.string()));
  }
  if (static_cast<size_t>(facts.st_size) > most_bytes) {
    throw Refusal(Refusal::TooLarge, fmt::format("{} has more than {} MiB, which is the limit.",
                                                 path.string(), most_bytes >> 20));
  }
  std::string bytes(facts.st_size, '\0');
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = read(file.get(), bytes.data() + done, bytes.size() - done);
    check(count >= 0, "read", path);
    if (count == 0) bytes.resize(done);
    done += count;
  }
  return bytes;
}

void replace_file(const Path& path, std::string_view bytes,
                  const std::function<void()>& last_look) {
  disk::Draft draft(path.parent_path());
  check(bool{draft}, "write", path);
  if (struct stat old{}; stat(path.c_str(), &old) == 0) {
    std::ignore = fchown(draft.descriptor(), old.st_uid, old.st_gid);
    fchmod(draft.descriptor(), old.st_mode & ALLPERMS);
  }
  check(draft.add(bytes) && draft.flush(), "write", path);
  if (last_look) last_look();
  check(draft.replace(path), "write", path);
}

bool lies_in(const Path& path, const Path& folder) {
  return path.native().starts_with((folder / "").native());
}

void make_folder(const Path& folder) {
  if (const std::error_code error = disk::make_private_folder(folder)) {
    throw InputError(fmt::format("Cannot make {}: {}.", folder.string(), error.message()));
  }
}

}  // namespace wg::ui
