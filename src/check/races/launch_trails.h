// Turns what a launch's workers have noted of global memory into its footprint's trails.
#pragma once

#include "check/races/read_marks.h"
#include "engine/worker_pool.h"

namespace wg::check {

using MarkedPages = std::span<const ReadMarks::Page>;

// `pages` are its shadow's, and `marks` those of each of its workers. The result does not depend on
// the size of the pool.
[[nodiscard]] std::vector<Trail> launch_trails(std::span<const GlobalShadow::Page> pages,
                                               std::span<const MarkedPages> marks,
                                               engine::WorkerPool& workers);

}  // namespace wg::check
