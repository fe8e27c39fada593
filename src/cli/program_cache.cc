#include "cli/program_cache.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>

#include "disk/private_files.h"
#include "disk/scratch_folder.h"
#include "error/error.h"

namespace wg::cli {
namespace {

namespace fs = std::filesystem;

// A scratch folder that is this old was left by a power cut.
constexpr std::chrono::hours kScratchLife{24};

uint64_t hash_of(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

[[noreturn]] void refuse_folder(const fs::path& folder, std::string_view cause) {
  throw InputError(fmt::format(
      "cannot keep compiled programs in {}: {}.\n  Set XDG_CACHE_HOME to a folder of your own.",
      folder.string(), cause));
}

void mark_used(const fs::path& path) {
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

// Of a file, or of the files in a folder. Another process may be removing them.
uint64_t size_of(const fs::path& path) {
  std::error_code error;
  uint64_t size = 0;
  for (fs::directory_iterator inside(path, error); inside != fs::directory_iterator();
       inside.increment(error)) {
    size += size_of(*inside);
  }
  const uint64_t own = fs::file_size(path, error);
  return error ? size : own;
}

}  // namespace

fs::path ProgramCache::users_folder() {
  const fs::path home = disk::cache_home();
  if (home.empty()) refuse_folder("~/.cache", "you have no home folder");
  return home / "warpglass";
}

uint64_t ProgramCache::digest(const std::vector<std::string>& files) {
  std::string hashes;
  std::string chunk(1 << 16, '\0');
  for (const std::string& path : files) {
    std::ifstream file(path, std::ios::binary);
    hashes += path + '\0';
    while (file) {
      const size_t size = file.read(chunk.data(), chunk.size()).gcount();
      hashes += fmt::format("{:x} ", hash_of({chunk.data(), size}));
    }
  }
  return hash_of(hashes);
}

ProgramCache::ProgramCache(fs::path folder, uint64_t limit_bytes)
    : folder_(std::move(folder)), limit_(limit_bytes) {
  if (const auto error = disk::make_private_folder(folder_))
    refuse_folder(folder_, error.message());
  struct stat status {};
  if (stat(folder_.c_str(), &status) != 0) refuse_folder(folder_, std::strerror(errno));
  if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    refuse_folder(folder_, "other users could change them there");
  }
}

fs::path ProgramCache::list_path(const std::string& recipe) const {
  return folder_ / fmt::format("{:016x}.inputs", hash_of(recipe));
}

fs::path ProgramCache::entry_path(const std::string& recipe, uint64_t digest) const {
  return folder_ / fmt::format("{:016x}-{:016x}", hash_of(recipe), digest);
}

std::optional<fs::path> ProgramCache::find(const std::string& recipe) const {
  std::vector<std::string> inputs;
  std::ifstream list(list_path(recipe));
  for (std::string path; std::getline(list, path, '\0');) inputs.push_back(path);
  fs::path entry = entry_path(recipe, digest(inputs));
  std::error_code error;
  if (fs::is_empty(entry, error) || error) return std::nullopt;
  mark_used(list_path(recipe));
  mark_used(entry);
  return entry;
}

fs::path ProgramCache::store(const std::string& recipe, const std::vector<std::string>& inputs,
                             uint64_t inputs_digest, const fs::path& made) const {
  const fs::path new_list = made.parent_path() / "inputs";
  std::ofstream list(new_list);
  for (const std::string& path : inputs) list << path << '\0';
  list.close();
  if (!list) refuse_folder(folder_, std::strerror(errno));
  fs::rename(new_list, list_path(recipe));

  fs::path entry = entry_path(recipe, inputs_digest);
  // If another process got there first, its program is the same.
  if (rename(made.c_str(), entry.c_str()) != 0 && errno != ENOTEMPTY && errno != EEXIST) {
    refuse_folder(folder_, std::strerror(errno));
  }
  mark_used(entry);
  trim(entry);
  return entry;
}

void ProgramCache::trim(const fs::path& kept) const {
  std::error_code ignored;
  const auto now = fs::file_time_type::clock::now();
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const fs::file_time_type used = entry.last_write_time(ignored);
    if (!entry.path().filename().string().starts_with(disk::ScratchFolder::kPrefix)) {
      entries.emplace_back(used, entry);
    } else if (used < now - kScratchLife) {
      fs::remove_all(entry, ignored);
    }
  }
  std::ranges::sort(entries, std::greater());
  uint64_t total = 0;
  for (const auto& [used, path] : entries) {
    total += size_of(path);
    if (total > limit_ && path != kept) fs::remove_all(path, ignored);
  }
}

}  // namespace wg::cli
