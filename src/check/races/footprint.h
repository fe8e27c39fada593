// The global memory that one operation has touched, and how.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "check/races/shadow.h"
#include "check/sites.h"
#include "device/events.h"

namespace wg::check {

struct Range {
  engine::Address begin = 0;
  engine::Address end = 0;

  bool operator==(const Range&) const = default;
};

// Accesses of one manner, from one site of a kernel or else by the operation's host call.
struct Trail {
  Site site = Site::None;
  Manner manner;
  std::vector<Range> ranges;  // In order, and apart. Never empty.

  // Ranges come in order of their beginnings.
  void add(Range range);
  // The first bytes that both have.
  [[nodiscard]] std::optional<Range> shared_with(const Trail& other) const;
  bool operator==(const Trail&) const = default;
};

struct Footprint {
  enum class Actor : uint8_t { Kernel, Transfer, Host };

  Actor actor = Actor::Kernel;
  std::shared_ptr<const device::Operation> operation;
  std::vector<Trail> trails;

  // The rest is for kernels.
  std::string kernel;
  // What its blocks did before they waited for the kernel ahead, if it may overtake that one.
  std::vector<Trail> early_trails;
  bool has_released = false;
  bool has_polled = false;
  // It takes turns with other work through flags in memory, whose order is not followed.
  bool uses_flags = false;

  [[nodiscard]] size_t bytes() const;
};

[[nodiscard]] std::vector<Trail> trails_of(std::span<const GlobalShadow::Page> pages);
[[nodiscard]] Footprint footprint_of(const device::Transfer& transfer);

}  // namespace wg::check
