#include "vulkan/device_link.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "wire/messages.h"
#include "wire/pages.h"

// gdb's script has a breakpoint here, at which it reads the new shader's symbols.
extern "C" [[gnu::noinline]] void __warpglassShaderLoaded() { asm volatile(""); }

namespace wg::vulkan {
namespace {

using wire::kPageBytes;

constexpr int kMostFrames = 24;

wire::DescribeCall describe(const char* function, const std::vector<void*>& stack) {
  wire::DescribeCall call{function};
  for (void* address : stack) {
    Dl_info symbol{};
    link_map* object = nullptr;
    if (dladdr1(address, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0)
      continue;
    const std::string_view name = object->l_name;
    const bool is_on_the_way =
        name.find("/libwarpglass-") != name.npos || name.find("libvulkan.so") != name.npos;
    if (is_on_the_way) continue;
    std::error_code ignored;
    call.stack.push_back(
        {std::filesystem::canonical(name.empty() ? "/proc/self/exe" : name, ignored),
         reinterpret_cast<uintptr_t>(address) - 1 - object->l_addr});
  }
  return call;
}

}  // namespace

DeviceLink& device_link() {
  static auto* const instance = new DeviceLink;
  return *instance;
}

template <class Request>
std::optional<wire::Bytes> DeviceLink::exchange(const Request& request, wire::CallId call) {
  const std::lock_guard lock(mutex_);
  const wire::Bytes frame = wire::make_frame(
      1, [&](wire::Bytes& body) { wire::encode_alternative<wire::Request>(request, body); }, call);
  std::optional<wire::Frame> reply;
  if (is_open_ && wire::send_all(socket_.get(), frame)) {
    while (!(reply = reader_.next()) && reader_.fill(socket_.get())) {
    }
  }
  if (!reply) {
    is_open_ = false;
    return std::nullopt;
  }
  wire::Decoder decoder(reply->body);
  if (decoder.read<wire::Outcome>().error != 0) return std::nullopt;
  return std::is_same_v<Request, wire::ShaderRequest> ? decoder.read<wire::Bytes>() : wire::Bytes();
}

template <class Request>
typename Request::Reply DeviceLink::ask(const Request& request, wire::CallId call) {
  wire::ShaderRequest outer;
  wire::encode_alternative<wire::ShaderMessage>(request, outer.body);
  const std::optional<wire::Bytes> reply = exchange(outer, call);
  return reply ? wire::Decoder(*reply).read<typename Request::Reply>() : typename Request::Reply();
}

template wire::ShaderAim DeviceLink::ask(const wire::GetShaderAim&, wire::CallId);
template wire::SharedBytes DeviceLink::ask(const wire::AllocateResource&, wire::CallId);
template bool DeviceLink::ask(const wire::FreeResource&, wire::CallId);
template wire::ShaderEnd DeviceLink::ask(const wire::RunShader&, wire::CallId);
template bool DeviceLink::ask(const wire::ShaderNote&, wire::CallId);
template uint32_t DeviceLink::ask(const wire::KeepTexels&, wire::CallId);
template bool DeviceLink::ask(const wire::FrameNote&, wire::CallId);

void DeviceLink::open() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(has_tried_, true)) return;
  const char* name = std::getenv(wire::kSocketVariable);
  if (name != nullptr) socket_ = wire::connect_to(name);
  std::optional<wire::Descriptors> given;
  if (socket_ && wire::trusted_peer(socket_.get()))
    given = wire::receive_descriptors(socket_.get());
  if (!given) {
    dprintf(STDERR_FILENO,
            "warpglass: %s cannot reach the software GPU, so its shaders run only on its driver.\n",
            program_invocation_name);
    return;
  }
  descriptors_ = std::move(*given);
  is_open_ = true;
  // A child must not keep the sockets open, or the device would not see its parent end.
  pthread_atfork(nullptr, nullptr, [] {
    DeviceLink& link = device_link();
    link.is_open_ = false;
    link.socket_ = {};
    link.descriptors_ = {};
  });
  static_cast<void>(exchange(wire::Hello{}, wire::kNoCall));
  wants_stacks_ = ask(wire::BeginShaders{});
}

wire::LoadedShader DeviceLink::load(wire::ShaderSource source) {
  open();
  std::error_code ignored;
  source.folder = std::filesystem::current_path(ignored);
  wire::LoadedShader loaded = ask(wire::LoadShader{std::move(source)});
  if (loaded.kernel != 0) __warpglassShaderLoaded();
  if (loaded.kernel == 0 && loaded.failure.empty()) loaded.failure = "it was not loaded";
  return loaded;
}

void DeviceLink::note_skipped(const std::string& what) {
  open();
  const std::lock_guard lock(mutex_);
  if (!std::exchange(skipped_[what], true)) {
    ask(wire::ShaderNote{wire::ShaderNote::Kind::Skipped, what});
  }
}

wire::CallId DeviceLink::current_call(const char* function) {
  if (!wants_stacks_) return wire::kNoCall;
  std::vector<void*> stack(kMostFrames);
  stack.resize(backtrace(stack.data(), kMostFrames));
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = calls_.try_emplace(stack, calls_.size() + 1);
  if (is_new) static_cast<void>(exchange(describe(function, stack), wire::kNoCall));
  return entry->second;
}

std::byte* DeviceLink::map(const wire::SharedBytes& bytes) const {
  const uint64_t before = bytes.offset % kPageBytes;
  void* start = mmap(nullptr, before + bytes.size, PROT_READ | PROT_WRITE, MAP_SHARED,
                     descriptors_.store.get(), static_cast<off_t>(bytes.offset - before));
  return start == MAP_FAILED ? nullptr : static_cast<std::byte*>(start) + before;
}

}  // namespace wg::vulkan
