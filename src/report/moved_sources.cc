#include "report/moved_sources.h"

#include <filesystem>
#include <map>
#include <mutex>

#include "report/frames.h"
#include "report/home.h"

namespace wg::report {
namespace {

constexpr int kFoldersAbove = 2;  // A program often runs in build/ or build/debug/.

std::string search_for_source(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (fs::exists(path, ignored) || is_library({.file = path})) return path;
  std::string end = fs::path(path).lexically_normal().relative_path();
  for (size_t slash = 0; slash != std::string::npos; end.erase(0, slash + 1)) {
    fs::path folder = working_folder();
    for (int above = 0; above <= kFoldersAbove; ++above, folder = folder.parent_path()) {
      if (fs::is_regular_file(folder / end, ignored)) return (folder / end).lexically_normal();
    }
    slash = end.find('/');
  }
  return path;
}

}  // namespace

std::string present_path(const std::string& path) {
  // On another machine, the user's side does the searching.
  if (const std::string& mirror = home().mirror; !mirror.empty()) {
    return path.starts_with(mirror + '/') ? path.substr(mirror.size()) : path;
  }
  static std::mutex mutex;
  static std::map<std::string, std::string> known;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = known.try_emplace(path);
  if (is_new) entry->second = search_for_source(path);
  return entry->second;
}

}  // namespace wg::report
