// The input is `run`, `check` or `prof` on a line, and then what scripted_client.h reads.
#include <unistd.h>

#include <filesystem>

#include "check/session.h"
#include "debug/remote/hex.h"
#include "device/server.h"
#include "error/error.h"
#include "prof/profiler.h"
#include "tests/fuzz/targets.h"
#include "tests/fuzz/targets/scripted_client.h"

namespace wg::fuzz {
namespace {

class DeafSink final : public report::Sink {
 public:
  void add(report::Finding /*finding*/) override {}
  void not_checked(std::string /*what*/) override {}
  bool begin_launch(std::string_view /*kernel*/, uint64_t /*blocks*/) override { return true; }
  void note_blocks(uint64_t /*finished*/) override {}
};

}  // namespace

void fuzz_messages(std::string_view input) {
  // Requests name files, which are to be looked for here.
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(WG_SHARED_FILES);

  std::string last_message;
  device::ServerOptions options{.tell_user = [&](std::string_view text) { last_message = text; },
                                .device_memory = 16 << 20,
                                .devices = 2};
  const std::string_view command = debug::take_field(input, '\n');
  DeafSink sink;
  std::unique_ptr<device::Observer> checkers;
  std::optional<prof::Profiler> profiler;
  if (command == "check") {
    checkers = check::make_session({}, [&](int /*pid*/) -> report::Sink& { return sink; });
    options.observer = checkers.get();
    options.checking = true;
  }
  if (command == "prof") profiler.emplace(profile::Options{}).attach(options);

  device::Server server(options);
  ScriptedClient client(server.connect_for(getpid()).first);
  while (!input.empty() && client.send(debug::take_field(input, '\n'))) client.wait_for_kernels();
  if (checkers) client.send("Exiting");
  const bool has_failed = server.finish().failed;
  if (profiler) (void)profiler->finish();

  std::filesystem::current_path(before);
  if (has_failed) throw InputError(last_message);
}

}  // namespace wg::fuzz
