#include "profile/file/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "error/error.h"
#include "profile/file/columns.h"
#include "profile/file/entries.h"
#include "profile/file/vocabulary.h"
#include "profile/merge.h"
#include "report/wording.h"

namespace wg::profile {
namespace {

using json::Value;
using Path = std::span<const Value>;
using Type = Value::Type;
using namespace std::string_view_literals;

constexpr Words<3> kSingles = {"clock", "command", "start"};
constexpr Words<8> kLists = {"incomplete", "devices", "processes", "tracks",
                             "names",      "places",  "kernels",   "shapes"};
constexpr Words<2> kObjects = {"sources", "activities"};

constexpr std::string_view kGiveOurs =
    "Give a file that `warpglass prof --json` or `-o` wrote, whole and unchanged.";

template <size_t count>
bool is_among(std::string_view word, const Words<count>& words) {
  return std::ranges::find(words, word) != words.end();
}

[[noreturn]] void refuse(std::string_view name, std::string_view what, std::string_view fix) {
  throw InputError(fmt::format("{} is {}.\n  {}", name, report::printable(what), fix));
}

void check_index(Index index, size_t size, std::string_view whose, std::string_view table) {
  if (index < size) return;
  throw Damage{
      fmt::format("{} refers to entry {} of `{}`, which has {}", whose, index, table, size)};
}

void check_indices(const Profile& profile) {
  for (const Track& track : profile.tracks) {
    check_index(track.process, profile.processes.size(), "a track", "processes");
    if (track.device == kNone) continue;
    check_index(track.device, profile.devices.size(), "a track", "devices");
  }
  for (const Shape& shape : profile.shapes) {
    check_index(shape.kernel, profile.kernels.size(), "a shape", "kernels");
    check_index(shape.device, profile.devices.size(), "a shape", "devices");
  }
  for (const Activity& activity : profile.activities) {
    check_index(activity.track, profile.tracks.size(), "an activity", "tracks");
    if (activity.kind == Activity::Kind::Kernel) {
      check_index(activity.subject, profile.shapes.size(), "an activity", "shapes");
    } else {
      check_index(activity.subject, profile.names.size(), "an activity", "names");
    }
    if (activity.place == kNone) continue;
    check_index(activity.place, profile.places.size(), "an activity", "places");
  }
}

// Damage is kept until the end, since a newer version explains it, and may be named last.
class Reader : public json::Consumer {
 public:
  explicit Reader(std::string_view name) : name_(name) {}

  bool opens(Path path, const Value& value) override {
    if (path.size() == 1) {
      if (value.key == "start") return false;
      see_field(value);
    }
    if (path.size() != 2 || path[1].key != "activities") return path.size() < 2;
    const auto found = std::ranges::find(kActivityColumns, value.key, &ActivityColumn::name);
    column_ = found - kActivityColumns.begin();
    return true;
  }

  void take(Path path, const Value& value) override {
    try {
      if (path.size() == 1) take_field(value);
      if (path.size() == 2 && !damage_) take_entry(path[1].key, value);
      if (path.size() == 3 && !damage_) take_cell(value);
    } catch (const Damage& damage) {
      note(path.size() == 1 ? damage.why : fmt::format("in `{}`, {}", path[1].key, damage.why));
    }
  }

  Profile finish(const std::optional<std::string>& fault) && {
    if (seen_.contains("findings")) {
      refuse(name_, "a report of `warpglass check`, not a profile",
             "Give it to `warpglass report` with no profile, and no option for profiles.");
    }
    if (!is_ours_) refuse(name_, "not a profile" + (fault ? ": " + *fault : ""), kGiveOurs);
    if (version_ > kVersion) {
      refuse(name_,
             fmt::format("a profile of version {}, and this Warpglass reads version {}", *version_,
                         kVersion),
             "Open it with a newer release.");
    }
    try {
      if (fault || damage_) throw Damage{fault ? *fault : *damage_};
      check_whole();
      check_indices(profile_);
    } catch (const Damage& damage) {
      refuse(name_, "damaged: " + damage.why, kGiveOurs);
    }
    sort_activities(profile_);
    return std::move(profile_);
  }

 private:
  void note(std::string why) {
    if (!damage_) damage_ = std::move(why);
  }

  void see_field(const Value& value) {
    if (!seen_.insert(value.key).second) note(fmt::format("`{}` comes twice", value.key));
    if ((is_among(value.key, kLists) && value.type != Type::List) ||
        (is_among(value.key, kObjects) && value.type != Type::Object) ||
        (is_among(value.key, kSingles) && value.type == Type::List)) {
      note(fmt::format("`{}` is of the wrong type", value.key));
    }
  }

