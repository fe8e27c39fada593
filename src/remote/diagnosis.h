// Finds out why a host, or one port of it, cannot be reached.
//
// It contacts that port and the host's ssh, and nothing else. A failed connection alone says
// little: a firewall's rejection looks like a missing route or a closed port. So ssh's port is the
// control, and the host itself is asked what listens there.
#pragma once

#include <string>
#include <string_view>

#include "remote/checkup.h"

namespace wg::remote {

// What is said to an open port, and what `warpglass serve` replies.
struct Handshake {
  std::string_view question;
  std::string_view answer;
};

inline constexpr std::string_view kSshScheme = "ssh://";

// `target` is [USER@]HOST[:PORT], or a URL of ssh's. Throws InputError if it is malformed.
void diagnose_host(const std::string& target, const Handshake& handshake, Checkup& checkup);

}  // namespace wg::remote
