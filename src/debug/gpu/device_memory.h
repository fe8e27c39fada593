// What a process's device memory looks like to gdb, apart from what belongs to one thread.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "debug/gpu/written_bytes.h"
#include "debug/symbols/image_catalog.h"
#include "device/observer.h"

namespace wg::debug {

// The host variable that nvcc leaves in place of a device variable of the same name.
struct Shadow {
  Address address = 0;
  Cell cell;
};

// A managed variable's shadow is a pointer to it.
[[nodiscard]] inline uint64_t shadow_bytes(const ir::Variable& variable) {
  return variable.is_managed ? sizeof(Address) : variable.size;
}

// Only add_module() and written() may be called while another thread is in a method.
class DeviceMemory {
 public:
  explicit DeviceMemory(const ImageCatalog& catalog) : catalog_(&catalog) {}

  // Null for a process that has made no CUDA call yet, or has ended.
  void attach(std::shared_ptr<device::Process> process);
  void add_module(const CodeImage& image, std::shared_ptr<const engine::LoadedModule> module);
  void set_shadows(std::span<const Shadow> shadows);

  // Under --gpu, where the objects are copies.
  struct Original {
    // Before bytes are read or written. Why they cannot be had, or else empty.
    std::function<std::string(Address, uint64_t size, bool is_write)> fetch;
    std::function<void()> leave_stop;
  };
  void use_real_gpu(Original original) { original_ = std::move(original); }
  void leave_stop() const {
    if (original_.leave_stop) original_.leave_stop();
  }
  // Why the bytes there are out of reach, if that is because of the real GPU.
  [[nodiscard]] std::string why_not_at_hand(Address address, bool is_write) const;
  // Under --gpu, what the host can reach is ours only while a launch is shown.
  void set_has_launch(std::function<bool()> has_launch) { has_launch_ = std::move(has_launch); }

  [[nodiscard]] bool is_attached() const { return process_ != nullptr; }
  [[nodiscard]] std::vector<int32_t> device_ids() const {
    return process_ ? process_->device_ids() : std::vector<int32_t>();
  }
  // In order of address.
  [[nodiscard]] std::vector<engine::MemoryObject> live_objects() const;
  [[nodiscard]] std::optional<engine::MemoryObject> object_at(Address address) const;

  [[nodiscard]] WrittenBytes& written() const { return written_; }
  [[nodiscard]] WrittenBytes::Marks marks_of(Address base) const {
    return written_.marks_of(process_->objects(), base);
  }

  // Variables are those of the device on which the launch runs, from now on.
  void look_from(const CodeImage& image, const engine::Launch& launch);
  // A kernel's arguments stay readable after its launch, so that a watchpoint on `c[700]` lasts.
  void note_arguments(const CodeImage& image, const engine::Launch& launch);
  [[nodiscard]] std::optional<uint64_t> last_argument(Address cell) const;
  // Where the bytes that gdb knows by this address are now.
  [[nodiscard]] Address true_address(Address address) const;
  [[nodiscard]] bool is_host_visible(Address address) const;

  // Whether the address is ours to serve, rather than gdbserver's.
  [[nodiscard]] bool owns(Address address) const;
  // False unless all of the bytes could be reached. Shared variables' cells need the kernel.
  [[nodiscard]] bool read(Address address, std::span<std::byte> into,
                          const engine::Kernel* kernel) const;
  [[nodiscard]] bool write(Address address, std::span<const std::byte> from) const;

 private:
  [[nodiscard]] const engine::LoadedModule* loaded(uint32_t image) const;
  [[nodiscard]] const ir::Variable* variable_of(const Cell& cell) const;
  [[nodiscard]] std::optional<Address> address_in(const Cell& cell,
                                                  const engine::Kernel* kernel) const;
  [[nodiscard]] std::optional<Address> behind_shadow(Address address) const;
  [[nodiscard]] Address initial_value_address(const Cell& cell) const;
  [[nodiscard]] bool read_initial_value(Address address, std::span<std::byte> into) const;

  const ImageCatalog* catalog_;
  Original original_;
  std::function<bool()> has_launch_;
  std::shared_ptr<device::Process> process_;
  mutable std::mutex modules_mutex_;
  std::map<uint32_t, std::shared_ptr<const engine::LoadedModule>> modules_;  // By image.
  std::map<const engine::LoadedModule*, std::shared_ptr<const engine::LoadedModule>>
      copies_;  // One for each device.
  std::map<Address, Cell> shadows_;
  std::map<Address, uint64_t> last_arguments_;  // By cell.
  mutable WrittenBytes written_;
  mutable std::vector<Cell> unloaded_;  // Those that have been given an initial value's address.
};

// For memory that is a copy of `source`, which starts at `base`.
[[nodiscard]] bool read_from(std::span<const std::byte> source, Address base, Address address,
                             std::span<std::byte> into);

}  // namespace wg::debug
