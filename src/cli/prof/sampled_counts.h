// For `prof --gpu`: counts one launch of each kernel on the software GPU, where it leaves no
// trace, and joins the counts to the real GPU's times.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "cli/request.h"
#include "forward/service.h"
#include "profile/profile.h"

namespace wg::cli {

class SampledCounts {
 public:
  explicit SampledCounts(const Request& request) : workers_(request.workers) {}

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

  struct Sample {
    double threads = 0;  // Of the largest launch that was tried.
    profile::Profile counted;
    std::string why_not;  // The last failure, if it is worth telling.
  };

  void cut_pauses(profile::Profile& profile) const;

  const uint32_t workers_;
  std::mutex mutex_;
  std::map<std::string, Sample> samples_;  // By kernel.
  std::chrono::nanoseconds time_spent_{};
  std::vector<Pause> pauses_;
};

}  // namespace wg::cli
