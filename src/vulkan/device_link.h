// The process's connection to the software GPU, made when the first shader comes.
//
// If the software GPU cannot be reached, or goes, every reply is empty and the program runs on.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "wire/frame.h"
#include "wire/shaders.h"
#include "wire/socket.h"

namespace wg::vulkan {

// Thrown where a command turns out to need what we lack. It says so, to follow "because ".
struct Skip {
  std::string why;
};

// Thread-safe.
class DeviceLink {
 public:
  template <class Request>
  typename Request::Reply ask(const Request& request, wire::CallId call = wire::kNoCall);

  // Only the first call does anything.
  void open();
  [[nodiscard]] bool is_open() const { return is_open_; }
  [[nodiscard]] wire::LoadedShader load(wire::ShaderSource source);
  // Each text is sent once.
  void note_skipped(const std::string& what);
  // Names the program's call that is under way, if a checker wants such names.
  [[nodiscard]] wire::CallId current_call(const char* function);
  // The caller unmaps them. Null if that fails.
  [[nodiscard]] std::byte* map(const wire::SharedBytes& bytes) const;

 private:
  // Gives the reply, less its outcome.
  template <class Request>
  std::optional<wire::Bytes> exchange(const Request& request, wire::CallId call);

  std::recursive_mutex mutex_;
  bool has_tried_ = false;
  std::atomic<bool> is_open_ = false;
  std::atomic<bool> wants_stacks_ = false;
  wire::Descriptor socket_;
  wire::Descriptors descriptors_;
  wire::FrameReader reader_;
  std::map<std::vector<void*>, wire::CallId> calls_;
  std::map<std::string, bool> skipped_;
};

[[nodiscard]] DeviceLink& device_link();

}  // namespace wg::vulkan
