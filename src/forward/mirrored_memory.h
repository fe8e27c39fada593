// The software GPU's copy of a process's memory on the real GPU.
//
// Each allocation is an object at its true address. Its pieces are fetched when they are first
// touched, and each keeps a second copy as it came, from which its changes are told.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "device/observer.h"
#include "device/on_demand.h"
#include "forward/hooks.h"
#include "forward/side_door.h"
#include "forward/software_link.h"

namespace wg::forward {

struct Piece {
  Address address = 0;
  wire::Bytes bytes;
};

// An object, and those of its pieces that have been fetched, as they came.
struct FetchedObject {
  wire::Adopt object;
  std::vector<Piece> pieces;
};

// Methods that take a Call or a Driver are for a hook's thread; the others are for any.
class MirroredMemory {
 public:
  // `has_side_door`: a debugger may hold the program still.
  MirroredMemory(SoftwareLink& link, std::shared_ptr<device::Process> software, bool has_side_door);
  ~MirroredMemory();

  // Makes the objects those that the process has now.
  void follow(Call& call);
  // False if the software GPU cannot have it there. One that `stays_here` is never fetched.
  [[nodiscard]] bool add_variable(wire::Adopt variable, bool stays_here);
  // Before the device frees it.
  void remove_variable(Address address);

  // From now on pieces come through the program's thread. All that is known is forgotten.
  void begin_launch(Driver& driver, Stream stream);
  // The program may be held still from now on.
  void stop_asking_program();
  // If the changes have not been written back, they are forgotten.
  void end_launch(bool is_written_back);

  // Fetches the objects that these words point into, and those that their words point into, and so
  // on. False if that takes more than the budget; it then passes over those that can come later.
  bool fetch_reachable(std::span<const std::byte> arguments, const std::vector<Address>& variables,
                       uint64_t budget);
  // Fetches the rest of each object of at most that size of which anything has been.
  void complete_small_objects(uint64_t most_bytes);
  // Why a piece that was touched could not be fetched, and read as zeros. Empty if all is well.
  [[nodiscard]] std::string why_spoilt();
  // With the objects that the arguments point into, even if nothing of them has been fetched.
  [[nodiscard]] std::vector<FetchedObject> fetched(std::span<const std::byte> arguments);
  // Calls back with each run of bytes that holds changes, ready to be staged.
  void for_each_change(const std::function<void(wire::forwarded::Stage)>& visit);

  // ---- For a debugger, outside a launch.
  [[nodiscard]] bool holds(Address address);
  // The GPU has been given work that may change its memory.
  void distrust();
  // Why the bytes cannot be had, or empty if they have been fetched.
  [[nodiscard]] std::string fetch_for_debugger(Address address, uint64_t size, bool is_write);
  // The program is about to run. False if the debugger's changes could not be written.
  [[nodiscard]] bool leave_stop();

 private:
  struct Object {
    wire::Adopt facts;
    uint64_t serial = 0;
    bool is_in_host_memory = false;
    std::optional<SideDoor::Key> key;
    uint64_t store_offset = 0;
    std::byte* data = nullptr;  // Null if the software GPU has no room for it.
    uint64_t piece_bytes = 0;
    std::map<Address, wire::Bytes> pieces;
    std::unique_ptr<device::OnDemand> pages;  // Null if it is never fetched.
    bool is_wide_open = false;                // After a fetch has failed.
  };

  bool adopt(std::unique_ptr<Object> object, bool stays_here);
  [[nodiscard]] std::unique_ptr<Object> take(Address address);
  // These need the lock.
  [[nodiscard]] Object* object_at(Address address);
  [[nodiscard]] std::vector<Object*> pointed_into(std::span<const std::byte> words);
  bool read_real(const Object& object, Address address, std::span<std::byte> into);
  bool fetch(Object& object, Address address, uint64_t size);
  void on_touch(Object& object, uint64_t offset);
  void forget(Object& object);
  void visit_changes(Object& object, const std::function<void(wire::forwarded::Stage)>& visit);
  void accept_changes(Object& object);

  SoftwareLink& link_;
  const std::shared_ptr<device::Process> software_;
  const bool has_side_door_;

  std::mutex mutex_;
  std::map<Address, std::unique_ptr<Object>> objects_;
  Driver* driver_ = nullptr;
  std::thread::id hooks_thread_;
  Stream stream_ = 0;
  SideDoor side_door_;
  bool is_in_launch_ = false;
  bool is_trusted_ = false;  // The GPU's memory has not changed since the pieces came.
  bool has_debuggers_changes_ = false;
  std::string why_spoilt_;
};

}  // namespace wg::forward
