// `--remote`: both ends of it, as far as they depend on the command.
//
// The far side reads the same command line as we did, and then takes from us the words and the
// names of files that differ there. So a new command needs only remote_options() among its options,
// and its own files in `file_names_of`.
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <filesystem>
#include <utility>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/destinations.h"
#include "cli/ending.h"
#include "cli/gpu/real_gpu.h"
#include "cli/nvcc.h"
#include "cli/process_tree.h"
#include "cli/prof/profile_files.h"
#include "cli/prof/sources.h"
#include "cli/program_run.h"
#include "cli/setup.h"
#include "cli/stub_keeper.h"
#include "cli/terminal.h"
#include "cli/words.h"
#include "debug/gdb_session.h"
#include "debug/gdb_tool.h"
#include "debug/remote/hex.h"
#include "debug/stub.h"
#include "error/error.h"
#include "remote/endpoint.h"
#include "remote/far_side.h"
#include "remote/relay.h"
#include "remote/ssh.h"
#include "report/home.h"
#include "report/source_lines.h"

namespace wg::cli {
namespace {

namespace fs = std::filesystem;
using remote::Words;

constexpr const char* kPatienceVariable = "WARPGLASS_LINK_TIMEOUT";
constexpr int kDefaultPatience = 20;
constexpr int kMostPatience = 86'400;
constexpr uint32_t kOldestArchitecture = 75;  // That CUDA 13 compiles for.

struct FileName {
  std::string* name;
  bool is_output;
};

// Those in our own options, in the same order at both ends.
std::vector<FileName> file_names_of(Request& request) {
  std::vector<FileName> names = {{&request.reporting.log, true}};
  for (auto& [format, name] : request.reporting.outputs) names.push_back({&name, true});
  for (auto& [format, name] : request.profiling.outputs) names.push_back({&name, true});
  for (std::string& name : request.reporting.suppression_files) names.push_back({&name, false});
  std::erase_if(names, [](const FileName& file) {
    const std::string& name = *file.name;
    return name == "-" || name == "/dev/stdout" || name == "/dev/stderr" || name == "/dev/null" ||
           name == "/dev/fd/1" || name == "/dev/fd/2";
  });
  return names;
}

int seconds_of_patience() {
  const char* variable = std::getenv(kPatienceVariable);
  const std::string_view text = variable == nullptr ? "" : variable;
  int seconds = kDefaultPatience;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
  if (end == text.end() && seconds >= 1 && seconds <= kMostPatience) return seconds;
  throw InputError(fmt::format("{} needs a number of seconds from 1 to {}, not `{}`.",
                               kPatienceVariable, kMostPatience, text));
}

void check_can_copy(const std::string& name, bool must_exist) {
  const std::string stamp = remote::stamp_of(name);
  if (stamp.empty() && must_exist) {
    throw InputError(fmt::format("{}: no such file or folder to copy.", name));
  }
  if (stamp == remote::kOtherStamp) {
    throw InputError(fmt::format(
        "{} is a device or a pipe, which --remote cannot carry.\n  Use a regular file.", name));
  }
}

// ssh would look for a host with a colon in its name.
void check_has_no_port(const std::string& login) {
  if (std::ranges::count(login, ':') != 1 || login.starts_with("ssh://")) return;
  throw InputError(
      fmt::format("--remote takes a port only in a URL.\n  Say `--remote ssh://{}`.", login));
}

// The question is "LINE FILE", where line 0 asks for all of it. The far side is not trusted with
// more than source code.
std::string quote_source(const std::string& question) {
  constexpr std::string_view kExtensions[] = {".cu",  ".cuh", ".c",   ".cc",  ".cpp",
                                              ".cxx", ".h",   ".hh",  ".hpp", ".hxx",
                                              ".inl", ".inc", ".tpp", ".ipp", ".py"};
  report::Place place;
  report::Frame& frame = place.frames.emplace_back();
  std::from_chars(question.data(), question.data() + question.size(), frame.line);
  frame.file = question.substr(question.find(' ') + 1);
  if (std::ranges::count(kExtensions, extension_of(frame.file)) == 0) return {};
  if (frame.line == 0) return read_source(frame.file);
  report::SourceLines().quote(place);
  return frame.source;
}

// Each of `run`'s words, which a new gdb sends as one text, without a redirection's sign.
Words names_in_arguments(const Words& arguments) {
  Words names = arguments;
  try {
    if (arguments.size() == 1) std::ranges::move(split_words(arguments[0]), back_inserter(names));
  } catch (const InputError&) {
    names = arguments;  // An old gdb's one word, with a quote in it.
  }
  for (std::string& name : names) name.erase(0, name.find_last_of("<>") + 1);
  return names;
}

// See debug/script_service.cc for our own packets. gdb reads a program again when it has been
// rebuilt, and then the far side needs it too.
remote::GdbNews news_in(std::string_view packet) {
  packet = packet.substr(0, packet.find('#'));
  const std::string_view verb = debug::take_field(packet, ';');
  if (verb != "$vRun" && verb != "$qWarpglass:start" && verb != "$qWarpglass:symbols") return {};
  Words fields;
  try {
    while (!packet.empty()) fields.push_back(debug::from_hex(debug::take_field(packet, ';')));
  } catch (const debug::MalformedPacket&) {
    return {};
  }
  fields.resize(std::max<size_t>(fields.size(), 2));
  if (verb == "$vRun") return {.names = names_in_arguments({fields.begin() + 1, fields.end()})};
  if (verb == "$qWarpglass:start") return {.terminal = fields[1]};
  return {.names = Words{fields[0]}};
}

// All that can fail without the far side is done first.
class Departure {
 public:
  explicit Departure(Request request) : request_(std::move(request)) {
    check_has_no_port(request_.remote);
    static_cast<void>(find_tool("ssh", "openssh-client"));
    for (const std::string& name : request_.copied) check_can_copy(name, true);
    for (const FileName& file : file_names_of(request_)) check_can_copy(*file.name, false);
    // The GPU there is not known yet, and its driver compiles the PTX of any older one.
    if (request_.profiling.gpu != Profiling::Gpu::Software && !request_.architecture) {
      request_.architecture = kOldestArchitecture;
    }
    if (request_.command == Request::Command::Gdb) {
      prepare_gdb();
      return;
    }
    if (request_.command == Request::Command::Prof) {
      static_cast<void>(ProfileFiles(request_, request_.words));
    } else {
      static_cast<void>(Screen(request_.reporting));
      static_cast<void>(Destinations(request_.reporting, request_.words));
    }
    program_ = program_of(request_, request_.words[0]);
    has_device_code_ = check_program_for(request_, program_).has_device_code;
  }

