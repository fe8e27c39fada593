// What the forwarder, inside a program on a real GPU, and Warpglass say to each other.
//
// Each of the program's threads has a socket of its own. When it makes a call that Warpglass wants,
// it sends a Caller and an Event, and then carries out Commands, answering each, until Finish. The
// call itself is made only on Proceed. Handles and errors are the driver's own.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "wire/box.h"
#include "wire/codec.h"
#include "wire/notes.h"

namespace wg::wire::forwarded {

// Holds the socket's name.
inline constexpr const char* kSocketVariable = "WARPGLASS_FORWARD";
// Holds the Interests, as a number.
inline constexpr const char* kInterestsVariable = "WARPGLASS_FORWARD_CALLS";
// The oldest driver that can describe a kernel's parameters.
inline constexpr int kOldestDriver = 12040;

// A call that nobody wants goes straight to the driver.
using Interests = uint32_t;
inline constexpr Interests kCodeAndMemory = 1;  // With launches of kernels and graphs, and End.
inline constexpr Interests kTransfers = 2;      // Copy and Fill.
inline constexpr Interests kOrder = 4;          // Every Order.
inline constexpr Interests kFailures = 8;
inline constexpr Interests kStacks = 16;
inline constexpr Interests kEverything = 31;
// Not an interest of its own: a function's later launches go straight to the driver, unless they
// have kMuchLarger times the threads.
inline constexpr Interests kOnlyFirstLaunches = 32;
inline constexpr double kMuchLarger = 4;
inline constexpr Interests kForDebugger = kCodeAndMemory | kTransfers;

// A CUstream. The null stream is always spelt as one of these two.
using Stream = uint64_t;
inline constexpr Stream kLegacyStream = 1;
inline constexpr Stream kPerThreadStream = 2;

struct Caller {
  std::string function;  // Without a version or a stream suffix: "cuMemcpyHtoDAsync".
  uint64_t context = 0;  // The current one, if any.
  int32_t device = 0;
  uint64_t thread = 0;
  uint64_t stack = 0;                   // Its number in the process, from 1. 0 for none.
  std::vector<DescribeCall> new_stack;  // The first time that this thread sends that number.
  // It was made before Warpglass was listening, and its results are filled in.
  bool is_past = false;
};

// ---- Events. Members marked "out" are set by the call.

struct Load {
  uint64_t image = 0;  // A number that is never used again.
  std::string owner;   // The file that holds the code, or else the one that made the call.
  bool is_in_file = false;
  bool is_library = false;  // The handle is a CUlibrary, and otherwise a CUmodule.
  Bytes replacement;        // If not empty, the driver is given this. PTX needs no final zero.
  uint64_t handle = 0;      // Out.
};

struct Unload {
  uint64_t image = 0;
};

enum class MemoryKind : uint8_t {
  Device,
  Managed,
  Pinned,
  Registered,     // Its address is given, not returned.
  StreamOrdered,  // From a pool.
  Mapped,         // By cuMemMap. Its address is given.
};

[[nodiscard]] constexpr bool ends_with_context(MemoryKind kind) {
  return kind != MemoryKind::StreamOrdered && kind != MemoryKind::Mapped;
}

struct Allocate {
  MemoryKind kind = MemoryKind::Device;
  // Out, if it has a pitch. Otherwise, unless the address is given, it may be raised.
  uint64_t size = 0;
  Stream stream = 0;
  uint32_t flags = 0;
  bool has_pitch = false;
  Address address = 0;  // Out. The program gets what this holds at Finish.
  // The stream is being captured, so the memory exists only while the graph has it.
  bool is_in_graph = false;
};

struct Free {
  MemoryKind kind = MemoryKind::Device;  // cuMemFree says Device, whatever it frees.
  Address address = 0;
  uint64_t size = 0;  // Only for Mapped, where the range may hold several.
  Stream stream = 0;
  bool is_in_graph = false;
};

// A CUDA array is at address 0.
struct Copy {
  Place to;
  Place from;
  Extent extent;
  Stream stream = 0;
  bool is_async = false;
  bool is_in_graph = false;
};

struct Fill {
  Place to;
  Extent extent;
  Stream stream = 0;
  bool is_async = false;
  bool is_in_graph = false;
};

struct Size3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;
};

struct Shape {
  Size3 grid;
  Size3 block;
  Size3 cluster;
  uint32_t dynamic_shared_bytes = 0;
  bool is_cooperative = false;
};

[[nodiscard]] inline double threads_of(const Shape& shape) {
  return 1.0 * shape.grid.x * shape.grid.y * shape.grid.z * shape.block.x * shape.block.y *
         shape.block.z;
}

