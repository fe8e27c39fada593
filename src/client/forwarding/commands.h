// What Warpglass has a thread of the program's do while that waits in a call.
#pragma once

#include <vector>

#include "client/forwarding/entry.h"

namespace wg::client::forwarding {

// One for each call.
class Commands {
 public:
  static fwd::Answer carry_out(fwd::Invoke invoke);
  static fwd::Answer carry_out(const fwd::Start& start);
  static fwd::Answer carry_out(fwd::GetImage request);
  static fwd::Answer carry_out(fwd::Peek peek);
  static fwd::Answer carry_out(fwd::Drain drain);
  static fwd::Answer carry_out(const fwd::Print& print);
  static fwd::Answer carry_out(fwd::Announce announce);
  static fwd::Answer carry_out(const fwd::Guard& pages);
  fwd::Answer carry_out(fwd::Stage stage);
  fwd::Answer carry_out(fwd::Commit commit);

 private:
  std::vector<fwd::Stage> staged_;
};

}  // namespace wg::client::forwarding
