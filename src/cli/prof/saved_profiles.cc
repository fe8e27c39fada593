#include "cli/prof/saved_profiles.h"

#include <fmt/core.h>

#include <algorithm>
#include <istream>

#include "cli/ending.h"
#include "cli/prof/profile_files.h"
#include "cli/prof/views.h"
#include "error/error.h"
#include "profile/file/reader.h"
#include "profile/merge.h"
#include "profile/text/changes.h"
#include "profile/totals.h"
#include "report/wording.h"

namespace wg::cli {
namespace {

using Join = Profiling::Join;
using profile::Profile;
using report::printable;

struct Saved {
  std::string name;
  Profile profile;

  [[nodiscard]] bool is_software() const { return profile.clock == Profile::Clock::Software; }
  [[nodiscard]] bool has_counts() const {
    return std::ranges::any_of(profile.kernels, &profile::Kernel::counted_launches);
  }
};

bool is_chosen(const profile::Kernel& kernel, const std::vector<MetricScope>& scopes) {
  return scopes.empty() || std::ranges::any_of(scopes, [&](const MetricScope& scope) {
           return !scope.kernels || scope.kernels->chooses_kernel(kernel.symbol, kernel.name);
         });
}

void drop_unchosen_counts(Profile& profile, const std::vector<MetricScope>& scopes) {
  for (profile::Kernel& kernel : profile.kernels) {
    if (!is_chosen(kernel, scopes)) kernel = {kernel.symbol, kernel.name, kernel.place};
  }
  for (profile::Shape& shape : profile.shapes) {
    if (!scopes.empty() && profile.kernels[shape.kernel].counted_launches == 0) {
      shape.counted_launches = shape.instructions = 0;
    }
  }
}

Saved read_saved(InputFile& file, const Profiling& profiling) {
  profile::refuse_lookalike(file.start(), file.name());
  std::istream text(&file);
  Saved saved{file.name(), profile::read_json(text, file.name())};
  if (!saved.is_software() && !saved.has_counts() &&
      (!profiling.scopes.empty() || profiling.shows_lines)) {
    throw InputError(
        fmt::format("{} is a real GPU's profile, with no counts for --metrics, --events, --kernels "
                    "or --lines.\n"
                    "  Profile the program on the software GPU for those.",
                    file.name()));
  }
  drop_unchosen_counts(saved.profile, profiling.scopes);
  drop_unwanted(saved.profile, profiling);
  return saved;
}

void check_options(const Request& request) {
  const Reporting& reporting = request.reporting;
  if (reporting.outputs.size() > reporting.outputs.count(Format::Json) ||
      !reporting.suppression_files.empty()) {
    throw InputError(
        "--sarif and suppressions are for findings, and a profile has none.\n"
        "  Save it with --json, --html or --trace.");
  }
  for (const MetricScope& scope : request.profiling.scopes) {
    if (!scope.kernels || scope.kernels->is_only_name()) continue;
    throw InputError(fmt::format(
        "--kernels `{}` chooses launches, and a saved profile has only each kernel's sums.\n"
        "  Give a name alone, or give the option when the program runs.",
        scope.kernels->text()));
  }
}

bool are_other_ranks(const Profile& one, const Profile& other) {
  std::set<uint32_t> ranks;
  for (const profile::Process& process : one.processes) {
    if (process.rank) ranks.insert(*process.rank);
  }
  return !ranks.empty() && !other.processes.empty() &&
         std::ranges::all_of(other.processes, [&](const profile::Process& process) {
           return process.rank && !ranks.contains(*process.rank);
         });
}

// A gate that cannot see must not pass.
void check_can_judge(const Saved& saved, const Profiling& profiling) {
  for (const profile::Threshold& threshold : profiling.thresholds) {
    if (threshold.measure.empty() ? saved.is_software()
                                  : can_tell(saved.profile, threshold.measure))
      continue;
    const char* lack =
        threshold.measure == profile::kRegistersMeasure
            ? "knows no kernel's registers, so no threshold can judge them.\n"
              "  Build the program with the -arch that it is profiled for."
        : saved.is_software()
            ? "has the software GPU's times, which no threshold can judge.\n  Name a count instead."
            : "is a real GPU's profile, with no counts to judge: it counts at most one launch of a "
              "kernel.\n  Name time, launches, copies or copied_bytes, or profile on the software "
              "GPU.";
    throw InputError(fmt::format("{} {}", saved.name, lack));
  }
  if (profiling.thresholds.empty()) return;
  if (!saved.profile.incomplete.empty()) {
    throw InputError(fmt::format("{} is incomplete, so no threshold can judge it: {}.", saved.name,
                                 printable(*saved.profile.incomplete.begin())));
  }
  if ((saved.is_software() || !profiling.scopes.empty()) && !saved.has_counts()) {
    throw InputError(
        fmt::format("{} has no counted launch, so no threshold can judge it.", saved.name));
  }
}

int show_difference(const Saved& before, const Saved& after, const Profiling& profiling,
                    const ProfileFiles& files) {
  const profile::nvprof::Modes& modes = profiling.modes;
  const bool is_summary_asked = modes.has_summary() && !profiling.style.csv;
  if (!profiling.outputs.empty() || profiling.shows_lines || is_summary_asked ||
      modes.has_trace() || modes.metrics) {
    throw InputError(
        "two profiles are compared, and their difference is only shown as text or --csv.\n"
        "  Add --merge to join them, or give one alone.");
  }
  check_can_judge(before, profiling);
  check_can_judge(after, profiling);
  const auto comparisons = profile::compare(
      before.profile, after.profile, profiling.thresholds,
      [&](const profile::Kernel& kernel) { return is_chosen(kernel, profiling.scopes); });
  files.write_text([&](const profile::Style& style, profile::Output& output) {
    if (!style.csv) {
      output.print("warpglass: from {} to {}\n", printable(before.name), printable(after.name));
      if (before.is_software() || after.is_software())
        output.write("  The software GPU's times are not compared.\n");
      if (before.is_software() != after.is_software())
        output.write("  Nor are counts, since a real GPU's profile has at most one launch's.\n");
      for (const Saved* saved : {&before, &after}) {
        for (const std::string& reason : saved->profile.incomplete) {
          output.print("  {} is incomplete: {}.\n", printable(saved->name), printable(reason));
        }
      }
    }
    profile::write_changes(comparisons, after.profile, style, output);
  });
  return profile::count_exceeded(comparisons) == 0 ? 0 : profiling.threshold_exitcode;
}

}  // namespace

int report_profiles(const Request& request, const std::vector<std::string>& paths,
                    InputFile& first) {
  const Profiling& profiling = request.profiling;
  check_options(request);
  ProfileFiles files(request, request.words);
  const bool must_compare = profiling.join == Join::Compare || !profiling.thresholds.empty();
  if (must_compare && (request.words.size() != 2 || profiling.join == Join::Merge)) {
    throw InputError(
        "--diff and --threshold compare two profiles: the earlier, then the later.\n"
        "  Merge each run's ranks into one file first, with `warpglass report --json FILE`.");
  }
  const auto read_path = [&](const std::string& path) {
    InputFile file(path);
    return read_saved(file, profiling);
  };

  Saved one = read_saved(first, profiling);
  std::optional<Saved> next;
  if (request.words.size() == 2 && profiling.join != Join::Merge) {
    next = read_path(request.words[1]);
    if (must_compare || !are_other_ranks(one.profile, next->profile)) {
      return show_difference(one, *next, profiling, files);
    }
  }
  if (paths.size() > 1) {
    const bool is_software = one.is_software();
    profile::Merger merger;
    merger.add(std::move(one.profile));
    for (size_t at = 1; at < paths.size(); ++at) {
      if (at > 1 || !next) next = read_path(paths[at]);
      if (next->is_software() != is_software) {
        throw InputError(
            fmt::format("{} and {} cannot share a timeline: one has a real GPU's times, and one "
                        "the software GPU's.",
                        one.name, next->name));
      }
      merger.add(std::move(next->profile));
    }
    one.profile = std::move(merger).finish();
  }
  return files.write(std::move(one.profile)) ? 0 : kOwnFailure;
}

}  // namespace wg::cli
