#include "report/json_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>
#include <sstream>

#include "error/error.h"
#include "report/wording.h"

namespace wg::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr uint64_t kVersion = 1;
constexpr size_t kMostNesting = 32;
constexpr size_t kMostFields = 256;  // Of one object. Finding a field takes time for each.

// Writing.

void add_locations(Json& locations, const Place& place, size_t index) {
  const std::vector<Frame> unknown(1);
  for (const Frame& frame : place.frames.empty() ? unknown : place.frames) {
    Json location = {{"role", name_of(place.role)},
                     {"file", frame.file},
                     {"line", frame.line},
                     {"function", frame.function},
                     {"place", index}};
    if (!frame.source.empty()) location["source"] = frame.source;
    if (place.frames.empty() || &frame == place.frames.data()) {
      location["side"] = place.on_host ? "host" : "device";
      location["what"] = place.what;
      if (place.thread) {
        location["block"] = place.thread->block;
        location["thread"] = place.thread->thread;
        if (!place.thread->invocation.empty()) location["invocation"] = place.thread->invocation;
      }
    }
    locations.push_back(std::move(location));
  }
}

Json json_of(const Finding& finding) {
  Json json = {{"kind", name_of(finding.kind)}, {"severity", name_of(finding.severity)},
               {"message", finding.message},    {"count", finding.count},
               {"locations", Json::array()},    {"notes", finding.notes},
               {"help", finding.help}};
  for (size_t index = 0; index < finding.places.size(); ++index) {
    add_locations(json["locations"], finding.places[index], index);
  }
  if (!finding.kernel.empty()) json["kernel"] = finding.kernel;
  if (const auto& memory = finding.memory) {
    json["memory"] = {{"space", memory->space},
                      {"object", memory->object},
                      {"address", fmt::format("{:#x}", memory->address)},
                      {"size", memory->size}};
  }
  if (const auto& element = finding.element) {
    json["element"] = {{"index", element->index}, {"length", element->length}};
  }
  if (!finding.api_function.empty()) json["api_function"] = finding.api_function;
  if (!finding.api_error.empty()) json["api_error"] = finding.api_error;
  return json;
}

Json summary_json(const Report& report) {
  const Summary& summary = report.summary;
  Json json = {{"errors", report.count(Severity::Error)},
               {"warnings", report.count(Severity::Warning)},
               {"suppressed", summary.suppressed},
               {"dropped_errors", summary.dropped_errors},
               {"dropped_warnings", summary.dropped_warnings},
               {"processes", summary.processes},
               {"launches_checked", summary.launches_checked},
               {"launches_skipped", summary.launches_skipped},
               {"skipped_kernels", summary.skipped_kernels},
               {"kernels_without_lines", summary.kernels_without_lines},
               {"not_checked", summary.not_checked},
               {"incomplete", summary.incomplete}};
  if (!summary.counts_launches) json.erase("launches_checked");
  return json;
}

// Reading.

// Values are numbered in the order of the text, which is how a fault in one finds its line.
struct Damage {
  const Json* value = nullptr;
  std::string why;
};

