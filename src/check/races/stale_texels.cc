#include "check/races/stale_texels.h"

namespace wg::check {

const Record* find_write(const Line& line, const Record& read) {
  for (const Record& each : line.records()) {
    if (each.manner.writes() && each.begin < read.end && each.end > read.begin) return &each;
  }
  return nullptr;
}

bool is_before(const Record& write, const Record& read, const BlockClocks& clocks) {
  const uint32_t offset = std::max(write.begin, read.begin);
  return clocks.ordered({write.block, write.thread_at(offset), write.time}, read.thread_at(offset));
}

report::Finding describe_stale_texel(const LaunchScene& launch, engine::Address line,
                                     const Record& write, const Record& read, bool is_texture) {
  const std::string reader = is_texture ? "a texture" : "a read-only load";
  const uint32_t offset = std::max(write.begin, read.begin);
  const auto place = [&](report::Role role, const char* what, const Record& access) {
    return launch.place(role, what, static_cast<Site>(access.site),
                        {access.block, access.thread_at(offset)});
  };
  const std::optional<engine::MemoryObject> object =
      launch.scene.process.objects().find(line + offset);
  const std::string name = object ? launch.scene.name_of(*object) : "freed memory";
  report::Finding finding{
      .kind = report::Kind::Race,
      .message = reader + " reads bytes of " + name + " that the same launch has written",
      .places = {place(report::Role::Write, "write", write),
                 place(report::Role::Read, is_texture ? "texture read" : "read-only load", read)},
      .notes = {"its cache may keep the old value until the launch ends, whatever barriers "
                "or fences come between"},
      .help = is_texture ? "read it with a plain load, or in a later launch"
                         : "use neither __ldg nor a const __restrict__ pointer for memory that the "
                           "launch writes"};
  finding.memory = {"global", name, line + offset, std::min(write.end, read.end) - offset};
  if (object) launch.scene.add_history(finding, object->base);
  return finding;
}

}  // namespace wg::check
