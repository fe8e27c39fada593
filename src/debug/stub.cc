#include "debug/stub.h"

#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "debug/device_packets.h"
#include "debug/execution.h"
#include "debug/gpu/real_gpu.h"
#include "debug/remote/hex.h"
#include "debug/script_service.h"
#include "device/client_environment.h"

namespace wg::debug {
namespace {

constexpr std::string_view kWholeArguments = "single-inf-arg+";
// -> our version, the program that is served, and the mirror. See script_service.h for the form.
constexpr std::string_view kHello = "qWarpglass:hello;";
// -> the name of the socket for a process on the real GPU, which is empty without --gpu.
constexpr std::string_view kForwardingSocket = "qWarpglass:forwarding-socket;";
constexpr std::string_view kMonitorExit = "qRcmd,65786974";

std::string without_field(std::string_view list, std::string_view unwanted) {
  std::string kept;
  while (!list.empty()) {
    const std::string_view field = take_field(list, ';');
    if (field != unwanted) kept.append(kept.empty() ? "" : ";").append(field);
  }
  return kept;
}

// Under `serve`, our standard error is on another machine than the user.
class Messages {
 public:
  void add(std::string_view message) {
    const std::lock_guard lock(mutex_);
    const bool is_report = message.starts_with("error[") || message.starts_with("warning[");
    text_.append(is_report ? "" : "warpglass: ").append(message).append("\n");
  }
  std::string take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(text_, "");
  }

 private:
  std::mutex mutex_;
  std::string text_;
};

device::ServerOptions observed_by(DeviceControl& observer, device::ServerOptions options,
                                  DevicePackets::TellUser tell_user) {
  options.observer = &observer;
  options.checking = observer.is_checking();
  options.tell_user = std::move(tell_user);
  options.on_written = std::bind_front(&DeviceControl::on_written, &observer);
  return options;
}

class Stub {
 public:
  Stub(wire::Descriptor connection, const StubOptions& options)
      : options_(options),
        gdb_(std::move(connection), options.greeting),
        tell_user_([this](std::string_view message) {
          options_.device.tell_user(message);
          if (is_served()) messages_.add(message);
        }),
        host_(options.gdbserver),
        catalog_(options.device.architecture),
        server_(observed_by(device_, options.device, tell_user_)) {
    if (options.real_gpu) {
      real_gpu_.emplace(*options.real_gpu, device_, server_, tell_user_);
      variables_ = real_gpu_->service().environment(
          std::filesystem::path(options.client_library).parent_path(), device::Purpose::Debug);
    } else {
      variables_ =
          device::client_environment(server_, options.client_library, /*is_debugging=*/true);
    }
    if (const char* shell = std::getenv("SHELL")) user_shell_ = shell;
    // Those are found through page faults, at each of which gdb would stop.
    if (device_.is_checking()) variables_.emplace_back("WARPGLASS_NO_HOST_RACES", "1");
  }

  // The server waits for its launches, so they are let go first.
  ~Stub() { leave_process(); }

  void serve() {
    for (;;) {
      const std::string packet = gdb_.receive();
      // Ctrl-C may come just after the stop that it asked for.
      if (packet == PacketStream::kInterrupt) continue;
      try {
        if (const std::optional<std::string> reply = answer(packet)) gdb_.send(*reply);
      } catch (const MalformedPacket&) {
        gdb_.send("E01");
      }
    }
  }

 private:
  [[nodiscard]] bool is_served() const { return !options_.program.empty(); }

  // Nothing for a packet that has no reply.
  std::optional<std::string> answer(const std::string& packet) {
    if (packet == kHello) {
      return fmt::format("ok;{};{};{};{}", to_hex(WARPGLASS_VERSION), to_hex(options_.program),
                         to_hex(options_.mirror), to_hex(options_.checks ? "check" : ""));
    }
    if (packet == kForwardingSocket) {
      return "ok;" + to_hex(real_gpu_ ? real_gpu_->service().socket_name() : "");
    }
    if (packet == kMonitorExit && is_served()) {
      options_.end_server();
      return "OK";
    }
    if (packet.starts_with(ScriptService::kPrefix)) return script_.answer(packet);
    if (std::optional<std::string> reply = device_packets_.answer(packet)) return reply;
    if (packet.starts_with("vCont;")) {
      const ResumeRequest request = ResumeRequest::parse(packet);
      return report_stop(script_.take_stay() ? execution_.stay() : execution_.resume(request));
    }
    if (packet == "bs" || packet == "bc") {
      return report_stop(execution_.go_back(packet == "bs", device_packets_.selected()));
    }
    if (packet.starts_with("vRun;")) return start(std::string_view(packet).substr(5));
    if (packet == "QStartNoAckMode") {
      gdb_.stop_acknowledging();
      return "OK";
    }
    if (packet == "k" || packet.starts_with('R')) {
      host_.send(packet);
      return std::nullopt;
    }
    return forward(packet);
  }

  std::string negotiate(const std::string& packet) {
    // Without this feature, all memory is read with `m`.
    std::string features = without_field(host_.ask(packet), "binary-upload+");
    // A new gdb can send `run`'s arguments as they were typed.
    gets_whole_arguments_ = packet.find(kWholeArguments) != std::string::npos;
    if (gets_whole_arguments_) features.append(";").append(kWholeArguments);
    if (is_served() && !std::exchange(has_negotiated_, true)) {
      static_cast<void>(host_.ask("!"));  // Or gdbserver would end with the program.
      static_cast<void>(start(""));
    }
    return features + ";ReverseStep+;ReverseContinue+";
  }

