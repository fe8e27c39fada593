#include "ui/jobs/job.h"

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstring>

#include "ui/json.h"
#include "ui/refusal.h"

namespace wg::ui {
namespace {

constexpr int kOwnFailure = 125;
constexpr std::array kOutcomeNames = {"exited", "stopped", "build-failed", "failed"};

}  // namespace

Job::Ending Job::Ending::of(int status) {
  if (status == kOwnFailure) {
    return {Outcome::Failed, status, "Warpglass could not do its part. The output says why."};
  }
  const char* signal =
      status > Child::kSignalled ? sigabbrev_np(status - Child::kSignalled) : nullptr;
  return {Outcome::Exited, status,
          signal != nullptr ? fmt::format("The program was killed by SIG{}.", signal)
                            : fmt::format("The program ended with status {}.", status)};
}

Job::Job(Feed& feed, Path warpglass, uint64_t id, std::string action, Work work)
    : feed_(feed), warpglass_(std::move(warpglass)), id_(id), action_(std::move(action)) {
  feed_.begin_job(id_);
  publish("building");
  thread_ = std::thread([this, work = std::move(work)] { carry_out(work); });
}

Job::~Job() {
  stop();
  thread_.join();
}

void Job::carry_out(const Work& work) {
  Ending ending;
  try {
    ending = work(*this);
  } catch (const Ending& early) {
    ending = early;
  } catch (const std::exception& error) {
    ending = {Outcome::Failed, std::nullopt, error.what()};
  }
  if (is_stopped_) ending = {Outcome::Stopped, std::nullopt, "Stopped."};
  publish("ended", &ending);
}

void Job::publish(const char* phase, const Ending* ending) {
  Json job = {{"id", id_},          {"action", action_}, {"phase", phase},
              {"outcome", nullptr}, {"status", nullptr}, {"message", ""}};
  if (ending != nullptr) {
    job["outcome"] = kOutcomeNames[static_cast<size_t>(ending->outcome)];
    job["message"] = ending->message;
    if (ending->status) job["status"] = *ending->status;
  }
  feed_.publish("job", job);
}

void Job::stop() {
  const std::lock_guard lock(mutex_);
  is_stopped_ = true;
  if (const auto child = child_.lock()) child->end();
}

void Job::type(std::string_view text, bool is_end) {
  std::unique_lock lock(mutex_);
  const auto child = child_.lock();
  lock.unlock();
  if (!child) throw Refusal(Refusal::Conflict, "No program is running.");
  child->type(text, is_end);
}

std::shared_ptr<Child> Job::start(Child::Plan plan) {
  const std::lock_guard lock(mutex_);
  if (is_stopped_) throw Ending{};
  auto child = std::make_shared<Child>(warpglass_, std::move(plan));
  child_ = child;
  if (is_built_) publish("running");
  return child;
}

int Job::run(Child::Plan plan) {
  const std::shared_ptr<Child> child = start(std::move(plan));
  child->close_pipe();
  return child->wait();
}

Child::Hear Job::printer(Stream stream) const {
  return [&feed = feed_, stream](std::string_view text) { feed.print(stream, text); };
}

}  // namespace wg::ui
