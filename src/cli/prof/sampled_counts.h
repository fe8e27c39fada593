// For `prof --gpu`: counts the first launch of each kernel on the software GPU, where it leaves no
// trace, and joins the counts to the real GPU's times.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "cli/request.h"
#include "forward/service.h"
#include "prof/profiler.h"

namespace wg::cli {

class SampledCounts {
 public:
  explicit SampledCounts(const Request& request);

  // For the run, which may not outlive this.
  [[nodiscard]] forward::ServiceOptions service_options();
  // After the run. It also takes the counting's own calls, copies and time out of the profile.
  void add_to(profile::Profile& profile);

 private:
  class ProcessHooks;

  // A while for which a thread was held. Times are nanoseconds from the Unix epoch.
  struct Pause {
    int pid = 0;
    uint64_t thread = 0;
    uint64_t start = 0;
    uint64_t idle = 0;  // From here on the GPU had none of the process's work.
    uint64_t end = 0;
  };

  void cut_pauses(profile::Profile& profile) const;

  prof::Profiler profiler_{{}};
  device::Server server_;
  std::mutex mutex_;
  std::set<std::string> tried_;
  std::map<std::string, std::string> uncounted_;  // Why, by kernel.
  std::chrono::nanoseconds time_spent_{};
  std::vector<Pause> pauses_;
};

}  // namespace wg::cli
