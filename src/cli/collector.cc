#include "cli/collector.h"

#include <map>

#include "cli/ending.h"
#include "ir/library_kernels.h"
#include "report/function_name.h"
#include "report/shader_words.h"

namespace wg::cli {

class Collector::ProcessSink final : public report::Sink {
 public:
  ProcessSink(Collector& collector, int pid)
      : collector_(collector), destinations_(collector.destinations_.of_process(pid)) {}

  void add(report::Finding finding) override {
    const std::lock_guard lock(collector_.mutex_);
    report::reword_for_shaders(finding);
    for (report::Place& place : finding.places) collector_.source_lines_.quote(place);
    const Screen::Verdict verdict = collector_.screen_.judge(finding);
    if (verdict == Screen::Verdict::Shown && finding.severity == report::Severity::Error)
      ++collector_.errors_;
    if (!add_to_reports(destinations_, finding, verdict)) return;
    const auto hidden = collector_.progress_.hide();
    collector_.destinations_.show_news(destinations_);
  }

  void not_checked(std::string what) override {
    const std::lock_guard lock(collector_.mutex_);
    summary_.not_checked.insert(std::move(what));
  }

  bool begin_launch(std::string_view kernel, uint64_t blocks) override {
    const std::lock_guard lock(collector_.mutex_);
    const Reporting& reporting = collector_.request_.reporting;
    const Kernel& known = kernel_of(kernel);
    const uint64_t earlier = known.is_chosen ? chosen_launches_++ : 0;
    if (known.is_chosen && earlier >= reporting.launch_skip &&
        (reporting.launch_count == 0 || summary_.launches_checked < reporting.launch_count)) {
      ++summary_.launches_checked;
      collector_.progress_.begin_launch(kernel, blocks);
      return true;
    }
    ++summary_.launches_skipped;
    summary_.skipped_kernels.insert(known.short_name);
    return false;
  }

  void note_missing_lines(std::string_view kernel) override {
    if (ir::is_library_kernel(kernel)) return;
    const std::lock_guard lock(collector_.mutex_);
    summary_.kernels_without_lines.insert(kernel_of(kernel).short_name);
  }

  void note_blocks(uint64_t finished) override { collector_.progress_.note_blocks(finished); }

  void take_back_launch() { --summary_.launches_checked; }

  void close() {
    for (Destination* destination : destinations_) destination->report.summary.add(summary_);
  }

 private:
  struct Kernel {
    std::string short_name;
    bool is_chosen = false;
  };

  const Kernel& kernel_of(std::string_view mangled) {
    if (const auto known = kernels_.find(mangled); known != kernels_.end()) return known->second;
    return kernels_[std::string(mangled)] = {
               report::short_function_name(mangled),
               collector_.request_.reporting.kernels.chooses(mangled)};
  }

  Collector& collector_;
  const std::vector<Destination*> destinations_;
  report::Summary summary_{.processes = 1};
  std::map<std::string, Kernel, std::less<>> kernels_;
  uint64_t chosen_launches_ = 0;
};

Collector::Collector(const Request& request, const Screen& screen, Destinations& destinations)
    : request_(request), screen_(screen), destinations_(destinations) {}

Collector::~Collector() = default;

report::Sink& Collector::sink_of(int pid) {
  const std::lock_guard lock(mutex_);
  return sinks_.emplace_back(*this, pid);
}

void Collector::take_back_launch(report::Sink& sink) {
  const std::lock_guard lock(mutex_);
  static_cast<ProcessSink&>(sink).take_back_launch();
}

void Collector::tell(std::string_view message) {
  const auto hidden = progress_.hide();
  tell_user(message);
}

bool Collector::close(std::set<std::string> why_incomplete) {
  progress_.stop();
  const std::lock_guard lock(mutex_);
  for (ProcessSink& sink : sinks_) sink.close();
  report::Summary of_run{.not_checked = screen_.unwanted(),
                         .incomplete = std::move(why_incomplete)};
  of_run.not_checked.insert("host code's use of its own memory");
  if (!request_.checks.nan) of_run.not_checked.insert("NaNs, for which there is --nan");
  return destinations_.close(of_run);
}

}  // namespace wg::cli