  void take_field(const Value& value) {
    see_field(value);
    if (value.key == "format") is_ours_ = value.text == kFormat;
    if (value.key == "version") version_ = value.whole;
    if (value.key == "clock") profile::read(value, profile_.clock);
    if (value.key == "command") profile::read(value, profile_.command);
    if (value.key == "start") profile_.start = read_start(value);
  }

  void take_entry(const std::string& table, const Value& value) {
    if (table == "devices") profile::read(value, profile_.devices.emplace_back());
    if (table == "processes") profile::read(value, profile_.processes.emplace_back());
    if (table == "tracks") profile::read(value, profile_.tracks.emplace_back());
    if (table == "names") profile::read(value, profile_.names.emplace_back());
    if (table == "places") profile::read(value, profile_.places.emplace_back());
    if (table == "kernels") profile::read(value, profile_.kernels.emplace_back());
    if (table == "shapes") profile::read(value, profile_.shapes.emplace_back());
    if (table == "sources") profile::read(value, profile_.sources[value.key]);
    if (table == "incomplete") {
      std::string reason;
      profile::read(value, reason);
      profile_.incomplete.insert(std::move(reason));
    }
  }

  void take_cell(const Value& value) {
    if (column_ == kActivityColumns.size()) return;
    const ActivityColumn& column = kActivityColumns[column_];
    const std::optional<uint64_t> number =
        column.may_be_none && value.number == -1 ? kNone : value.whole;
    if (!number || *number > column.most) {
      throw Damage{fmt::format("a `{}` is not from 0 to {}", column.name, column.most)};
    }
    size_t& row = lengths_[column_];
    if (row == profile_.activities.size()) profile_.activities.emplace_back();
    column.set(profile_.activities[row++], *number);
  }

  void check_whole() const {
    if (version_ != kVersion) throw Damage{"it has no known `version`"};
    const auto require = [&](std::span<const std::string_view> fields) {
      for (const std::string_view field : fields) {
        if (!seen_.contains(field)) throw Damage{fmt::format("`{}` is missing", field)};
      }
    };
    require(kSingles);
    require(kLists);
    require(kObjects);
    for (size_t at = 0; at < lengths_.size(); ++at) {
      if (lengths_[at] == profile_.activities.size()) continue;
      throw Damage{fmt::format("in `activities`, `{}` has {} entries of {}",
                               kActivityColumns[at].name, lengths_[at],
                               profile_.activities.size())};
    }
  }

  std::string_view name_;
  Profile profile_;
  std::set<std::string, std::less<>> seen_;
  bool is_ours_ = false;
  std::optional<uint64_t> version_;
  std::optional<std::string> damage_;
  size_t column_ = 0;
  std::array<size_t, kActivityColumns.size()> lengths_{};
};

// The text between the next two quotes, which are taken from `text` with all before them.
std::string_view take_quoted(std::string_view& text) {
  const size_t open = text.find('"');
  const size_t close = open == text.npos ? open : text.find('"', open + 1);
  if (close == text.npos) return {};
  return std::exchange(text, text.substr(close + 1)).substr(open + 1, close - open - 1);
}

}  // namespace

Profile read_json(std::istream& text, std::string_view name) {
  Reader reader(name);
  const std::optional<std::string> fault = json::scan(text, reader);
  return std::move(reader).finish(fault);
}

bool starts_profile(std::string_view start) {
  std::string_view key = take_quoted(start);
  if (key == "version") key = take_quoted(start);
  return key == "format" || is_among(key, kSingles) || is_among(key, kLists) ||
         is_among(key, kObjects);
}

void refuse_lookalike(std::string_view start, std::string_view name) {
  if (start.starts_with("SQLite format 3\0"sv)) {
    refuse(name, "an SQLite database, as NVIDIA's nvprof saves, and Warpglass cannot read those",
           "Run the program again, with `warpglass prof -o FILE` or Warpglass's nvprof.");
  }
  if (start.starts_with("\x1f\x8b")) refuse(name, "compressed", "Unpack it first, with gunzip.");
  if (start.starts_with("<!doctype") || start.starts_with("<!DOCTYPE")) {
    refuse(name, "a page, for a browser to open", kGiveOurs);
  }
  if (const std::string_view key = take_quoted(start); key == "traceEvents") {
    refuse(name, "a trace, for Perfetto to open", kGiveOurs);
  }
}

}  // namespace wg::profile
