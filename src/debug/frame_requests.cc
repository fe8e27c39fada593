#include "debug/frame_requests.h"

#include "debug/remote/hex.h"

namespace wg::debug {

std::optional<std::vector<std::string>> answer_frame_request(std::string_view verb,
                                                             const std::vector<std::string>& fields,
                                                             DeviceControl& device) {
  constexpr uint64_t kMostSamples = 1 << 20;
  if (!verb.starts_with("frame-")) return std::nullopt;
  const DeviceControl::Access access(device);
  HeldFrame& frame = access.frame();
  std::vector<uint64_t> given;
  given.reserve(fields.size());
  for (const std::string& field : fields) given.push_back(parse_hex(field));
  std::vector<std::string> reply;
  const auto add = [&](uint64_t number) { reply.push_back(hex_of(number)); };

  if (verb == "frame-capture" && given.size() == 1) {  // The least number that it may have.
    frame.wish.from = static_cast<uint32_t>(given[0]);
  } else if (verb == "frame-again") {  // Parts.
    frame.wish.again.assign(given.begin(), given.end());
  } else if (verb == "frame-state") {
    // -> its serial number or 0, whether it is held, and whether parts are running again.
    add(frame.listing.empty() ? 0 : frame.serial);
    add(frame.is_held ? 1 : 0);
    add(frame.wish.again.empty() ? 0 : 1);
  } else if (verb == "frame-listing") {  // -> the JSON, then each kernel's handle and address.
    reply.push_back(frame.listing);
    for (const auto& [kernel, image] : frame.shaders) {
      const ir::Function& entry = image->module().function(0);
      add(kernel);
      add(image->address_of({&entry, image->prologue_end(entry)}));
    }
  } else if (verb == "frame-fates") {
    reply.push_back(frame.fates);
  } else if (verb == "frame-texels" && given.size() == 7) {  // A picture, and its two Axis.
    const HeldFrame::Axis down{given[1], given[2], given[3]};
    const HeldFrame::Axis across{given[4], given[5], given[6]};
    if (across.count == 0 || down.count > kMostSamples / across.count) throw MalformedPacket();
    reply.push_back(frame.sample(given[0], down, across));
  } else {
    throw MalformedPacket();
  }
  return reply;
}

}  // namespace wg::debug
