// What every call of the driver's does around its own work.
//
// Most of them only respell their arguments and call our own runtime, so that CUDA's semantics are
// written once. The outermost call is the one that findings and profiles name.
#pragma once

#include <cuda.h>

#include <bit>

#include "client/api_call.h"
#include "client/current_device.h"

namespace wg::client {

// What has to have come before a call.
enum class Needs : uint8_t { Nothing, Start, Context };

// Does the work of driver_call. The runtime's last error stays as it was.
CUresult run_driver_call(Needs needs, int (*run)(void* body), void* body);

// The body returns nothing, a cudaError_t or a CUresult, or throws wire::Refusal. A runtime call
// forgets that the call was a per-thread variant, so only the first in a body may take a stream.
template <class Body>
CUresult driver_call(Needs needs, Body body) {
  const auto run = [](void* erased) -> int {
    Body& known = *static_cast<Body*>(erased);
    if constexpr (std::is_void_v<decltype(known())>) {
      return known(), 0;
    } else {
      return known();
    }
  };
  return run_driver_call(needs, run, &body);
}

// For a call whose result goes through a pointer, which may not be null.
template <class T, class Body>
CUresult driver_call(Needs needs, T* result, Body body) {
  return driver_call(needs, [&] {
    require(result != nullptr, "the pointer for the result is null");
    *result = body();
  });
}

// Most calls need a current context.
template <class Body>
CUresult driver_call(Body body) {
  return driver_call(Needs::Context, body);
}

template <class T, class Body>
CUresult driver_call(T* result, Body body) {
  return driver_call(Needs::Context, result, body);
}

// A stream that the program has made knows its context. A default one is the current context's.
[[nodiscard]] inline Needs needs_of(CUstream stream) {
  return number_of(stream) > number_of(CU_STREAM_PER_THREAD) ? Needs::Start : Needs::Context;
}

// Ends the call if a runtime call inside it has failed.
inline void must(cudaError_t error) { wire::require_no(error); }

// A pointer to one of the driver's types as one to the runtime's type of the same layout.
template <class Runtime, class Driver>
[[nodiscard]] Runtime* as(Driver* pointer) {
  static_assert(sizeof(Runtime) == sizeof(Driver));
  return reinterpret_cast<Runtime*>(pointer);
}

// An argument of the driver's as the parameter that the runtime has for it.
template <class Runtime, class Driver>
[[nodiscard]] Runtime respell(Driver argument) {
  if constexpr (std::is_convertible_v<Driver, Runtime> || std::is_enum_v<Runtime>) {
    return static_cast<Runtime>(argument);
  } else if constexpr (std::is_pointer_v<Driver>) {
    return as<std::remove_pointer_t<Runtime>>(argument);
  } else {
    return std::bit_cast<Runtime>(argument);
  }
}

// For a call that is the runtime's function under another name.
template <class... Parameters, class... Arguments>
CUresult same(Needs needs, cudaError_t (*function)(Parameters...), Arguments... arguments) {
  return driver_call(needs, [&] { return function(respell<Parameters>(arguments)...); });
}

template <class... Parameters, class... Arguments>
CUresult same(cudaError_t (*function)(Parameters...), Arguments... arguments) {
  return same(Needs::Start, function, arguments...);
}

}  // namespace wg::client
