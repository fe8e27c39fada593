// The record of where marks came from.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "check/checker.h"
#include "check/marks/mark.h"

namespace wg::check {

// Where marks began: one for each place and object, as it was the first time.
struct Source {
  enum class Kind : uint8_t { Global, Shared, Local, Register, Shuffle, Division, Nan };

  Kind kind = Kind::Global;
  Site site = Site::None;
  report::Place place;
  std::string subject;  // For a message, where there is no `memory` to name.
  std::optional<engine::MemoryObject> object;
  // For Kind::Local. Debug information is slow to read, so the variable is named only in a report.
  struct {
    std::shared_ptr<const ir::Module> module;
    const ir::Function* function = nullptr;
    uint64_t offset = 0;  // In its frame.
  } local;
  std::optional<report::Memory> memory;
  std::vector<report::Place> history;  // Earlier places, if there are any.
  std::vector<std::string> notes;
  std::string help;
  // Of its launch.
  std::string kernel;
  std::shared_ptr<const device::HostCall> launch;
  bool is_chosen = true;
};

// Those of one process. Thread-safe.
class Origins {
 public:
  struct Trail {
    const Source* source = nullptr;
    Site computed = Site::None;  // Where it was first more than copied.
    Origin root = Origin::None;  // That of its copies.
  };

  // `key` tells apart the sources at one site. `make` gives the Source, if it is new.
  template <typename Make>
  [[nodiscard]] Origin source(const LaunchScene& launch, Site site, uint64_t key, Make make) {
    const Key whole{site, key * 2 + (launch.is_chosen ? 1 : 0)};
    const Origin known = find(whole);
    return known != Origin::None ? known : add(launch, whole, make());
  }
  [[nodiscard]] Origin computed(Origin copied, Site site);
  [[nodiscard]] Trail trail(Origin origin) const;

  // A source is reported only where it first matters, so that one cause makes one report. Returns
  // whether that is at `use`, which is any number but 0.
  [[nodiscard]] bool claim(Origin origin, uint64_t use);

 private:
  using Key = std::pair<Site, uint64_t>;
  struct Entry {
    Trail trail;
    uint64_t use = 0;
  };

  [[nodiscard]] Origin find(const Key& key) const;
  Origin add(const LaunchScene& launch, const Key& key, Source source);
  static size_t index_of(Origin origin) { return static_cast<uint32_t>(origin) / 2 - 1; }

  mutable std::mutex mutex_;
  std::deque<Source> sources_;
  std::deque<Entry> entries_;
  std::map<Key, Origin> roots_;
  std::map<std::pair<Origin, Site>, Origin> computed_;
};

// Spares one worker the lock. It remembers the last answer for each of some questions.
template <typename Answer>
class Memo {
 public:
  template <typename Ask>
  Answer get(Site site, uint64_t key, Ask ask) {
    constexpr uint64_t kOdd = 0x9e37'79b9'7f4a'7c15;
    Entry& entry = entries_[(key * kOdd + static_cast<uint32_t>(site)) * kOdd >> (64 - kBits)];
    if (entry.site != site || entry.key != key) entry = {site, ask(), key};
    return entry.answer;
  }

 private:
  static constexpr uint32_t kBits = 8;
  struct Entry {
    Site site = Site::None;
    Answer answer{};
    uint64_t key = ~uint64_t{0};
  };

  std::array<Entry, 1U << kBits> entries_;
};

}  // namespace wg::check
