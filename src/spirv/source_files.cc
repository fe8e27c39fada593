#include "spirv/source_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace wg::spirv {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kMostSourceBytes = 16 << 20;

std::string text_of(const fs::path& path) {
  std::error_code failed;
  const uintmax_t size = fs::file_size(path, failed);
  if (failed || size > kMostSourceBytes) return {};
  std::string text(size, '\0');
  return std::ifstream(path, std::ios::binary).read(text.data(), size) ? text : "";
}

// glslang puts comments on how it was run before the text.
std::string_view without_preamble(std::string_view text) {
  constexpr std::string_view kStart = "#line 1\n";
  const size_t at = text.find(kStart);
  const bool has_one = at == 0 || (at != text.npos && text.starts_with("// OpModuleProcessed"));
  return has_one ? text.substr(at + kStart.size()) : text;
}

fs::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache == '/') return fs::path(cache) / "warpglass-shaders";
  return home != nullptr && *home == '/' ? fs::path(home) / ".cache/warpglass-shaders" : "";
}

}  // namespace

SourceFile keep_source(std::string_view name, std::string_view text) {
  const fs::path own = fs::path(name).filename();
  const fs::path cache = cache_folder();
  const fs::path path = cache / fmt::format("{:016x}", std::hash<std::string_view>()(text)) / own;
  if (!cache.empty() && text_of(path) != text) {
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    const fs::path draft = fmt::format("{}.{}", path.string(), gettid());
    std::ofstream(draft, std::ios::binary) << text;
    fs::rename(draft, path, ignored);
  }
  return {!cache.empty() && text_of(path) == text ? path : own, std::string(text)};
}

SourceFile locate_source(std::string_view name, std::string_view embedded,
                         const std::string& folder) {
  embedded = without_preamble(embedded);
  const fs::path path = (fs::path(folder) / name).lexically_normal();
  std::string text = text_of(path);
  if (!embedded.empty() && text != embedded) {
    return keep_source(path.has_filename() && !name.empty() ? name : "shader", embedded);
  }
  return {text.empty() ? std::string(name) : path.string(), std::move(text)};
}

}  // namespace wg::spirv
