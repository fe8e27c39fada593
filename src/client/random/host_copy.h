// A second copy of the program's own cuRAND, in a namespace of the loader where nothing has
// detours. Its generators for the host need no GPU, and give the sequences of those for the device.
#pragma once

namespace wg::client::random {

// The first one counts.
void note_library(const char* path);

// Loads the copy when it is first needed. Ends the process if it cannot.
[[nodiscard]] void* function_of_copy(const char* name);

}  // namespace wg::client::random
