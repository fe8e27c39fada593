// Reaches a program's device memory while a debugger holds the program still.
//
// This process opens the memory as a second CUDA process would. That costs a context of its own on
// the GPU, so it waits until it is needed. Only what cuMemAlloc gives can be shared so.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "forward/driver.h"

namespace wg::forward {

// Not thread-safe, but for any thread.
class SideDoor {
 public:
  // What the program has to give for an allocation.
  struct Key {
    std::array<std::byte, 64> handle{};
    std::string bus;  // Its GPU's place on the PCI bus, since processes may number them otherwise.
  };
  [[nodiscard]] static std::optional<Key> key_for(Driver& driver, Address base, int32_t device);

  SideDoor();
  ~SideDoor();

  // These are false if the driver refuses.
  [[nodiscard]] bool open(const Key& key);
  [[nodiscard]] bool read(const Key& key, uint64_t offset, std::span<std::byte> into);
  [[nodiscard]] bool write(const Key& key, uint64_t offset, std::span<const std::byte> from);
  // Before the program may free anything.
  void close_all();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wg::forward
