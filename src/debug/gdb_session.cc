#include "debug/gdb_session.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "debug/gdb_tool.h"
#include "debug/remote/hex.h"
#include "debug/stub.h"
#include "error/error.h"

namespace wg::debug {
namespace {

[[noreturn]] void become_stub(const wire::Descriptor& listener, const StubOptions& options,
                              const std::function<void()>& keep_stub, int gdb) {
  // Out of reach of the terminal's Ctrl-C, which is gdb's to handle, and gone when gdb is.
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != gdb) _exit(0);
  try {
    keep_stub();
    serve_gdb(wire::Descriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)), options);
  } catch (const std::exception& error) {
    options.device.tell_user(error.what());
  }
  _exit(0);
}

}  // namespace

Rendezvous::Rendezvous() : listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string folder = "/tmp/warpglass-XXXXXX";
  if (mkdtemp(folder.data()) != nullptr) {
    std::strcpy(address.sun_path, (folder + "/gdb").c_str());
    if (bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
        listen(listener.get(), 1) == 0) {
      file = wire::Descriptor(open(address.sun_path, O_PATH));
    }
  }
  const int error = errno;
  unlink(address.sun_path);
  rmdir(folder.c_str());
  if (!file) throw InputError(fmt::format("cannot make a socket in /tmp: {}.", strerror(error)));
}

std::vector<std::string> gdb_command_line(const SessionOptions& options,
                                          const Rendezvous& rendezvous) {
  check_gdb_is_fit(options.gdb_arguments);
  const std::string scripts = std::filesystem::path(options.client_library).parent_path() / "gdb";
  std::vector<std::string> words = {
      // Were our script to fail, `run` would otherwise start the program with no device.
      "gdb", "-iex", "set auto-connect-native-target off", "-iex",
      fmt::format("python import os, sys; sys.dont_write_bytecode = True; "
                  "sys.path.insert(0, os.fsdecode(bytes.fromhex('{}'))); "
                  "import warpglass_gdb; warpglass_gdb.start({}, {})",
                  to_hex(scripts), rendezvous.file.get(), options.colour ? "True" : "False")};
  words.insert(words.end(), options.gdb_arguments.begin(), options.gdb_arguments.end());
  return words;
}

void become_gdb(SessionOptions options) {
  const StubOptions stub{.gdbserver = options.gdbserver,
                         .client_library = options.client_library,
                         .device = std::move(options.device),
                         .checks = options.checks,
                         .on_detach = options.on_detach,
                         .real_gpu = options.real_gpu};
  Rendezvous rendezvous;
  std::vector<std::string> words = gdb_command_line(options, rendezvous);
  const int self = getpid();
  const int child = fork();
  if (child < 0) throw InputError(fmt::format("cannot start a process: {}.", strerror(errno)));
  if (child == 0) {
    rendezvous.file = {};
    become_stub(rendezvous.listener, stub, options.keep_stub, self);
  }

  std::vector<char*> arguments(words.size() + 1);
  for (size_t at = 0; at < words.size(); ++at) arguments[at] = words[at].data();
  execv(options.gdb.c_str(), arguments.data());
  throw InputError(fmt::format("cannot run {}: {}.", options.gdb, strerror(errno)));
}

}  // namespace wg::debug
