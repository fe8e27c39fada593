// The far end of gdb's connection. What is not about the device goes on to gdbserver.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "check/options.h"
#include "device/server.h"
#include "forward/launch_choice.h"
#include "wire/socket.h"

namespace wg::debug {

struct StubOptions {
  std::string gdbserver;
  std::string client_library;
  device::ServerOptions device;
  std::optional<check::Options> checks;  // For --check.

  std::function<void()> on_detach = [] {};  // gdb has let the program go on alone.

  // For `serve`. The program is started as soon as gdb has connected.
  std::string program;
  std::vector<std::string> arguments;  // Unless gdb has its own.
  std::string greeting;                // What has already been read from the connection.
  std::function<void()> end_server;    // For `monitor exit`.

  // For --remote: the folder that stands for the root of gdb's files.
  std::string mirror;

  // For --gpu: the launches at which gdb may stop.
  std::optional<forward::LaunchChoice> real_gpu;
};

// Returns when gdb closes the connection, having ended gdbserver and the program. The program gets
// this process's standard descriptors. Throws InputError.
void serve_gdb(wire::Descriptor connection, const StubOptions& options);

}  // namespace wg::debug
