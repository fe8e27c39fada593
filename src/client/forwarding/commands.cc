#include "client/forwarding/commands.h"

#include <cuda.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "client/debugger_hooks.h"
#include "client/driver/images.h"
#include "client/forwarding/functions.h"
#include "client/forwarding/guard.h"
#include "client/forwarding/holdings.h"
#include "wire/socket.h"

namespace wg::client::forwarding {
namespace {

// While any stream is being captured, CUDA otherwise forbids every thread to allocate or to wait.
class BesideCaptures {
 public:
  BesideCaptures() { swap(); }
  ~BesideCaptures() { swap(); }
  BesideCaptures(const BesideCaptures&) = delete;
  BesideCaptures& operator=(const BesideCaptures&) = delete;

 private:
  void swap() {
    if (is_needed_) (void)call_driver("cuThreadExchangeStreamCaptureMode", &mode_);
  }

  bool is_needed_ = open_captures > 0;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace

fwd::Answer Commands::carry_out(fwd::Invoke invoke) {
  using Kind = fwd::Argument::Kind;
  Words words{};
  for (size_t at = 0; at < invoke.arguments.size(); ++at) {
    fwd::Argument& each = invoke.arguments[at];
    if (each.kind == Kind::Input) each.bytes.push_back({});
    if (each.kind == Kind::Output) each.bytes.resize(each.number);
    words.at(at) = each.kind == Kind::Number ? each.number : word_of(each.bytes.data());
  }
  const BesideCaptures beside;
  fwd::Answer answer{call_with(invoke.symbol.c_str(), words)};
  for (fwd::Argument& each : invoke.arguments) {
    if (each.kind == Kind::Output) answer.outputs.push_back(std::move(each.bytes));
  }
  return answer;
}

fwd::Answer Commands::carry_out(const fwd::Start& start) { return {start_kernel(start)}; }

fwd::Answer Commands::carry_out(fwd::GetImage request) {
  const std::shared_ptr<const Image> image = holdings().image(request.image);
  try {
    if (image) return {0, {image->start != nullptr ? image_at(image->start) : image->copy}};
  } catch (const wire::Refusal& refusal) {
    return {refusal.error};
  }
  return {CUDA_ERROR_INVALID_HANDLE};
}

// A pipe is the one way to read without a fault that needs no right to trace.
fwd::Answer Commands::carry_out(fwd::Peek peek) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return {CUDA_ERROR_OPERATING_SYSTEM};
  const wire::Descriptor out(ends[0]);
  const wire::Descriptor in(ends[1]);
  wire::Bytes bytes(peek.size);
  for (uint64_t done = 0; done < peek.size;) {
    const ssize_t count =
        write(in.get(), reinterpret_cast<const void*>(peek.address + done), peek.size - done);
    if (count <= 0 || read(out.get(), bytes.data() + done, count) != count) {
      return {CUDA_ERROR_INVALID_VALUE};
    }
    done += count;
  }
  return {0, {std::move(bytes)}};
}

fwd::Answer Commands::carry_out(fwd::Drain drain) {
  const BesideCaptures beside;
  return {open_captures > 0 ? call_driver("cuStreamSynchronize", drain.stream)
                            : call_driver("cuCtxSynchronize")};
}

fwd::Answer Commands::carry_out(const fwd::Print& print) {
  std::fwrite(print.for_stdout.data(), 1, print.for_stdout.size(), stdout);
  std::fflush(stdout);
  std::fwrite(print.for_stderr.data(), 1, print.for_stderr.size(), stderr);
  return {};
}

fwd::Answer Commands::carry_out(fwd::Announce /*announce*/) {
  __cudaImageLoaded();
  return {};
}

fwd::Answer Commands::carry_out(const fwd::Guard& pages) { return {guard_pages(pages)}; }

fwd::Answer Commands::carry_out(fwd::Stage stage) {
  staged_.push_back(std::move(stage));
  return {};
}

// A copy fails only if the context has, and then its memory is lost anyway. So the host's own
// memory comes last.
fwd::Answer Commands::carry_out(fwd::Commit commit) {
  const BesideCaptures beside;
  const std::vector<fwd::Stage> pieces = std::exchange(staged_, {});
  wire::Error error = 0;
  for (const fwd::Stage& piece : pieces) {
    if (error != 0 || !piece.before.empty()) continue;
    error = call_driver("cuMemcpyHtoDAsync_v2", piece.address, piece.bytes.data(),
                        piece.bytes.size(), commit.stream);
  }
  if (error == 0) error = call_driver("cuStreamSynchronize", commit.stream);
  for (const fwd::Stage& piece : pieces) {
    auto* target = reinterpret_cast<volatile std::byte*>(piece.address);
    for (size_t at = 0; error == 0 && at < piece.before.size(); ++at) {
      if (piece.bytes[at] != piece.before[at]) target[at] = piece.bytes[at];
    }
  }
  return {error};
}

}  // namespace wg::client::forwarding
