#include "ui/gdb/debugger.h"

#include <fmt/core.h>

#include "ui/gdb/typed_command.h"
#include "ui/refusal.h"

namespace wg::ui {
namespace {

constexpr std::chrono::seconds kLongestWaitForTurn{20};
constexpr std::chrono::seconds kTimeToQuit{30};
constexpr std::chrono::milliseconds kInterruptTime{300};
constexpr int kMostInterrupts = 5;
constexpr size_t kMostCommands = 1000;
constexpr std::string_view kRoutes[] = {"move",    "go-to-write", "watch",   "focus", "frame",
                                        "console", "mi",          "capture", "replay"};
constexpr std::string_view kMoves[] = {"continue",     "next",           "step",
                                       "finish",       "other-access",   "reverse-continue",
                                       "reverse-next", "reverse-finish", "reverse-step"};

// It goes on growing in the next session.
std::atomic<uint64_t> last_epoch = 0;

std::string console_command(const std::string& command) {
  return "-interpreter-exec console " + mi_quoted(command);
}

Json json_of(const MiLink::Reply& reply) {
  return {{"error", reply.error ? Json(*reply.error) : Json()},
          {"results", reply.results},
          {"text", reply.text}};
}

}  // namespace

Debugger::Debugger(Feed& feed, Sources& sources, Breakpoints& breakpoints, bool checks,
                   std::optional<Aim> aim, std::optional<uint32_t> frame)
    : feed_(feed),
      sources_(sources),
      breakpoints_(breakpoints),
      aim_(std::move(aim)),
      stops_at_first_kernel_(!checks && !frame && !breakpoints.any_enabled()),
      gdb_({.send = [this](std::string_view line) { child_->send(line); },
            .print = [this](std::string_view text) { feed_.print(Stream::Gdb, text); },
            .on_resume =
                [this] {
                  publish({{"state", "running"}});
                }}),
      state_({{"state", "starting"},
              {"checks", checks},
              {"epoch", ++last_epoch},
              {"stop", nullptr},
              {"text", ""},
              {"frame", nullptr},
              {"focus", nullptr},
              {"capture", nullptr},
              {"watchpoints", Json::array()}}) {
  if (frame) errand_ = {"capture", {{"frame", *frame}}};
}

Job::Ending Debugger::run(Job& job, Words words) {
  Turn turn(turn_);
  const std::shared_ptr<Child> child =
      job.start({.words = std::move(words),
                 .folder = sources_.folder(),
                 .hear_terminal = job.printer(Stream::Program),
                 .hear_pipe = [this](std::string_view bytes) { gdb_.hear(bytes); },
                 .on_end = [this] { gdb_.close(); }});
  {
    const std::lock_guard lock(mutex_);
    child_ = child;
  }
  publish(Json::object());
  std::optional<Job::Ending> ending;
  try {
    begin();
    while (!ending) {
      turn.unlock();
      if (!gdb_.await_stop()) break;
      turn.lock();
      if (const std::optional<MiLink::Stop> stop = gdb_.take_stop()) ending = on_stop(*stop);
    }
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): gdb has gone, which is told below.
  } catch (const std::exception& error) {
    ending = {Job::Outcome::Failed, std::nullopt, error.what()};
  }
  if (ending) child->send("-gdb-exit\n");
  child->kill_after(kTimeToQuit);
  const int status = child->wait();
  if (!turn) turn.lock();
  {
    const std::lock_guard lock(mutex_);
    child_.reset();
  }
  breakpoints_.forget_gdb();
  feed_.publish("debug", nullptr);
  if (ending) return *ending;
  if (status == 0) return {Job::Outcome::Stopped, std::nullopt, "gdb has quit."};
  return {
      Job::Outcome::Failed, status,
      fmt::format("gdb has ended unexpectedly, with status {}. Start debugging again.", status)};
}

void Debugger::begin() {
  execute("set confirm off");
  execute("set inferior-tty " + child_->terminal_name());
  gdb_.ask("-enable-pretty-printing");
  view("begin", Json::object());
  for (const Json& file : gdb_.ask("-file-list-exec-source-files").results.value("files", Json())) {
    sources_.admit(file.value("fullname", ""));
  }
  breakpoints_.tell(gdb_);
  if (stops_at_first_kernel_) {
    feed_.print(Stream::Note,
                "There is no breakpoint, so the first kernel or shader stops as it starts.\n");
    execute("set cuda break_on_launch application");
  }
  errand_ ? run_errand("run") : resume("run");
}

void Debugger::run_errand(const std::string& command) {
  const Errand errand = *std::exchange(errand_, std::nullopt);
  if (parse_object(view(errand.view, errand.request), "gdb's answer").at("isReady") != true) {
    errand_ = errand;
  }
  awaits_frame_ = errand.view == "capture";
  resume(command);
}

