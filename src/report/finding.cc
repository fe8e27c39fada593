#include "report/finding.h"

#include <algorithm>
#include <span>

#include "report/frames.h"

namespace wg::report {
namespace {

static_assert(kRoleNames.size() == static_cast<size_t>(Role::Launch) + 1);

std::string identity_of(const Place& place, const Finding& finding) {
  std::string identity;
  // What a library does inside one of the programmer's calls is all one place.
  const size_t first = std::ranges::any_of(place.frames, is_users) ? blamed_frame(place.frames) : 0;
  for (const Frame& frame : std::span(place.frames).subspan(first)) {
    identity += frame.function + '\0' + frame.file + '\0' + std::to_string(frame.line) + '\0';
  }
  // A whole function may hold several bugs, so without lines anything else has to tell them apart.
  if (std::ranges::none_of(place.frames, is_users)) {
    identity += std::string(name_of(place.role)) + (finding.memory ? finding.memory->space : "");
  }
  return identity;
}

}  // namespace

std::string_view name_of(Kind kind) { return kKindNames[static_cast<size_t>(kind)]; }
std::string_view name_of(Severity severity) {
  return kSeverityNames[static_cast<size_t>(severity)];
}
std::string_view name_of(Role role) { return kRoleNames[static_cast<size_t>(role)]; }

std::vector<const Place*> telling_places(const Finding& finding) {
  std::vector<const Place*> all;
  std::vector<const Place*> telling;
  for (const Place& place : finding.places) {
    all.push_back(&place);
    if (place.role != Role::Allocation && place.role != Role::Launch) telling.push_back(&place);
  }
  return telling.empty() ? all : telling;
}

std::string cause_of(const Finding& finding) {
  std::vector<std::string> places;
  bool has_frames = false;
  for (const Place* place : telling_places(finding)) {
    places.push_back(identity_of(*place, finding));
    has_frames |= !place->frames.empty();
  }
  std::ranges::sort(places);
  std::string cause = std::string(name_of(finding.kind)) + std::string(name_of(finding.severity)) +
                      finding.api_function + ' ' + finding.api_error;
  for (const std::string& place : places) cause += '\n' + place;
  return has_frames ? cause : cause + finding.message;
}

}  // namespace wg::report
