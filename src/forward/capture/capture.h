// One launch, with its code and its memory, as a file holds it.
//
// The file is kMagic, a version in 4 bytes, and one zstd frame with its size and a checksum. That
// holds a Capture as wire/codec.h writes it, so any change to these structs needs a new version.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "wire/codec.h"

namespace wg::forward {

struct Capture {
  static constexpr std::string_view kMagic = "\x89WGCAP\r\n";
  static constexpr uint32_t kVersion = 1;
  static constexpr std::string_view kExtension = ".wgcap";
  // Of all that it holds, unpacked.
  static constexpr uint64_t kMostBytes = uint64_t{4} << 30;

  struct Origin {
    std::string gpu;
    uint32_t architecture = 0;
    std::string program;
    uint64_t launch = 0;  // Among the kernel's in its process, from 1.
    std::string error;    // The driver's name for the fault that it had there, if any.
    bool has_results = false;
  };

  struct Unit {
    std::string text;  // PTX.
    uint32_t architecture = 0;
  };

  struct Source {
    std::string path;
    std::string text;
  };

  struct Launch {
    std::string kernel;           // Mangled.
    std::vector<uint32_t> sizes;  // Three each of the grid, the block and the cluster.
    uint32_t dynamic_shared_bytes = 0;
    bool is_cooperative = false;
    wire::Bytes arguments;
  };

  struct Piece {
    uint64_t address = 0;
    wire::Bytes before;
    wire::Bytes after;  // On the real GPU. Empty if it is the same, or is not known.
  };

  struct Object {
    uint64_t address = 0;
    uint64_t size = 0;
    std::string name;
    bool is_host_visible = false;
    bool is_constant = false;
    std::string variable;           // Its mangled name, if it is one.
    bool gets_first_value = false;  // As wire::PlacedVariable's.
    std::vector<Piece> pieces;      // In order. They end at pages' ends, or at the object's.
  };

  Origin origin;
  std::vector<Unit> units;
  std::vector<Source> sources;
  Launch launch;
  std::vector<Object> objects;
};

// By its extension, or else by how it starts.
[[nodiscard]] bool is_capture(const std::string& path);
// These throw InputError.
[[nodiscard]] Capture read_capture(const std::string& path);
[[nodiscard]] std::string file_of(const Capture& capture);

}  // namespace wg::forward
