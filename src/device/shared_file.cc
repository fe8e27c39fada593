#include "device/shared_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string>

#include "error/error.h"
#include "error/intended_races.h"

namespace wg::device {

void check_system(bool succeeded, const char* action) {
  if (!succeeded) throw InputError(std::string("cannot ") + action + ": " + std::strerror(errno));
}

SharedFile::SharedFile(const char* name, uint64_t size)
    : file_(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  // The seal keeps a client from cutting the file under our mappings.
  check_system(file_ && ftruncate(file_.get(), static_cast<off_t>(size)) == 0 &&
                   fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK) == 0,
               "create the device's memory (is `ulimit -f` set?)");
}

std::shared_ptr<std::byte> SharedFile::map(uint64_t offset, uint64_t size) const {
  const uint64_t lead = offset % kPageBytes;
  constexpr const char* kAction = "map the device's memory (is `ulimit -v` set?)";
  // A huge page has to lie alike in the file and in the mapping.
  const uint64_t room_bytes = lead + size + (size < kHugePageBytes ? 0 : kHugePageBytes);
  void* room =
      mmap(nullptr, room_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  check_system(room != MAP_FAILED, kAction);
  const std::shared_ptr<void> owner(room, [=](void* start) { munmap(start, room_bytes); });
  const uint64_t skipped = (offset - lead - reinterpret_cast<uintptr_t>(room)) % kHugePageBytes;
  void* pages = mmap(static_cast<std::byte*>(room) + (size < kHugePageBytes ? 0 : skipped),
                     lead + size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE | MAP_FIXED,
                     file_.get(), static_cast<off_t>(offset - lead));
  check_system(pages != MAP_FAILED, kAction);
  // Writing a core file would touch, and so allocate, every page.
  madvise(pages, lead + size, MADV_DONTDUMP);
  allow_kernels_races(pages, lead + size);
  return {owner, static_cast<std::byte*>(pages) + lead};
}

void SharedFile::discard(uint64_t offset, uint64_t size) const {
  WG_INVARIANT(
      TEMP_FAILURE_RETRY(fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                   static_cast<off_t>(offset), static_cast<off_t>(size))) == 0);
}

}  // namespace wg::device
