// One debugging session: a `warpglass gdb`, from the start of its program to the end.
//
// The job's thread waits for stops, and publishes each. Requests come on other threads, and take
// turns with it. The program is moved by console commands, which Warpglass's hooks see, in the
// background, so that gdb goes on listening.
#pragma once

#include "ui/files/sources.h"
#include "ui/gdb/breakpoints.h"
#include "ui/jobs/job.h"

namespace wg::ui {

class Debugger {
 public:
  // A finding to stop at.
  struct Aim {
    std::string kind;
    Path file;
    uint32_t line = 0;
  };

  // With `frame`, the program runs until that frame has been captured.
  Debugger(Feed& feed, Sources& sources, Breakpoints& breakpoints, bool checks,
           std::optional<Aim> aim, std::optional<uint32_t> frame);

  // `words` start gdb with its machine interface.
  Job::Ending run(Job& job, Words words);

  // For other threads. These throw Refusal and InputError. Once run() has returned they touch
  // nothing but this object, which may so outlive its session.
  [[nodiscard]] static bool has_route(const std::string& route);
  [[nodiscard]] std::string answer(const std::string& route, const Json& request);
  void note_new_breakpoints();

 private:
  using Turn = std::unique_lock<std::timed_mutex>;
  // A view that prepares a run of the program, which it may be able to do only at a later stop.
  struct Errand {
    std::string view;
    Json request;
  };

  void begin();
  [[nodiscard]] std::optional<Job::Ending> on_stop(const MiLink::Stop& stop);
  [[nodiscard]] bool is_on_the_way(const MiLink::Stop& stop);
  void look_around(Json news = Json::object());
  void publish(const Json& news);

  [[nodiscard]] Turn take_turn(bool may_be_running = false);
  void give_errand(Errand errand);
  // Prepares it, and resumes the program with that command.
  void run_errand(const std::string& command);
  [[nodiscard]] std::string captured_frame();
  void pause();
  // False if nothing of ours runs in the background.
  bool interrupt_background();
  [[nodiscard]] Json console(const std::string& command);
  [[nodiscard]] Json run_mi(const Json& request);
  // These three throw InputError with gdb's message.
  void execute(const std::string& command);
  void resume(const std::string& command);
  std::string view(const std::string& name, const Json& request);

  Feed& feed_;
  Sources& sources_;
  Breakpoints& breakpoints_;
  std::optional<Aim> aim_;
  std::optional<Errand> errand_;
  bool awaits_frame_ = false;
  bool stops_at_first_kernel_ = false;
  MiLink gdb_;
  std::timed_mutex turn_;
  std::string in_background_;  // The command that is under way there, if any.
  std::atomic<bool> pauses_for_breakpoints_ = false;

  std::mutex mutex_;
  std::shared_ptr<Child> child_;
  Json state_;
};

}  // namespace wg::ui