  // The wait status. Nothing if the link dropped, which the user has been told.
  std::optional<int> go() {
    const int patience = seconds_of_patience();
    const fs::path client = client_library();
    Words libraries;
    for (const auto& entry : fs::directory_iterator(client.parent_path())) {
      if (entry.path().filename().string().find(".so") != std::string::npos)
        libraries.push_back(entry.path());
    }
    std::ranges::sort(libraries);
    std::string build = remote::bytes_of("/proc/self/exe");
    for (const std::string& library : libraries) build += remote::bytes_of(library);
    build = fmt::format("{:016x}", std::hash<std::string>()(build));

    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    const remote::Ssh ssh(request_.remote, build, kFarSideOption);
    const auto tell_lost = [this](std::string_view why) {
      tell_user(fmt::format(
          "the link to {0} has dropped: {1}.\n  What ran there ends by itself, and its results "
          "have not come back. `warpglass doctor {0}` checks the way there.",
          request_.remote, why));
    };
    try {
      remote::Link link(ssh.socket(), ssh.socket(), false);
      link.start_beating(patience);
      remote::Mirror mirror(link, request_.remote, patience, tell_user);
      for (const std::string& library : libraries) mirror.install(library);
      std::optional<debug::Rendezvous> rendezvous;
      const remote::NearJob job = pack(mirror, rendezvous);
      mirror.update();
      const std::optional<int> status = relay_job(link, ssh.socket(), mirror, job, tell_lost);
      return mirror.has_lost_results() ? std::nullopt : status;
    } catch (const remote::LinkLost& lost) {
      tell_lost(lost.what());
      return std::nullopt;
    }
  }

 private:
  void prepare_gdb() {
    gdb_ = gdb_words_of(request_);
    if (gdb_->program == gdb_->words.size()) {
      throw InputError(
          "--remote has to know the program, to copy it.\n"
          "  Name it, as in `warpglass gdb --remote HOST ./app`.");
    }
    const std::string& name = gdb_->words[gdb_->program];
    // That is gdb's name for it, by which the stub is asked for it.
    program_ = fs::canonical(fs::is_regular_file(name) ? name : find_program(name));
    session_ = {find_tool("gdb"),
                find_tool("gdbserver"),
                {},
                client_library(),
                takes_colour(STDERR_FILENO)};
  }

