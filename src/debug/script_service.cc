#include "debug/script_service.h"

#include <algorithm>

#include "debug/frame_requests.h"
#include "debug/memory_requests.h"
#include "debug/remote/hex.h"
#include "debug/shader_requests.h"
#include "debug/stop_requests.h"
#include "debug/symbols/source_name.h"
#include "debug/symbols/symbol_file.h"
#include "debug/view_requests.h"
#include "device/shaders/invocation.h"
#include "error/error.h"

namespace wg::debug {
namespace {

const std::string& field(const std::vector<std::string>& fields, size_t index) {
  if (index >= fields.size()) throw MalformedPacket();
  return fields[index];
}

uint64_t number(const std::vector<std::string>& fields, size_t index) {
  return parse_hex(field(fields, index));
}

// What nvcc was asked for: "full" (-G), "lines" (-lineinfo) or "none", whichever is the most.
std::string detail_of(std::span<const CodeImage* const> images) {
  std::string detail = "none";
  for (const CodeImage* image : images) {
    for (ptx::UnitId unit = 0; unit < image->unit_count(); ++unit) {
      if (image->shader() != nullptr || image->linked()->units()[unit].has_debug_info)
        return "full";
      if (!image->linked()->files(unit).empty()) detail = "lines";
    }
  }
  return detail;
}

// An ELF file, its detail, then each kernel's first and last address.
std::vector<std::string> symbols_of(const std::vector<const CodeImage*>& images,
                                    KernelNames names) {
  const auto has_content = [](const CodeImage* image) {
    return !image->module().functions().empty() || !image->module().variables().empty();
  };
  if (std::none_of(images.begin(), images.end(), has_content)) return {};
  std::vector<std::string> reply = {write_symbol_file(images, names), detail_of(images)};
  for (const CodeImage* image : images) {
    for (ptx::UnitId unit = 0; unit < image->unit_count(); ++unit) {
      for (const ir::Function* function : image->functions(unit)) {
        if (!image->module().functions()[function->id].is_kernel) continue;
        reply.push_back(hex_of(image->begin_of(*function)));
        reply.push_back(hex_of(image->end_of(*function)));
      }
    }
  }
  return reply;
}

}  // namespace

std::string ScriptService::answer(std::string_view packet) {
  packet.remove_prefix(kPrefix.size());
  const std::string_view verb = take_field(packet, ';');
  Fields fields;
  while (!packet.empty()) fields.push_back(from_hex(take_field(packet, ';')));
  try {
    std::string reply = "ok";
    for (const std::string& result : carry_out(verb, fields)) reply += ";" + to_hex(result);
    return reply;
  } catch (const InputError& error) {
    return "error;" + to_hex(error.what());
  }
}

ScriptService::Fields ScriptService::carry_out(std::string_view verb, const Fields& fields) {
  if (auto rows = answer_view_request(verb, fields, catalog_, device_)) return std::move(*rows);
  if (auto reply = answer_stop_request(verb, fields, catalog_, device_)) return std::move(*reply);
  if (auto reply = answer_memory_request(verb, fields, device_)) return std::move(*reply);
  if (auto reply = answer_shader_request(verb, fields, catalog_, device_)) return std::move(*reply);
  if (auto reply = answer_frame_request(verb, fields, device_)) return std::move(*reply);
  if (verb == "symbols") return symbols(fields);
  if (verb == "loaded-symbols") return loaded_symbols(fields);
  if (verb == "variables") return variables(fields);
  if (verb == "focus") return focus();
  if (verb == "start") {
    start_ = {field(fields, 0), field(fields, 1), field(fields, 2)};
    start_.words.assign(fields.begin() + 3, fields.end());
  } else if (verb == "shadows") {
    set_shadows(fields);
  } else if (verb == "colour") {
    device_.set_colour(number(fields, 0) != 0);
  } else if (verb == "stay") {
    stay_ = true;
  } else {
    return tell_launch(verb, fields);
  }
  return {};
}

// path, whether to disguise kernels -> as symbols_of.
ScriptService::Fields ScriptService::symbols(const Fields& fields) {
  return symbols_of(catalog_.images_in_file(field(fields, 0)),
                    number(fields, 1) != 0 ? KernelNames::Disguised : KernelNames::Plain);
}

// -> the ids of the images that the program has loaded by itself. Or one of those -> as symbols_of.
ScriptService::Fields ScriptService::loaded_symbols(const Fields& fields) {
  if (fields.empty()) {
    Fields ids;
    for (const uint32_t id : catalog_.images_in_no_file()) ids.push_back(hex_of(id));
    return ids;
  }
  const CodeImage* image = catalog_.find(number(fields, 0));
  if (image == nullptr) throw MalformedPacket();
  return symbols_of({image}, KernelNames::Plain);
}

// path -> the name, size and cell of each variable that may have a shadow on the host.
ScriptService::Fields ScriptService::variables(const Fields& fields) {
  Fields reply;
  for (const CodeImage* image : catalog_.images_in_file(field(fields, 0))) {
    const std::span<const ir::Variable> variables = image->module().variables();
    for (uint32_t index = 0; index < variables.size(); ++index) {
      const ir::Variable& variable = variables[index];
      const bool is_literal = variable.name.starts_with('$') || variable.name.starts_with("__");
      const bool is_static_local = variable.name.starts_with("_ZZ");
      if (variable.space == ir::Space::Shared || is_literal || is_static_local) continue;
      reply.push_back(SourceName::of(variable.name).qualified());
      reply.push_back(hex_of(shadow_bytes(variable)));
      reply.push_back(hex_of(Cell{image->id(), std::nullopt, index}.address()));
    }
  }
  return reply;
}

// Each shadow's address and cell.
void ScriptService::set_shadows(const Fields& fields) {
  std::vector<Shadow> shadows;
  for (size_t at = 0; at < fields.size(); at += 2) {
    const std::optional<Cell> cell = Cell::at(number(fields, at + 1));
    if (!cell) throw MalformedPacket();
    shadows.push_back({number(fields, at), *cell});
  }
  DeviceControl::Access(device_).memory().set_shadows(shadows);
}

// -> the virtual thread's id, kernel, multiprocessors, the ranks of the block and the thread,
// the sizes of the grid and the block, how many blocks the device holds at once, the device,
// whether it has clusters, their size, and after an equals sign the invocation that it is, if it is
// a shader's. Nothing if there is no such thread.
ScriptService::Fields ScriptService::focus() {
  const DeviceControl::Access access(device_);
  if (access.launch() == nullptr) return {};
  const engine::LaunchConfig& config = access.launch()->driver.launch().config();
  const engine::ThreadId thread = *access.launch()->driver.shown();
  Fields reply;
  for (const uint64_t value : std::initializer_list<uint64_t>{
           static_cast<uint64_t>(access.thread()->thread), access.launch()->number,
           config.multiprocessors, thread.block, thread.thread, config.grid.x, config.grid.y,
           config.grid.z, config.block.x, config.block.y, config.block.z, config.resident_blocks,
           static_cast<uint64_t>(device::standing_of(access.launch()->driver.launch()).device),
           config.has_clusters, config.cluster.x, config.cluster.y, config.cluster.z}) {
    reply.push_back(hex_of(value));
  }
  reply.push_back("=" + device::invocation_text(access.launch()->driver.launch(), thread));
  return reply;
}

ScriptService::Fields ScriptService::tell_launch(std::string_view verb, const Fields& fields) {
  const DeviceControl::Access access(device_);
  if (access.launch() == nullptr) throw InputError("Focus is not set on any active CUDA kernel.");
  LaunchDriver& driver = access.launch()->driver;
  if (verb == "seen") {
    access.breakpoints().is_continuing = false;
    driver.note_seen(number(fields, 0) != 0);
  } else if (verb == "returns-object") {
    driver.expect_object(number(fields, 0) != 0);
  } else {
    throw MalformedPacket();
  }
  return {};
}

}  // namespace wg::debug
