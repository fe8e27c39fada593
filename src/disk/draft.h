// A new file that nobody sees until it is whole.
//
// It has no name while it is written, so not even SIGKILL leaves a part of it. On a file system
// without such files (NFS, or a Windows drive) it has a hidden name instead.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace wg::disk {

// Methods give false, and set errno, if they fail. What has not been placed goes with this object.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& folder);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  // Whether it could be made.
  explicit operator bool() const { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  // By which this process can open it again.
  [[nodiscard]] std::string path() const;

  [[nodiscard]] bool add(std::string_view bytes) const;
  // Waits until the disk has it. Some file systems only now say that they are full.
  [[nodiscard]] bool flush() const;

  // These two place it, at a path in its folder.
  [[nodiscard]] bool replace(const std::filesystem::path& target);
  [[nodiscard]] bool create(const std::filesystem::path& target);  // Fails with EEXIST.

 private:
  [[nodiscard]] bool link_to(const std::filesystem::path& target) const;

  const std::filesystem::path hidden_path_;
  bool is_named_ = false;
  int descriptor_;
};

// Waits if it must, even for a descriptor that does not block: for any time if `seconds` is
// negative. Sets errno if it fails.
bool write_all(int descriptor, std::string_view bytes, int seconds = -1);

}  // namespace wg::disk
