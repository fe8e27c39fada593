#include "forward/capture/capturer.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "disk/draft.h"
#include "error/error.h"
#include "forward/capture/capture.h"
#include "forward/mirror.h"
#include "forward/mirrored_memory.h"
#include "report/frames.h"
#include "report/function_name.h"

namespace wg::forward {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kLongestTrial{30};
// An object of this size is saved whole, so that a debugger can show all of it.
constexpr uint64_t kMostBytesSavedWhole = 16 << 20;
// Of the memory that a launch can reach, when it is not known what it touches.
constexpr uint64_t kMostReachableBytes = uint64_t{1} << 30;
constexpr uint64_t kMostBytesBeforeEachLaunch = 256 << 20;
constexpr uint64_t kMostSourceBytes = 1 << 20;
constexpr size_t kMostLettersInName = 64;

std::string text_in(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

std::vector<Capture::Source> sources_of(const ptx::LinkedModule& code) {
  std::set<std::string> paths;
  for (ptx::UnitId unit = 0; unit < code.units().size(); ++unit) {
    for (const auto& [number, path] : code.files(unit)) paths.insert(path);
  }
  std::vector<Capture::Source> sources;
  for (const std::string& path : paths) {
    std::error_code error;
    if (report::is_users({.file = path, .line = 1}) && fs::is_regular_file(path, error) &&
        fs::file_size(path, error) <= kMostSourceBytes) {
      sources.push_back({path, text_in(path)});
    }
  }
  return sources;
}

std::vector<Capture::Object> objects_in(MirroredMemory& memory, const Mirror::Kernel& kernel,
                                        wire::Bytes pointers) {
  pointers.resize(pointers.size() / sizeof(Address) * sizeof(Address));
  for (const wire::PlacedVariable& each : kernel.placed) {
    wire::encode(each.address, pointers);
    (void)memory.fetch_for_debugger(each.address, 1, false);
  }
  memory.complete_small_objects(kMostBytesSavedWhole);
  std::vector<Capture::Object> objects;
  for (auto& [facts, pieces] : memory.fetched(pointers)) {
    Capture::Object object{facts.address, facts.size, facts.name, facts.is_host_visible,
                           facts.is_constant};
    const auto placed =
        std::ranges::find(kernel.placed, facts.address, &wire::PlacedVariable::address);
    if (placed != kernel.placed.end()) {
      object.variable = placed->name;
      object.gets_first_value = placed->gets_first_value;
    }
    for (Piece& piece : pieces) object.pieces.push_back({piece.address, std::move(piece.bytes)});
    objects.push_back(std::move(object));
  }
  return objects;
}

void add_results(Capture& capture, Call& call, Stream stream) {
  for (Capture::Object& object : capture.objects) {
    for (Capture::Piece& piece : object.pieces) {
      wire::Bytes now(piece.before.size());
      if (!object.is_host_visible || !call.driver().peek(piece.address, now)) {
        call.driver().read(piece.address, now, stream);
      }
      if (now != piece.before) piece.after = std::move(now);
    }
  }
  capture.origin.has_results = true;
}

// The file is never one that was there, and is never left half written.
std::string save_in(const std::string& folder, const Capture& capture) {
  std::string stem = report::short_function_name(capture.launch.kernel);
  stem = stem.substr(0, std::min(stem.find('<'), kMostLettersInName));
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  disk::Draft draft(folder);
  const bool is_written = draft && draft.add(file_of(capture)) && draft.flush();
  const int why_not = errno;
  for (uint64_t number = 1;; ++number) {
    std::string path =
        (fs::path(folder) / fmt::format("{}-{}{}", stem, number, Capture::kExtension))
            .lexically_normal();
    if (is_written && draft.create(path)) return path;
    if (is_written && errno == EEXIST) continue;
    throw InputError(
        fmt::format("{} cannot be written: {}", path, std::strerror(is_written ? errno : why_not)));
  }
}

}  // namespace

class Capturer::ProcessHooks final : public Hooks {
 public:
  ProcessHooks(Capturer& owner, Process& process)
      : owner_(owner),
        options_(owner.options_),
        mirror_(owner.server_, process),
        picker_(options_.choices.launches) {
    const std::string words = text_in(fmt::format("/proc/{}/cmdline", process.pid));
    program_ = fs::path(words.c_str()).filename();
  }

