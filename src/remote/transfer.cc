#include "remote/transfer.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "error/error.h"
#include "remote/libraries.h"

namespace wg::remote {
namespace {

namespace fs = std::filesystem;

std::string stamp_of(const struct stat& status) {
  if (!S_ISREG(status.st_mode)) {
    return std::string(S_ISDIR(status.st_mode) ? kFolderStamp : kOtherStamp);
  }
  return fmt::format("{} {} {} {}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     status.st_mode & ACCESSPERMS);
}

fs::path folder_made_for(const fs::path& file) {
  std::error_code ignored;
  fs::create_directories(file.parent_path(), ignored);
  return file.parent_path();
}

}  // namespace

std::string stamp_of(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? stamp_of(status) : "";
}

bool is_file_stamp(std::string_view stamp) {
  return !stamp.empty() && stamp != kFolderStamp && stamp != kOtherStamp;
}

Listing list_folder(const std::string& folder) {
  Listing listing;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         error);
  for (; entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    struct stat status {};
    if (lstat(entry->path().c_str(), &status) != 0) continue;
    listing[entry->path().string().substr(folder.size())] = stamp_of(status);
  }
  return listing;
}

std::string send_file(Link& link, const std::string& path, const std::string& name,
                      Patching patching) {
  std::string stamp = stamp_of(path);
  if (!is_file_stamp(stamp)) {
    if (!stamp.empty()) link.send(Kind::File, {name, stamp});
    return stamp;
  }
  const auto refuse = [&] {
    throw InputError(fmt::format("cannot read {}: {}.", path, std::strerror(errno)));
  };
  const wire::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) refuse();
  std::map<uint64_t, uint64_t> patches;
  if (patching == Patching::NeededPaths) patches = patches_for_needed_paths(file.get());
  link.send(Kind::File, {name, stamp});
  Words piece(1);
  for (uint64_t offset = 0;; offset += piece[0].size()) {
    piece[0].resize(kPieceBytes);
    const ssize_t count = pread(file.get(), piece[0].data(), kPieceBytes, offset);
    if (count < 0) refuse();
    if (count == 0) break;
    piece[0].resize(count);
    for (const auto& [at, word] : patches) {
      if (at >= offset && at + sizeof word <= offset + count) {
        std::memcpy(piece[0].data() + (at - offset), &word, sizeof word);
      }
    }
    link.send(Kind::Piece, piece);
  }
  link.send(Kind::FileEnd);
  return stamp;
}

IncomingFile::IncomingFile(std::string path, std::string stamp)
    : path_(std::move(path)), stamp_(std::move(stamp)), draft_(folder_made_for(path_)) {
  check(static_cast<bool>(draft_));
}

void IncomingFile::add(std::string_view bytes) { check(draft_.add(bytes)); }

void IncomingFile::flush() { check(draft_.flush()); }

bool IncomingFile::equals_old_file() const {
  std::ifstream old(path_, std::ios::binary);
  std::ifstream fresh(draft_.path(), std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return old && std::equal(Bytes(old), Bytes(), Bytes(fresh), Bytes());
}

void IncomingFile::finish() {
  uint64_t size = 0;
  mode_t mode = 0;
  std::array<timespec, 2> times = {{{.tv_nsec = UTIME_NOW}, {}}};
  std::istringstream(stamp_) >> size >> times[1].tv_sec >> times[1].tv_nsec >> mode;
  // Some file systems keep neither, and then the file is only copied more often.
  fchmod(draft_.descriptor(), mode & ACCESSPERMS);
  futimens(draft_.descriptor(), times.data());
  check(draft_.replace(path_));
}

void IncomingFile::check(bool succeeded) const {
  if (!succeeded) throw InputError(fmt::format("cannot write {}: {}.", path_, strerror(errno)));
}

}  // namespace wg::remote
