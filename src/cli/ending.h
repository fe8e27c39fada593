// How warpglass speaks to the user, and how it ends.
#pragma once

#include <functional>
#include <string_view>

namespace wg::cli {

// The exit status when Warpglass itself could not do its job, as for `env` and `timeout`.
inline constexpr int kOwnFailure = 125;

// Thrown to clean up on the way to die_by().
struct Killed {
  int signal = 0;
};

// Writes one message to stderr. All but reports, which name their own kind, get our name in front.
void tell_user(std::string_view message);

// Has a limit on files' size give errors, not a signal, and has any thread that runs out of memory
// end this process with a message and kOwnFailure. Programs that we start inherit neither.
void explain_sudden_ends();

// Runs all of a process's work, and turns what it throws into a message and an exit status.
[[nodiscard]] int status_of_main(const std::function<int()>& work);

// Ends this process by the signal, so that its parent sees what it would have seen of the program.
[[noreturn]] void die_by(int signal);

}  // namespace wg::cli
