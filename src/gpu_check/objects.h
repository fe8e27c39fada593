// A process's memory on the real GPU: gaps after allocations, a quarantine for freed ones, and the
// marks that say which of their bytes are written.
#pragma once

#include <deque>
#include <map>

#include "gpu_check/workspace.h"

namespace wg::gpu_check {

struct Object {
  Address begin = 0;
  uint64_t size = 0;
  uint64_t gap = 0;  // Bytes after it that belong to nothing else.
  forward::MemoryKind kind = forward::MemoryKind::Device;
  bool is_variable = false;  // Or anything else that the program did not allocate.
  uint64_t context = 0;
  Address given = 0;  // What the driver gave.
  Address marks = 0;
  bool is_tracked = false;  // Nothing has written to it unseen.
  bool is_freed = false;

  [[nodiscard]] Address end() const { return begin + size; }
  [[nodiscard]] bool is_host_visible() const {
    return forward::Allocation{.kind = kind}.is_host_visible();
  }
};

class Objects {
 public:
  Objects(Stage& stage, std::function<Workspace&(forward::Call&)> workspace_of)
      : stage_(stage), workspace_of_(std::move(workspace_of)) {}

  // These two make the call, or stand in for it. The first gives whether there is a new object.
  bool allocate(forward::Call& call, forward::Allocate& event, const HostCall& origin);
  // `released` is called before each object is freed, and gives its stream's operation, if any.
  wire::Error free(forward::Call& call, forward::Free& event, const HostCall& origin,
                   const std::function<Operation(const Object&)>& released);
  // Memory that the program did not allocate. Nothing happens if it overlaps a live object.
  void add_foreign(forward::Call& call, engine::MemoryObject object);
  // Asks the driver about an address in no object. Returns whether it has become one.
  bool learn(forward::Call& call, Address address);
  void forget_foreign(Address begin);
  // With no `reset`, what the program has not freed still counts as a leak.
  void end_context(uint64_t context, const HostCall& reset);

  // The object that holds the address, or whose gap does. A freed one may be in quarantine.
  [[nodiscard]] const Object* at(Address address) const;
  // Of the object that a pointer is surely meant for, for a kernel of that context.
  [[nodiscard]] std::optional<instrument::Bounds> bounds_of(Address pointer, uint64_t context);
  [[nodiscard]] Address table(forward::Call& call);
  // Kernels may reach memory of which nothing is known.
  void allow_strangers(const char* what);

  [[nodiscard]] bool has_marks(Address address) const {
    const Object* object = at(address);
    return object != nullptr && object->is_tracked;
  }
  // In the stream, after a copy or a fill. `from` is null unless its marks are to be copied.
  void mark_written(forward::Driver& driver, const wire::Place& to, const wire::Place* from,
                    const wire::Extent& extent, forward::Stream stream);
  // Everything counts as written from now on, since something has run that leaves no marks.
  void stop_tracking();
  void stop_tracking(Address address);

 private:
  using Map = std::map<Address, Object>;

  void add(const Object& object, device::Allocation allocation);
  void add_marks(forward::Call& call, Object& object);
  void give_back(forward::Driver& driver, const Object& object, bool is_with_marks_only);
  void shorten_quarantine(forward::Call& call, uint64_t most_bytes, size_t most_objects);
  bool make_room(forward::Call& call, uint64_t size, bool drops_marks);
  [[nodiscard]] instrument::Bounds bounds_of(Map::iterator object, uint64_t context);
  void untrack(Object& object);

  Stage& stage_;
  std::function<Workspace&(forward::Call&)> workspace_of_;
  Map objects_;
  std::set<Address> tracked_;
  std::deque<Address> quarantine_;
  uint64_t quarantined_bytes_ = 0;
  std::set<Address> unknown_pages_;
  uint64_t version_ = 1;
  bool allows_strangers_ = false;
};

}  // namespace wg::gpu_check
