#include "gpu_check/calls.h"

#include <cctype>

#include "report/frames.h"
#include "wire/vendor_libraries.h"

namespace wg::gpu_check {
namespace {

constexpr size_t kMostRuntimeFrames = 16;

// "cudaMemcpy" for `cudaMemcpy_ptds`, and "cudaLaunchKernel" for `__cudaLaunchKernel`.
std::string_view runtime_name(std::string_view symbol) {
  const size_t at = symbol.find("cuda");
  if (at == std::string_view::npos || at + 4 == symbol.size() ||
      (at != 0 && symbol[at - 1] != '_') ||
      std::isupper(static_cast<unsigned char>(symbol[at + 4])) == 0) {
    return {};
  }
  symbol.remove_prefix(at);
  return symbol.substr(0, symbol.find_first_of("_@"));
}

}  // namespace

const report::Frame& Calls::frame_at(const device::HostCall::Frame& frame) {
  const auto [known, is_new] = frames_.try_emplace({frame.file.get(), frame.address});
  if (is_new) {
    stacks::SymbolFile& symbols = files_.try_emplace(frame.file.get(), frame.file).first->second;
    known->second = symbols.frames_at(frame.address).back();
  }
  return known->second;
}

std::pair<std::string, size_t> Calls::runtime_call_in(const device::HostCall& call) {
  std::pair<std::string, size_t> found;
  const std::vector<device::HostCall::Frame>& stack = call.stack;
  // The runtime is all in one file, and has no lines.
  for (size_t at = 0; at < std::min(stack.size(), kMostRuntimeFrames); ++at) {
    if (stack[at].file != stack[0].file || !is_programs(call)) break;
    const report::Frame& frame = frame_at(stack[at]);
    const std::string_view name = runtime_name(frame.function);
    // One of the runtime's calls may be made of another.
    if (frame.line != 0 || (name.empty() && found.second != 0)) break;
    if (!name.empty()) found = {std::string(name), at + 1};
  }
  return found;
}

HostCall Calls::of(const forward::Call& call) {
  HostCall origin = call.origin();
  if (!origin) return nullptr;
  const auto [known, is_new] = known_.try_emplace(origin, origin);
  if (!is_new) return known->second;
  const auto [name, frames] = runtime_call_in(*origin);
  // A package's own threads, such as PyTorch's for gradients, have no Python in their stacks.
  const bool is_in_package =
      frames < origin->stack.size() && report::is_pythons(origin->stack[frames].file->path);
  if (frames == 0 && !is_in_package) return origin;
  auto made = std::make_shared<device::HostCall>(*origin);
  if (frames != 0) made->function = name;
  made->stack.erase(made->stack.begin(), made->stack.begin() + frames);
  made->is_from_python |= is_in_package;
  return known->second = std::move(made);
}

bool Calls::is_programs(const device::HostCall& call) {
  return call.stack.empty() || !wire::is_vendor_library(call.stack[0].file->path);
}

}  // namespace wg::gpu_check
