// An error in the user's program, as data. Every form of report is drawn from this record.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wg::report {

// X(enumerator, name). The names are stable: scripts and suppressions use them.
#define WG_FINDING_KINDS(X)         \
  X(OutOfBounds, "out-of-bounds")   \
  X(Misaligned, "misaligned")       \
  X(UseAfterFree, "use-after-free") \
  X(InvalidFree, "invalid-free")    \
  X(HostPointer, "host-pointer")    \
  X(Leak, "leak")                   \
  X(Uninitialized, "uninitialized") \
  X(Race, "race")                   \
  X(Barrier, "barrier")             \
  X(Hang, "hang")                   \
  X(Api, "api")                     \
  X(Assert, "assert")               \
  X(Nan, "nan")

enum class Kind : uint8_t {
#define WG_ENUMERATOR(id, name) id,
  WG_FINDING_KINDS(WG_ENUMERATOR)
#undef WG_ENUMERATOR
};

enum class Severity : uint8_t { Warning, Error };

// What a place has to do with a finding.
enum class Role : uint8_t {
  // clang-format off
  Read, Write, Atomic,  // An access, by a kernel, a copy or the host.
  Use,                  // Where an undefined value mattered.
  Load,                 // The first load of unwritten bytes.
  Origin,               // Where a bad value or object came from.
  Barrier, Wait,        // A barrier or warp-wide instruction, and where somebody is stuck.
  Instruction,          // Any other place in a kernel.
  Call,                 // A call of CUDA's API.
  Allocation, Free, Launch,
  // clang-format on
};

struct Frame {
  std::string function;  // As the programmer wrote it, with no result type or parameters.
  std::string file;
  uint32_t line = 0;   // 0 if it is not known.
  std::string source;  // The line's text. Checkers leave it empty.

  bool operator==(const Frame&) const = default;
};

struct Thread {
  std::array<uint32_t, 3> block{};
  std::array<uint32_t, 3> thread{};
  std::string invocation;  // What a shader's thread stands for: "pixel (3,4) of ...".
};

struct Place {
  Role role = Role::Instruction;
  // What happened there, such as "write" or "cudaMemcpyAsync". The thread is added to it in print.
  std::string what;
  std::vector<Frame> frames;     // Innermost first, with inlined calls. It may be empty.
  std::optional<Thread> thread;  // Only in a kernel.
  bool on_host = false;
};

// The memory that a finding is about.
struct Memory {
  std::string space;   // "global", "shared", "local", "constant" or "host".
  std::string object;  // For people: "shared `tile`".
  uint64_t address = 0;
  uint64_t size = 0;  // Of the access; for a leak, of all that leaked.
};

// The element of an array that a finding is about. A stray one lies outside the array.
struct Element {
  int64_t index = 0;
  uint64_t length = 0;
};

// Findings of one kind and severity with the same frames in their places, leaving out those of the
// roles Allocation and Launch where there are others, have one cause. They are shown once, and
// their counts are added.
struct Finding {
  Kind kind = Kind::Api;
  Severity severity = Severity::Error;
  std::string message;        // One line: what happened, to which object. No full stop.
  std::vector<Place> places;  // The one to look at first comes first.
  std::vector<std::string> notes;
  std::string help;  // The likely fix.
  uint64_t count = 1;

  std::string kernel;  // Mangled. Empty if no kernel is involved.
  std::optional<Memory> memory;
  std::string api_function;  // For a call that failed: "cudaMemcpy",
  std::string api_error;     // and "cudaErrorInvalidValue".
  std::optional<Element> element;
};

// The names in reports, in the enumerators' order.
inline constexpr std::array kKindNames = {
#define WG_NAME(id, name) std::string_view(name),
    WG_FINDING_KINDS(WG_NAME)
#undef WG_NAME
};
inline constexpr std::array<std::string_view, 2> kSeverityNames = {"warning", "error"};
inline constexpr std::array<std::string_view, 13> kRoleNames = {
    "read", "write",       "atomic", "use",        "load", "origin", "barrier",
    "wait", "instruction", "call",   "allocation", "free", "launch"};

[[nodiscard]] std::string_view name_of(Kind kind);
[[nodiscard]] std::string_view name_of(Severity severity);
[[nodiscard]] std::string_view name_of(Role role);

// The places that tell its cause from others.
[[nodiscard]] std::vector<const Place*> telling_places(const Finding& finding);
// Equal for findings of one cause, in whatever order their places come.
[[nodiscard]] std::string cause_of(const Finding& finding);

}  // namespace wg::report