  // The job's words are: how many were typed, those, the files' names, and the command's words.
  remote::NearJob pack(remote::Mirror& mirror, std::optional<debug::Rendezvous>& rendezvous) {
    remote::NearJob job{.words = request_.typed, .answer = quote_source};
    job.words.insert(job.words.begin(), std::to_string(request_.typed.size()));
    for (const std::string& name : request_.copied) mirror.take(name);
    for (const auto& [name, is_output] : file_names_of(request_)) {
      const bool is_pattern = name->find('%') != name->npos;
      job.words.push_back(is_output ? mirror.expect_report(*name, is_pattern) : mirror.take(*name));
    }
    if (!gdb_) {
      // A tool such as sh or python is the far side's own: a copy would lack its other files.
      const std::string& name = request_.words[0];
      const bool is_tool = !has_device_code_ && name.find('/') == name.npos && find_on_path(name) &&
                           mirror.has_tool(name);
      job.words.push_back(is_tool ? name : mirror.translate(program_));
      for (size_t at = 1; at < request_.words.size(); ++at) {
        job.words.push_back(mirror.translate(request_.words[at]));
      }
      return job;
    }
    mirror.take(program_);
    job.words.push_back(mirror.take(session_.gdbserver));
    Words& words = session_.gdb_arguments = gdb_->words;
    // gdb reads options after the program too, as far as --args.
    const auto args = std::ranges::find_if(
        words, [](const std::string& word) { return word == "--args" || word == "-args"; });
    const bool is_batch = std::any_of(words.begin(), args, [](const std::string& word) {
      return word.starts_with("-batch") || word.starts_with("--batch");
    });
    for (size_t at = gdb_->program + 1; args != words.end() && at < words.size(); ++at) {
      words[at] = mirror.translate(words[at]);
    }
    rendezvous.emplace();
    const bool is_for_ide = !debug::interpreter_in(words).empty();
    const bool shares_input = is_batch || (isatty(STDIN_FILENO) != 0 && !is_for_ide);
    job.gdb = {debug::gdb_command_line(session_, *rendezvous), rendezvous->listener.get(),
               shares_input, is_for_ide, news_in};
    return job;
  }

  Request request_;
  std::string program_;
  bool has_device_code_ = false;
  std::optional<GdbWords> gdb_;
  debug::SessionOptions session_;
};

int do_far_job(const remote::FarJob& job) {
  auto word = job.words.begin() + 1 + std::stoi(job.words.at(0));
  Request request = parse_command_line(job.words.at(1), {job.words.begin() + 2, word}).value();
  for (const FileName& file : file_names_of(request)) *file.name = *word++;
  request.near_words = std::exchange(request.words, {word, job.words.end()});
  request.remote.clear();
  request.nvcc_flags.clear();
  if (request.profiling.gpu == Profiling::Gpu::Real) request.architecture.reset();
  report::home() = {job.home, job.mirror,
                    [&job](const report::Frame& frame) {
                      return job.ask(fmt::format("{} {}", frame.line, frame.file));
                    },
                    [&job](const std::string& source) { return job.ask("0 " + source); }};
  if (request.command != Request::Command::Gdb) return carry_out(request);
  if (request.is_on_real_gpu()) request = with_real_gpu_ready(request);
  keep_stub();
  debug::serve_gdb(wire::Descriptor(job.gdb), {.gdbserver = request.words.at(0),
                                               .client_library = client_library(),
                                               .device = server_options(request),
                                               .checks = debugger_checks(request),
                                               .mirror = job.mirror,
                                               .real_gpu = debugger_launches(request)});
  return 0;
}

// A refusal may speak of "this machine".
int do_named_far_job(const remote::FarJob& job) {
  try {
    return do_far_job(job);
  } catch (const InputError& error) {
    throw InputError(fmt::format("on {}: {}", remote::own_login(), error.what()));
  }
}

}  // namespace

int remote_command(const Request& request) {
  const std::optional<int> status = Departure(request).go();
  if (!status) return kOwnFailure;
  if (WIFSIGNALED(*status)) throw Killed{WTERMSIG(*status)};
  return WEXITSTATUS(*status);
}

int far_side_command() {
  remote::be_far_side({[](const remote::FarJob& job) {
                         return status_of_main([&] { return do_named_far_job(job); });
                       },
                       [] { kill_descendants([](const Descendant&) { return false; }); }});
}

}  // namespace wg::cli
