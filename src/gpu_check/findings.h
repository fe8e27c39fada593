// Turns what twins have recorded into findings, in the words of the software GPU's checkers.
#pragma once

#include <map>

#include "check/marks/origins.h"
#include "gpu_check/twins.h"

namespace wg::gpu_check {

// A launch whose records may yet come.
struct OpenLaunch {
  std::shared_ptr<const LoadedTwin> twin;  // Null if only the second look has checked it.
  wire::forwarded::Shape shape;
  Operation operation;
  std::vector<report::Finding> second_look;
};

struct Counted {
  instrument::Record record;
  uint64_t count = 1;
};

class Findings {
 public:
  Findings(Stage& stage, Objects& objects) : stage_(stage), objects_(objects) {}

  void add(forward::Call& call, const OpenLaunch& launch, std::vector<Counted> records);

  // Whether a kernel has stored a result that it computed from undefined values.
  [[nodiscard]] bool has_spills() const { return has_spills_; }
  // The marks of bytes that a copy has taken to the host, from `address` on.
  void check_arrival(std::span<const std::byte> marks, Address address,
                     const device::Operation& copy);
  [[nodiscard]] bool has_strays() const { return has_strays_; }
  // Whether a finding says why the context has failed.
  [[nodiscard]] bool explains_failure() const { return explains_failure_; }

 private:
  class OfLaunch;

  // What a mark stands for.
  struct Origin {
    check::Source source;
    bool is_scratch = false;  // A library means to have it.
    uint64_t use = 0;         // It is reported only where it first matters.
  };

  [[nodiscard]] Origin* origin_of(uint64_t mark);

  Stage& stage_;
  Objects& objects_;
  std::map<std::pair<check::Site, Address>, Origin> origins_;
  std::map<uint8_t, Origin*> by_mark_;
  bool has_spills_ = false;
  bool has_strays_ = false;
  bool explains_failure_ = false;
};

}  // namespace wg::gpu_check
