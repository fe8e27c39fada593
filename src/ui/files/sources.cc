#include "ui/files/sources.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "ui/files/disk.h"
#include "ui/files/text_form.h"
#include "ui/refusal.h"

namespace wg::ui {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostEntries = 50'000;
constexpr std::string_view kSourceExtensions[] = {".cu",  ".cuh", ".c",   ".cc",  ".cpp",
                                                  ".cxx", ".h",   ".hh",  ".hpp", ".hxx",
                                                  ".inl", ".inc", ".tpp", ".ipp", ".tcc"};
constexpr std::string_view kShaderExtensions[] = {
    ".vert", ".frag", ".comp", ".glsl",  ".glslh", ".vs",  ".fs",    ".ps",   ".cs",
    ".vsh",  ".fsh",  ".hlsl", ".hlsli", ".fx",    ".fxh", ".slang", ".wgsl", ".spvasm"};

// The text that a shader's module holds, or its disassembly. See spirv/source_files.cc.
bool is_kept_shader(const Path& path) {
  return path.parent_path().parent_path().filename() == "warpglass-shaders";
}

bool is_source(const Path& path) {
  return std::ranges::count(kSourceExtensions, extension_of(path)) != 0 ||
         std::ranges::count(kShaderExtensions, extension_of(path)) != 0 || is_kept_shader(path) ||
         lies_in(path, "/usr/include");
}

// A toolkit may lie anywhere.
bool is_systems(const Path& path) {
  std::error_code ignored;
  for (Path above = path.parent_path(); above.has_relative_path(); above = above.parent_path()) {
    if (above.filename() == "include" && fs::exists(above / "cuda_runtime.h", ignored)) return true;
  }
  return lies_in(path, "/usr/include") || lies_in(path, "/usr/lib");
}

bool looks_like_text(const Path& path) {
  std::string start(256, '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(file.read(start.data(), start.size()).gcount());
  return start.find('\0') == start.npos;
}

std::string stamp_of(const std::string& bytes) {
  return fmt::format("{:x}-{:x}", bytes.size(), std::hash<std::string>()(bytes));
}

// Empty if it cannot be resolved.
Path resolved(const Path& path) {
  std::error_code ignored;
  if (path.native().find('\0') != std::string::npos) return {};
  // After a part that is missing, `..` would be taken away unresolved, and could uncover a link.
  return fs::weakly_canonical(fs::weakly_canonical(path, ignored), ignored);
}

}  // namespace

std::string extension_of(const Path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = std::tolower(static_cast<unsigned char>(letter));
  return extension;
}

Path Sources::admit(const Path& name) {
  Path path = resolved(folder_ / name);
  std::error_code ignored;
  if (!is_source(path) || !fs::is_regular_file(path, ignored)) return name;
  const std::lock_guard lock(mutex_);
  admitted_.insert(path);
  return path;
}

void Sources::admit_copy(const Path& name, std::string text) {
  const std::lock_guard lock(mutex_);
  copies_[name] = std::move(text);
}

// What `#include "NAME"` finds beside each source. The debug information has the rest, later.
void Sources::admit_includes() {
  if (reach_ != Reach::OwnSources) return;
  std::set<Path> scanned;
  for (size_t before = 0; std::exchange(before, admitted_.size()) != admitted_.size();) {
    for (const Path& path : admitted_) {
      if (is_systems(path) || !scanned.insert(path).second) continue;
      std::ifstream file(path);
      for (std::string line; std::getline(file, line);) {
        const size_t open = line.find('"');
        std::string directive = line.substr(0, open);
        std::erase_if(directive, [](unsigned char each) { return each <= ' ' || each > '~'; });
        if (open == line.npos || directive != "#include") continue;
        admit(path.parent_path() / line.substr(open + 1, line.find('"', open + 1) - open - 1));
      }
    }
  }
}

Sources::List Sources::list() {
  const std::lock_guard lock(mutex_);
  admit_includes();
  std::set<Path> paths;
  for (const auto& [path, text] : copies_) paths.insert(path);
  std::ranges::remove_copy_if(admitted_, std::inserter(paths, paths.end()), is_systems);
  std::error_code ignored;
  fs::recursive_directory_iterator entry;
  if (reach_ == Reach::WholeFolder) {
    entry = {folder_, fs::directory_options::skip_permission_denied, ignored};
  }
  for (size_t seen = 0; entry != end(entry) && seen < kMostEntries && paths.size() < kMostListed;
       entry.increment(ignored), ++seen) {
    const Path& path = entry->path();
    if (path.filename().native().starts_with('.') || fs::exists(path / "CMakeCache.txt", ignored)) {
      entry.disable_recursion_pending();
    } else if (const Path real = resolved(path);
               entry->is_regular_file(ignored) && is_in_folder(real) && looks_like_text(real)) {
      paths.insert(real);
    }
  }
  return {{paths.begin(), paths.end()}, entry != end(entry)};
}

bool Sources::is_in_folder(const Path& path) const {
  return reach_ == Reach::WholeFolder && lies_in(path, folder_);
}

bool Sources::is_writable(const Path& path) const {
  return reach_ != Reach::OwnSourcesReadOnly && (is_in_folder(path) || !is_systems(path)) &&
         !is_kept_shader(path) && (access(path.c_str(), W_OK) == 0 || errno == ENOENT);
}

Path Sources::allowed(const Path& name) {
  Path path = resolved(folder_ / name);
  if (!is_in_folder(path) && !admitted_.contains(path)) admit_includes();
  std::error_code ignored;
  // What is still a link leads nowhere yet, or has replaced a source since it was admitted.
  if ((is_in_folder(path) || admitted_.contains(path)) && !fs::is_symlink(path, ignored)) {
    return path;
  }
  throw Refusal(Refusal::Forbidden,
                fmt::format("{} is neither in the opened folder nor a source of the program that "
                            "is on this machine.",
                            name.string()));
}

Sources::File Sources::read(const Path& name) {
  const std::lock_guard lock(mutex_);
  if (const auto copy = copies_.find(name); copy != copies_.end()) {
    return {name, editable_text(copy->second), stamp_of(copy->second), false};
  }
  const Path path = allowed(name);
  const std::string bytes = read_file(path, kMostFileBytes);
  return {path, editable_text(bytes), stamp_of(bytes), is_writable(path)};
}

std::string Sources::save(const Path& name, std::string_view text, const std::string& stamp) {
  const std::lock_guard lock(mutex_);
  const Path path = allowed(name);
  if (!is_writable(path)) {
    throw Refusal(Refusal::Forbidden, fmt::format("{} is read-only.", path.string()));
  }
  const auto unchanged_bytes = [&] {
    const bool exists = fs::exists(path);
    std::string bytes = exists ? read_file(path, kMostFileBytes) : "";
    if (stamp == (exists ? stamp_of(bytes) : "")) return bytes;
    throw Refusal(Refusal::Conflict,
                  fmt::format("{} has been {} on disk meanwhile, so it was not saved.",
                              path.filename().string(), exists ? "changed" : "removed"));
  };
  const std::string bytes = bytes_like(unchanged_bytes(), text);
  if (bytes.size() > kMostFileBytes) {
    throw Refusal(Refusal::TooLarge,
                  fmt::format("A file may have {} MiB at most.", kMostFileBytes >> 20));
  }
  replace_file(path, bytes, unchanged_bytes);
  return stamp_of(bytes);
}

}  // namespace wg::ui
