#include "ui/lessons/verdict.h"

#include <fmt/core.h>

#include "disk/scratch_folder.h"
#include "ui/files/disk.h"
#include "ui/json.h"

namespace wg::ui {
namespace {

constexpr std::chrono::seconds kLongestCheck{60};
constexpr size_t kMostOutput = 4 << 20;
constexpr size_t kMostQuoted = 200;

// With no white space at the end of a line, or of the whole.
Words lines_of(std::string_view text) {
  constexpr const char* kSpace = " \t\r\n";
  Words lines;
  for (text = text.substr(0, text.find_last_not_of(kSpace) + 1); !text.empty();) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.emplace_back(line.substr(0, line.find_last_not_of(kSpace) + 1));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

std::string fault_in_output(const std::string& output, const std::string& expected) {
  const Words got = lines_of(output);
  const Words wanted = lines_of(expected);
  if (got == wanted) return {};
  const size_t at = std::ranges::mismatch(got, wanted).in1 - got.begin();
  const auto line = [&](const Words& lines) {
    return at < lines.size() ? lines[at].substr(0, kMostQuoted) : "(nothing)";
  };
  return fmt::format("{}Printed: {}\nExpected: {}",
                     at == 0 ? "" : fmt::format("Line {} of the output is wrong.\n", at + 1),
                     line(got), line(wanted));
}

std::string fault_in_findings(const Json& report) {
  for (const Json& finding : report.at("findings")) {
    if (finding.at("severity") != "error") continue;
    return fmt::format("The checker found an error ({}): {}.", finding.value("kind", ""),
                       finding.value("message", ""));
  }
  const Json& summary = report.at("summary");
  if (const Words reasons = summary.at("incomplete"); !reasons.empty()) {
    return fmt::format("The check is incomplete: {}.", reasons[0]);
  }
  return summary.at("launches_checked") == 0 ? "No kernel was launched." : "";
}

std::string fault_in_counts(const Json& profile, const Lesson::Check& check) {
  std::map<std::string, uint64_t> sums;
  uint64_t launches = 0;
  for (const Json& kernel : profile.at("kernels")) {
    const std::string name = kernel.at("short_name");
    if (!check.kernel.empty() && name != check.kernel && !name.starts_with(check.kernel + '<'))
      continue;
    launches += kernel.at("counted_launches").get<uint64_t>();
    for (const auto& count : kernel.at("counts").items()) {
      sums[count.key()] += count.value().get<uint64_t>();
    }
  }
  if (launches == 0) {
    return check.kernel.empty() ? "No kernel was launched."
                                : fmt::format("The kernel {} was not launched.", check.kernel);
  }
  for (const auto& [name, least] : check.at_least) {
    if (sums[name] >= least) continue;
    return fmt::format("{} is {}, and has to be at least {}.", name, sums[name], least);
  }
  for (const auto& [name, most] : check.at_most) {
    if (sums[name] <= most) continue;
    return fmt::format("{} is {}, and may be at most {}.", name, sums[name], most);
  }
  return {};
}

}  // namespace

Verdict run_check(Job& job, Tools& tools, const Lesson::Check& check) {
  tools.build(job, check.tool);
  job.printer(Stream::Note)(check.title + '\n');
  const disk::ScratchFolder scratch;
  const Path saved = scratch.path() / "saved.json";
  std::string output;
  const Child::Hear print = job.printer(Stream::Program);
  const auto hear = [&](std::string_view text) {
    if (output.size() < kMostOutput) output += text;
    print(text);
  };
  const auto start = std::chrono::steady_clock::now();
  const std::shared_ptr<Child> child =
      job.start({tools.command_line(check.tool, saving_to(saved), check.arguments),
                 tools.sources().folder(), print, hear});
  child->close_pipe();
  child->kill_after(kLongestCheck);
  const int status = child->wait();
  if (job.is_stopped()) throw Job::Ending{};

  Verdict verdict{check.title};
  if (std::chrono::steady_clock::now() - start >= kLongestCheck) {
    verdict.fault = fmt::format("It had not ended after {} seconds.", kLongestCheck.count());
    return verdict;
  }
  if (std::filesystem::exists(saved)) verdict.json = read_file(saved, kMostResultBytes);
  const Json result =
      verdict.json.empty() ? Json() : parse_object(verdict.json, "The result", "activities");
  const bool counts = check.tool == "prof";
  std::string& fault = verdict.fault;
  if (!counts && !result.is_null()) fault = fault_in_findings(result);
  if (fault.empty() && check.output) fault = fault_in_output(output, *check.output);
  if (fault.empty() && (status != 0 || result.is_null())) fault = Job::Ending::of(status).message;
  if (fault.empty() && counts) fault = fault_in_counts(result, check);
  return verdict;
}

}  // namespace wg::ui
