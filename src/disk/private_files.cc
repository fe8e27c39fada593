#include "disk/private_files.h"

#include <fmt/core.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "disk/draft.h"

namespace wg::disk {

namespace fs = std::filesystem;

fs::path cache_home() {
  const char* chosen = std::getenv("XDG_CACHE_HOME");
  if (chosen != nullptr && chosen[0] == '/') return chosen;
  const char* home = std::getenv("HOME");
  if (home == nullptr || home[0] == '\0') {
    const passwd* user = getpwuid(geteuid());
    if (user == nullptr) return {};
    home = user->pw_dir;
  }
  return fs::absolute(home) / ".cache";
}

std::error_code make_private_folder(const fs::path& folder) {
  fs::path made;
  for (const fs::path& part : folder) {
    made /= part;
    std::error_code ignored;
    if (fs::is_directory(made, ignored) || mkdir(made.c_str(), S_IRWXU) == 0) continue;
    const std::error_code error(errno, std::generic_category());
    if (!fs::is_directory(made, ignored)) return error;  // Else another process has just made it.
  }
  return {};
}

bool holds(const fs::path& file, std::string_view text) {
  std::error_code ignored;
  if (fs::file_size(file, ignored) != text.size()) return false;
  std::ifstream bytes(file, std::ios::binary);
  return std::equal(text.begin(), text.end(), std::istreambuf_iterator<char>(bytes),
                    std::istreambuf_iterator<char>());
}

fs::path cached_copy(std::string_view folder, const fs::path& name, std::string_view text) {
  const fs::path home = cache_home();
  if (home.empty()) return {};
  const fs::path own = home / folder / fmt::format("{:016x}", std::hash<std::string_view>()(text));
  fs::path file = own / name.filename();
  if (holds(file, text)) return file;
  if (make_private_folder(own)) return {};
  Draft draft(own);
  return draft && draft.add(text) && draft.replace(file) ? file : fs::path();
}

}  // namespace wg::disk
