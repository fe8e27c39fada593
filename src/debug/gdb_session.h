// `warpglass gdb`: stock gdb, with host and device code in one session.
//
// gdb speaks its remote protocol to our stub. The stub hands the host's threads to a real
// gdbserver, and shows the software GPU as one more thread, whose registers and memory it serves.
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

struct SessionOptions {
  std::string gdb;  // An absolute path, like the next.
  std::string gdbserver;
  // gdb's own command line without argv[0], the program among it: {"-q", "--args", "./app", "1"}.
  std::vector<std::string> gdb_arguments;
  // The client library's path. It may hold any character.
  std::string client_library;
  bool colour = false;  // For findings.
  // The session sets `observer` itself.
  device::ServerOptions device;
  std::optional<check::Options> checks;           // For --check.
  std::optional<forward::LaunchChoice> real_gpu;  // As StubOptions', like the next.
  std::function<void()> on_detach;
  std::function<void()> keep_stub;  // The first thing that the stub's process does.
};

// Forks the stub, which holds the device, and replaces this process with gdb. So call it before
// any thread is started. Throws InputError if gdb cannot be used.
[[noreturn]] void become_gdb(SessionOptions options);

// For a session whose stub is elsewhere. gdb connects to a socket only by a file's name. The file
// is removed at once, and lives on as /proc/self/fd/N for the process that holds `file`, so that no
// crash can leave it behind.
struct Rendezvous {
  Rendezvous();  // Throws InputError.

  wire::Descriptor listener;
  wire::Descriptor file;  // Stays open on exec.
};

// The command line of a gdb that connects there. Throws InputError if gdb cannot be used.
[[nodiscard]] std::vector<std::string> gdb_command_line(const SessionOptions& options,
                                                        const Rendezvous& rendezvous);

}  // namespace wg::debug
