#include "spirv/source_files.h"

#include <filesystem>
#include <fstream>

#include "disk/private_files.h"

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

}  // namespace

SourceFile keep_source(std::string_view name, std::string_view text) {
  const fs::path copy = disk::cached_copy("warpglass-shaders", name, text);
  return {copy.empty() ? fs::path(name).filename() : copy, std::string(text)};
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
