// What the toolkit's own templates do on purpose that would be a bug anywhere else.
//
// Nothing in their instructions tells these from mistakes, so they are known by the names of their
// functions. No checker goes by such a name elsewhere. docs/checking.md lists each one.
#pragma once

#include <string_view>

#include "check/marks/origins.h"

namespace wg::check {

// Whether CUB, Thrust or cooperative groups is running there, or is calling what is.
[[nodiscard]] bool is_under_library(const Sites& sites, Site site);
// Those libraries compute on the unwritten parts of their own registers and shared memory, branch
// on the results, and throw them away. They also hand them to the program's functors.
[[nodiscard]] bool is_library_scratch(const Sites& sites, const Source& source);
// Call when such a source goes unreported. If it may as well be a variable of the functor that
// reads it, the summary says so.
void own_up_to_scratch(Scene& scene, const Source& source);

// CUB makes an exclusive sum by taking each thread's input from the inclusive one, and a partial
// tile's last inputs may be undefined.
[[nodiscard]] bool is_in_warp_scan(const Sites& sites, Site site);

// Whether a race in shared memory is within a library's own scratch, and known to be harmless.
[[nodiscard]] bool is_librarys_race(const Sites& sites, Site one, Site other, bool has_same_value,
                                    std::string_view object);

}  // namespace wg::check
