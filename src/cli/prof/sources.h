// The source files that a profile carries, so that it can be read anywhere and at any later time.
#pragma once

#include <string>

#include "profile/profile.h"

namespace wg::cli {

// Empty unless it is a regular file of text, of at most 4 MiB.
[[nodiscard]] std::string read_source(const std::string& name);

// Fills in Profile::sources, from the user's own machine.
void add_sources(profile::Profile& profile);

}  // namespace wg::cli
