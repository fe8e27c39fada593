// What all the blocks of a launch share, and only read.
#pragma once

#include <vector>

#include "engine/block.h"
#include "engine/launch.h"

namespace wg::engine {

struct LaunchContext {
  LaunchContext(const Kernel& kernel, LaunchConfig config, const ObjectTable& objects,
                Services& services);

  // Decodes the kernel and fills the rows. Call once, before any block is made.
  void prepare(Decoding chosen);

  // Makes `block` the one of that rank, about to start. It may be new, or one that has finished,
  // whose registers and memory are then left as they are, as on hardware.
  void start(Block& block, uint64_t rank) const;

  [[nodiscard]] const Code& code_of(ir::FunctionId function) const {
    return kernel.code().get(function, decoding);
  }
  [[nodiscard]] uint32_t shared_bytes() const;

  const Kernel& kernel;
  LaunchConfig config;
  const ObjectTable& objects;
  Services& services;

  Decoding decoding = Decoding::Fast;
  const Code* entry = nullptr;
  uint32_t warps = 0;       // In a block.
  uint32_t gang_warps = 0;  // In a gang; the block's last may have fewer.
  bool has_one_worker = true;
  uint64_t most_held_bytes = 0;  // See HeldSums.
  // Never written once prepared; they are mutable because rows and objects are reached as bytes.
  mutable std::vector<CacheLine> arguments;
  mutable std::vector<CacheLine> thread_rows;

 private:
  void fill_thread_rows();
  void build(Block& block) const;
  void fill_uniform_rows(Block& block) const;
  void move_to(Block& block, uint64_t rank) const;
};

// How many lines hold that many bytes.
[[nodiscard]] constexpr size_t lines_for(size_t bytes) {
  return (bytes + sizeof(CacheLine) - 1) / sizeof(CacheLine);
}

[[nodiscard]] inline std::byte* bytes_of(std::vector<CacheLine>& lines) {
  return reinterpret_cast<std::byte*>(lines.data());
}

// Makes the frame ready to run `code` on top of a stack that ends at `stack_end`.
void open_frame(Frame& frame, const Code& code, uint32_t stack_end, uint32_t warps);

}  // namespace wg::engine
