// The driver's contexts, and each thread's stack of them.
//
// All of a process's contexts share its one session. A context is then a device, some flags, and
// the list of what was made in it, which goes when the context does.
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

namespace wg::client {

struct ContextState {
  CUcontext handle = nullptr;
  int device = 0;
  unsigned flags = 0;
  bool is_primary = false;
  unsigned users = 0;  // Retains of a primary one; 1 and the attachments for another.
  bool is_used_by_runtime = false;

  [[nodiscard]] bool is_active() const { return users != 0 || is_used_by_runtime; }
};

enum class Owned : uint8_t { Stream, Event, Memory, HostMemory, Registration, Module };

// Thread-safe. Methods throw wire::Refusal. A null context stands for the current one.
class Contexts {
 public:
  void start() { is_started_ = true; }
  void require_start() const;
  // Before a thread's first runtime call since it used the driver, and after its last.
  void precede_runtime();
  void follow_runtime();

  [[nodiscard]] ContextState live(CUcontext context);
  [[nodiscard]] ContextState primary(int device);
  void set_flags(CUcontext context, unsigned flags);

  [[nodiscard]] CUcontext create(int device, unsigned flags);
  void retain(CUcontext context);
  // The last one empties it.
  void release(CUcontext context);
  void destroy(CUcontext context);
  void reset_primary(int device);

  // Null if there is none.
  [[nodiscard]] static CUcontext current();
  void push(CUcontext context);
  CUcontext pop();
  // Puts it in place of the current one. Here null stands for none.
  void replace(CUcontext context);

  // It belongs to the current context.
  void own(Owned kind, uint64_t handle);
  // Gives false if no context owned it.
  bool disown(Owned kind, uint64_t handle);
  // What the runtime has made is taken to be the current context's, if that is on the device.
  [[nodiscard]] CUcontext owner(Owned kind, uint64_t handle, int device);

 private:
  ContextState& at(CUcontext context);
  ContextState& primary_at(int device);
  [[nodiscard]] bool is_alone(const ContextState& context) const;
  void empty(const ContextState& context);

  std::atomic<bool> is_started_ = false;
  std::mutex mutex_;
  std::map<CUcontext, ContextState> contexts_;  // Primary ones stay, active or not.
  uint64_t created_ = 0;
  std::map<std::pair<Owned, uint64_t>, CUcontext> owners_;
};

Contexts& contexts();

}  // namespace wg::client
