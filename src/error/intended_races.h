// Tells ThreadSanitizer of the bytes that belong to the user's kernels, which may race on them as
// they do on a GPU. Races on anything of ours, the checkers' records of those bytes too, are still
// found.
#pragma once

#include <cstddef>

// Null unless ThreadSanitizer is linked in.
extern "C" [[gnu::weak]] void AnnotateBenignRaceSized(const char* file, int line,
                                                      const volatile void* bytes, size_t size,
                                                      const char* description);

namespace wg {

inline void allow_kernels_races(const void* bytes, size_t size) {
  if (AnnotateBenignRaceSized == nullptr) return;
  AnnotateBenignRaceSized(__FILE_NAME__, __LINE__, bytes, size, "the device's memory");
}

}  // namespace wg