  std::string forward(const std::string& packet) {
    if (packet.starts_with("qSupported")) return negotiate(packet);
    if (packet.starts_with("QPassSignals:")) {
      // HostServer::halt has to hear of its SIGSTOP.
      return host_.ask("QPassSignals:" + without_field(packet.substr(packet.find(':') + 1), "11"));
    }
    note_environment(packet);
    std::string reply = host_.ask(packet);
    while (packet.starts_with("qRcmd,") && reply.starts_with('O') && reply != "OK") {
      gdb_.send(std::exchange(reply, host_.receive()));
    }
    if (reply == "OK" && (packet.starts_with("vKill;") || packet.starts_with("D;"))) {
      const uint64_t pid = parse_hex(std::string_view(packet).substr(packet.find(';') + 1));
      if (pid == static_cast<uint64_t>(device_.debugged_process())) {
        // gdbserver leaves it with the SIGSTOP of HostServer::halt.
        if (packet.starts_with('D')) {
          options_.on_detach();
          kill(static_cast<int>(pid), SIGCONT);
        }
        leave_process();
      }
    }
    if (packet.starts_with("vAttach;")) device_packets_.note_stop(reply);
    return reply;
  }

  // gdbserver has our own SHELL, and our variables replace those of `set environment`.
  void note_environment(std::string_view packet) {
    if (packet == "QEnvironmentReset") user_variables_.clear();
    if (take_field(packet, ':') != "QEnvironmentHexEncoded") return;
    const std::string assignment = from_hex(packet);
    std::string_view value = assignment;
    const std::string name(take_field(value, '='));
    user_variables_[name] = value;
  }

  [[nodiscard]] Variables program_variables() const {
    Variables variables = variables_;
    for (auto& [name, value] : variables) {
      const auto own = user_variables_.find(name);
      const bool is_list =
          name.starts_with("LD_") || name == "ASAN_OPTIONS" || name == "XDG_CONFIG_DIRS";
      if (name == "PYTHONPATH" && own != user_variables_.end()) {
        value = value.substr(0, value.find(':')) + ":" + own->second;
      }
      if (is_list && own != user_variables_.end()) value.insert(0, own->second + ":");
    }
    if (user_shell_ && !user_variables_.contains("SHELL")) {
      variables.emplace_back("SHELL", *user_shell_);
    }
    return variables;
  }

  std::string start(std::string_view fields) {
    StartSettings settings = script_.start_settings();
    const std::string program = from_hex(take_field(fields, ';'));
    if (!program.empty()) settings.program = program;
    std::vector<std::string> words;
    for (bool more = !fields.empty(); more;) {
      more = fields.find(';') != std::string_view::npos;
      words.push_back(from_hex(take_field(fields, ';')));
    }
    if (gets_whole_arguments_) {
      settings.arguments = words.empty() ? "" : words.front();
      settings.words = words;
    }
    if (is_served() || !options_.mirror.empty()) settings.terminal.clear();  // That is gdb's.
    if (program.empty()) {
      settings.program = is_served() ? options_.program : options_.mirror + settings.program;
    }
    if (is_served() && (words.empty() || (gets_whole_arguments_ && words.front().empty()))) {
      words = options_.arguments;
      set_plain_arguments(settings, words);
    }
    const std::string command = start_command(settings, words, program_variables());
    static_cast<void>(host_.ask("QStartupWithShell:1"));
    static_cast<void>(host_.ask("QEnvironmentHexEncoded:" +
                                to_hex(fmt::format("{}={}", kStartVariable, command))));
    static_cast<void>(host_.take_log());
    DeviceControl::Access(device_).breakpoints().forget_insertions();
    DeviceControl::Access(device_).memory().set_shadows({});
    // The command names the program, since gdbserver's quoting of a path goes wrong at a quote.
    std::string reply = host_.ask("vRun;" + to_hex("warpglass"));
    device_packets_.note_stop(reply);
    if (const std::optional<ThreadName> thread = thread_in(reply, "thread")) {
      device_.debug_process(static_cast<int>(thread->process));
    } else {
      tell_user_(fmt::format("gdbserver could not start {}. It said:\n{}", settings.program,
                             host_.take_log()));
    }
    return reply;
  }

  std::string report_stop(std::string reply) {
    device_packets_.note_stop(reply);
    execution_.print(messages_.take());
    return reply;
  }

  void leave_process() {
    static_cast<void>(device_.halt());
    execution_.forget_process();
    device_.debug_process(0);
  }

  const StubOptions& options_;
  PacketStream gdb_;
  Messages messages_;
  DevicePackets::TellUser tell_user_;
  HostServer host_;  // It forks, so it comes before the server's threads.
  ImageCatalog catalog_;
  DeviceControl device_{catalog_, options_.checks};
  device::Server server_;
  std::optional<RealGpu> real_gpu_;
  Variables variables_;
  bool has_negotiated_ = false;
  bool gets_whole_arguments_ = false;
  std::optional<std::string> user_shell_;
  std::map<std::string, std::string> user_variables_;
  Execution execution_{gdb_, host_, device_};
  DevicePackets device_packets_{host_, device_, tell_user_};
  ScriptService script_{catalog_, device_};
};

}  // namespace

void serve_gdb(wire::Descriptor connection, const StubOptions& options) {
  try {
    Stub(std::move(connection), options).serve();
  } catch (const ConnectionClosed&) {
    return;
  }
}

}  // namespace wg::debug
