// Makes and loads the twins of a process's kernels, and fits them to each launch.
#pragma once

#include <map>

#include "gpu_check/objects.h"
#include "instrument/twin.h"

namespace wg::gpu_check {

struct LoadedTwin {
  std::shared_ptr<const ptx::LinkedModule> code;
  ir::FunctionId kernel = 0;
  instrument::Plan plan;
  instrument::Twin twin;  // Without its text.
  Address station = 0;
  uint64_t module = 0;
  uint64_t function = 0;
  uint32_t most_dynamic_bytes = 0;  // That it has been allowed so far.
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> blocks_at_once;  // By threads and those bytes.
};

class Twins {
 public:
  Twins(Stage& stage, Objects& objects) : stage_(stage), objects_(objects) {}

  struct Fitted {
    std::shared_ptr<const LoadedTwin> twin;  // Null if the launch has to run as it is.
    std::string why_not;                     // Empty if the driver is going to refuse it.
    wire::Bytes arguments;
  };
  // The launch's records will carry `number`.
  [[nodiscard]] Fitted fit(forward::Call& call, Workspace& workspace, const forward::Launch& launch,
                           uint32_t number);

  void unload(forward::Call& call, uint64_t image);
  void end_context(uint64_t context);

 private:
  struct Kernel {
    ir::FunctionId id = 0;
    uint64_t original = 0;  // A CUfunction.
    int most_threads = 0;
    std::string why_not;
    bool checks_memory_only = false;  // The driver could not compile more.
    std::vector<std::shared_ptr<LoadedTwin>> twins;
  };

  // In one context.
  struct Module {
    std::shared_ptr<const ptx::LinkedModule> code;
    std::optional<instrument::Instrumenter> instrumenter;
    std::map<uint32_t, Address> variables;
    std::map<std::string, Kernel> kernels;
  };

  using Pointers = std::map<uint32_t, instrument::Bounds>;

  Module& module_of(forward::Call& call, forward::Module& original);
  Kernel& kernel_of(forward::Call& call, const forward::Module& original, Module& module,
                    const std::string& name);
  Address address_of(forward::Call& call, Workspace& workspace, Module& module, uint32_t variable);
  [[nodiscard]] Pointers pointers_in(forward::Call& call, const forward::Launch& launch);
  std::shared_ptr<LoadedTwin> twin_for(forward::Call& call, Workspace& workspace, Module& module,
                                       Kernel& kernel, instrument::Plan plan);
  void add_slots(forward::Call& call, Workspace& workspace, const forward::Launch& launch,
                 LoadedTwin& loaded, instrument::LaunchHeader& header);

  Stage& stage_;
  Objects& objects_;
  std::map<std::pair<uint64_t, uint64_t>, Module> modules_;  // By image and context.
  uint32_t marks_used_ = 0;
};

[[nodiscard]] inline uint64_t count_of(const wire::forwarded::Size3& size) {
  return uint64_t{size.x} * size.y * size.z;
}

}  // namespace wg::gpu_check
