#include "ui/session.h"

#include <fmt/core.h>

#include "disk/scratch_folder.h"
#include "ui/files/disk.h"
#include "ui/lessons/progress.h"
#include "ui/refusal.h"

namespace wg::ui {
namespace {

constexpr size_t kLongestSetting = 64 << 10;
constexpr std::pair<const char*, std::string Settings::*> kSettings[] = {
    {"arguments", &Settings::arguments},
    {"nvccFlags", &Settings::nvcc_flags},
    {"build", &Settings::build},
    {"program", &Settings::program}};

// They go on growing in the next session.
std::atomic<uint64_t> last_job = 0;
std::atomic<uint64_t> last_result = 0;

void publish_settings(Feed& feed, const Settings& settings) {
  Json all;
  for (const auto& [name, member] : kSettings) all[name] = settings.*member;
  feed.publish("settings", all);
}

}  // namespace

void Session::publish_none(Feed& feed) {
  feed.begin_job(0);
  for (const char* member : {"project", "job", "debug"}) feed.publish(member, nullptr);
  for (const char* member : {"diagnostics", "breakpoints"}) feed.publish(member, Json::array());
  for (const char* member : {"findings", "profile"}) feed.publish(member, 0);
  publish_settings(feed, {});
}

Session::Session(const Options& options, Feed& feed, Project project, std::optional<Lesson> lesson)
    : options_(options),
      feed_(feed),
      project_(std::move(project)),
      lesson_(std::move(lesson)),
      breakpoints_(feed) {
  publish_settings(feed_, project_.settings);
  if (!project_.findings.empty()) feed_.publish("findings", ++last_result);
  if (!project_.profile.empty()) feed_.publish("profile", ++last_result);
  publish_project();
}

void Session::publish_project() {
  const std::lock_guard lock(mutex_);
  Json lesson;
  if (lesson_) {
    const Progress progress = progress_in(*lesson_);
    lesson = {{"id", lesson_->id},
              {"title", lesson_->title},
              {"task", lesson_->task},
              {"hints", Words(lesson_->hints.begin(), lesson_->hints.begin() + progress.hints)},
              {"hintCount", lesson_->hints.size()},
              {"done", progress.is_done},
              {"results", Json::array()}};
    for (const Verdict& each : verdicts_) {
      lesson["results"].push_back(
          {{"title", each.title}, {"passed", each.fault.empty()}, {"reason", each.fault}});
    }
  }
  feed_.publish("project", {{"kind", project_.kind},
                            {"name", project_.name},
                            {"folder", sources().folder().string()},
                            {"main", or_null(project_.main)},
                            {"usesVulkan", project_.uses_vulkan},
                            {"lesson", lesson}});
}

void Session::change_settings(const Json& changes) {
  Settings settings = project_.settings;
  for (const auto& [name, member] : kSettings) {
    const std::string& text = settings.*member = changes.value(name, settings.*member);
    if (text.size() > kLongestSetting || text.find('\0') != text.npos) {
      throw InputError(fmt::format("A setting may have {} KiB at most, and no null character.",
                                   kLongestSetting >> 10));
    }
  }
  publish_settings(feed_, settings);
  ui::change_settings(project_, settings);
}

std::string Session::result(const std::string& kind) {
  const std::lock_guard lock(mutex_);
  return kind == "findings" ? project_.findings : project_.profile;
}

void Session::keep_result(const std::string& command, std::string json) {
  const bool is_report = command == "check";
  if (!json.empty()) json = admit_sources_of(std::move(json), sources());
  const std::lock_guard lock(mutex_);
  feed_.publish(is_report ? "findings" : "profile", json.empty() ? 0 : ++last_result);
  (is_report ? project_.findings : project_.profile) = std::move(json);
}

uint64_t Session::start(const Json& request) {
  if (project_.kind == "saved") {
    throw Refusal(Refusal::Conflict,
                  "A saved file has no program to run. Open the program itself.");
  }
  const std::string action = request.at("action");
  Job::Work work = work_for(action, request);
  job_.reset();
  job_ = std::make_unique<Job>(feed_, options_.warpglass, ++last_job, action, std::move(work));
  return last_job;
}

void Session::end_job() {
  job_.reset();
  debugger_.reset();
}

Job::Work Session::work_for(const std::string& action, const Json& request) {
  const auto tools = std::make_shared<Tools>(options_, feed_, project_);
  Words more;
  if (request.value("nan", false)) more.emplace_back("--nan");
  if (action == "verify" && lesson_) return [=, this](Job& job) { return verify(job, *tools); };
  if (action == "check") return [=, this](Job& job) { return run_tool(job, *tools, action, more); };
  if (action == "run" || action == "profile") {
    return
        [=, this](Job& job) { return run_tool(job, *tools, action == "run" ? "run" : "prof", {}); };
  }
  if (action != "debug") throw InputError(fmt::format("There is no action `{}` here.", action));

  std::optional<Debugger::Aim> aim;
  if (const Json until = request.value("until", Json()); !until.is_null()) {
    aim = {until.at("kind"), until.at("file").get<std::string>(), until.at("line")};
    if (aim->kind == "nan" && more.empty()) more.emplace_back("--nan");
  }
  const bool checks = request.value("checks", false) || aim || !more.empty();
  if (checks) more.emplace_back("--check");
  more.insert(more.end(), {"-q", "-i=mi", "--args"});
  std::optional<uint32_t> frame;
  if (const Json wanted = request.value("frame", Json()); !wanted.is_null()) {
    if (!wanted.is_number_unsigned() || wanted > UINT32_MAX) {
      throw InputError("`frame` has to be a whole number.");
    }
    frame = wanted;
  }
  debugger_ = std::make_shared<Debugger>(feed_, sources(), breakpoints_, checks, aim, frame);
  return [=, debugger = debugger_](Job& job) {
    tools->build(job, "gdb");
    return debugger->run(job, tools->command_line("gdb", more, tools->arguments()));
  };
}

Job::Ending Session::run_tool(Job& job, Tools& tools, const std::string& command, Words more) {
  tools.build(job, command);
  const disk::ScratchFolder scratch;
  const Path saved = scratch.path() / "saved.json";
  if (command != "run") std::ranges::move(saving_to(saved), std::back_inserter(more));
  if (command == "check") more.emplace_back("--error-exitcode=0");
  const int status = job.run({tools.command_line(command, more, tools.arguments()),
                              sources().folder(), job.printer(Stream::Program)});
  if (command != "run") {
    keep_result(command, std::filesystem::exists(saved) ? read_file(saved, kMostResultBytes) : "");
  }
  return Job::Ending::of(status);
}

void Session::keep_verdicts(std::vector<Verdict> verdicts) {
  {
    const std::lock_guard lock(mutex_);
    verdicts_ = std::move(verdicts);
  }
  publish_project();
}

// Of each kind of result, the page gets that of the first check to fail, or else the last one's.
Job::Ending Session::verify(Job& job, Tools& tools) {
  keep_verdicts({});
  std::vector<Verdict> verdicts;
  std::set<std::string> failed_tools;
  size_t passed = 0;
  for (const Lesson::Check& check : lesson_->checks) {
    Verdict& verdict = verdicts.emplace_back(run_check(job, tools, check));
    std::string json = std::move(verdict.json);
    if (!failed_tools.contains(check.tool)) keep_result(check.tool, std::move(json));
    if (!verdict.fault.empty()) failed_tools.insert(check.tool);
    passed += verdict.fault.empty() ? 1 : 0;
  }
  const size_t all = verdicts.size();
  if (passed == all) change_progress(*lesson_, [](Progress& progress) { progress.is_done = true; });
  keep_verdicts(std::move(verdicts));
  return {
      Job::Outcome::Exited, passed == all ? 0 : 1,
      passed == all ? "The lesson is done." : fmt::format("{} of {} checks pass.", passed, all)};
}

void Session::show_next_hint() {
  change_progress(*lesson_, [this](Progress& progress) {
    progress.hints = std::min(progress.hints + 1, lesson_->hints.size());
  });
  publish_project();
}

void Session::reset_lesson() {
  end_job();
  hand_out_anew(*lesson_);
  feed_.publish("diagnostics", Json::array());
  for (const char* command : {"check", "prof"}) keep_result(command, "");
  keep_verdicts({});
}

}  // namespace wg::ui
