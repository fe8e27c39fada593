#include "debug/shader_requests.h"

#include <utility>
#include "debug/remote/hex.h"
#include "debug/symbols/shader_unit.h"

namespace wg::debug {
namespace {

using Fields = std::vector<std::string>;

// ShaderFocus's members. Each is a dash, or numbers with commas between.
ShaderFocus read_focus(const Fields& fields) {
  if (fields.size() != 7) throw MalformedPacket();
  const auto place = [&](size_t index) -> std::optional<std::array<uint32_t, 3>> {
    std::string_view text = fields[index];
    if (text == "-") return std::nullopt;
    std::array<uint32_t, 3> numbers{};
    for (uint32_t& number : numbers) number = text.empty() ? 0 : parse_hex(take_field(text, ','));
    return numbers;
  };
  const auto number = [&](size_t index) {
    return place(index) ? std::optional(place(index)->front()) : std::nullopt;
  };
  return {number(0), number(1), place(2), place(3), place(4), number(5), number(6)};
}

// An address of code, and a name -> the members of that global's GlobalPlace, if there is one.
Fields find_global(const Fields& fields, const ImageCatalog& catalog) {
  if (fields.size() != 2) throw MalformedPacket();
  const Address pc = parse_hex(fields[0]);
  for (uint32_t id = 0; const CodeImage* image = catalog.find(id); ++id) {
    if (image->shader() == nullptr || pc < image->begin() || pc >= image->end()) continue;
    for (const spirv::Symbol& global : image->shader()->description().globals) {
      if (global.name != fields[1]) continue;
      const GlobalPlace place = place_of(global, *image);
      return {hex_of(place.address), hex_of(place.is_indirect), hex_of(place.offset)};
    }
  }
  return {};
}

}  // namespace

std::optional<Fields> answer_shader_request(std::string_view verb, const Fields& fields,
                                            const ImageCatalog& catalog, DeviceControl& device) {
  if (!verb.starts_with("shader-")) return std::nullopt;
  if (verb == "shader-global") return find_global(fields, catalog);
  const DeviceControl::Access access(device);
  ShaderFocus& focus = access.breakpoints().shader_focus;
  Fields reply;
  if (verb == "shader-focus") {
    const ShaderFocus before = std::exchange(focus, read_focus(fields));
    if (before.pixel != focus.pixel) access.pixel_history().clear();
  } else if (verb == "shader-find") {  // -> the block and thread that the focus names, if any.
    const auto thread =
        access.launch() ? focus.find_in(access.launch()->driver.launch()) : std::nullopt;
    if (thread) reply = {hex_of(thread->block), hex_of(thread->thread)};
  } else if (verb == "shader-history") {
    for (const auto& [frame, line] : access.pixel_history()) reply.push_back(line);
  } else {
    throw MalformedPacket();
  }
  return reply;
}

}  // namespace wg::debug
