// The files that the page may read and write: those of the opened folder, and the program's own
// sources, wherever they lie.
//
// A path is judged by where it leads once all links and dots are resolved. Thread-safe.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "ui/options.h"

namespace wg::ui {

class Sources {
 public:
  static constexpr size_t kMostFileBytes = 2 << 20;
  static constexpr size_t kMostListed = 2000;

  enum class Reach : uint8_t { WholeFolder, OwnSources, OwnSourcesReadOnly };

  struct List {
    std::vector<Path> paths;
    bool is_truncated = false;
  };
  struct File {
    Path path;
    std::string text;
    std::string stamp;
    bool is_writable = false;
  };

  // Relative names start at the folder, which has no links.
  Sources(Path folder, Reach reach) : folder_(std::move(folder)), reach_(reach) {}

  [[nodiscard]] const Path& folder() const { return folder_; }
  // A tool has named it as a source of the program. Anything but C, C++, CUDA and shaders is
  // passed over. Returns the path that `list` and `read` give it, or else the name.
  Path admit(const Path& name);
  // A saved profile holds its text.
  void admit_copy(const Path& name, std::string text);

  // The system's headers can be read, but are not listed. Nor are hidden files and programs.
  [[nodiscard]] List list();
  // These two throw Refusal and InputError.
  [[nodiscard]] File read(const Path& name);
  // Only if the file still has that stamp, which is empty for a file that is not there. Returns the
  // new one.
  std::string save(const Path& name, std::string_view text, const std::string& stamp);

 private:
  void admit_includes();
  [[nodiscard]] Path allowed(const Path& name);
  [[nodiscard]] bool is_in_folder(const Path& path) const;
  [[nodiscard]] bool is_writable(const Path& path) const;

  const Path folder_;
  const Reach reach_;
  std::recursive_mutex mutex_;
  std::set<Path> admitted_;
  std::map<Path, std::string> copies_;
};

// In lower case, with its dot.
[[nodiscard]] std::string extension_of(const Path& path);

}  // namespace wg::ui
