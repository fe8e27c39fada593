// A private folder that goes with this object, or else with this process, however that ends.
//
// A process that gets SIGKILL can remove nothing, so a shell in a session of its own waits for it
// and its forks to go. That shell is a child of ours for as long as the object lives.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string_view>

namespace wg::disk {

class ScratchFolder {
 public:
  static constexpr std::string_view kPrefix = "warpglass-scratch-";

  // In $TMPDIR or /tmp. Throws InputError, like the next.
  ScratchFolder();
  // The user can choose another `parent` with that `variable`.
  ScratchFolder(const std::filesystem::path& parent, std::string_view variable);
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  // It is absolute.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  [[nodiscard]] bool start_sweeper();
  void dismiss_sweeper() const;

  std::filesystem::path path_;
  pid_t sweeper_ = 0;
  int to_sweeper_ = -1;
};

}  // namespace wg::disk
