// Memory of this process's whose bytes come only when something touches them.
//
// The pages are protected, and the handler of the fault calls back. So the engine, the checkers and
// the debugger read through plain pointers as ever. A system call does not fault, and fails.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace wg::device {

class OnDemand {
 public:
  // Gets the offset from `begin` of a closed byte, on the thread that has touched it, and perhaps
  // on several at once. It has to open() that byte, and may not throw.
  using OnTouch = std::function<void(OnDemand&, uint64_t offset)>;

  // The bytes have their pages to themselves, and start out open.
  OnDemand(std::byte* begin, uint64_t size, OnTouch on_touch);
  // Opens them all. Nothing may be touching them.
  ~OnDemand();
  OnDemand(const OnDemand&) = delete;
  OnDemand& operator=(const OnDemand&) = delete;

  // These act on every page that holds one of the bytes. They fail when the process has too many
  // mappings, which cannot happen for all the bytes at once.
  bool close(uint64_t offset, uint64_t size) { return protect(offset, size, false); }
  bool open(uint64_t offset, uint64_t size) { return protect(offset, size, true); }

  // False if the address is not one of any OnDemand's.
  static bool serve_fault(const void* address);

 private:
  bool protect(uint64_t offset, uint64_t size, bool is_open);

  std::byte* begin_;
  uint64_t size_;
  OnTouch on_touch_;
};

}  // namespace wg::device
