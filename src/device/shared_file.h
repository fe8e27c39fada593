// Memory that the device shares with one client.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "wire/pages.h"
#include "wire/socket.h"

namespace wg::device {

using wire::kPageBytes;

inline constexpr uint64_t kHugePageBytes = uint64_t{2} << 20;

// A sparse file in memory: only the pages that have been touched cost anything.
class SharedFile {
 public:
  // Throws InputError, as map() does, if the system refuses.
  SharedFile(const char* name, uint64_t size);

  [[nodiscard]] int descriptor() const { return file_.get(); }
  // Points at the byte at `offset`, and keeps its mapping alive.
  [[nodiscard]] std::shared_ptr<std::byte> map(uint64_t offset, uint64_t size) const;
  // Zeroes the bytes, and gives whole pages back to the system.
  void discard(uint64_t offset, uint64_t size) const;

 private:
  wire::Descriptor file_;
};

// Throws InputError, with errno's text, unless `succeeded`.
void check_system(bool succeeded, const char* action);

}  // namespace wg::device
