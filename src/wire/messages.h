// What a client and the device say to each other.
//
// All of a client's threads write their requests to one socket, so the device sees them in an order
// that agrees with happens-before. A request with a ticket gets one reply, an Outcome and then (if
// there is no error) its Reply; replies come in any order. One with no ticket gets none. Flags,
// attributes and limits keep CUDA's numbers, which the runtime and the driver API share.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "wire/box.h"
#include "wire/codec.h"
#include "wire/devices.h"
#include "wire/graph_requests.h"
#include "wire/images.h"
#include "wire/mirroring.h"
#include "wire/notes.h"
#include "wire/refusal.h"
#include "wire/tensor_maps.h"
#include "wire/textures.h"
#include "wire/virtual_memory.h"

namespace wg::wire {

// What kernels have written since the last synchronisation.
struct Output {
  std::string for_stdout;
  std::string for_stderr;
};

struct Outcome {
  Error error = 0;
  Error sticky = 0;  // What every later call that needs the device gives.
  Output output;
  Grounds grounds{Grounds::Kind::Told};
  // Only under a checker: the host has waited for all the work that it has issued.
  bool is_all_waited_for = false;
};

// ---- The device

struct DeviceDescription {
  std::string name;
  uint64_t total_memory = 0;
  std::vector<int32_t> attributes;  // By cudaDeviceAttr.
  // No pointer of the host's own is in this range.
  Address addresses_begin = 0;
  Address addresses_end = 0;
  std::vector<int32_t> ids;  // Of each device that the process sees, its number in the run.
};

// Comes once, and only AddModule may come before it: those modules choose the architecture.
struct Hello {
  bool sees_all = true;
  std::string visible_devices;  // Otherwise: CUDA_VISIBLE_DEVICES.
  uint32_t architecture = 0;    // Of a real GPU that is mirrored. The nearest is taken.
  using Reply = DeviceDescription;
};

// Warpglass cannot do what the program needs. The user is told, and the run fails.
struct Complain {
  std::string text;
  using Reply = Nothing;
};

// Those below 0x100 are cudaLimit's.
enum class Setting : uint32_t { DeviceFlags = 0x100, CacheConfig, SharedBankSize, CurrentPool };

struct GetSetting {
  Setting setting{};
  using Reply = uint64_t;
};

struct SetSetting {
  Setting setting{};
  uint64_t value = 0;
  using Reply = Nothing;
};

struct Reset {
  using Reply = Nothing;
};

// ---- Memory

enum class MemoryKind : uint8_t { Device, Pinned, Managed, Registered };

// A part of the store (see Descriptors) that the client maps at the device's own address for it.
struct Mapping {
  Address address = 0;
  uint64_t size = 0;
  uint64_t offset = 0;
};

struct Allocation {
  Address address = 0;
  uint64_t size = 0;
  MemoryKind kind = MemoryKind::Device;
  uint32_t flags = 0;
  Mapping mapping;  // For Pinned and Managed. Several allocations may share one.
  int32_t device = 0;
  bool is_imported = false;  // It is another process's.
};

[[nodiscard]] inline bool is_between_devices(const Allocation& from, const Allocation& to) {
  return from.kind == MemoryKind::Device && to.kind == MemoryKind::Device &&
         from.device != to.device;
}

struct Allocate {
  MemoryKind kind = MemoryKind::Device;
  uint64_t size = 0;
  uint32_t flags = 0;
  using Reply = Allocation;
};

struct AllocateFromPool {
  Handle pool = 0;  // 0 for the current one.
  Handle stream = 0;
  uint64_t size = 0;
  using Reply = Allocation;
};

// The client then moves these pages into the file of host pages.
struct RegisterHost {
  Address address = 0;
  uint64_t size = 0;
  uint32_t flags = 0;
  using Reply = Allocation;
};

// Waits for all work first. Device and Managed stand for each other.
struct Free {
  Address address = 0;
  MemoryKind kind = MemoryKind::Device;
  using Reply = Nothing;
};

struct FreeInOrder {
  Address address = 0;
  Handle stream = 0;
  using Reply = Nothing;
};

struct FoundAllocation {
  Allocation allocation;  // Of size 0 if there is none.
  bool is_variable = false;
  Handle pool = 0;
};

struct FindAllocation {
  Address address = 0;
  using Reply = FoundAllocation;
};

struct GetFreeMemory {
  using Reply = uint64_t;
};

struct Copy {
  Handle stream = 0;
  Place to;
  Place from;
  Extent extent;
  using Reply = Nothing;
};

struct Fill {
  Handle stream = 0;
  Place to;
  Extent extent;
  uint32_t value = 0;
  uint8_t value_bytes = 1;  // 1, 2 or 4. Each row holds a whole number of values.
  using Reply = Nothing;
};

struct Write {
  Handle stream = 0;
  Place to;
  Extent extent;
  Bytes bytes;  // Packed.
  Place from;   // Where the client took them.
  using Reply = Nothing;
};

struct Loan {
  uint64_t task = 0;
  uint64_t offset = 0;  // In the store, for Device memory.
};

// For a copy to or from pageable memory, which only the client can reach. The reply comes when the
// stream has got this far, and the stream then waits for Resume.
struct Borrow {
  Handle stream = 0;
  Place place;
  Extent extent;
  Place pageable;
  bool is_inward = false;  // From `pageable` to `place`.
  // CUDA promises that the copy is over when the call returns.
  bool is_synchronous = true;
  using Reply = Loan;
};

// What a program may say of managed memory. A value is a device's number, -1 for the host, or
// kNoHint.
// Each further device has its own UsedByDevice, after that one.
enum class Hint : uint8_t { ReadMostly, Preferred, UsedByHost, Prefetched, UsedByDevice };
inline constexpr int32_t kNoHint = -2;

struct SetHint {
  Address address = 0;
  uint64_t size = 0;
  Hint hint{};
  int32_t value = kNoHint;
  using Reply = Nothing;
};

// kNoHint unless all the pages agree.
struct GetHint {
  Address address = 0;
  uint64_t size = 0;
  Hint hint{};
  using Reply = int32_t;
};

struct CreatePool {
  uint64_t max_size = 0;  // 0 for no limit.
  bool is_shareable = false;
  using Reply = Handle;
};

struct DestroyPool {
  Handle pool = 0;
  using Reply = Nothing;
};

struct GetPoolAttribute {
  Handle pool = 0;
  uint32_t attribute = 0;
  using Reply = uint64_t;
};

struct SetPoolAttribute {
  Handle pool = 0;
  uint32_t attribute = 0;
  uint64_t value = 0;
  using Reply = Nothing;
};

// ---- Modules and kernels

// The client chooses the id. Nothing is read until a kernel or variable is asked for.
struct AddModule {
  uint64_t id = 0;
  std::string owner;  // The program or library, for messages.
  std::vector<Bytes> containers;
  using Reply = Nothing;
};

struct GetVariable {
  uint64_t module = 0;
  std::string name;
  using Reply = Allocation;
};

struct Parameter {
  uint32_t offset = 0;
  uint32_t size = 0;
};

struct KernelSignature {
  Handle kernel = 0;
  uint32_t argument_bytes = 0;
  std::vector<Parameter> parameters;
};

struct GetKernel {
  uint64_t module = 0;
  std::string name;
  using Reply = KernelSignature;
};

// cudaFuncAttributes' fields for clusters.
struct ClusterAttributes {
  int32_t must_be_set = 0;
  int32_t width = 0;  // These three are 0 unless the kernel requires a size.
  int32_t height = 0;
  int32_t depth = 0;
  int32_t allows_large = 0;
  int32_t policy = 0;
};

struct KernelAttributes {
  uint32_t shared_bytes = 0;
  uint32_t constant_bytes = 0;
  uint32_t local_bytes = 0;
  int32_t max_threads = 0;
  int32_t registers = 0;
  int32_t ptx_architecture = 0;
  int32_t max_dynamic_shared_bytes = 0;
  int32_t shared_carveout = 0;
  ClusterAttributes cluster;
};

struct GetKernelAttributes {
  Handle kernel = 0;
  using Reply = KernelAttributes;
};

struct SetKernelAttribute {
  Handle kernel = 0;
  uint32_t attribute = 0;
  int32_t value = 0;
  using Reply = Nothing;
};

// How many blocks fit on one multiprocessor.
struct GetOccupancy {
  Handle kernel = 0;
  int32_t threads = 0;
  uint64_t dynamic_shared_bytes = 0;
  using Reply = int32_t;
};

// The most dynamic shared memory with which this many blocks fit on one multiprocessor.
struct GetSharedHeadroom {
  Handle kernel = 0;
  int32_t threads = 0;
  int32_t blocks = 0;
  using Reply = uint64_t;
};

struct Size3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  bool operator==(const Size3&) const = default;
};

