#include "device/hints.h"

#include "wire/pages.h"

namespace wg::device {
namespace {

int32_t value_at(const std::map<uint64_t, int32_t>& steps, uint64_t page) {
  const auto after = steps.upper_bound(page);
  return after == steps.begin() ? wire::kNoHint : std::prev(after)->second;
}

std::pair<uint64_t, uint64_t> pages_of(wire::Address address, uint64_t size) {
  return {wire::page_below(address), wire::page_above(address + size)};
}

size_t index_of(wire::Hint hint) {
  wire::require(static_cast<int>(hint) <
                static_cast<int>(wire::Hint::UsedByDevice) + wire::kMostDevices);
  return static_cast<size_t>(hint);
}

}  // namespace

void Hints::set(const wire::SetHint& request) {
  Steps& steps = steps_[index_of(request.hint)];
  const auto [first, end] = pages_of(request.address, request.size);
  const int32_t following = value_at(steps, end);
  steps.erase(steps.lower_bound(first), steps.upper_bound(end));
  if (value_at(steps, first) != request.value) steps[first] = request.value;
  if (following != request.value) steps[end] = following;
}

int32_t Hints::get(const wire::GetHint& request) const {
  const Steps& steps = steps_[index_of(request.hint)];
  const auto [first, end] = pages_of(request.address, request.size);
  const auto change = steps.upper_bound(first);
  return change == steps.end() || change->first >= end ? value_at(steps, first) : wire::kNoHint;
}

void Hints::forget(wire::Address address, uint64_t size) {
  for (size_t i = 0; i < steps_.size(); ++i) set({address, size, static_cast<wire::Hint>(i)});
}

}  // namespace wg::device