// Its function, arguments and dynamic shared bytes may be changed.
struct Launch {
  uint64_t image = 0;     // 0 if the code's loading was not seen.
  std::string kernel;     // Mangled.
  uint64_t function = 0;  // A CUfunction or a CUkernel.
  Shape shape;
  Stream stream = 0;
  Bytes arguments;  // Laid out as the function's parameters say.
  // The stream is being captured: nothing runs now, and nothing may wait for it.
  bool is_in_graph = false;
};

// The kernel that a node of an executable graph has just been given. Proceed gives it the launch's
// function and arguments instead. It is told to those who want kOrder.
struct GraphKernel {
  uint64_t executable = 0;
  uint64_t node = 0;
  Launch launch;
};

// A call that orders work, or waits for it.
struct Order {
  enum class Kind : uint8_t {
    CreateStream,  // `stream` is out.
    DestroyStream,
    DestroyEvent,
    RecordEvent,
    WaitForEvent,  // The stream does.
    // The host waits, or asks and is told that all is done or CUDA_ERROR_NOT_READY.
    SyncStream,
    SyncEvent,
    SyncContext,
    HostFunction,
    LaunchGraph,
    ResetGraph,    // The executable graph is new, updated or destroyed, and no GraphKernel holds.
    Signal,        // The stream writes or waits for a value: at `handle`, or with 0, anywhere.
    UnseenLaunch,  // Through a call that gives no Launch.
    UnseenWrite,   // Device memory is, or may be, written by what is no Copy, Fill or Launch.
    End,           // Of a context, with all that it holds.
  };
  // End's flag for a release of a primary context. The call clears it if that was the last.
  static constexpr uint32_t kMayLast = 1;
  // ResetGraph's flag: a GraphKernel is to come for each kernel that the graph can run.
  static constexpr uint32_t kIsWhole = 1;

  Kind kind = Kind::SyncContext;
  Stream stream = 0;
  uint64_t handle = 0;  // The event, graph or context, or the memory that is being shared.
  uint32_t flags = 0;
  bool is_in_graph = false;
};

// Any call that has failed. One of those above is told this way too, after its own event.
struct Failure {
  Error error = 0;
  std::vector<uint64_t> arguments;  // The first few, as numbers.
};

// The program has called exit, or returned from main.
struct Exit {
  int32_t status = 0;
  std::vector<Address> held;  // Pointers into allocations that its global variables hold.
};

// Host code has touched a page under a Guard, which is now open to such accesses.
struct HostAccess {
  Address address = 0;
  bool is_write = false;
};

using Event = std::variant<Load, Unload, Allocate, Free, Copy, Fill, Launch, Order, Failure, Exit,
                           HostAccess, GraphKernel>;

// ---- Commands. Each but Finish gets an Answer.

struct Answer {
  Error error = 0;
  std::vector<Bytes> outputs;
};

// Makes the program's call as the encoded event says. The output is that event, with its results.
struct Proceed {
  Bytes event;
};

struct Finish {
  Error error = 0;        // For the program.
  Bytes event;            // If it has changed since Proceed.
  bool proceeds = false;  // The call is still to be made, and the program gets its result.
};

struct Argument {
  enum class Kind : uint8_t {
    Number,
    Input,   // A pointer to the bytes, with a zero after them.
    Output,  // A pointer to `number` bytes, which are an output of the Answer.
  };

  Kind kind = Kind::Number;
  uint64_t number = 0;
  Bytes bytes;
};

// Any function of the driver's, by its symbol.
struct Invoke {
  std::string symbol;
  std::vector<Argument> arguments;
};

// One of Warpglass's own kernels.
struct Start {
  uint64_t function = 0;
  Shape shape;
  Stream stream = 0;
  Bytes arguments;
};

// The image (see wire/images.h) that the program loaded.
struct GetImage {
  uint64_t image = 0;
};

// Of memory that the host can reach. It fails, rather than faults.
struct Peek {
  Address address = 0;
  uint64_t size = 0;
};

// Nothing is written until Commit, and then everything is, even if Warpglass has gone.
struct Stage {
  Address address = 0;
  Bytes bytes;
  Bytes before;  // Only for memory that the host can reach: bytes that equal these are left alone.
};

struct Commit {
  Stream stream = 0;
};

// Waits for all of the context's work, or for the stream's while any stream is being captured.
struct Drain {
  Stream stream = 0;
};

// What a kernel has printed.
struct Print {
  std::string for_stdout;
  std::string for_stderr;
};

// Lets gdb read the symbols of code that is new to it.
struct Announce {};

// Protects whole pages of pinned memory from the host's code, or opens them again.
struct Guard {
  enum class Level : uint8_t { Open, ReadOnly, Closed };

  Address address = 0;
  uint64_t size = 0;
  Level level = Level::Open;
};

using Command = std::variant<Proceed, Finish, Invoke, Start, GetImage, Peek, Stage, Commit, Drain,
                             Print, Announce, Guard>;

}  // namespace wg::wire::forwarded