// The reply says whether the launch was accepted, and does not wait for it to run.
struct Launch {
  Handle kernel = 0;
  Handle stream = 0;
  Size3 grid;
  Size3 block;
  uint64_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  Bytes arguments;
  Size3 cluster{0, 0, 0};     // As the launch's attribute gives it; all 0 if there is none.
  bool starts_early = false;  // It may start before the kernel ahead of it has ended.
  using Reply = Size3;        // What each side of such a launch's grid has to be a multiple of.
};

// How many of the launch's clusters the device holds at once, or how large they could be.
struct GetClusterOccupancy {
  Launch launch;
  bool seeks_size = false;
  using Reply = int32_t;
};

// Refused if the launch would be. Nothing runs.
struct CheckLaunch {
  Launch launch;
  using Reply = Size3;
};

// ---- Streams and events

inline constexpr const char* kNoSuchStream = "the stream has been destroyed, or was never created";
inline constexpr const char* kNoSuchEvent = "the event has been destroyed, or was never created";

inline constexpr int32_t kLeastPriority = 0;
inline constexpr int32_t kGreatestPriority = -5;

struct CreateStream {
  bool blocking = true;  // It keeps order with the legacy stream.
  int32_t priority = kLeastPriority;
  using Reply = Handle;
};

struct SetStreamPriority {
  Handle stream = 0;
  int32_t priority = kLeastPriority;
  using Reply = Nothing;
};

