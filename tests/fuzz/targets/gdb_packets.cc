// The input is what gdb sends while a kernel is stopped at its entry. `$@VERB;FIELD#00` is a
// request of our script's, with its fields in plain text. PC, SP and DATA stand for those
// addresses.
//
// The host's side is a stand-in for gdbserver, and no packet resumes it: a real one would start,
// attach to and kill whatever the input named.
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include "debug/device_packets.h"
#include "debug/execution.h"
#include "debug/remote/hex.h"
#include "debug/script_service.h"
#include "device/server.h"
#include "error/error.h"
#include "tests/fuzz/targets.h"
#include "tests/fuzz/targets/scripted_client.h"

namespace wg::fuzz {
namespace {

using namespace debug;

// A stream that has received `input`, and whose own packets nobody reads.
struct Connection {
  explicit Connection(std::string_view input) {
    std::array<int, 2> ends{};
    WG_INVARIANT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
    other_end = wire::Descriptor(ends[0]);
    stream.emplace(wire::Descriptor(ends[1]), std::string(input)).stop_acknowledging();
  }

  wire::Descriptor other_end;
  std::optional<PacketStream> stream;
};

class StoppedKernel {
 public:
  StoppedKernel(HostServer& host, ImageCatalog& catalog) : host_(host), catalog_(catalog) {
    device_.debug_process(getpid());
    DeviceControl::Access(device_).events().stop_at_entry = true;
    ScriptedClient& client = client_.emplace(server_.connect_for(getpid()).first);
    for (const char* line :
         {"Hello", "LoadImage 1 app @squares.ptx", "GetKernel 1 _Z4fillPii", "Allocate 0 512",
          "Launch $GetKernel 1 2 1 1 34 1 1 0 0 $Allocate,9"}) {
      WG_INVARIANT(client.send(line));
    }
    device_.resume(std::nullopt);
    while (!device_.take_stop()) usleep(50);
    packets_.note_stop(execution_.stay());
  }

  ~StoppedKernel() {
    (void)device_.halt();
    device_.debug_process(0);
  }

  void take(std::string packet) {
    put_addresses(packet);
    if (packet.starts_with('@')) packet = script_request(std::string_view(packet).substr(1));
    if (packet.starts_with(ScriptService::kPrefix)) {
      const std::string_view rest = std::string_view(packet).substr(ScriptService::kPrefix.size());
      if (rest.starts_with("symbols;") || rest.starts_with("variables;"))
        return;  // These read files.
      (void)script_.answer(packet);
      if (rest.starts_with("start;")) (void)start_command(script_.start_settings(), {packet}, {});
      return;
    }
    (void)thread_in(packet, "thread");
    if (packets_.answer(packet)) return;
    if (packet.starts_with("vCont;")) {
      const ResumeRequest request{.device_thread = DeviceControl::Access(device_).thread(),
                                  .device_step = ResumeRequest::parse(packet).device_step};
      if (request.device_thread) packets_.note_stop(execution_.resume(request));
    } else if (packet == "bs" || packet == "bc") {
      packets_.note_stop(execution_.go_back(packet == "bs", packets_.selected()));
    }
  }

 private:
  static std::string script_request(std::string_view plain) {
    std::string packet = std::string(ScriptService::kPrefix).append(take_field(plain, ';'));
    while (!plain.empty()) packet += ";" + to_hex(take_field(plain, ';'));
    return packet;
  }

  void put_addresses(std::string& packet) {
    const DeviceControl::Access access(device_);
    const std::optional<ThreadPicture> picture = access.picture();
    for (const auto& [name, address] :
         {std::pair<std::string_view, Address>("PC", picture ? picture->pc() : 0),
          {"SP", picture ? picture->stack_pointer() : 0},
          {"DATA", client_->results().at("Allocate").back()}}) {
      for (size_t at = 0; (at = packet.find(name, at)) != packet.npos;) {
        packet.replace(at, name.size(), fmt::format("{:x}", address));
      }
    }
  }

  HostServer& host_;
  ImageCatalog& catalog_;
  DeviceControl device_{catalog_, std::nullopt};
  device::Server server_{{.tell_user = [](std::string_view) {}, .observer = &device_}};
  std::optional<ScriptedClient> client_;
  Connection to_gdb_{""};
  Execution execution_{*to_gdb_.stream, host_, device_};
  DevicePackets packets_{host_, device_, [](std::string_view) {}};
  ScriptService script_{catalog_, device_};
};

}  // namespace

void fuzz_gdb_packets(std::string_view input) {
  static HostServer host(WG_GDBSERVER);
  static ImageCatalog catalog(std::nullopt);
  StoppedKernel kernel(host, catalog);
  Connection from_gdb(input);
  try {
    while (std::optional<std::string> packet = from_gdb.stream->try_receive()) {
      try {
        kernel.take(std::move(*packet));
      } catch (const MalformedPacket&) {
        continue;  // The stub answers E01.
      }
    }
  } catch (const ConnectionClosed& error) {
    throw InputError(error.what());
  }
}

}  // namespace wg::fuzz
