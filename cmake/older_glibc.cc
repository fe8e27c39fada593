// The libraries that are linked in would make glibc 2.36 necessary for these two functions alone.
// With them here, a build from Debian 12 also runs on Ubuntu 22.04, where --remote may send it.
#include <sys/random.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>

extern "C" void arc4random_buf(void* buffer, size_t size) noexcept {
  for (size_t have = 0; have < size;) {
    const ssize_t count = getrandom(static_cast<char*>(buffer) + have, size - have, 0);
    if (count < 0 && errno != EINTR) std::abort();
    if (count > 0) have += count;
  }
}

extern "C" uint32_t arc4random() noexcept {
  uint32_t number = 0;
  arc4random_buf(&number, sizeof number);
  return number;
}
