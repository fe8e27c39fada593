#include "client/forwarding/holdings.h"

#include <cuda.h>

#include <algorithm>
#include <set>

#include "client/forwarding/link.h"
#include "client/global_words.h"

namespace wg::client::forwarding {

Holdings& holdings() {
  static auto* const instance = new Holdings;
  return *instance;
}

bool is_in_graph(fwd::Stream stream) {
  auto status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (open_captures > 0 && stream != fwd::kLegacyStream) {
    (void)call_driver("cuStreamIsCapturing", stream, &status);
  }
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

uint64_t Holdings::add_image(Image image) {
  const std::lock_guard lock(mutex_);
  image.load.image = ++last_image_;
  images_[last_image_] = std::make_shared<Image>(std::move(image));
  return last_image_;
}

void Holdings::add_handle(uint64_t handle, uint64_t image) {
  const std::lock_guard lock(mutex_);
  const auto found = images_.find(image);
  if (found == images_.end()) return;
  handles_[handle] = image;
  if (found->second->load.handle == 0) found->second->load.handle = handle;
}

void Holdings::erase_image(uint64_t image) {
  const auto removed = images_.extract(image);
  if (!removed) return;
  launched_.clear();  // Its functions' handles may go to others.
  // An image's other handles lead nowhere from now on, and so do its functions.
  const auto handle = handles_.find(removed.mapped()->load.handle);
  if (handle != handles_.end() && handle->second == image) handles_.erase(handle);
}

void Holdings::remove_image(uint64_t image) {
  const std::lock_guard lock(mutex_);
  erase_image(image);
}

uint64_t Holdings::image_with(uint64_t handle) {
  const std::lock_guard lock(mutex_);
  const auto found = handles_.find(handle);
  return found != handles_.end() && images_.contains(found->second) ? found->second : 0;
}

std::shared_ptr<const Image> Holdings::image(uint64_t image) {
  const std::lock_guard lock(mutex_);
  const auto found = images_.find(image);
  return found == images_.end() ? nullptr : found->second;
}

void Holdings::set_function(uint64_t handle, Function function) {
  const std::lock_guard lock(mutex_);
  functions_[handle] = std::move(function);
}

std::optional<Function> Holdings::function(uint64_t handle) {
  const std::lock_guard lock(mutex_);
  const auto found = functions_.find(handle);
  if (found == functions_.end() || !images_.contains(found->second.image)) return std::nullopt;
  return found->second;
}

bool Holdings::note_launch(uint64_t handle, double threads) {
  const std::lock_guard lock(mutex_);
  double& most = launched_[handle];
  if (threads < fwd::kMuchLarger * most) return false;
  most = threads;
  return true;
}

void Holdings::add_allocation(const fwd::Allocate& allocation, const fwd::Caller& caller) {
  const std::lock_guard lock(mutex_);
  allocations_[allocation.address] = {allocation, caller.context, caller.device};
}

void Holdings::remove_allocations(wire::Address address, uint64_t size) {
  const std::lock_guard lock(mutex_);
  allocations_.erase(allocations_.lower_bound(address),
                     allocations_.lower_bound(address + std::max<uint64_t>(size, 1)));
}

void Holdings::end_context(uint64_t context) {
  const std::lock_guard lock(mutex_);
  std::erase_if(allocations_, [&](const auto& each) {
    return each.second.context == context && fwd::ends_with_context(each.second.event.kind);
  });
  std::erase_if(images_, [&](const auto& each) {
    return each.second->context == context && !each.second->load.is_library;
  });
}

std::vector<wire::Address> Holdings::held_by_variables() {
  if ((first_interests() & fwd::kStacks) == 0) return {};
  std::unique_lock lock(mutex_);
  const auto allocations = allocations_;
  lock.unlock();
  if (allocations.empty()) return {};
  std::set<wire::Address> held;
  for_each_global_word([&](wire::Address word) {
    if (word < allocations.begin()->first) return;
    const fwd::Allocate& below = std::prev(allocations.upper_bound(word))->second.event;
    if (word - below.address < below.size) held.insert(word);
  });
  return {held.begin(), held.end()};
}

void Holdings::tell_of_all() {
  std::unique_lock lock(mutex_);
  std::vector<std::pair<fwd::Load, uint64_t>> loads;
  loads.reserve(images_.size());
  for (const auto& [id, image] : images_) loads.emplace_back(image->load, image->context);
  const auto allocations = allocations_;
  lock.unlock();
  for (const auto& [load, context] : loads) tell({.context = context, .is_past = true}, load);
  for (const auto& [address, each] : allocations) {
    tell({.context = each.context, .device = each.device, .is_past = true}, each.event);
  }
}

}  // namespace wg::client::forwarding
