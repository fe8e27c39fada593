// One press of Run, Check, Profile or Debug: a thread that runs children, one after another, until
// its work is done or it is stopped.
#pragma once

#include <memory>

#include "ui/feed.h"
#include "ui/jobs/child.h"

namespace wg::ui {

class Job {
 public:
  enum class Outcome : uint8_t { Exited, Stopped, BuildFailed, Failed };

  // The work returns or throws it.
  struct Ending {
    Outcome outcome = Outcome::Exited;
    std::optional<int> status;
    std::string message;

    // For a program's status, as Child::wait gives it.
    [[nodiscard]] static Ending of(int status);
  };
  using Work = std::function<Ending(Job&)>;

  Job(Feed& feed, Path warpglass, uint64_t id, std::string action, Work work);
  // Stops it, and waits.
  ~Job();

  void stop();
  // Throws Refusal.
  void type(std::string_view text, bool is_end);

  // The rest is for the work. These two throw Ending if the job has been stopped, but a child that
  // is stopped on its way gives its status, since it may have results.
  [[nodiscard]] std::shared_ptr<Child> start(Child::Plan plan);
  int run(Child::Plan plan);
  // From the next child on, the phase is "running".
  void note_built() { is_built_ = true; }
  [[nodiscard]] bool is_stopped() const { return is_stopped_; }
  [[nodiscard]] Child::Hear printer(Stream stream) const;

 private:
  void carry_out(const Work& work);
  void publish(const char* phase, const Ending* ending = nullptr);

  Feed& feed_;
  const Path warpglass_;
  const uint64_t id_;
  const std::string action_;
  bool is_built_ = false;
  std::atomic<bool> is_stopped_ = false;
  std::mutex mutex_;
  std::weak_ptr<Child> child_;
  std::thread thread_;
};

}  // namespace wg::ui
