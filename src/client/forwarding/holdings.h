// The code and the memory that the process has, which a debugger may come and ask about.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "client/forwarding/entry.h"

namespace wg::client::forwarding {

struct Image {
  fwd::Load load;
  uint64_t context = 0;
  const void* start = nullptr;  // In a file that is loaded. Otherwise there is a copy.
  wire::Bytes copy;
};

struct Parameter {
  size_t offset = 0;
  size_t size = 0;
};

struct Function {
  uint64_t image = 0;
  std::string name;
  bool is_kernel = false;  // A CUkernel, and not a CUfunction.
  std::optional<std::vector<Parameter>> parameters;
};

// Thread-safe. It calls neither the driver nor Warpglass under its lock.
class Holdings {
 public:
  [[nodiscard]] uint64_t add_image(Image image);
  // A module may have several.
  void add_handle(uint64_t handle, uint64_t image);
  void remove_image(uint64_t image);
  [[nodiscard]] uint64_t image_with(uint64_t handle);  // 0 if there is none.
  [[nodiscard]] std::shared_ptr<const Image> image(uint64_t image);

  void set_function(uint64_t handle, Function function);
  [[nodiscard]] std::optional<Function> function(uint64_t handle);
  // False if it has been launched before, with nearly as many threads or more.
  [[nodiscard]] bool note_launch(uint64_t handle, double threads);

  void add_allocation(const fwd::Allocate& allocation, const fwd::Caller& caller);
  void remove_allocations(wire::Address address, uint64_t size);
  void end_context(uint64_t context);

  // The words of the program's global variables that point into allocations.
  [[nodiscard]] std::vector<wire::Address> held_by_variables();
  void tell_of_all();

 private:
  struct Allocation {
    fwd::Allocate event;
    uint64_t context = 0;
    int32_t device = 0;
  };

  void erase_image(uint64_t image);

  std::mutex mutex_;
  uint64_t last_image_ = 0;
  std::map<uint64_t, std::shared_ptr<Image>> images_;
  std::map<uint64_t, uint64_t> handles_;
  std::map<uint64_t, Function> functions_;
  std::map<uint64_t, double> launched_;
  std::map<wire::Address, Allocation> allocations_;
};

[[nodiscard]] Holdings& holdings();

// How many streams are being captured into graphs, and whether this is one of them.
inline constinit std::atomic<int> open_captures = 0;
[[nodiscard]] bool is_in_graph(fwd::Stream stream);

}  // namespace wg::client::forwarding
