// Whole files. Failures are InputErrors with the file's name.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "ui/options.h"

namespace wg::ui {

// It has to be a regular file of at most that size.
[[nodiscard]] std::string read_file(const Path& path, size_t most_bytes);

// A reader sees the old bytes or all of the new ones. `last_look` comes just before the change, and
// may throw.
void replace_file(const Path& path, std::string_view bytes,
                  const std::function<void()>& last_look = {});

// Both are absolute, with no links.
[[nodiscard]] bool lies_in(const Path& path, const Path& folder);

// With those above it, for this user alone.
void make_folder(const Path& folder);

}  // namespace wg::ui
