#include "cli/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "cli/program_file.h"
#include "disk/draft.h"
#include "error/error.h"

namespace wg::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostInputMebibytes = 256;
constexpr size_t kPieceBytes = 1 << 16;
constexpr int kMostLinks = 40;
constexpr mode_t kNewFileMode = 0666;

// Also follows a link to a file that is not there yet.
fs::path resolved(const std::string& name) {
  std::error_code ignored;
  fs::path path = fs::absolute(name, ignored);
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, ignored); ++links) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  const fs::path canonical = fs::weakly_canonical(path, ignored);
  return canonical.empty() ? path : canonical;
}

// These share their place in the file with the program, which opening them anew would not.
int standard_stream(const std::string& name) {
  if (name == "-" || name == "/dev/stdout" || name == "/dev/fd/1") return STDOUT_FILENO;
  return name == "/dev/stderr" || name == "/dev/fd/2" ? STDERR_FILENO : -1;
}

bool is_elf(const std::string& path) {
  std::array<char, 4> start{};
  std::ifstream(path).read(start.data(), start.size());
  return std::string_view(start.data(), start.size()) == "\177ELF";
}

// A draft may have a name. So a signal that would end us waits until it has gone.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&held, signal);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

 private:
  sigset_t before_{};
};

}  // namespace

InputFile::InputFile(std::string name)
    : name_(std::move(name)),
      piece_(kPieceBytes),
      descriptor_(open(name_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) refuse(std::strerror(errno));
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::refuse(std::string_view why) const {
  throw InputError(fmt::format("cannot read {}: {}.", name_, why));
}

InputFile::int_type InputFile::underflow() {
  size_t size = 0;
  for (ssize_t got = -1; got != 0 && size < piece_.size(); size += std::max<ssize_t>(got, 0)) {
    got = read(descriptor_, piece_.data() + size, piece_.size() - size);
    if (got < 0 && errno != EINTR) refuse(std::strerror(errno));
  }
  setg(piece_.data(), piece_.data(), piece_.data() + size);
  return size == 0 ? traits_type::eof() : traits_type::to_int_type(piece_[0]);
}

std::string_view InputFile::start() {
  sgetc();
  return {gptr(), egptr()};
}

std::string InputFile::whole() {
  const auto check_size = [&](uint64_t size) {
    if (size > kMostInputMebibytes << 20) {
      refuse(fmt::format("it is larger than {} MiB", kMostInputMebibytes));
    }
  };
  struct stat status {};
  if (fstat(descriptor_, &status) == 0) check_size(status.st_size);
  std::string text;
  for (; sgetc() != traits_type::eof(); setg(eback(), egptr(), egptr())) {
    check_size(text.size() + (egptr() - gptr()));
    text.append(gptr(), egptr());
  }
  return text;
}

std::string read_input(const std::string& path) { return InputFile(path).whole(); }

OutputFile::OutputFile(std::string name, const std::vector<std::string>& inputs)
    : name_(std::move(name)) {
  if (name_.empty()) throw InputError("an output file's name is empty.");
  struct stat status {};
  const bool exists = stat(name_.c_str(), &status) == 0;
  if (const int standard = standard_stream(name_); standard >= 0) {
    stream_ = fcntl(standard, F_DUPFD_CLOEXEC, 0);
    check(stream_ >= 0);
  } else if (exists && !S_ISREG(status.st_mode)) {
    stream_ = open(name_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
    check(stream_ >= 0);
  } else {
    check(exists || (errno == ENOENT && !name_.ends_with('/')));
    path_ = resolved(name_);
    inode_ = exists ? status.st_ino : 0;
    if (exists) check_regular(inputs);
    const HeldSignals held;
    check(static_cast<bool>(disk::Draft(fs::path(path_).parent_path())));
  }
}

OutputFile::~OutputFile() {
  if (stream_ >= 0) close(stream_);
}

void OutputFile::check_regular(const std::vector<std::string>& inputs) const {
  const auto refuse = [&](std::string_view what) {
    throw InputError(fmt::format(
        "{} is {}, so it will not be overwritten.\n  Give the output another name.", name_, what));
  };
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (fs::equivalent(input, path_, ignored)) refuse("an input of this command");
  }
  if (is_elf(path_)) refuse("a program");
  if (extension_of(path_) == ".cu" || extension_of(path_) == ".cuh") refuse("source code");
  check(access(path_.c_str(), W_OK) == 0);
}

bool OutputFile::was_replaced() const {
  struct stat status {};
  return stream_ < 0 && stat(path_.c_str(), &status) == 0 && status.st_ino != inode_;
}

void OutputFile::replace(std::string_view text) const {
  replace_with([text](const Append& add) { add(text); });
}

void OutputFile::replace_with(const std::function<void(const Append&)>& contents) const {
  if (stream_ >= 0) return contents([this](std::string_view text) { append(text); });
  const HeldSignals held;
  disk::Draft draft(fs::path(path_).parent_path());
  check(static_cast<bool>(draft));
  struct stat old {};
  if (stat(path_.c_str(), &old) == 0) fchmod(draft.descriptor(), old.st_mode & ACCESSPERMS);
  contents([&](std::string_view text) { check(draft.add(text)); });
  check(draft.flush() && draft.replace(path_));
}

void OutputFile::clear() const { write_with(O_TRUNC, ""); }

void OutputFile::append(std::string_view text) const { write_with(O_APPEND, text); }

// A run may have more logs than it may have descriptors, so none is kept open.
void OutputFile::write_with(int flags, std::string_view text) const {
  if (stream_ >= 0) return check(disk::write_all(stream_, text));
  const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, kNewFileMode);
  check(descriptor >= 0);
  const bool written = disk::write_all(descriptor, text);
  check(close(descriptor) == 0 && written);
}

void OutputFile::check(bool succeeded) const {
  if (succeeded) return;
  const int error = errno;
  throw InputError(fmt::format("cannot write {}: {}.{}", name_, std::strerror(error),
                               error == ENOENT ? "\n  Make its folder first." : ""));
}

}  // namespace wg::cli
