#include "forward/process.h"

#include <algorithm>

#include "device/images.h"
#include "error/error.h"
#include "forward/conversation.h"
#include "wire/vendor_libraries.h"

namespace wg::forward {

std::string why_unreadable(const InputError& error) {
  const std::string_view text = error.what();
  return "its code cannot be read: " + std::string(text.substr(0, text.find('\n')));
}

const std::shared_ptr<const ptx::LinkedModule>& Module::code(Driver& driver,
                                                             uint32_t architecture) {
  if (std::exchange(has_sought_code_, true)) return code_;
  if (const wire::VendorLibrary* library = wire::vendor_library_at(owner)) {
    why_no_code_ = "it is part of " + std::string(library->name);
    return code_;
  }
  why_no_code_ = "it has no PTX";
  const wire::forwarded::Answer image = driver.conversation().ask(wire::forwarded::GetImage{id});
  if (image.outputs.empty()) return code_;
  try {
    std::vector<wire::Bytes> containers = device::containers_of(image.outputs[0]);
    const std::vector<ptx::Container> group(containers.begin(), containers.end());
    if (!device::can_run(containers, architecture)) return code_;
    code_ = ptx::load(group, architecture, "its PTX");
    containers_ = std::move(containers);
    why_no_code_.clear();
  } catch (const InputError& error) {
    why_no_code_ = why_unreadable(error);
  }
  return code_;
}

std::optional<Module::Variable> Module::variable(Driver& driver, std::string_view name) const {
  Variable found;
  const auto ask = [&](std::string_view function) {
    return driver.try_call(function, {&found.address, &found.size, handle, name}) == 0;
  };
  const bool is_known = is_library ? ask("cuLibraryGetGlobal") || ask("cuLibraryGetManaged")
                                   : ask("cuModuleGetGlobal_v2");
  return is_known ? std::optional(found) : std::nullopt;
}

Module* Process::module_at(uint64_t image) {
  const auto found = modules.find(image);
  return found == modules.end() ? nullptr : &found->second;
}

const Allocation* Process::allocation_at(Address address) const {
  const auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return nullptr;
  const Allocation& below = std::prev(after)->second;
  return address - below.address < below.size ? &below : nullptr;
}

}  // namespace wg::forward
