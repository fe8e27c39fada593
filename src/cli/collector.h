// Takes what the checkers of all processes have to say, and hands it on to the destinations.
#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "cli/destinations.h"
#include "cli/progress_line.h"
#include "cli/request.h"
#include "cli/screen.h"
#include "report/sink.h"
#include "report/source_lines.h"

namespace wg::cli {

// Thread-safe. It may start a thread.
class Collector {
 public:
  Collector(const Request& request, const Screen& screen, Destinations& destinations);
  ~Collector();

  // For a live process. The sink lasts as long as the collector.
  [[nodiscard]] report::Sink& sink_of(int pid);
  // The last launch that the sink has chosen was not checked after all.
  void take_back_launch(report::Sink& sink);
  // As tell_user(), but clear of the progress line.
  void tell(std::string_view message);

  // Call it once no sink is used any more. Returns whether every file could be written.
  [[nodiscard]] bool close(std::set<std::string> why_incomplete);
  [[nodiscard]] uint64_t errors() const { return errors_; }  // With repeats.

 private:
  class ProcessSink;

  const Request& request_;
  const Screen& screen_;
  ProgressLine progress_;
  std::mutex mutex_;
  Destinations& destinations_;
  report::SourceLines source_lines_;
  std::list<ProcessSink> sinks_;
  std::atomic<uint64_t> errors_ = 0;
};

}  // namespace wg::cli