// Reads a text without keeping it, up to its first fault or its value number `wanted`.
class Scanner : public nlohmann::json_sax<Json> {
 public:
  explicit Scanner(std::string_view text, size_t wanted = std::numeric_limits<size_t>::max())
      : text_(text), wanted_(wanted) {
    std::istringstream stream{std::string(text)};
    Json::sax_parse(stream, this);
    const auto read =
        static_cast<size_t>(stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    line = 1 + std::ranges::count(text_.substr(0, std::max<size_t>(read, 1) - 1), '\n');
  }

  bool null() override { return value(); }
  bool boolean(bool /*value*/) override { return value(); }
  bool number_integer(number_integer_t /*value*/) override { return value(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return value(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return value(); }
  bool string(string_t& /*value*/) override { return value(); }
  bool binary(binary_t& /*value*/) override { return value(); }
  bool start_object(size_t /*size*/) override { return open(); }
  bool start_array(size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    if (!fields_.back().insert(name).second) fault = fmt::format("`{}` comes twice", name);
    if (fields_.back().size() > kMostFields) fault = "an object has too many fields";
    return fault.empty();
  }
  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    fault = position > text_.size() ? "it is cut short" : "this is not JSON";
    return false;
  }

  std::string fault;
  size_t line = 1;  // Where it stopped.

 private:
  bool value() { return seen_++ != wanted_; }
  bool open() {
    fields_.emplace_back();
    if (fields_.size() > kMostNesting) fault = "it is nested too deeply";
    return fault.empty() && value();
  }
  bool close() {
    fields_.pop_back();
    return true;
  }

  std::string_view text_;
  size_t wanted_;
  size_t seen_ = 0;
  std::vector<std::set<std::string>> fields_;  // For each open object or array.
};

// Adds the values that come before `wanted`. Returns whether it was met.
bool count_until(const Json& json, const Json* wanted, size_t& count) {
  if (&json == wanted) return true;
  ++count;
  return json.is_structured() && std::any_of(json.begin(), json.end(), [&](const Json& inner) {
           return count_until(inner, wanted, count);
         });
}

// One object of the file. Absent fields have their empty values, unless they are required.
class Fields {
 public:
  Fields(const Json& json, std::string_view what) : json_(json), what_(what) {
    if (!json.is_object()) throw Damage{&json, fmt::format("{} should be an object", what)};
  }

  [[nodiscard]] bool has(const char* name) const { return json_.contains(name); }

  void require(const char* name) const {
    if (!has(name)) throw Damage{&json_, fmt::format("{} has no `{}`", what_, name)};
  }

  [[nodiscard]] Fields object(const char* name) const { return {json_[name], name}; }

  [[nodiscard]] std::string text(const char* name) const {
    return has(name) ? text_of(json_[name], name) : "";
  }

  template <typename Number = uint64_t>
  [[nodiscard]] Number number(const char* name) const {
    return has(name) ? number_of<Number>(json_[name], name) : 0;
  }

  [[nodiscard]] int64_t signed_number(const char* name) const {
    require(name);
    if (!json_[name].is_number_integer()) refuse(json_[name], name, "a whole number");
    return json_[name].get<int64_t>();
  }

  [[nodiscard]] const Json::array_t& list(const char* name) const {
    static const Json::array_t kNone;
    if (!has(name)) return kNone;
    if (!json_[name].is_array()) refuse(json_[name], name, "a list");
    return json_[name].get_ref<const Json::array_t&>();
  }

  template <typename Texts = std::set<std::string>>
  [[nodiscard]] Texts texts(const char* name) const {
    Texts all;
    for (const Json& item : list(name)) all.insert(all.end(), text_of(item, name));
    return all;
  }

  [[nodiscard]] std::array<uint32_t, 3> triple(const char* name) const {
    require(name);
    const Json::array_t& items = list(name);
    if (items.size() != 3) refuse(json_[name], name, "three numbers");
    const auto at = [&](size_t axis) { return number_of<uint32_t>(items[axis], name); };
    return {at(0), at(1), at(2)};
  }

  [[nodiscard]] uint64_t address(const char* name) const {
    const std::string digits = text(name);
    const char* end = digits.data() + digits.size();
    uint64_t value = 0;
    if (has(name) &&
        (!digits.starts_with("0x") || std::from_chars(&digits[2], end, value, 16).ptr != end)) {
      refuse(json_[name], name, "a hexadecimal number");
    }
    return value;
  }

  template <typename Enum, size_t size>
  [[nodiscard]] Enum choice(const char* name,
                            const std::array<std::string_view, size>& names) const {
    require(name);
    const auto found = std::ranges::find(names, text(name));
    if (found != names.end()) return static_cast<Enum>(found - names.begin());
    throw Damage{&json_[name], fmt::format("there is no {} `{}`", name, text(name))};
  }

 private:
  [[noreturn]] static void refuse(const Json& value, const char* name, std::string_view wanted) {
    throw Damage{&value, fmt::format("`{}` should hold {}", name, wanted)};
  }

  static std::string text_of(const Json& value, const char* name) {
    if (!value.is_string()) refuse(value, name, "text");
    return value.get<std::string>();
  }

  template <typename Number>
  static Number number_of(const Json& value, const char* name) {
    if (!value.is_number_unsigned() || value.get<uint64_t>() > std::numeric_limits<Number>::max()) {
      refuse(value, name, fmt::format("0 to {}", std::numeric_limits<Number>::max()));
    }
    return value.get<Number>();
  }

  const Json& json_;
  std::string_view what_;
};

std::vector<Place> read_places(const Json::array_t& locations) {
  std::vector<Place> places;
  std::optional<uint64_t> last;
  for (const Json& json : locations) {
    const Fields location(json, "a location");
    const auto role = location.choice<Role>("role", kRoleNames);
    if (!location.has("place") || location.number("place") != last) {
      places.push_back({.role = role,
                        .what = location.text("what"),
                        .on_host = location.text("side") == "host"});
      if (location.has("thread")) {
        places.back().thread = Thread{location.triple("block"), location.triple("thread"),
                                      location.text("invocation")};
      }
    }
    last = location.has("place") ? std::optional(location.number("place")) : std::nullopt;
    Frame frame{location.text("function"), location.text("file"), location.number<uint32_t>("line"),
                location.text("source")};
    if (frame != Frame()) places.back().frames.push_back(std::move(frame));
  }
  return places;
}

Finding read_finding(const Fields& fields) {
  fields.require("message");
  fields.require("locations");
  Finding finding;
  finding.kind = fields.choice<Kind>("kind", kKindNames);
  finding.severity = fields.choice<Severity>("severity", kSeverityNames);
  finding.message = fields.text("message");
  finding.places = read_places(fields.list("locations"));
  finding.notes = fields.texts<std::vector<std::string>>("notes");
  finding.help = fields.text("help");
  finding.count = std::max<uint64_t>(fields.number("count"), 1);
  finding.kernel = fields.text("kernel");
  finding.api_function = fields.text("api_function");
  finding.api_error = fields.text("api_error");
  if (fields.has("element")) {
    const Fields element = fields.object("element");
    finding.element = Element{element.signed_number("index"), element.number("length")};
  }
  if (fields.has("memory")) {
    const Fields memory = fields.object("memory");
    finding.memory = Memory{memory.text("space"), memory.text("object"), memory.address("address"),
                            memory.number("size")};
  }
  return finding;
}

Summary read_summary(const Fields& fields) {
  return {.processes = fields.number("processes"),
          .launches_checked = fields.number("launches_checked"),
          .launches_skipped = fields.number("launches_skipped"),
          .counts_launches = fields.has("launches_checked"),
          .suppressed = fields.number("suppressed"),
          .dropped_errors = fields.number("dropped_errors"),
          .dropped_warnings = fields.number("dropped_warnings"),
          .not_checked = fields.texts("not_checked"),
          .skipped_kernels = fields.texts("skipped_kernels"),
          .kernels_without_lines = fields.texts("kernels_without_lines"),
          .incomplete = fields.texts("incomplete")};
}

Report read_report(const Json& json) {
  const Fields file(json, "the report");
  file.require("version");
  if (json.contains("runs")) throw Damage{&json["version"], "this is SARIF, which is only written"};
  if (const uint64_t version = file.number("version"); version != kVersion) {
    throw Damage{&json["version"],
                 fmt::format("this report is of version {}, and this Warpglass reads version {}",
                             version, kVersion)};
  }
  file.require("findings");
  Report report;
  report.summary = file.has("summary") ? read_summary(file.object("summary"))
                                       : Summary{.counts_launches = false};
  for (const Json& finding : file.list("findings"))
    report.add(read_finding({finding, "a finding"}));
  return report;
}

[[noreturn]] void refuse_file(std::string_view name, size_t line, std::string_view why) {
  throw InputError(
      fmt::format("{}:{}: {}.\n  Give a file that `warpglass check --json` or `prof --json` wrote, "
                  "from this release or an older one.",
                  name, line, printable(why)));
}

}  // namespace

std::string to_json(const Report& report) {
  Json findings = Json::array();
  for (const Finding& finding : report.findings()) findings.push_back(json_of(finding));
  const Json json = {{"version", kVersion},
                     {"tool", "warpglass " WARPGLASS_VERSION},
                     {"summary", summary_json(report)},
                     {"findings", std::move(findings)}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Report from_json(std::string_view text, std::string_view name) {
  if (const Scanner scan(text); !scan.fault.empty()) refuse_file(name, scan.line, scan.fault);
  const Json json = Json::parse(text);
  try {
    return read_report(json);
  } catch (const Damage& damage) {
    size_t before = 0;
    count_until(json, damage.value, before);
    refuse_file(name, Scanner(text, before).line, damage.why);
  }
}

}  // namespace wg::report
