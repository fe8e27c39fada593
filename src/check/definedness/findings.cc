#include "check/definedness/findings.h"

#include <fmt/core.h>

#include "device/services/source_frames.h"
#include "ptx/frame_variables.h"

namespace wg::check {
namespace {

using report::Role;
using Kind = Source::Kind;

struct UseWords {
  std::string_view subject;
  std::string_view place;
};

UseWords words_for(Use use) {
  switch (use) {
    case Use::Branch:
      return {"a branch", "branch"};
    case Use::CallTarget:
      return {"the target of a call", "call"};
    case Use::Address:
      return {"an address", "access"};
    case Use::Mask:
      return {"the mask of a warp-wide instruction", "mask used"};
    case Use::Printed:
      return {"the text of printf", "printed"};
    case Use::Argument:
      return {"an argument of a built-in function", "call"};
    default:
      return {"a phase barrier's state", "barrier used"};
  }
}

std::string help_for(const Source& source) {
  switch (source.kind) {
    case Kind::Global:
      return "write these bytes first, and check the size (in bytes) of the copy or cudaMemset "
             "that should fill them";
    case Kind::Shared:
      return "shared memory starts out undefined in each block: write every element that is read, "
             "also in threads past the end of the data, then call __syncthreads()";
    case Kind::Shuffle:
      return "keep every lane in the shuffle and give the idle ones a neutral value, or use the "
             "result only where the source lane takes part";
    default:
      return "give the variable a value on every path, as with `= {}` where it is declared";
  }
}

void name_local(const Source& source, report::Finding& finding) {
  const auto& [module, function, offset] = source.local;
  const std::string owner = device::short_function_name(function->name);
  finding.memory->object = fmt::format("a local variable of {}()", owner);
  ptx::FrameVariables variables(*module);
  for (const ptx::FrameVariable& variable : variables.of(*function)) {
    if (offset - variable.offset >= variable.size) continue;
    finding.memory->object = fmt::format("local `{}` of {}()", variable.name, owner);
    finding.notes = {offset_note(offset - variable.offset, variable.size)};
  }
}

// The message names the source between `before` and `after`.
report::Finding finding_from(Scene& scene, const Origins::Trail& trail, const std::string& before,
                             const std::string& after) {
  const Source& source = *trail.source;
  report::Finding finding;
  finding.kind = source.kind == Kind::Shuffle ? report::Kind::Barrier : report::Kind::Uninitialized;
  finding.notes = source.notes;
  finding.help = source.help.empty() ? help_for(source) : source.help;
  finding.memory = source.memory;
  if (source.kind == Kind::Local) name_local(source, finding);
  if (source.object) finding.memory->object = scene.name_of(*source.object);
  finding.message =
      before + (finding.memory ? "unwritten bytes of " + finding.memory->object : source.subject) +
      after;
  finding.places.push_back(source.place);
  if (trail.computed != Site::None) {
    report::Place place =
        device_place(scene.sites, Role::Instruction, "computed with", trail.computed);
    if (place.frames != source.place.frames) finding.places.push_back(std::move(place));
  }
  return finding;
}

void add_history(Scene& scene, const Source& source, report::Finding& finding) {
  finding.places.insert(finding.places.end(), source.history.begin(), source.history.end());
  if (source.object) scene.add_history(finding, source.object->base);
}

report::Finding unready_barrier_finding(const Source& source) {
  report::Finding finding{
      .kind = report::Kind::Barrier,
      .message =
          fmt::format("the barrier in {} is used before it is initialised", source.memory->object),
      .places = {source.place},
      .help = "let one thread call init(&barrier, count), then __syncthreads(), before any use",
      .memory = source.memory};
  finding.places[0].role = Role::Barrier;
  finding.places[0].what = "used";
  return finding;
}

}  // namespace

std::string offset_note(uint64_t offset, uint64_t size) {
  return fmt::format("that load found the byte at offset {} unwritten, of {} bytes", offset, size);
}

Source absent_lane_source(const LaunchScene& launch, Site site, engine::ThreadId reader,
                          engine::LaneMask members, uint32_t source) {
  const bool is_named = (members >> source & 1) != 0;
  return {.kind = Kind::Shuffle,
          .place = launch.place(Role::Barrier, "shuffle", site, reader),
          .subject = "a shuffle's read of a lane that is not taking part",
          .notes = {fmt::format(
              "lane {} reads lane {} with mask 0x{:08x}, and lane {} {}", reader.lane(), source,
              members, source, is_named ? "has exited or does not exist" : "is not in that mask")}};
}

report::Finding used_finding(const LaunchScene& launch, const Origins::Trail& trail, Use use,
                             Site site, engine::ThreadId thread) {
  const UseWords words = words_for(use);
  if (use == Use::PhaseBarrier && trail.source->kind == Kind::Shared &&
      trail.source->site == site) {
    return unready_barrier_finding(*trail.source);
  }
  report::Finding finding =
      finding_from(launch.scene, trail, fmt::format("{} depends on ", words.subject), "");
  const report::Place place = launch.place(Role::Use, std::string(words.place), site, thread);
  if (finding.places.size() > 1 && finding.places[1].frames == place.frames) {
    finding.places.pop_back();
  }
  // A shuffle is the fault itself. A load of unwritten bytes is none until they matter.
  const bool is_shuffle = trail.source->kind == Kind::Shuffle;
  finding.places.insert(is_shuffle ? finding.places.end() : finding.places.begin(), place);
  add_history(launch.scene, *trail.source, finding);
  return finding;
}

bool have_one_cause(const Source& one, const Source& other) {
  const auto identity = [](const Source& source) {
    return std::tuple(source.kind, source.object ? source.object->base : 0, source.local.function,
                      source.memory ? source.memory->object : source.subject,
                      source.object ? std::string() : source.kernel);
  };
  return identity(one) == identity(other);
}

report::Finding arrival_finding(Scene& scene, const Arrival& arrival,
                                const engine::MemoryObject& object, const device::Operation* copy) {
  const Source& source = *arrival.trails.front().source;
  report::Finding finding = finding_from(
      scene, arrival.trails.front(), "a result computed from ",
      copy != nullptr ? " is copied to the host" : " is left in memory that the host can read");
  for (const Origins::Trail& trail : arrival.trails) {
    report::Place place = trail.source->place;
    if (std::ranges::count(finding.places, place.frames, &report::Place::frames) != 0) continue;
    place.what = "likewise";
    finding.places.push_back(std::move(place));
  }
  if (copy != nullptr && copy->call) {
    finding.places.push_back(scene.host_place(Role::Use, "copied to the host", *copy->call));
  }
  const auto [offset, bytes] = arrival.found;
  finding.notes.push_back(fmt::format("the result is in {} {} of {}, from offset {}", bytes,
                                      bytes == 1 ? "byte" : "bytes", scene.name_of(object),
                                      offset));
  add_history(scene, source, finding);
  finding.kernel = source.kernel;
  if (source.launch) {
    finding.places.push_back(scene.host_place(Role::Launch, "launched", *source.launch));
  }
  return finding;
}

}  // namespace wg::check
