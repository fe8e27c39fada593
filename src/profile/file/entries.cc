#include "profile/file/entries.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "profile/file/columns.h"
#include "profile/file/vocabulary.h"

namespace wg::profile {
namespace {

using json::Value;
using Type = Value::Type;

[[noreturn]] void refuse(const Value& value, std::string_view wanted) {
  throw Damage{value.key.empty() ? fmt::format("an entry is not {}", wanted)
                                 : fmt::format("`{}` is not {}", value.key, wanted)};
}

const std::vector<Value>& members(const Value& object) {
  if (object.type != Type::Object) refuse(object, "an object");
  return object.items;
}

const std::vector<Value>& list(const Value& value, std::optional<size_t> size = std::nullopt) {
  if (value.type != Type::List) refuse(value, "a list");
  if (size && value.items.size() != size) refuse(value, fmt::format("a list of {}", *size));
  return value.items;
}

const Value& field(const Value& object, std::string_view name) {
  for (const Value& member : members(object)) {
    if (member.key == name) return member;
  }
  throw Damage{fmt::format("`{}` is missing", name)};
}

uint64_t whole_up_to(const Value& value, uint64_t most) {
  if (!value.whole || *value.whole > most) refuse(value, fmt::format("from 0 to {}", most));
  return *value.whole;
}

template <std::integral Number>
void read(const Value& value, Number& number) {
  number = whole_up_to(value, std::numeric_limits<Number>::max());
}

void read(const Value& value, double& number) {
  if (value.type != Type::Number) refuse(value, "a number");
  number = value.number;
}

void read(const Value& value, std::optional<uint32_t>& number) {
  if (value.type != Type::Null) read(value, number.emplace());
}

void read(const Value& value, std::array<uint32_t, 3>& sizes) {
  for (size_t at = 0; const Value& size : list(value, sizes.size())) read(size, sizes[at++]);
}

template <size_t count, typename Enum>
void read(const Value& value, const Words<count>& words, Enum& choice) {
  const auto found = std::ranges::find(words, value.text);
  if (found == words.end()) refuse(value, fmt::format("a word such as \"{}\"", words[0]));
  choice = static_cast<Enum>(found - words.begin());
}

// A counter that is newer than the file stays zero.
void read(const Value& value, Counts& counts) {
  for (const Value& count : members(value)) {
    const auto counter = std::ranges::find(kCounters, count.key, &Counter::name);
    if (counter != kCounters.end()) read(count, counts.*counter->value);
  }
}

void read(const Value& value, Request& request) {
  read(field(value, "space"), kSpaces, request.space);
  read(field(value, "kind"), kRequestKinds, request.kind);
  read(field(value, "size"), request.size);
  const std::vector<Value>& offsets = list(field(value, "offsets"), request.offsets.size());
  for (uint32_t lane = 0; lane < offsets.size(); ++lane) {
    if (offsets[lane].type == Type::Null) continue;
    request.lanes |= 1U << lane;
    read(offsets[lane], request.offsets[lane]);
  }
}

void read(const Value& value, Line& line) {
  profile::read(field(value, "place"), line.place);
  read(field(value, "counts"), line.counts);
  for (const Value& request : list(field(value, "requests"))) {
    read(request, line.requests.emplace_back());
  }
}

}  // namespace

void read(const Value& value, std::string& text) {
  if (value.type != Type::Text) refuse(value, "text");
  text = value.text;
}

void read(const Value& value, Profile::Clock& clock) { read(value, kClocks, clock); }

void read(const Value& value, Device& device) {
  read(field(value, "name"), device.name);
  read(field(value, "architecture"), device.architecture);
  read(field(value, "multiprocessors"), device.multiprocessors);
  read(field(value, "warps_per_multiprocessor"), device.warps_per_multiprocessor);
  read(field(value, "bytes_per_second"), device.bytes_per_second);
  read(field(value, "single_flops_per_second"), device.single_flops_per_second);
  read(field(value, "double_flops_per_second"), device.double_flops_per_second);
}

void read(const Value& value, Process& process) {
  read(field(value, "pid"), process.pid);
  read(field(value, "host"), process.host);
  read(field(value, "command"), process.command);
  read(field(value, "rank"), process.rank);
}

void read(const Value& value, Track& track) {
  read(field(value, "kind"), kTrackKinds, track.kind);
  read(field(value, "process"), track.process);
  read(field(value, "id"), track.id);
  if (const Value& device = field(value, "device"); device.type != Type::Null) {
    read(device, track.device);
  }
  read(field(value, "context"), track.context);
}

void read(const Value& value, Place& place) {
  read(field(value, "file"), place.file);
  read(field(value, "line"), place.line);
}

void read(const Value& value, Kernel& kernel) {
  read(field(value, "symbol"), kernel.symbol);
  read(field(value, "name"), kernel.name);
  read(field(value, "place"), kernel.place);
  read(field(value, "counted_launches"), kernel.counted_launches);
  read(field(value, "counts"), kernel.counts);
  for (const Value& metric : members(field(value, "metrics"))) {
    Spread& spread = kernel.metrics[metric.key];
    read(field(metric, "least"), spread.least);
    read(field(metric, "most"), spread.most);
    read(field(metric, "sum"), spread.sum);
  }
  for (const Value& line : list(field(value, "lines"))) read(line, kernel.lines.emplace_back());
  // Saving changes the names of files that are no UTF-8, and with that their order.
  std::ranges::stable_sort(kernel.lines, {}, &Line::place);
}

void read(const Value& value, Shape& shape) {
  read(field(value, "kernel"), shape.kernel);
  read(field(value, "device"), shape.device);
  read(field(value, "grid"), shape.grid);
  read(field(value, "block"), shape.block);
  read(field(value, "registers"), shape.registers);
  read(field(value, "static_shared"), shape.static_shared);
  read(field(value, "dynamic_shared"), shape.dynamic_shared);
  read(field(value, "counted_launches"), shape.counted_launches);
  read(field(value, "instructions"), shape.instructions);
  const Value& occupancy = field(value, "occupancy");
  if (occupancy.type == Type::Null) return;
  read(field(occupancy, "blocks"), shape.occupancy.emplace().blocks);
  read(field(occupancy, "warps"), shape.occupancy->warps);
  read(field(occupancy, "limiter"), kLimiters, shape.occupancy->limiter);
}

uint64_t read_start(const Value& value) {
  return whole_up_to(field(value, "seconds"), kMostTime / kNanosecondsInSecond) *
             kNanosecondsInSecond +
         whole_up_to(field(value, "nanoseconds"), kNanosecondsInSecond - 1);
}

}  // namespace wg::profile
