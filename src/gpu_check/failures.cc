#include "gpu_check/failures.h"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "gpu_check/calls.h"

namespace wg::gpu_check {
namespace {

// After one of these, every call in the context fails alike.
bool is_kernels(wire::Error error) {
  return error == CUDA_ERROR_ILLEGAL_ADDRESS || error == CUDA_ERROR_LAUNCH_TIMEOUT ||
         error == CUDA_ERROR_ASSERT ||
         (error >= CUDA_ERROR_HARDWARE_STACK_ERROR && error <= CUDA_ERROR_LAUNCH_FAILED);
}

// The runtime asks the driver many things for itself, and takes a failure for an answer.
bool is_runtimes_question(std::string_view function) {
  constexpr std::string_view kStarts[] = {"cuCtx",    "cuDevice",  "cuGet",    "cuInit",
                                          "cuModule", "cuLibrary", "cuPointer"};
  return function.find("Get") != std::string_view::npos ||
         std::ranges::any_of(kStarts, [&](auto start) { return function.starts_with(start); });
}

}  // namespace

void Failures::expect(const forward::Call& call, wire::Grounds grounds) {
  grounds_[call.caller().thread] = std::move(grounds);
}

void Failures::add(forward::Call& call, const forward::Failure& failure, const HostCall& origin,
                   bool is_explained) {
  const auto expected = grounds_.extract(call.caller().thread);
  if (is_kernels(failure.error)) {
    if (std::exchange(has_lost_context_, true) || is_explained) return;
    const std::string name = call.driver().name_of(failure.error);
    report::Finding finding{
        .message = fmt::format(
            "a kernel has failed with {}, in an access or in code that was not checked", name),
        .help =
            "set CUDA_LAUNCH_BLOCKING=1 to have the launch itself fail; the summary lists what "
            "was not checked",
        .api_function = origin ? origin->function : call.caller().function,
        .api_error = name};
    if (origin) {
      finding.places = {
          stage_.scene.host_place(report::Role::Call, "seen by " + origin->function, *origin)};
    }
    return stage_.gate.add(std::move(finding));
  }
  if (!origin || !Calls::is_programs(*origin) || failure.error == CUDA_ERROR_DEINITIALIZED) return;
  // A stripped runtime cannot be told from the program.
  const bool is_direct =
      origin == call.origin() && !origin->stack.empty() &&
      !stage_.scene.is_by_python_package(*origin) &&
      std::ranges::any_of(stage_.scene.host_place({}, "", *origin).frames | std::views::take(1),
                          &report::Frame::line);
  // It also finds out by trying that it has to make a context, and then tries again.
  const bool lacks_context = failure.error == CUDA_ERROR_INVALID_CONTEXT ||
                             failure.error == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
                             failure.error == CUDA_ERROR_NOT_INITIALIZED;
  if (!is_direct && (lacks_context || (!expected && is_runtimes_question(call.caller().function))))
    return;
  calls_.add({failure.error, expected ? std::move(expected.mapped()) : wire::Grounds()}, origin);
  // The driver hears nothing of cudaGetLastError, so the program gets the benefit of the doubt.
  calls_.on_reaction({.kind = wire::Reaction::Kind::Cleared}, origin);
}

}  // namespace wg::gpu_check
