// The variables that make a program, and every process that it starts, a client of our device.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "device/server.h"

namespace wg::device {

// The server's own variables, the loader's, ASAN_OPTIONS and Python's, and more for a server that
// checks or profiles, whose clients load another library from the same folder. Lists keep what this
// process's environment has in them. `client_library` may hold any character, but the result may
// then be good only while this process lives. Throws InputError if the library cannot be opened.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> client_environment(
    const Server& server, const std::string& client_library, bool is_debugging = false);

// A name for the file that the loader's lists can hold. Throws InputError if it cannot be opened.
[[nodiscard]] std::string preloadable_path(const std::string& path);

}  // namespace wg::device
