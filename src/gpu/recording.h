// Profiles every process of one run on the real GPU.
//
// NVIDIA's driver loads our injection library into each process that uses CUDA. It writes what
// CUPTI gives it to a file of its own in a temporary folder, and the files are decoded at the end.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "disk/scratch_folder.h"
#include "profile/options.h"
#include "profile/profile.h"

namespace wg::gpu {

// Methods throw InputError.
class Recording {
 public:
  // Refuses if there is no driver or no GPU. `library_folder` is lib/warpglass, and
  // `program` is the path of what will be started.
  Recording(const profile::Options& options, const std::string& library_folder,
            const std::string& program);
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  // The variables to add to the program's environment.
  [[nodiscard]] const std::vector<std::pair<std::string, std::string>>& environment() const {
    return environment_;
  }
  // Call once the program has ended. It has no processes if none used CUDA. Profile::command is
  // left to the caller.
  [[nodiscard]] profile::Profile finish();

 private:
  class Watcher;

  const disk::ScratchFolder folder_;
  std::unique_ptr<Watcher> watcher_;  // For Options::on_process.
  std::vector<std::pair<std::string, std::string>> environment_;
};

}  // namespace wg::gpu
