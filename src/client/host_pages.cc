#include "client/host_pages.h"

#include <alloca.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <memory>

#include "client/api_call.h"
#include "client/refusals.h"
#include "wire/files.h"
#include "wire/pages.h"

namespace wg::client {
namespace {

using wire::Address;
using wire::page_above;
using wire::page_below;

struct Pages {
  Address begin = 0;
  Address end = 0;
  int protection = 0;

  [[nodiscard]] void* start() const { return pointer_from(begin); }
  [[nodiscard]] uint64_t size() const { return end - begin; }
};

struct SharedPages {
  std::mutex mutex;
  int file = -1;
  std::map<Address, Address> ranges;  // Ends by beginning, as registered.
  std::array<int, 2> fork_pipe{-1, -1};
};

SharedPages& shared();

// The pages of a range that no other range uses.
Pages pages_of_its_own(Address address, uint64_t size) {
  const auto& ranges = shared().ranges;
  Pages pages{page_below(address), page_above(address + size)};
  const auto next = ranges.lower_bound(address);
  if (next != ranges.end()) pages.end = std::min(pages.end, page_below(next->first));
  if (next != ranges.begin()) {
    pages.begin = std::max(pages.begin, page_above(std::prev(next)->second));
  }
  return pages;
}

// The parts of `pages` that are mapped with this sharing: 'p' for private, 's' for shared.
std::vector<Pages> mapped_parts(const Pages& pages, char sharing) {
  std::vector<Pages> parts;
  std::FILE* maps = std::fopen("/proc/self/maps", "re");
  if (maps == nullptr) return parts;
  Pages part;
  std::array<char, 5> mode{};
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote these.
  while (std::fscanf(maps, "%" SCNx64 "-%" SCNx64 " %4s%*[^\n]", &part.begin, &part.end,
                     mode.data()) == 3 &&
         part.begin < pages.end) {
    part = {std::max(part.begin, pages.begin), std::min(part.end, pages.end),
            (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) |
                (mode[2] == 'x' ? PROT_EXEC : 0)};
    if (part.begin < part.end && mode[3] == sharing) parts.push_back(part);
  }
  std::fclose(maps);
  return parts;
}

// The pages may hold the caller's own stack, which must not change between the copy and the swap.
[[gnu::noinline]] bool swap_far_down_the_stack(bool (*swap)(Pages, int), Pages pages, int file) {
  auto* gap = static_cast<volatile char*>(alloca(2 * wire::kPageBytes));
  *gap = 0;
  const bool swapped = swap(pages, file);
  *gap = 1;
  return swapped;
}

[[gnu::noinline]] bool swap_in_file(Pages pages, int file) {
  // Unseen by AddressSanitizer, since whole pages hold bytes of no object.
  const auto write = [](auto... arguments) { return syscall(SYS_pwrite64, arguments...); };
  return wire::transfer_all(write, file, pages.begin, static_cast<char*>(pages.start()),
                            pages.size()) &&
         mmap(pages.start(), pages.size(), pages.protection, MAP_SHARED | MAP_FIXED, file,
              static_cast<off_t>(pages.begin)) != MAP_FAILED;
}

[[gnu::noinline]] bool swap_in_private_copy(Pages pages, int file) {
  void* copy =
      mmap(nullptr, pages.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return copy != MAP_FAILED && wire::read_file(file, pages.begin, copy, pages.size()) &&
         mprotect(copy, pages.size(), pages.protection) == 0 &&
         mremap(copy, pages.size(), pages.size(), MREMAP_MAYMOVE | MREMAP_FIXED, pages.start()) !=
             MAP_FAILED;
}

// Pages that the program has unmapped since are left alone.
bool make_private(const Pages& pages) {
  const std::vector<Pages> parts = mapped_parts(pages, 's');
  return std::all_of(parts.begin(), parts.end(), [](const Pages& part) {
    return swap_far_down_the_stack(swap_in_private_copy, part, shared().file);
  });
}

// The parent waits until the child has its copy, which is when the child closes the pipe.
void before_fork() {
  SharedPages& state = shared();
  state.mutex.lock();
  if (state.ranges.empty() || pipe2(state.fork_pipe.data(), O_CLOEXEC) != 0) {
    state.fork_pipe = {-1, -1};
  }
}

void after_fork_in_parent() {
  SharedPages& state = shared();
  if (const wire::Descriptor read_end(state.fork_pipe[0]); read_end) {
    close(state.fork_pipe[1]);
    char nothing = 0;
    TEMP_FAILURE_RETRY(read(read_end.get(), &nothing, 1));
  }
  state.mutex.unlock();
}

void after_fork_in_child() {
  SharedPages& state = shared();
  const wire::Descriptor read_end(state.fork_pipe[0]);
  const wire::Descriptor write_end(state.fork_pipe[1]);
  while (!state.ranges.empty()) {
    const auto [begin, end] = *state.ranges.begin();
    state.ranges.erase(begin);
    if (!make_private(pages_of_its_own(begin, end - begin))) _exit(kFailureStatus);
  }
  state.mutex.unlock();
}

SharedPages& shared() {
  static auto* const instance = [] {
    auto* state = new SharedPages{.file = session().descriptors().host_pages.get()};
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    return state;
  }();
  return *instance;
}

}  // namespace

void share_host_pages(Address address, uint64_t size) {
  SharedPages& state = shared();
  const std::lock_guard lock(state.mutex);
  const Pages pages = pages_of_its_own(address, size);
  if (!mapped_parts(pages, 's').empty()) {
    refuse("cudaHostRegister of a shared mapping (MAP_SHARED)");
  }
  const std::vector<Pages> parts = mapped_parts(pages, 'p');
  Address covered = pages.begin;
  for (const Pages& part : parts) {
    if (part.begin == covered && (part.protection & PROT_READ) != 0) covered = part.end;
  }
  require(covered >= pages.end, "part of the range is not mapped");
  for (const Pages& part : parts) {
    require(swap_far_down_the_stack(swap_in_file, part, state.file), cudaErrorMemoryAllocation);
  }
  state.ranges[address] = address + size;
}

void unshare_host_pages(Address address, uint64_t size) {
  SharedPages& state = shared();
  const std::lock_guard lock(state.mutex);
  state.ranges.erase(address);
  const Pages pages = pages_of_its_own(address, size);
  if (pages.begin >= pages.end) return;
  require(make_private(pages), cudaErrorMemoryAllocation);
  fallocate(state.file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(pages.begin),
            static_cast<off_t>(pages.size()));
}

}  // namespace wg::client
