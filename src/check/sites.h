// Small numbers for places in kernels, each with the calls that led there.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <shared_mutex>
#include <tuple>
#include <vector>

#include "engine/fault.h"

namespace wg::check {

enum class Site : uint32_t { None };

// Instructions of one source line share a site if they are of the same kind.
// A site lasts as long as its process. Thread-safe.
class Sites {
 public:
  // Calls deeper than this are left out, so that recursion makes few sites.
  static constexpr uint32_t kMostCallers = 24;

  [[nodiscard]] Site intern(Site caller, engine::CodePlace place);
  [[nodiscard]] std::vector<engine::CodePlace> stack(Site site) const;  // Innermost first.

 private:
  struct Entry {
    Site caller = Site::None;
    engine::CodePlace place;
  };

  // The last three are a file, a line in it, and where that was inlined.
  using Key = std::tuple<Site, const ir::Function*, ir::Opcode, ir::Combine, std::string_view,
                         uint32_t, ir::LocationId>;

  mutable std::shared_mutex mutex_;
  std::deque<Entry> entries_;
  std::map<Key, Site> known_;
};

}  // namespace wg::check
