#include "debug/stop_requests.h"

#include <algorithm>
#include <utility>

#include "debug/remote/hex.h"
#include "debug/symbols/source_name.h"
#include "error/error.h"

namespace wg::debug {
namespace {

using Fields = std::vector<std::string>;

// For each breakpoint location: its address, whether it is unconditional, whether gdb may decline
// it, and its condition's code in hexadecimal, if the script could compile that.
void set_sites(const Fields& fields, const DeviceControl::Access& access) {
  if (fields.size() % 4 != 0) throw MalformedPacket();
  std::unordered_map<Address, BreakpointSite> sites;
  for (size_t at = 0; at < fields.size(); at += 4) {
    BreakpointSite& site = sites[parse_hex(fields[at])];
    site.unconditional |= parse_hex(fields[at + 1]) != 0;
    site.may_decline |= parse_hex(fields[at + 2]) != 0;
    site.conditions.push_back(from_hex(fields[at + 3]));
  }
  for (auto& [pc, site] : sites) {
    if (std::ranges::any_of(site.conditions, &std::string::empty)) site.conditions.clear();
  }
  access.set_sites(std::move(sites));
}

// A count, then a breakpoint's addresses.
void add_skip(const Fields& fields, Breakpoints& breakpoints) {
  if (fields.empty()) throw MalformedPacket();
  Skip& skip = breakpoints.skips.emplace_back(parse_hex(fields[0]));
  for (size_t at = 1; at < fields.size(); ++at) skip.addresses.push_back(parse_hex(fields[at]));
}

Fields take_skips(Breakpoints& breakpoints) {
  Fields left;
  for (const Skip& skip : std::exchange(breakpoints.skips, {})) left.push_back(hex_of(skip.left));
  return left;
}

// An address of code, and a name -> the cell of each variable of that module with that name.
Fields find_cells(const Fields& fields, const ImageCatalog& catalog) {
  if (fields.size() != 2) throw MalformedPacket();
  const Address pc = parse_hex(fields[0]);
  Fields cells;
  for (uint32_t id = 0; const CodeImage* image = catalog.find(id); ++id) {
    if (pc < image->begin() || pc >= image->end()) continue;
    const std::span<const ir::Variable> variables = image->module().variables();
    for (uint32_t index = 0; index < variables.size(); ++index) {
      if (SourceName::of(variables[index].name).qualified() != fields[1]) continue;
      cells.push_back(hex_of(Cell{id, std::nullopt, index}.address()));
    }
  }
  return cells;
}

}  // namespace

std::optional<Fields> answer_stop_request(std::string_view verb, const Fields& fields,
                                          const ImageCatalog& catalog, DeviceControl& device) {
  if (verb == "cell") return find_cells(fields, catalog);
  if (verb == "can-reverse") {
    if (device.has_launch() || device.can_revisit()) return Fields{};
    throw InputError(std::string("Only a kernel can run backwards: one that is under way") +
                     (device.is_checking() ? ". Without --check, so can the last that finished."
                                           : ", or else the last that finished."));
  }
  const DeviceControl::Access access(device);
  if (verb == "skips-left") return take_skips(access.breakpoints());
  if (verb == "sites") {
    set_sites(fields, access);
  } else if (verb == "skip") {
    add_skip(fields, access.breakpoints());
  } else if (verb == "other-access") {
    if (access.launch() == nullptr || !access.launch()->driver.aim_at_other_access()) {
      throw InputError(
          "That needs a stop of `warpglass gdb --check` at a race, and there has been no race "
          "since this launch began.");
    }
  } else if (verb == "continuing") {
    access.breakpoints().is_continuing = true;
  } else {
    return std::nullopt;
  }
  return Fields{};
}

}  // namespace wg::debug