void Debugger::give_errand(Errand errand) {
  Turn turn = take_turn(errand.view == "capture");
  errand_ = std::move(errand);
  if (!gdb_.is_running()) return run_errand("continue");
  turn.unlock();
  interrupt_background();
}

std::string Debugger::captured_frame() {
  std::string text = view("captured-frame", Json::object());
  const Json frame = parse_object(text, "gdb's answer", "steps");
  for (const Json& place : frame.at("sources")) {
    if (place.at("file").is_string()) sources_.admit(place["file"].get<std::string>());
  }
  return text;
}

// Whether to go on at once.
bool Debugger::is_on_the_way(const MiLink::Stop& stop) {
  const bool is_paused = stop.record.value("signal-name", "") == "SIGINT";
  if (pauses_for_breakpoints_.exchange(false) && is_paused) return true;
  const size_t finding = stop.text.rfind("error[");
  if (!aim_ || finding == std::string::npos) return false;
  const std::string_view text = std::string_view(stop.text).substr(finding);
  const std::string place = fmt::format("{}:{} ", aim_->file.filename().string(), aim_->line);
  if (!text.starts_with("error[" + aim_->kind) || text.find(place) == text.npos) {
    return !stop.record.contains("bkptno") && stop.record.value("signal-name", "0") == "0";
  }
  aim_.reset();
  return false;
}

std::optional<Job::Ending> Debugger::on_stop(const MiLink::Stop& stop) {
  const std::string reason = stop.record.value("reason", "");
  if (reason.starts_with("exited") && aim_) {
    const Aim aim = *std::exchange(aim_, std::nullopt);
    feed_.print(Stream::Note,
                "gdb did not stop at that finding, so the program starts again, up to its line.\n");
    gdb_.ask(fmt::format("-break-insert -t -f --source {} --line {}", mi_quoted(aim.file.string()),
                         aim.line));
    resume("run");
    return std::nullopt;
  }
  if (reason == "exited-signalled") {
    return Job::Ending{
        Job::Outcome::Exited, std::nullopt,
        fmt::format("The program was killed by {}.", stop.record.value("signal-name", "a signal"))};
  }
  if (reason.starts_with("exited")) {
    auto ending = Job::Ending::of(std::stoi(stop.record.value("exit-code", "0"), nullptr, 8));
    if (awaits_frame_) ending.message += " It did not draw or dispatch in a frame that late.";
    return ending;
  }
  breakpoints_.tell(gdb_);
  try {
    if (errand_) {
      run_errand("continue");
      return std::nullopt;
    }
  } catch (const InputError& error) {
    feed_.print(Stream::Note, std::string(error.what()) + '\n');
  }
  if (is_on_the_way(stop)) {
    resume("continue");
    return std::nullopt;
  }
  in_background_.clear();
  awaits_frame_ = false;
  if (std::exchange(stops_at_first_kernel_, false)) execute("set cuda break_on_launch none");
  look_around({{"state", "stopped"}, {"stop", stop.record}, {"text", stop.text}});
  return std::nullopt;
}

void Debugger::look_around(Json news) {
  if (gdb_.is_running()) return;
  Json where = parse_object(view("where", Json::object()), "gdb's answer");
  if (gdb_.is_running()) return;
  breakpoints_.learn(where["breakpoints"]);
  for (const Json& file : where["files"]) sources_.admit(file.get<std::string>());
  if (!where["isAlive"].get<bool>()) child_->send("-gdb-exit\n");
  for (const char* member : {"frame", "focus", "capture", "watchpoints"})
    news[member] = where[member];
  news["epoch"] = ++last_epoch;
  publish(news);
}

void Debugger::publish(const Json& news) {
  const std::lock_guard lock(mutex_);
  state_.update(news);
  feed_.publish("debug", state_);
}

void Debugger::execute(const std::string& command) {
  const MiLink::Reply reply = gdb_.ask(console_command(command));
  feed_.print(Stream::Gdb, reply.text);
  if (reply.error) throw InputError(*reply.error);
}

void Debugger::resume(const std::string& command) {
  execute(command + " &");
  if (gdb_.is_running()) in_background_ = command;
}

std::string Debugger::view(const std::string& name, const Json& request) {
  const std::string command =
      fmt::format("-cuda-view {} {}", mi_quoted(name), mi_quoted(request.dump(-1, ' ', true)));
  MiLink::Reply reply = name == "where" ? gdb_.insist(command) : gdb_.ask(command);
  if (reply.error) throw InputError(*reply.error);
  return std::move(reply.results.at("json").get_ref<std::string&>());
}

