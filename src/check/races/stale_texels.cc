#include "check/races/stale_texels.h"

namespace wg::check {

const Record* find_write(const Line& line, const Record& read) {
  for (const Record& each : line.records()) {
    if (each.manner.writes() && each.begin < read.end && each.end > read.begin) return &each;
  }
  return nullptr;
}

report::Finding describe_stale_texel(const LaunchScene& launch, engine::Address line,
                                     const Record& write, const Record& read) {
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
      .message = "a texture reads bytes of " + name + " that the same launch has written",
      .places = {place(report::Role::Write, "write", write),
                 place(report::Role::Read, "texture read", read)},
      .notes = {"a texture's cache may keep the old value until the launch ends, whatever barriers "
                "or fences come between"},
      .help = "read it with a plain load, or in a later launch"};
  finding.memory = {"global", name, line + offset, std::min(write.end, read.end) - offset};
  if (object) launch.scene.add_history(finding, object->base);
  return finding;
}

}  // namespace wg::check
