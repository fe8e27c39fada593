#include "debug/gpu/findings.h"

#include <utility>

#include "check/session.h"
#include "report/shader_words.h"
#include "report/summary_text.h"
#include "report/text.h"

namespace wg::debug {

Findings::Findings(check::Options options) : checks_nan_(options.nan) {
  options.is_debugged = true;
  checkers_ = check::make_session(options, [this](int /*pid*/) -> report::Sink& {
    const std::lock_guard lock(mutex_);
    ++report_.summary.processes;
    return *this;
  });
}

std::string Findings::text_of(const report::Finding& finding) const {
  return report::finding_text(finding, {.colour = colour_});
}

void Findings::add(report::Finding finding) {
  const std::lock_guard lock(mutex_);
  report::reword_for_shaders(finding);
  for (report::Place& place : finding.places) source_lines_.quote(place);
  if (report_.add(finding)) text_ += text_of(finding) + "\n\n";
}

// Its text waits for its stop.
void Findings::sight(report::Finding finding) {
  const std::lock_guard lock(mutex_);
  report::reword_for_shaders(finding);
  for (report::Place& place : finding.places) source_lines_.quote(place);
  if (finding.severity != report::Severity::Error || !report_.add(finding)) return;
  sightings_.push_back(std::move(finding));
  has_sighting_ = true;
}

std::deque<report::Finding> Findings::take_sightings() {
  const std::lock_guard lock(mutex_);
  has_sighting_ = false;
  return std::exchange(sightings_, {});
}

void Findings::not_checked(std::string what) {
  const std::lock_guard lock(mutex_);
  report_.summary.not_checked.insert(std::move(what));
}

bool Findings::begin_launch(std::string_view /*kernel*/, uint64_t /*blocks*/) {
  const std::lock_guard lock(mutex_);
  ++report_.summary.launches_checked;
  return true;
}

void Findings::begin_run() {
  static_cast<void>(take_sightings());
  const std::lock_guard lock(mutex_);
  report_ = {};
  source_lines_ = {};
  text_.clear();
}

void Findings::end_run(bool was_killed) {
  const std::deque<report::Finding> untold = take_sightings();
  const std::lock_guard lock(mutex_);
  for (const report::Finding& finding : untold) text_ += text_of(finding) + "\n\n";
  report::Report report = std::exchange(report_, {});
  report.summary.not_checked.insert("endless loops, and host code's use of its own memory");
  if (was_killed) report.summary.incomplete.insert("the program was killed by a signal");
  if (!checks_nan_) report.summary.not_checked.insert("NaNs, for which there is --nan");
  text_ += "warpglass: " + report::verdict_text(report) + "\n";
  for (const std::string& line : report::caveat_lines(report.summary)) text_ += "  " + line + "\n";
}

std::string Findings::take_text() {
  const std::lock_guard lock(mutex_);
  return std::exchange(text_, {});
}

}  // namespace wg::debug
