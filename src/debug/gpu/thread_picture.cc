#include "debug/gpu/thread_picture.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "debug/symbols/register_twins.h"

namespace wg::debug {
namespace {

enum : uint32_t { kRax = 0, kRsp = 7, kRip = 16 };
constexpr size_t kXmm0Offset = 276;
// Above the kernel's frame, for that of its caller.
constexpr Address kStackHeadroom = 256;

bool belongs_to_thread(Address address) { return engine::space_of(address) != ir::Space::Global; }

}  // namespace

ThreadPicture::ThreadPicture(const CodeImage& image, const engine::Launch& launch,
                             engine::ThreadView thread, const DeviceMemory& memory)
    : image_(&image), launch_(&launch), thread_(thread), memory_(&memory) {
  const std::vector<engine::CodePlace> places = thread.stack();
  const uint64_t rank = thread.id().block * launch.config().block.count() + thread.id().thread;
  Address address = kStacksBegin + (rank % kStackCount + 1) * kStackBytes - kStackHeadroom;
  frames_.resize(places.size());
  for (size_t frame = places.size(); frame-- > 0;) {
    address -= frame_bytes(*places[frame].function);
    frames_[frame] = {places[frame], address};
  }
}

void ThreadPicture::hide_calls_without_lines() {
  const auto first = std::find_if(frames_.begin(), frames_.end(), [](const Frame& frame) {
    return !frame.place.function->locations.empty();
  });
  if (first != frames_.end()) innermost_ = first - frames_.begin();
}

void ThreadPicture::set_return_value(std::span<const std::byte> bytes, bool is_object) {
  return_value_ = bytes;
  return_register_ = is_object ? kReturnValue : 0;
  if (!is_object && !bytes.empty()) {
    std::memcpy(&return_register_, bytes.data(), std::min(bytes.size(), sizeof return_register_));
  }
}

Address ThreadPicture::pc() const {
  return image_->address_of(frames_[innermost_].place) + pc_offset_;
}

std::string ThreadPicture::registers(size_t size) const {
  std::string bytes(std::max(size, kXmm0Offset + kSlotBytes), '\0');
  for (const uint32_t number : {kRax, kRsp, kRip}) {
    const uint64_t value = *read_register(number);
    std::memcpy(&bytes[number * kSlotBytes], &value, sizeof value);
  }
  std::memcpy(&bytes[kXmm0Offset], &return_register_, sizeof return_register_);
  return bytes;
}

std::optional<uint64_t> ThreadPicture::read_register(uint32_t number) const {
  if (number == kRax) return return_register_;
  if (number == kRsp) return stack_pointer();
  return number == kRip ? std::optional(pc()) : std::nullopt;
}

std::optional<uint64_t> ThreadPicture::read_memory(uint64_t address, uint32_t size) const {
  uint64_t value = 0;
  const bool done = read(address, std::as_writable_bytes(std::span(&value, 1)).first(size));
  return done ? std::optional(value) : std::nullopt;
}

bool ThreadPicture::read(Address address, std::span<std::byte> into) const {
  address = behind_argument(address);
  if (is_stack(address)) {
    for (size_t done = 0; done < into.size();) {
      const Address within = (address + done) % kSlotBytes;
      const uint64_t slot = read_slot(address + done - within) >> 8 * within;
      const size_t count = std::min(kSlotBytes - within, into.size() - done);
      std::memcpy(&into[done], &slot, count);
      done += count;
    }
    return true;
  }
  if (belongs_to_thread(address)) return thread_.read(address, into);
  const engine::LaunchConfig& config = launch_->config();
  const engine::Dim3 block = config.grid.place_of(thread_.id().block);
  const engine::Dim3 cluster{block.x / config.cluster.x, block.y / config.cluster.y,
                             block.z / config.cluster.z};
  const std::array coordinates = {config.block.place_of(thread_.id().thread),
                                  block,
                                  config.block,
                                  config.grid,
                                  cluster,
                                  config.cluster};
  return read_from(std::as_bytes(std::span(coordinates)), kCoordinates, address, into) ||
         read_from(return_value_, kReturnValue, address, into) ||
         memory_->read(address, into, &launch_->kernel());
}

bool ThreadPicture::write(Address address, std::span<const std::byte> from) const {
  address = behind_argument(address);
  if (is_stack(address)) {
    for (size_t done = 0; done < from.size();) {
      const size_t count = std::min(kSlotBytes - (address + done) % kSlotBytes, from.size() - done);
      if (!write_slot(address + done, from.subspan(done, count))) return false;
      done += count;
    }
    return true;
  }
  return belongs_to_thread(address) ? thread_.write(address, from) : memory_->write(address, from);
}

Address ThreadPicture::behind_argument(Address address) const {
  const std::optional<Cell> cell = Cell::at(address - address % kSlotBytes);
  const ir::Function& kernel = *frames_.back().place.function;
  if (!cell || cell->image != image_->id() || cell->function != kernel.id) return address;
  const std::optional<uint32_t> holder = image_->register_holding(kernel, cell->variable);
  return holder ? frames_.back().address + register_offset(*holder) + address % kSlotBytes
                : address;
}

std::optional<Watchpoint::Register> ThreadPicture::register_at(Address address) const {
  const uint32_t frame = frame_at(address);
  if (frame == frames_.size()) return std::nullopt;
  const ir::Function& function = *frames_[frame].place.function;
  const uint32_t slot = (address - frames_[frame].address) / kSlotBytes;
  if (slot == 0 || slot > function.registers.size()) return std::nullopt;
  return {{&image_->module().function(function.id),
           static_cast<uint32_t>(frames_.size() - 1 - frame), slot - 1}};
}

uint32_t ThreadPicture::frame_at(Address address) const {
  const auto above = std::partition_point(
      frames_.begin(), frames_.end(), [&](const Frame& frame) { return frame.address <= address; });
  if (above == frames_.begin()) return frames_.size();
  const Frame& frame = above[-1];
  const bool is_inside = address - frame.address < frame_bytes(*frame.place.function);
  return is_inside ? above - 1 - frames_.begin() : frames_.size();
}

uint64_t ThreadPicture::read_slot(Address address) const {
  const uint32_t frame = frame_at(address);
  if (frame == frames_.size()) return 0;
  const uint64_t slot = (address - frames_[frame].address) / kSlotBytes;
  if (slot == 0) return thread_.frame_address(frame);
  if (slot <= frames_[frame].place.function->registers.size()) {
    return thread_.read_register(frame, slot - 1);
  }
  if (frame + 1 == frames_.size()) return image_->launcher_return();
  return image_->address_of(frames_[frame + 1].place) + kInstructionBytes;
}

bool ThreadPicture::write_slot(Address address, std::span<const std::byte> from) const {
  const uint32_t frame = frame_at(address);
  if (frame == frames_.size()) return false;
  const uint64_t slot = (address - frames_[frame].address) / kSlotBytes;
  if (slot == 0 || slot > frames_[frame].place.function->registers.size()) return false;
  const uint64_t old = thread_.read_register(frame, slot - 1);
  uint64_t bits = old;
  std::memcpy(reinterpret_cast<std::byte*>(&bits) + address % kSlotBytes, from.data(), from.size());
  thread_.write_register(frame, slot - 1, bits);
  if (image_->linked() == nullptr) return true;
  for (const uint32_t twin :
       twins_of(*image_->linked(), *frames_[frame].place.function, slot - 1)) {
    if (thread_.read_register(frame, twin) == old) thread_.write_register(frame, twin, bits);
  }
  return true;
}

}  // namespace wg::debug
