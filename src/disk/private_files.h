// What Warpglass keeps for a user, where no other user can read it.
#pragma once

#include <filesystem>
#include <string_view>
#include <system_error>

namespace wg::disk {

// $XDG_CACHE_HOME, or ~/.cache. Empty if the user has no home.
[[nodiscard]] std::filesystem::path cache_home();

// With those above it. Those that are there already stay as they are.
[[nodiscard]] std::error_code make_private_folder(const std::filesystem::path& folder);

// Whether it is a regular file with just that text.
[[nodiscard]] bool holds(const std::filesystem::path& file, std::string_view text);

// Gives a file with that name and text, below that folder of the cache, for tools that want a
// source as a file. Empty if it cannot be written.
[[nodiscard]] std::filesystem::path cached_copy(std::string_view folder,
                                                const std::filesystem::path& name,
                                                std::string_view text);

}  // namespace wg::disk
