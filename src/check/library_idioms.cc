#include "check/library_idioms.h"

#include <algorithm>

#include "device/services/source_frames.h"
#include "report/frames.h"

namespace wg::check {
namespace {

using report::Frame;

std::vector<Frame> frames_of(std::span<const engine::CodePlace> stack) {
  return device::report_frames(device::source_frames(stack));
}

bool is_of_templates(const Frame& frame) {
  return frame.function.starts_with("cub::") || frame.function.starts_with("thrust::") ||
         frame.function.starts_with("cooperative_groups::");
}

bool is_inside(std::span<const Frame> frames, std::string_view space, std::string_view part) {
  return std::ranges::any_of(frames, [&](const Frame& frame) {
    return frame.function.starts_with(space) && frame.function.find(part) != std::string::npos;
  });
}

bool is_variable(const Source& source) {
  return source.kind == Source::Kind::Register || source.kind == Source::Kind::Local;
}

// Whether the variable belongs to a function of the program's with no library code inlined at the
// read, as every functor's does under -G.
bool is_programs_variable(std::span<const engine::CodePlace> stack, const Source& source) {
  const auto owner =
      source.kind == Source::Kind::Register
          ? stack.begin()
          : std::ranges::find(stack, source.local.function, &engine::CodePlace::function);
  if (owner == stack.end()) return false;
  const std::vector<Frame> frames = frames_of({stack.begin(), owner + 1});
  return std::ranges::none_of(frames, is_of_templates) && report::is_users(frames.back());
}

}  // namespace

bool is_under_library(const Sites& sites, Site site) {
  return std::ranges::any_of(frames_of(sites.stack(site)), is_of_templates);
}

bool is_library_scratch(const Sites& sites, const Source& source) {
  if (source.kind == Source::Kind::Global || source.kind == Source::Kind::Division) return false;
  return is_under_library(sites, source.site) &&
         !(is_variable(source) && is_programs_variable(sites.stack(source.site), source));
}

void own_up_to_scratch(Scene& scene, const Source& source) {
  const std::vector<Frame> frames = frames_of(scene.sites.stack(source.site));
  const auto library = std::ranges::find_if(frames, is_of_templates);
  if (!source.is_chosen || std::none_of(frames.begin(), library, report::is_users)) return;
  scene.sink.not_checked(
      "unset values that a functor reads when CUB, Thrust or cooperative groups calls it, which "
      "may be theirs");
}

bool is_in_warp_scan(const Sites& sites, Site site) {
  return is_inside(frames_of(sites.stack(site)), "cub::", "WarpScan");
}

bool is_librarys_race(const Sites& sites, Site one, Site other, bool has_same_value,
                      std::string_view object) {
  if (object.find("%reserved_smem") != std::string_view::npos) return true;
  return std::ranges::all_of(std::array{one, other}, [&](Site site) {
    const std::vector<Frame> frames = frames_of(sites.stack(site));
    // Tiles wider than a warp count on shuffles to order their lanes' accesses.
    return is_inside(frames, "cooperative_groups::", "collectives_scheme") ||
           (has_same_value && report::is_library(frames.at(0)));
  });
}

}  // namespace wg::check
