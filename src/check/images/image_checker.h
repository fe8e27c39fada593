// Kernels' use of bad texture and surface objects, and their accesses outside good ones.
#pragma once

#include "check/checker.h"

namespace wg::check {

[[nodiscard]] std::unique_ptr<Checker> make_image_checker(Scene& scene);

}  // namespace wg::check
