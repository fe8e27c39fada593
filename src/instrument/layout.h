// The device memory through which an instrumented kernel and the host talk.
#pragma once

#include <cstdint>

namespace wg::instrument {

using Address = uint64_t;

// ---- What the kernel is told.

// One object, as an access is checked against it. A freed one ends where it begins.
struct Bounds {
  Address begin = 0;
  Address end = 0;
  uint64_t to_marks = 0;  // Added to an address, it gives that byte's mark. 0 if it has none.
};

// The last parameter of a twin. Bounds follow it, one for each of Twin::pointers.
struct LaunchHeader {
  Address station = 0;
  Address table = 0;
  Address locks = 0;  // A word for each slot, zero while it is free.
  Address slots = 0;
  uint64_t slot_bytes = 0;
  uint32_t slot_count = 0;  // No fewer than the blocks that can run at once.
  uint32_t launch = 0;      // It comes back in records.
};

// Every object of the process, for pointers that the kernel finds for itself. Entries follow it in
// order of address.
struct TableHeader {
  uint64_t count = 0;
  uint64_t allows_strangers = 0;  // An address in none of them may be good all the same.
  uint64_t unused[2] = {};
};

struct TableEntry {
  Bounds bounds;
  Address reach = 0;  // Addresses from bounds.begin up to here belong to no other object.
};

// No memory of any kind lies below this.
inline constexpr Address kLeastAddress = 0x40'0000;

// ---- Marks: a byte for each byte of memory, and a word for each register.

inline constexpr uint8_t kDefined = 0;
inline constexpr uint8_t kUnwritten = 1;    // And never loaded. Other marks name the first load.
inline constexpr uint8_t kComputed = 0x80;  // A flag: the value has been more than copied.

// Sites share these few numbers, so the host goes by the latest Event::Unwritten that has one.
[[nodiscard]] constexpr uint8_t mark_of(uint32_t first_mark, uint32_t site) {
  return 2 + (first_mark + site) % (kComputed - 2);
}

// ---- What the kernel tells.

// In shared memory, `address` is a position: see Twin::Shared. In local memory it is an offset.
enum class Event : uint8_t {
  // Of a bad address. For a shared or local variable, `address` is the distance from its start.
  // `detail` is the start of the object that was meant, or 0, or a shared variable's index plus 1.
  Stray,
  Unwritten,  // A load found bytes that were never written, or a shuffle found no lane.
  Branch,     // An undefined value decided one. `detail` is its mark.
  Index,      // The same for an address.
  Spill,      // A result computed from one was stored in global memory. `detail` is its mark.
  Race,       // `detail` is the other access's Cell.
  Harmless,   // The same, between writes of one value.
  // At a barrier, `detail` is another thread's site, below its callers. At a warp-wide call,
  // `address` is the mask, and `detail` the lanes that gave another, with the first of those above.
  // An assert or a trap has neither.
  Misuse,
};
inline constexpr uint32_t kEvents = 8;

// Each site has a counter for each event, in device memory. The first to raise one from zero also
// writes a record into a ring in the host's memory, which outlasts a failed kernel.
struct Record {
  uint32_t number = 0;  // From 1. It is written last.
  uint32_t counter = 0;
  uint32_t launch = 0;
  uint32_t thread = 0;
  uint64_t block = 0;
  uint64_t callers = 0;  // Four sites of 16 bits, the innermost lowest. Site 0 is none.
  Address address = 0;
  uint64_t detail = 0;
  uint64_t unused[2] = {};

  [[nodiscard]] uint32_t site() const { return counter / kEvents; }
  [[nodiscard]] Event event() const { return static_cast<Event>(counter % kEvents); }
};
inline constexpr uint32_t kRingRecords = 4096;
inline constexpr uint32_t kSiteBits = 16;

// Each twin has one. The counters lie over it, in the place of those of site 0.
struct Station {
  Address ring = 0;
  Address ring_head = 0;  // A word that counts the ring's records.
};
static_assert(sizeof(Station) <= kEvents * sizeof(uint32_t));

// The last write, or the last read, of some bytes of shared memory.
struct Cell {
  static constexpr uint32_t kEpochShift = 11;
  static constexpr uint32_t kSiteShift = 18;
  // Accesses in epochs from here on are not compared, so the count can stop.
  static constexpr uint32_t kLastEpoch = (1U << 21) - 8;
  static constexpr uint32_t kPendingEpoch = (1U << 21) - 1;          // Of an asynchronous copy.
  static constexpr uint32_t kLastWarpTime = (1U << kSiteShift) - 1;  // Nor are those at this.

  uint32_t stamp = 0;  // The block's barriers so far, the thread, and whether it was atomic.
  uint32_t place = 0;  // The site, and the thread's time in its warp or its group of copies.

  [[nodiscard]] uint32_t thread() const { return stamp >> 1 & 1023; }
  [[nodiscard]] uint32_t site() const { return place >> kSiteShift; }
  [[nodiscard]] bool is_pending() const { return stamp >> kEpochShift == kPendingEpoch; }
};

// A running block has a slot of device memory for its shadows. It starts with these.
struct Slot {
  static constexpr uint32_t kLock = 0;       // The address of its lock.
  static constexpr uint32_t kBarriers = 16;  // Where a thread last waited, in even and odd epochs.
  static constexpr uint32_t kThreads = 32;   // Then marks, cells of writes and cells of reads.
  // Each thread's stamp, time in its warp, and groups of copies committed and waited for.
  static constexpr uint32_t kThreadBytes = 16;
  static constexpr uint32_t kWaitedFor = 12;
};

}  // namespace wg::instrument
