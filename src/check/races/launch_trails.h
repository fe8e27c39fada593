// Turns what a launch's workers have noted of global memory into its footprint's trails.
#pragma once

#include "check/races/read_marks.h"
#include "engine/worker_pool.h"

namespace wg::check {

// `marks` are those of all the workers. The result does not depend on the size of the pool.
[[nodiscard]] std::vector<Trail> launch_trails(const GlobalShadow& shadow,
                                               std::vector<ReadMarks::Page> marks,
                                               engine::WorkerPool& workers);

}  // namespace wg::check
