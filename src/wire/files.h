// Reads and writes of whole ranges of the files that client and device share.
//
// Unlike a memcpy through a mapping, these take no page faults in the file, and give false for a
// bad pointer.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>

namespace wg::wire {

// `transfer` is as pread or pwrite.
template <class Byte, class Transfer>
bool transfer_all(Transfer transfer, int file, uint64_t offset, Byte* bytes, uint64_t size) {
  for (uint64_t done = 0; done < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        transfer(file, bytes + done, size - done, static_cast<off_t>(offset + done)));
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

[[nodiscard]] inline bool write_file(int file, uint64_t offset, const void* from, uint64_t size) {
  return transfer_all(pwrite, file, offset, static_cast<const char*>(from), size);
}

[[nodiscard]] inline bool read_file(int file, uint64_t offset, void* into, uint64_t size) {
  return transfer_all(pread, file, offset, static_cast<char*>(into), size);
}

}  // namespace wg::wire