  void on_launch(Call& call, Launch& launch) override {
    const uint64_t number = ++launches_[launch.kernel];
    const bool is_picked = options_.choices.has_kernels && picker_.picks(launch.kernel);
    if (is_picked) owner_.has_picked_ = true;
    if (!is_picked && (!options_.choices.on_error || launch.is_in_graph || has_faulted_)) return;

    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): later hooks change `launch`.
    const Launch asked = launch;
    Taken taken = take(call, asked, is_picked);
    taken.capture.origin.launch = number;
    if (is_picked && !taken.code) refuse(asked, taken.why_not);
    const uint64_t errors = errors_so_far();
    try {
      if (call.proceed() != 0) {
        if (is_picked) refuse(asked, "the driver has refused it");
        return;
      }
      const wire::Error fault = call.driver().try_call("cuStreamSynchronize", {asked.stream});
      has_faulted_ = fault != 0;
      if (has_faulted_) taken.capture.origin.error = call.driver().name_of(fault);
      const bool is_wrong =
          has_faulted_ || (errors_so_far() != errors && wrong_.insert(asked.kernel).second);
      if (!is_picked && !is_wrong) return;
      if (!taken.code) refuse(asked, taken.why_not);
      if (!has_faulted_) add_results(taken.capture, call, asked.stream);
    } catch (const ProcessGone&) {
      // The user has ended a launch that hangs.
      if (taken.code) save(taken, asked);
      throw;
    }
    save(taken, asked);
  }

 private:
  struct Taken {
    Capture capture;
    std::shared_ptr<const ptx::LinkedModule> code;  // Null if it cannot be captured.
    std::string why_not;
    bool may_lack_memory = false;
  };

  [[noreturn]] static void refuse(const Launch& launch, std::string_view why) {
    throw InputError(fmt::format("cannot capture a launch of {}: {}.",
                                 report::short_function_name(launch.kernel), why));
  }

  [[nodiscard]] uint64_t errors_so_far() const {
    return options_.count_errors ? options_.count_errors() : 0;
  }

  Taken take(Call& call, const Launch& launch, bool is_picked) {
    Taken taken;
    const Mirror::Kernel& kernel = mirror_.kernel_of(call, launch);
    const auto gather = [&](const Mirror::Outcome& outcome) {
      MirroredMemory& memory = *mirror_.memory();
      const uint64_t budget = is_picked ? kMostReachableBytes : kMostBytesBeforeEachLaunch;
      taken.may_lack_memory = outcome.end != Mirror::Outcome::End::Finished &&
                              !memory.fetch_reachable(launch.arguments, kernel.variables, budget);
      taken.capture.objects = objects_in(memory, kernel, launch.arguments);
      if (memory.why_spoilt().empty()) taken.code = kernel.code;
    };
    taken.why_not =
        mirror_
            .run(call, launch,
                 {.time_limit = kLongestTrial, .on_end = gather, .only_looks = !is_picked})
            .why;
    if (gpus_[call.caller().device].empty()) {
      std::array<char, 256> name{};
      call.driver().call("cuDeviceGetName", {&name, name.size() - 1, call.caller().device});
      gpus_[call.caller().device] = name.data();
    }
    taken.capture.origin = {gpus_[call.caller().device], call.architecture(), program_};
    return taken;
  }

  void save(Taken& taken, const Launch& launch) const {
    Capture& capture = taken.capture;
    for (const ptx::Unit& unit : taken.code->units()) {
      capture.units.push_back({unit.text, unit.architecture});
    }
    capture.sources = sources_of(*taken.code);
    const auto& [grid, block, cluster, shared_bytes, is_cooperative] = launch.shape;
    capture.launch = {
        launch.kernel,
        {grid.x, grid.y, grid.z, block.x, block.y, block.z, cluster.x, cluster.y, cluster.z},
        shared_bytes,
        is_cooperative,
        launch.arguments};
    std::string path;
    try {
      path = save_in(options_.choices.folder, capture);
    } catch (const InputError& error) {
      refuse(launch, error.what());
    }
    const std::string& error = capture.origin.error;
    options_.tell_user(
        fmt::format("saved launch {} of {}{} as {}.{}", capture.origin.launch,
                    report::short_function_name(launch.kernel),
                    error.empty() ? "" : ", which gave " + error + ",", path,
                    taken.may_lack_memory
                        ? "\n  Its largest allocations are left out, or are only partly in it."
                        : ""));
  }

  Capturer& owner_;
  const Options& options_;
  Mirror mirror_;
  LaunchPicker picker_;
  std::string program_;
  std::map<int32_t, std::string> gpus_;
  std::map<std::string, uint64_t> launches_;
  std::set<std::string> wrong_;  // Kernels that have been saved for a finding.
  bool has_faulted_ = false;
};

Capturer::Capturer(Options options)
    : options_(std::move(options)), server_({.workers = options_.workers}) {
  const std::string& folder = options_.choices.folder;
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error = {errno, std::generic_category()};
  if (!error) return;
  throw InputError(
      fmt::format("cannot save captures in {}: {}.\n  --capture-folder chooses another place.",
                  folder, error.message()));
}

std::unique_ptr<Hooks> Capturer::hooks_for(Process& process) {
  return std::make_unique<ProcessHooks>(*this, process);
}

void Capturer::finish() const {
  if (!options_.choices.has_kernels || has_picked_) return;
  options_.tell_user(
      "nothing was captured, since no launch was one that --capture chose.\n  `warpglass prof "
      "--gpu` lists the kernels that a program launches.");
}

}  // namespace wg::forward
