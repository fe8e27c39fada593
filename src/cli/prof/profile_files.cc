#include "cli/prof/profile_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "assets/assets.h"
#include "cli/ending.h"
#include "cli/prof/views.h"
#include "cli/terminal.h"
#include "error/error.h"
#include "profile/file/packed.h"
#include "profile/file/trace.h"
#include "profile/file/writer.h"
#include "profile/merge.h"
#include "report/home.h"
#include "report/wording.h"

namespace wg::cli {
namespace {

using profile::Output;
using profile::Profile;

void fill(const OutputFile& file, const std::function<void(Output&)>& contents) {
  file.replace_with([&](const OutputFile::Append& append) {
    Output output(append);
    contents(output);
    output.flush();
  });
}

profile::Style style_for(const Profiling& profiling, const OutputFile& file) {
  profile::Style style = profiling.style;
  style.colour = takes_colour(file.stream());
  return style;
}

void write_page(const Profile& profile, Output& output) {
  const assets::ProfilePage page = assets::profile_page();
  output.write(page.head);
  profile::write_packed(profile, output);
  output.write(page.tail);
}

[[noreturn]] void refuse_to_replace(const OutputFile& file, std::string_view advice) {
  throw InputError(
      fmt::format("{} exists already, and -o replaces no file.\n  {}", file.name(), advice));
}

}  // namespace

ProfileFiles::ProfileFiles(const Request& request, std::vector<std::string> inputs)
    : profiling_(request.profiling),
      is_saved_(request.command == Request::Command::Report),
      inputs_(std::move(inputs)) {
  for (const auto& [format, name] : profiling_.outputs) slots_.emplace_back(name, format);
  slots_.emplace_back(request.reporting.log, ProfileFormat::Text);
  // A saved profile's processes are gone, and its counts cannot be taken apart.
  if (is_saved_) require_variables();
  std::set<std::string> paths;
  for (Slot& slot : slots_) {
    if (is_saved_) slot.name.fix_for_us();
    const OutputFile& file = slot.file.emplace(slot.name.name_for(getpid()), inputs_);
    if (is_in_the_way(slot, file))
      refuse_to_replace(file, "Add --force-overwrite, or give another name.");
    if (file.stream() < 0 && !paths.insert(file.path()).second) {
      throw InputError(
          fmt::format("two outputs would both be written to {}.\n  Name them apart.", file.name()));
    }
    // That was only a trial, with this process standing in for the program's.
    if (slot.name.differs_by_process()) slot.file.reset();
  }
}

void ProfileFiles::require_variables() const {
  for (const Slot& slot : slots_) slot.name.require_variables();
}

void ProfileFiles::note_process(int pid) {
  const std::lock_guard lock(mutex_);
  for (Slot& slot : slots_) {
    if (!slot.file) slot.names[pid] = slot.name.name_for(pid);
  }
}

bool ProfileFiles::is_in_the_way(const Slot& slot, const OutputFile& file) const {
  return slot.format == ProfileFormat::Export && !profiling_.overwrites_export &&
         file.stream() < 0 && access(file.path().c_str(), F_OK) == 0;
}

void ProfileFiles::attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    tell_user(error.what());
    has_failed_ = true;
  }
}

void ProfileFiles::write_to(const Slot& slot, const OutputFile& file,
                            const Profile& profile) const {
  if (slot.format == ProfileFormat::Text && profiling_.is_quiet) return;
  if (is_in_the_way(slot, file)) {
    // It could not be known before the run, which is not to be lost.
    const OutputFile beside(fmt::format("{}.{}", file.name(), getpid()), inputs_);
    write_to(slot, beside, profile);
    refuse_to_replace(file, fmt::format("This run's profile is in {}.", beside.name()));
  }
  if (file.was_replaced()) {
    tell_user(fmt::format(
        "another process wrote {} during this run, and this run's profile replaces it.\n"
        "  With %p in the name each process has a file, and `warpglass report` merges them.",
        file.name()));
  }
  fill(file, [&](Output& output) {
    switch (slot.format) {
      case ProfileFormat::Json:
      case ProfileFormat::Export:
        return profile::write_json(profile, output);
      case ProfileFormat::Trace:
        return profile::write_trace(profile, output);
      case ProfileFormat::Page:
        return write_page(profile, output);
      case ProfileFormat::Text:
        return write_views(profile, profiling_, style_for(profiling_, file), output);
    }
  });
  // On another machine, the path is only that of a copy.
  if (slot.format == ProfileFormat::Export && !profiling_.is_quiet && file.stream() < 0 &&
      report::home().folder.empty()) {
    fmt::print(stderr, "{} Generated result file: {}\n",
               profile.processes.size() == 1 ? fmt::format("=={}==", profile.processes[0].pid)
                                             : "========",
               report::printable(file.path()));
  }
}

void ProfileFiles::write_by_process(const Slot& slot, const Profile& profile) {
  const size_t count = profile.processes.size();
  std::map<std::string, std::vector<bool>> groups;
  for (size_t at = 0; at < count; ++at) {
    const int pid = profile.processes[at].pid;
    const auto seen = slot.names.find(pid);
    const std::string name = seen == slot.names.end() ? slot.name.name_for(pid) : seen->second;
    groups.try_emplace(name, count).first->second[at] = true;
  }
  // A run without a CUDA process still has to say so in each output.
  if (groups.empty()) groups[slot.name.name_for(getpid())];
  for (const auto& group : groups) {
    attempt([&] {
      const OutputFile file(group.first, inputs_);
      profile::Merger part;
      part.add(profile, group.second);
      write_to(slot, file, std::move(part).finish());
    });
  }
}

bool ProfileFiles::write(Profile profile) {
  for (const Slot& slot : slots_) {
    if (!slot.file) write_by_process(slot, profile);
  }
  // A run gives each process its own kernels, which only now can be added up.
  if (!is_saved_) profile::add_up_kernels(profile);
  for (const Slot& slot : slots_) {
    if (slot.file) attempt([&] { write_to(slot, *slot.file, profile); });
  }
  return !has_failed_;
}

void ProfileFiles::write_text(
    const std::function<void(const profile::Style&, Output&)>& text) const {
  const OutputFile& file = *slots_.back().file;
  if (!profiling_.is_quiet)
    fill(file, [&](Output& output) { text(style_for(profiling_, file), output); });
}

}  // namespace wg::cli
