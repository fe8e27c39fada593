// Has the program's pinned pages guarded while work that it has not waited for may use them.
#pragma once

#include <vector>

#include "gpu_check/objects.h"

namespace wg::gpu_check {

class HostWatch {
 public:
  HostWatch(Stage& stage, const Objects& objects);

  // Only whole pages, which nothing else can lie in.
  void guard(forward::Driver& driver, const Operation& operation, Address address, uint64_t size,
             bool is_written);
  // Opens the pages of work that the host has waited for.
  void update(forward::Driver& driver);
  // While Warpglass itself reads them.
  void open_during(forward::Driver& driver, const std::function<void()>& work);

 private:
  struct Guarded {
    Operation operation;
    wire::forwarded::Guard pages;
  };

  void open(forward::Driver& driver, wire::forwarded::Guard pages);
  void close_all(forward::Driver& driver);

  Stage& stage_;
  const Objects& objects_;
  bool is_on_;
  std::vector<Guarded> guarded_;
};

}  // namespace wg::gpu_check
