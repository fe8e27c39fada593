#include "gpu_check/calls.h"

#include <cctype>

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

HostCall Calls::of(const forward::Call& call) {
  const HostCall origin = call.origin();
  if (!origin) return nullptr;
  const auto [known, is_new] = known_.try_emplace(origin, origin);
  const std::vector<device::HostCall::Frame>& stack = origin->stack;
  // The runtime is all in one file, and has no lines.
  for (size_t at = 0; is_new && at < std::min(stack.size(), kMostRuntimeFrames); ++at) {
    if (stack[at].file != stack[0].file || wire::is_vendor_library(stack[0].file->path)) break;
    const report::Frame& frame = frame_at(stack[at]);
    if (frame.line != 0) break;
    const std::string_view name = runtime_name(frame.function);
    // One of the runtime's calls may be made of another.
    if (name.empty() && known->second != origin) break;
    if (name.empty()) continue;
    auto renamed = std::make_shared<device::HostCall>(*origin);
    renamed->function = name;
    renamed->stack.erase(renamed->stack.begin(), renamed->stack.begin() + at + 1);
    known->second = std::move(renamed);
  }
  return known->second;
}

bool Calls::is_programs(const device::HostCall& call) {
  return call.stack.empty() || !wire::is_vendor_library(call.stack[0].file->path);
}

}  // namespace wg::gpu_check
