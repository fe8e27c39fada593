// Finds the Line of an address.
#pragma once

#include <algorithm>
#include <map>

#include "check/races/line.h"
#include "engine/kernel.h"

namespace wg::check {

// Global memory, for one launch. Pages of lines are made when they are first touched.
class GlobalShadow {
 public:
  static constexpr uint32_t kPageBits = 8;
  static constexpr uint64_t kPageLines = 1U << kPageBits;

  // One worker's way in.
  class Port {
   public:
    Port(GlobalShadow& shadow, Arena& arena) : shadow_(shadow), arena_(arena) {}

    [[nodiscard, gnu::always_inline]] Line& line_at(engine::Address address) {
      const uint64_t page = address >> (kLineBits + kPageBits);
      Entry& entry = recent_[page * 0x9e37'79b9'7f4a'7c15 >> (64 - kRecentBits)];
      if (entry.page != page) entry = {page, shadow_.page(page, arena_)};
      return entry.lines[address >> kLineBits & (kPageLines - 1)];
    }

   private:
    static constexpr uint32_t kRecentBits = 10;

    struct Entry {
      uint64_t page = 0;  // Nothing is ever in the first.
      Line* lines = nullptr;
    };

    GlobalShadow& shadow_;
    Arena& arena_;
    std::array<Entry, 1U << kRecentBits> recent_;
  };

  struct Page {
    uint64_t number = 0;
    const Line* lines = nullptr;

    // Calls visit(address, line) in order of address.
    template <typename Visit>
    void for_each_line(Visit visit) const {
      for (uint64_t line = 0; line < kPageLines; ++line) {
        if (!lines[line].records().empty())
          visit((number * kPageLines + line) * kLineBytes, lines[line]);
      }
    }
  };

  // In order of address. No worker may be running.
  [[nodiscard]] std::vector<Page> pages() const {
    std::vector<Page> all;
    for (const Shard& shard : shards_) {
      for (const auto& [number, lines] : shard.pages) all.push_back({number, lines});
    }
    std::ranges::sort(all, {}, &Page::number);
    return all;
  }
  template <typename Visit>
  void for_each_line(Visit visit) const {
    for (const Page& page : pages()) page.for_each_line(visit);
  }

 private:
  struct alignas(64) Shard {
    std::mutex mutex;
    std::map<uint64_t, Line*> pages;
  };

  [[gnu::noinline]] Line* page(uint64_t number, Arena& arena) {
    Shard& shard = shards_[number % shards_.size()];
    const std::lock_guard lock(shard.mutex);
    if (const auto known = shard.pages.find(number); known != shard.pages.end())
      return known->second;
    // In this order, so that running out of memory leaves no page without lines.
    auto* lines = reinterpret_cast<Line*>(arena.take(kPageBits + 1));
    std::uninitialized_value_construct_n(lines, kPageLines);
    return shard.pages[number] = lines;
  }

  std::array<Shard, 61> shards_;
};

// One block's shared memory. Nothing before its last full barrier matters, but for pending copies.
class SharedShadow {
 public:
  explicit SharedShadow(uint32_t bytes) : lines_(bytes / kLineBytes + 1) {}

  [[nodiscard]] Line& line_at(engine::Address address) {
    return lines_[(address & ((1U << engine::SharedVariable::kSpacingBits) - 1)) / kLineBytes];
  }
  // Call before the line gets a record.
  void touch(Line& line) {
    if (line.records().empty()) touched_.push_back(&line);
  }
  void forget_past() {
    std::erase_if(touched_, [](Line* line) { return !line->forget_past(); });
  }
  void clear() {
    for (Line* line : touched_) line->clear();
    touched_.clear();
  }

 private:
  std::vector<Line> lines_;
  std::vector<Line*> touched_;
};

}  // namespace wg::check