Debugger::Turn Debugger::take_turn(bool may_be_running) {
  Turn turn(turn_, kLongestWaitForTurn);
  if (!turn) throw Refusal(Refusal::Conflict, "gdb is busy. Pause or Stop interrupts it.");
  if (!child_) throw Refusal(Refusal::Conflict, "The program is not being debugged.");
  if (gdb_.is_running() && !may_be_running)
    throw Refusal(Refusal::Conflict, "The program is running. Pause it first.");
  return turn;
}

// The stub drops an interrupt that comes between two parts of a step, so it is sent again.
bool Debugger::interrupt_background() {
  const uint64_t epoch = last_epoch;
  for (int tries = 0; tries < kMostInterrupts; ++tries) {
    Turn turn(turn_, kInterruptTime);
    if (!turn || in_background_.empty() || last_epoch != epoch) return tries != 0;
    if (!gdb_.is_busy()) break;
    gdb_.ask("-exec-interrupt");
    turn.unlock();
    if (gdb_.await_rest(kInterruptTime)) break;
  }
  return true;
}

// Ctrl-C is the last resort, since it may also hit gdb in the midst of reporting a stop.
void Debugger::pause() {
  if (const Turn turn(turn_, kInterruptTime); turn) errand_.reset();
  pauses_for_breakpoints_ = false;
  if (!gdb_.is_busy() || interrupt_background() || gdb_.await_rest(kInterruptTime)) return;
  const std::lock_guard lock(mutex_);
  if (child_ && state_["state"] != "starting") child_->interrupt();
}

// Otherwise gdb is told at the next stop. A step that is under way is not broken off for it.
void Debugger::note_new_breakpoints() {
  Turn turn(turn_, kLongestWaitForTurn);
  if (!turn || !child_ || !breakpoints_.has_news()) return;
  if (!gdb_.is_running()) return breakpoints_.tell(gdb_);
  if (in_background_ != "continue" && in_background_ != "run") return;
  pauses_for_breakpoints_ = true;
  turn.unlock();
  interrupt_background();
}

Json Debugger::console(const std::string& command) {
  check_is_one_line(command);
  feed_.print(Stream::Gdb, "(gdb) " + command + '\n');
  MiLink::Reply reply{.error = "This console takes no command that goes on over several lines.",
                      .results = Json::object()};
  if (!reads_more_lines(command)) reply = gdb_.ask(console_command(command));
  feed_.print(Stream::Gdb, reply.text);
  if (reply.error && reply.text.find(*reply.error) == std::string::npos) {
    feed_.print(Stream::Gdb, *reply.error + '\n');
  }
  look_around();
  return json_of(reply);
}

Json Debugger::run_mi(const Json& request) {
  const Words commands = request.at("commands");
  if (commands.size() > kMostCommands) {
    throw Refusal(Refusal::TooLarge, fmt::format("Send {} commands at most.", kMostCommands));
  }
  for (const std::string& command : commands) {
    check_is_one_line(command);
    if (!command.starts_with('-')) throw InputError("An MI command starts with a dash.");
  }
  Json replies = Json::array();
  for (const std::string& command : commands) {
    const MiLink::Reply refused{"The program is running.", Json::object()};
    replies.push_back(json_of(gdb_.is_running() ? refused : gdb_.ask(command)));
  }
  if (request.value("changes", false)) look_around();
  return {{"replies", replies}};
}

bool Debugger::has_route(const std::string& route) {
  return route.starts_with("view/") || std::ranges::count(kRoutes, route) != 0;
}

std::string Debugger::answer(const std::string& route, const Json& request) {
  if (route == "move" && request.at("move") == "pause") {
    pause();
    return "{}";
  }
  if (route == "capture" || route == "replay") {
    give_errand({route, request});
    return "{}";
  }
  const Turn turn = take_turn();
  if (route == "view/captured-frame") return captured_frame();
  if (route == "console") return text_of(console(request.at("command")));
  if (route == "mi") return text_of(run_mi(request));
  if (route.starts_with("view/")) return view(route.substr(route.find('/') + 1), request);
  if (route == "move") {
    const std::string move = request.at("move");
    if (std::ranges::count(kMoves, move) == 0) throw InputError("There is no such move.");
    move == "other-access" ? execute(move) : resume(move);
  } else if (route == "go-to-write" || route == "watch") {
    const std::string cell = parse_object(view("cell", request), "gdb's answer").at("expression");
    execute((route == "watch" ? "watch " : "last-write ") + cell);
  } else {
    view(route, request);
  }
  look_around();
  return "{}";
}

}  // namespace wg::ui
