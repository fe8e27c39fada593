#include "forward/side_door.h"

#include <cuda.h>
#include <dlfcn.h>

#include <cstring>
#include <utility>

namespace wg::forward {
namespace {

template <class Function, class... Arguments>
bool succeeds(const char* symbol, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  void* function = driver != nullptr ? dlsym(driver, symbol) : nullptr;
  return function != nullptr && reinterpret_cast<Function*>(function)(arguments...) == CUDA_SUCCESS;
}

// cuda.h turns a name into that of its newest form.
#define WG_TEXT(symbol) #symbol
#define WG_SUCCEEDS(name, ...) succeeds<decltype(name)>(WG_TEXT(name) __VA_OPT__(, ) __VA_ARGS__)

}  // namespace

struct SideDoor::State {
  struct Opened {
    CUcontext context = nullptr;
    CUdeviceptr address = 0;
  };

  CUcontext context_on(const std::string& bus) {
    const auto [known, is_new] = contexts.try_emplace(bus);
    CUdevice device = 0;
    if (is_new && WG_SUCCEEDS(cuInit, 0U) &&
        WG_SUCCEEDS(cuDeviceGetByPCIBusId, &device, bus.c_str())) {
      WG_SUCCEEDS(cuDevicePrimaryCtxRetain, &known->second, device);
    }
    return known->second;
  }

  // Its address here, or 0. Its context is then current.
  CUdeviceptr enter(const Key& key) {
    CUcontext context = context_on(key.bus);
    if (context == nullptr || !WG_SUCCEEDS(cuCtxSetCurrent, context)) return 0;
    const auto [known, is_new] = opened.try_emplace(key.handle, Opened{context});
    if (is_new) {
      CUipcMemHandle handle;
      std::memcpy(&handle, key.handle.data(), sizeof handle);
      WG_SUCCEEDS(cuIpcOpenMemHandle, &known->second.address, handle,
                  unsigned{CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS});
    }
    return known->second.address;
  }

  std::map<std::string, CUcontext> contexts;
  std::map<std::array<std::byte, 64>, Opened> opened;
};

std::optional<SideDoor::Key> SideDoor::key_for(Driver& driver, Address base, int32_t device) {
  Key key;
  std::array<char, 32> bus{};
  if (driver.try_call("cuIpcGetMemHandle", {&key.handle, base}) != 0 ||
      driver.try_call("cuDeviceGetPCIBusId", {&bus, bus.size() - 1, device}) != 0) {
    return std::nullopt;
  }
  key.bus = bus.data();
  return key;
}

SideDoor::SideDoor() : state_(std::make_unique<State>()) {}
SideDoor::~SideDoor() { close_all(); }

bool SideDoor::open(const Key& key) { return state_->enter(key) != 0; }

bool SideDoor::read(const Key& key, uint64_t offset, std::span<std::byte> into) {
  const CUdeviceptr base = state_->enter(key);
  return base != 0 && WG_SUCCEEDS(cuMemcpyDtoH, into.data(), base + offset, into.size());
}

bool SideDoor::write(const Key& key, uint64_t offset, std::span<const std::byte> from) {
  const CUdeviceptr base = state_->enter(key);
  return base != 0 && WG_SUCCEEDS(cuMemcpyHtoD, base + offset, from.data(), from.size()) &&
         WG_SUCCEEDS(cuCtxSynchronize);
}

void SideDoor::close_all() {
  for (const auto& [handle, each] : std::exchange(state_->opened, {})) {
    if (each.address != 0 && WG_SUCCEEDS(cuCtxSetCurrent, each.context)) {
      WG_SUCCEEDS(cuIpcCloseMemHandle, each.address);
    }
  }
}

}  // namespace wg::forward