struct DestroyStream {
  Handle stream = 0;
  using Reply = Nothing;
};

struct CreateEvent {
  bool timed = true;
  bool is_interprocess = false;
  using Reply = Handle;
};

struct DestroyEvent {
  Handle event = 0;
  using Reply = Nothing;
};

struct RecordEvent {
  Handle event = 0;
  Handle stream = 0;
  using Reply = Nothing;
};

struct WaitEvent {
  Handle event = 0;
  Handle stream = 0;
  using Reply = Nothing;
};

struct WasRecorded {
  Handle event = 0;
  using Reply = bool;
};

// Work that does nothing, but takes its turn in the stream.
struct Mark {
  Handle stream = 0;
  using Reply = Nothing;
};

// In milliseconds.
struct GetElapsedTime {
  Handle start = 0;
  Handle end = 0;
  using Reply = float;
};

enum class Scope : uint8_t { Device, Stream, Event };

struct Synchronize {
  Scope scope = Scope::Device;
  Handle handle = 0;
  using Reply = Nothing;
};

// Whether Synchronize would return at once.
struct Query {
  Scope scope = Scope::Device;
  Handle handle = 0;
  using Reply = bool;
};

// When the stream gets this far the device sends a HostCallDue, and the stream waits for Resume.
struct AddHostCall {
  Handle stream = 0;
  uint64_t token = 0;
  using Reply = Nothing;
};

struct Resume {
  uint64_t task = 0;
  using Reply = Nothing;
};

// A stream's write of one word of memory, or its wait until the word compares so with the value.
struct UseValue {
  enum class Use : uint8_t { AtLeast, Equal, And, Nor, Write };  // As CUstreamWaitValue_flags.

  Handle stream = 0;
  Address address = 0;
  uint64_t value = 0;
  bool is_wide = false;  // The word has 8 bytes, and not 4.
  Use use = Use::Write;
  using Reply = Nothing;
};

// Waits while very much work is queued. A client sends it now and then.
struct Pace {
  using Reply = Nothing;
};

// Whether no kernel can go on without the host. A client asks at exit, and gets the last output.
struct Settle {
  using Reply = bool;
};

// From the Vulkan layer. The body is one of the messages in wire/shaders.h, and so is the reply.
struct ShaderRequest {
  Bytes body;
  using Reply = Bytes;
};

template <class Message, class... Those>
inline constexpr bool kIsOneOf = (std::is_same_v<Message, Those> || ...);

using Request = std::variant<
    ShaderRequest,                  //
    CreateTexture, DestroyTexture,  //
    Hello, Complain, GetSetting, SetSetting, Reset, Allocate, AllocateFromPool, RegisterHost, Free,
    FreeInOrder, FindAllocation, GetFreeMemory, Copy, Fill, Write, Borrow, SetHint, GetHint,
    CreatePool, DestroyPool, GetPoolAttribute, SetPoolAttribute, AddModule, GetVariable, GetKernel,
    GetKernelAttributes, SetKernelAttribute, GetOccupancy, GetSharedHeadroom, Launch, CreateStream,
    SetStreamPriority, DestroyStream, CreateEvent, DestroyEvent, RecordEvent, WaitEvent, Mark,
    GetElapsedTime, Synchronize, Query, AddHostCall, Resume, Pace, Settle, DescribeCall, CallFailed,
    Reaction, HostAccess, PoolNote, Unchecked, Exiting, CallTimed, RangeBegun, RangeEnded,
    SwitchProfiler, LoadImage, UnloadImage, BeginMirroring, Adopt, PlaceVariables, Abandon,
    SetPeerAccess, SetPoolAccess, GetPoolAccess, JoinStream, ExportMemory, OpenMemory, CloseMemory,
    ExportEvent, OpenEvent, ExportPool, OpenPool, GetClusterOccupancy, EncodeTensorMap,
    MoveTensorMap, CheckLaunch, WasRecorded, SetGraph, LaunchGraph, DropGraph, AfterGraph,
    ReserveGraphMemory, ReleaseGraphMemory, CheckGraphMemory, GraphFootprint, CreateCondition,
    DestroyCondition, ReserveAddresses, FreeAddresses, CreatePhysical, ReleasePhysical,
    RetainPhysical, DescribePhysical, ExportPhysical, OpenPhysical, MapPhysical, UnmapRange,
    SetRangeAccess, GetRangeAccess, UseValue>;

// ---- The side socket

// From the device. The other way go bare Addresses at which the host has faulted.
struct HostCallDue {
  uint64_t task = 0;
  uint64_t token = 0;
  Outcome outcome;
  uint64_t offset = 0;  // As a Loan's, for a graph's copy to or from pageable memory.
};

}  // namespace wg::wire
