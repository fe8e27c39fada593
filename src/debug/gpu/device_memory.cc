#include "debug/gpu/device_memory.h"

#include <algorithm>
#include <utility>

namespace wg::debug {
namespace {

constexpr Address kInitialValueSpacing = Address{1} << 34;

}  // namespace

bool read_from(std::span<const std::byte> source, Address base, Address address,
               std::span<std::byte> into) {
  const uint64_t offset = address - base;
  if (offset > source.size() || into.size() > source.size() - offset) return false;
  std::copy_n(source.begin() + static_cast<int64_t>(offset), into.size(), into.begin());
  return true;
}

void DeviceMemory::attach(std::shared_ptr<device::Process> process) {
  process_ = std::move(process);
  modules_.clear();
  copies_.clear();
  last_arguments_.clear();
  written_.forget_process();
}

void DeviceMemory::add_module(const CodeImage& image,
                              std::shared_ptr<const engine::LoadedModule> module) {
  const std::lock_guard lock(modules_mutex_);
  copies_[module.get()] = module;
  modules_[image.id()] = std::move(module);
}

void DeviceMemory::look_from(const CodeImage& image, const engine::Launch& launch) {
  const std::lock_guard lock(modules_mutex_);
  const auto copy = copies_.find(&launch.kernel().module());
  if (copy != copies_.end()) modules_[image.id()] = copy->second;
}

const engine::LoadedModule* DeviceMemory::loaded(uint32_t image) const {
  const std::lock_guard lock(modules_mutex_);
  const auto found = modules_.find(image);
  return found == modules_.end() ? nullptr : found->second.get();
}

void DeviceMemory::set_shadows(std::span<const Shadow> shadows) {
  shadows_.clear();
  for (const Shadow& shadow : shadows) {
    if (variable_of(shadow.cell) != nullptr) shadows_[shadow.address] = shadow.cell;
  }
}

std::vector<engine::MemoryObject> DeviceMemory::live_objects() const {
  return process_ ? process_->objects().live() : std::vector<engine::MemoryObject>();
}

std::optional<engine::MemoryObject> DeviceMemory::object_at(Address address) const {
  return process_ ? process_->objects().find(address) : std::nullopt;
}

void DeviceMemory::note_arguments(const CodeImage& image, const engine::Launch& launch) {
  const ir::Function& kernel = launch.kernel().entry();
  const std::vector<std::byte>& arguments = launch.config().arguments;
  for (const uint32_t index : kernel.parameters) {
    const ir::Variable& parameter = kernel.variables[index];
    uint64_t value = 0;
    const auto into =
        std::as_writable_bytes(std::span(&value, 1)).first(std::min(parameter.size, sizeof value));
    if (read_from(arguments, 0, parameter.offset, into))
      last_arguments_[Cell{image.id(), kernel.id, index}.address()] = value;
  }
}

std::optional<uint64_t> DeviceMemory::last_argument(Address cell) const {
  const auto found = last_arguments_.find(cell);
  return found == last_arguments_.end() ? std::nullopt : std::optional(found->second);
}

Address DeviceMemory::true_address(Address address) const {
  address = behind_shadow(address).value_or(address);
  const uint64_t index = (address - kInitialValuesBegin) / kInitialValueSpacing;
  if (address < kInitialValuesBegin || index >= unloaded_.size()) return address;
  return *address_in(unloaded_[index], nullptr) +
         (address - kInitialValuesBegin) % kInitialValueSpacing;
}

bool DeviceMemory::is_host_visible(Address address) const {
  return process_ && process_->objects().span_at(address).host_visible;
}

bool DeviceMemory::owns(Address address) const {
  // A real GPU's addresses, and a capture's, lie among the host's.
  if (const engine::ObjectTable::Span object =
          process_ ? process_->objects().span_at(address) : engine::ObjectTable::Span{};
      object.size != 0) {
    if (!object.host_visible) return true;
    if (original_.fetch) return has_launch_();
  }
  const Address end = original_.fetch ? engine::kObjectsBegin : engine::kAddressSpaceEnd;
  return (address >= engine::kAddressSpaceBegin && address < end) ||
         (address >= kCodeBegin && address < 2 * kCellsBegin) || behind_shadow(address);
}

bool DeviceMemory::read(Address address, std::span<std::byte> into,
                        const engine::Kernel* kernel) const {
  address = behind_shadow(address).value_or(address);
  if (is_code(address)) {
    std::fill(into.begin(), into.end(), std::byte{kNop});
    return true;
  }
  if (const std::optional<Cell> cell = Cell::at(address)) {
    const std::optional<Address> value = address_in(*cell, kernel);
    return value && read_from(std::as_bytes(std::span(&*value, 1)), address, address, into);
  }
  if (address >= kInitialValuesBegin) return read_initial_value(address, into);
  if (original_.fetch && !original_.fetch(address, into.size(), false).empty()) return false;
  return process_ && process_->read(address, into);
}

bool DeviceMemory::write(Address address, std::span<const std::byte> from) const {
  address = behind_shadow(address).value_or(address);
  if (original_.fetch && !original_.fetch(address, from.size(), true).empty()) return false;
  return process_ && process_->write(address, from);
}

std::string DeviceMemory::why_not_at_hand(Address address, bool is_write) const {
  if (!original_.fetch) return "";
  address = behind_shadow(address).value_or(address);
  if (address >= kInitialValuesBegin && address < kCellsBegin) {
    return "that variable is on the real GPU, and can be reached only at a stop in a kernel of its "
           "module.";
  }
  return original_.fetch(address, 1, is_write);
}

const ir::Variable* DeviceMemory::variable_of(const Cell& cell) const {
  const CodeImage* image = catalog_->find(cell.image);
  if (image == nullptr) return nullptr;
  const engine::LoadedModule* in_use = loaded(cell.image);
  const ir::Module& module = in_use ? *in_use->ir : image->module();
  if (cell.function && *cell.function >= module.functions().size()) return nullptr;
  const std::span<const ir::Variable> variables =
      cell.function ? module.function(*cell.function).variables : module.variables();
  return cell.variable < variables.size() ? &variables[cell.variable] : nullptr;
}

std::optional<Address> DeviceMemory::address_in(const Cell& cell,
                                                const engine::Kernel* kernel) const {
  const ir::Variable* variable = variable_of(cell);
  if (variable == nullptr) return std::nullopt;
  if (variable->space == ir::Space::Shared) {
    const auto address = kernel ? kernel->shared_address(*variable) : std::nullopt;
    return address ? std::optional(engine::kSharedWindow + *address) : std::nullopt;
  }
  if (cell.function) return last_argument(cell.address());
  const engine::LoadedModule* in_use = loaded(cell.image);
  return in_use ? in_use->variable_addresses[cell.variable] : initial_value_address(cell);
}

std::optional<Address> DeviceMemory::behind_shadow(Address address) const {
  auto shadow = shadows_.upper_bound(address);
  if (shadow == shadows_.begin()) return std::nullopt;
  const auto& [begin, cell] = *--shadow;
  const ir::Variable& variable = *variable_of(cell);
  if (address - begin >= shadow_bytes(variable)) return std::nullopt;
  const std::optional<Address> target =
      variable.is_managed ? cell.address() : address_in(cell, nullptr);
  return target ? std::optional(*target + (address - begin)) : std::nullopt;
}

Address DeviceMemory::initial_value_address(const Cell& cell) const {
  const auto known = std::find_if(unloaded_.begin(), unloaded_.end(), [&](const Cell& other) {
    return other.address() == cell.address();
  });
  const size_t index = known - unloaded_.begin();
  if (index == unloaded_.size()) unloaded_.push_back(cell);
  return kInitialValuesBegin + index * kInitialValueSpacing;
}

bool DeviceMemory::read_initial_value(Address address, std::span<std::byte> into) const {
  const uint64_t index = (address - kInitialValuesBegin) / kInitialValueSpacing;
  const uint64_t offset = (address - kInitialValuesBegin) % kInitialValueSpacing;
  // On the real GPU the host may have set it already.
  if (index >= unloaded_.size() || original_.fetch) return false;
  const ir::Variable& variable = *variable_of(unloaded_[index]);
  // The pointers in a first value are not known until the module is loaded.
  if (offset + into.size() > variable.size || !variable.relocations.empty()) return false;
  for (size_t at = 0; at < into.size(); ++at) {
    into[at] = offset + at < variable.initial.size() ? variable.initial[offset + at] : std::byte{};
  }
  return true;
}

}  // namespace wg::debug
