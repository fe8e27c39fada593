// Reads and makes images (see wire/images.h). CUDA gives one as a bare pointer, so its own headers
// have to tell its size. These throw wire::Refusal.
#pragma once

#include <cuda.h>

#include <span>
#include <string_view>
#include <vector>

#include "wire/codec.h"

namespace wg::client {

void check_image_size(uint64_t size);
// It may also be the wrapper that nvcc puts around a fat binary.
[[nodiscard]] wire::Bytes image_at(const void* start);
[[nodiscard]] wire::Bytes image_in_file(const char* path);

// The cubin with a section that holds what it was made from. An empty one stands for no machine
// code at all.
[[nodiscard]] wire::Bytes with_sources(wire::Bytes cubin, const std::vector<wire::Bytes>& sources);

// The options of a load or a link. Nothing is compiled, so only those that take results matter.
class JitOptions {
 public:
  JitOptions() = default;
  // It refers to the values.
  JitOptions(unsigned count, const CUjit_option* options, void** values);

  // Fills in the logs and the time.
  void finish(std::string_view errors) const;

 private:
  struct Log {
    char* text = nullptr;
    void** size = nullptr;
    unsigned room = 0;

    void write(std::string_view message) const;
  };

  Log errors_;
  Log notes_;
  void** time_ = nullptr;
};

}  // namespace wg::client
