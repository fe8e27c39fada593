#include "cli/gpu/gpu_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "error/error.h"

namespace wg::cli {
namespace {

constexpr uint64_t kMostDevices = 1024;

constexpr Option kGpuOptions[] = {
    {"--gpu", nullptr, "Use the real GPU",
     [](Request& to, const Given&) { to.profiling.gpu = Profiling::Gpu::Real; }},
    {"--device", "N", "With --gpu: the one GPU that the program is to see, from 0",
     [](Request& to, const Given& given) {
       if (whole_number(given) >= kMostDevices) given.refuse("a GPU's number");
       to.gpu.device = whole_number(given);
     }},
};

constexpr Option kCaptureOptions[] = {
    {"--capture", "KERNEL", "With --gpu: save a launch of such a kernel; * is any text; repeatable",
     [](Request& to, const Given& given) {
       to.gpu.captures.has_kernels = true;
       to.gpu.captures.launches.kernels.include(given.text);
     }},
    {"--capture-skip", "N", "Pass over the first N such launches",
     [](Request& to, const Given& given) { to.gpu.captures.launches.skip = whole_number(given); }},
    {"--capture-count", "N", "Save N such launches (default: 1; 0 for all)",
     [](Request& to, const Given& given) { to.gpu.captures.launches.count = whole_number(given); }},
    {"--capture-on-error", nullptr, "With --gpu: save a launch that faults or has an error",
     [](Request& to, const Given&) { to.gpu.captures.on_error = true; }},
    {"--capture-folder", "FOLDER", "Where captures go (default: the working folder)",
     [](Request& to, const Given& given) { to.gpu.captures.folder = given.text; }},
};

constexpr Option kLaunchOptions[] = {
    {"--kernel-name,--kernel", "NAME", "With --gpu: stop only in such kernels; repeatable",
     [](Request& to, const Given& given) { to.reporting.kernels.include(given.text); }},
    {"--kernel-name-exclude", "NAME", "Never stop in such kernels; repeatable",
     [](Request& to, const Given& given) { to.reporting.kernels.exclude(given.text); }},
    {"--launch-skip", "N", "Do not stop in the first N launches of the chosen kernels",
     [](Request& to, const Given& given) { to.reporting.launch_skip = whole_number(given); }},
    {"--launch-count", "N", "Stop only in N launches after those (default: all)",
     [](Request& to, const Given& given) { to.reporting.launch_count = whole_number(given); }},
};

constexpr Option kGpuCheckOptions[] = {
    {"--gpu-checks", "memory|all", "With --gpu: `memory` is only bounds, frees and alignment",
     [](Request& to, const Given& given) {
       if (given.text != "memory" && given.text != "all") given.refuse("`memory` or `all`");
       to.gpu.checks.checks_memory_only = given.text == "memory";
     }},
    {"--second-look", "N", "Also check N launches of each kernel in software (default: 1)",
     [](Request& to, const Given& given) { to.gpu.checks.second_looks = whole_number(given); }},
    {"--second-look-threads", "N", "Do that only up to N threads a launch (default: 65536)",
     [](Request& to, const Given& given) {
       to.gpu.checks.second_look_threads = whole_number(given);
     }},
};

}  // namespace

std::span<const Option> gpu_check_options() { return kGpuCheckOptions; }
std::span<const Option> gpu_options() { return kGpuOptions; }
std::span<const Option> capture_options() { return kCaptureOptions; }
std::span<const Option> launch_options() { return kLaunchOptions; }

void settle_real_gpu(const Request& request, const std::vector<std::string>& given) {
  const auto refuse = [&](std::initializer_list<std::string_view> names, std::string_view why) {
    const auto found = std::ranges::find_first_of(given, names);
    if (found != given.end()) throw InputError(fmt::format("{} {}", *found, why));
  };
  if (!request.is_on_real_gpu()) {
    constexpr std::string_view kWhy = "is for the real GPU.\n  Add --gpu.";
    refuse({"--device"},
           "picks a real GPU.\n  Add --gpu, or say --devices for a number of software GPUs.");
    refuse({"--capture", "--capture-on-error", "--no-counts", "--gpu-checks", "--second-look",
            "--second-look-threads"},
           kWhy);
    if (request.command != Request::Command::Check) {
      refuse({"--kernel-name", "--kernel-name-exclude", "--launch-skip", "--launch-count"}, kWhy);
    }
  } else if (request.command != Request::Command::Prof) {
    refuse({"--devices", "--device-memory"},
           "is for the software GPU.\n  Leave it out, or leave out --gpu. `--device N` picks a "
           "real GPU.");
  }
  if (!request.gpu.captures.has_kernels) {
    refuse({"--capture-skip", "--capture-count"}, "counts the launches of --capture.\n  Add that.");
  }
  if (!request.gpu.captures.any()) {
    refuse({"--capture-folder"}, "has nothing to hold.\n  Add --capture or --capture-on-error.");
  }
}

}  // namespace wg::cli
