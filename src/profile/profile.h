// A profile as data. The software GPU and a real one fill it in, and every view is drawn from it.
//
// Tables refer to one another by index, so that an activity is small: there may be millions.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "profile/counts.h"

namespace wg::profile {

using Index = uint32_t;
inline constexpr Index kNone = UINT32_MAX;

struct Place {
  std::string file;  // Empty if it is not known.
  uint32_t line = 0;

  auto operator<=>(const Place&) const = default;
};

// A real GPU, or the one that the software GPU presents. Zero stands for what is not known.
struct Device {
  std::string name;
  uint32_t architecture = 0;  // 90 for sm_90.
  uint32_t multiprocessors = 0;
  uint32_t warps_per_multiprocessor = 0;
  double bytes_per_second = 0;  // These three are its peaks.
  double single_flops_per_second = 0;
  double double_flops_per_second = 0;

  bool operator==(const Device&) const = default;
};

struct Process {
  int pid = 0;
  std::string host;
  std::string command;
  std::optional<uint32_t> rank;  // Under MPI.
};

// A row of the timeline.
struct Track {
  enum class Kind : uint8_t { Thread, Stream };

  Kind kind = Kind::Thread;
  Index process = 0;
  uint64_t id = 0;       // The thread's or the stream's.
  Index device = kNone;  // These two are for a stream.
  uint32_t context = 0;
};

// One warp's request, to draw against sectors or banks.
struct Request {
  enum class Space : uint8_t { Global, Shared };
  enum class Kind : uint8_t { Load, Store, Atomic };

  Space space = Space::Global;
  Kind kind = Kind::Load;
  uint32_t size = 0;   // Of each lane's access.
  uint32_t lanes = 0;  // A bit for each active one.
  // From the start of the 128-byte line that holds the lowest address.
  std::array<uint64_t, 32> offsets{};
};

struct Line {
  // Code inlined from the toolkit's headers counts for the user's line that called it.
  Place place;
  Counts counts;
  std::vector<Request> requests;  // The most wasteful that was seen, for each space and kind.
};

// What a metric came to in single launches.
struct Spread {
  double least = 0;
  double most = 0;
  double sum = 0;
};

struct Kernel {
  std::string symbol;
  std::string name;  // Demangled, with its parameters.
  Place place;       // Where its code starts.

  // The launches that the rest sums over. On a real GPU, at most one.
  uint64_t counted_launches = 0;
  Counts counts;
  std::vector<Line> lines;                // In order of place.
  std::map<std::string, Spread> metrics;  // By nvprof's names.
};

struct Occupancy {
  enum class Limiter : uint8_t { Warps, Blocks, Registers, SharedMemory };

  uint32_t blocks = 0;  // That one multiprocessor holds at once.
  uint32_t warps = 0;
  Limiter limiter = Limiter::Warps;
};

// A way in which a kernel was launched. Equal ones are one entry.
struct Shape {
  Index kernel = 0;
  Index device = 0;
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  std::optional<uint32_t> registers;  // Nothing if the program has no cubin for the device.
  uint32_t static_shared = 0;
  uint32_t dynamic_shared = 0;
  std::optional<Occupancy> occupancy;
  // Its part of the kernel's, since a warm-up and a real launch differ in the work of a warp.
  uint64_t counted_launches = 0;
  uint64_t instructions = 0;
};

struct Activity {
  // The first four are on streams, and the others on threads. A Graph spans its nodes' activities,
  // a Call is one of CUDA's API, and a Range is NVTX's.
  enum class Kind : uint8_t { Kernel, Copy, Fill, Graph, Call, Range };
  enum class Memory : uint8_t { None, Pageable, Pinned, Device, Managed, Array };

  uint64_t start = 0;  // In nanoseconds from Profile::start.
  uint64_t duration = 0;
  uint64_t bytes = 0;
  Index track = 0;
  // In Profile::shapes for a kernel. Otherwise in Profile::names: "cudaMalloc", a range's text, or
  // nvprof's "[CUDA memcpy HtoD]" and "[CUDA memset]".
  Index subject = 0;
  // In Profile::places: the program's line that made a call, if it is known.
  Index place = kNone;
  // A call shares it with the work that it queued, within one process. Zero for none.
  uint32_t correlation = 0;
  Kind kind = Kind::Kernel;
  Memory from = Memory::None;
  Memory to = Memory::None;
};

struct Profile {
  // Whose times these are. The software GPU's say nothing of a real one's, and every view says so.
  enum class Clock : uint8_t { Software, Gpu };

  Clock clock = Clock::Software;
  std::string command;
  uint64_t start = 0;  // In nanoseconds from the Unix epoch.

  std::vector<Device> devices;
  std::vector<Process> processes;
  std::vector<Track> tracks;
  std::vector<std::string> names;
  std::vector<Place> places;
  std::vector<Kernel> kernels;
  std::vector<Shape> shapes;
  std::deque<Activity> activities;  // In order of start.

  std::map<std::string, std::string> sources;  // The text of each file that has lines, by name.
  std::set<std::string> incomplete;            // Why something is missing, for people.
};

}  // namespace wg::profile
