// The user's private folder of compiled .cu files.
//
// A recipe is everything that decides a compilation but the files' contents. RECIPE.inputs lists
// the files that it last read, and RECIPE-CONTENTS/ holds the program made from those contents.
// Both appear by rename and never change in place, so any number of processes may share the cache
// without a lock.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace wg::cli {

class ProgramCache {
 public:
  static constexpr uint64_t kDefaultLimit = uint64_t{256} << 20;

  // $XDG_CACHE_HOME/warpglass, or ~/.cache/warpglass.
  [[nodiscard]] static std::filesystem::path users_folder();
  // Changes when any of the files changes, appears or goes.
  [[nodiscard]] static uint64_t digest(const std::vector<std::string>& files);

  // Makes the folder if need be. Throws InputError if that fails, or others could write to it.
  explicit ProgramCache(std::filesystem::path folder, uint64_t limit_bytes = kDefaultLimit);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  // The folder that was stored for the recipe, if its inputs are still as they were.
  [[nodiscard]] std::optional<std::filesystem::path> find(const std::string& recipe) const;
  // Moves `made`, a folder inside a disk::ScratchFolder there, into the cache, and returns its new
  // path. Then removes what was used longest ago, down to the limit.
  [[nodiscard]] std::filesystem::path store(const std::string& recipe,
                                            const std::vector<std::string>& inputs,
                                            uint64_t inputs_digest,
                                            const std::filesystem::path& made) const;

 private:
  [[nodiscard]] std::filesystem::path list_path(const std::string& recipe) const;
  [[nodiscard]] std::filesystem::path entry_path(const std::string& recipe, uint64_t digest) const;
  void trim(const std::filesystem::path& kept) const;

  std::filesystem::path folder_;
  uint64_t limit_;
};

}  // namespace wg::cli
