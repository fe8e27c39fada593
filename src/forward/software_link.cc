#include "forward/software_link.h"

#include <driver_types.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "error/error.h"
#include "wire/files.h"

namespace wg::forward {
namespace {

[[noreturn]] void lose_device() { throw InputError("the software GPU has gone."); }

wire::Size3 same(wire::forwarded::Size3 size) { return {size.x, size.y, size.z}; }

}  // namespace

SoftwareLink::SoftwareLink(wire::Descriptor socket, uint32_t architecture)
    : socket_(std::move(socket)) {
  std::optional<wire::Descriptors> given = wire::receive_descriptors(socket_.get());
  if (!given) lose_device();
  descriptors_ = std::move(*given);
  call(wire::Hello{.architecture = architecture});
  wants_calls_ = call(wire::BeginMirroring{});
}

wire::CallId SoftwareLink::describe(const wire::DescribeCall& call) {
  if (!wants_calls_) return wire::kNoCall;
  send(call, wire::kNoTicket);
  return ++last_call_;
}

void SoftwareLink::launch(wire::Handle kernel, const wire::forwarded::Shape& shape,
                          wire::Bytes arguments, wire::CallId origin) {
  // The real GPU has the say on what a kernel may ask for.
  if (shape.dynamic_shared_bytes != 0) {
    call(wire::SetKernelAttribute{kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  static_cast<int32_t>(shape.dynamic_shared_bytes)});
  }
  wire::Launch request{kernel,
                       wire::kLegacyStream,
                       same(shape.grid),
                       same(shape.block),
                       shape.dynamic_shared_bytes,
                       shape.is_cooperative,
                       std::move(arguments)};
  if (same(shape.cluster) != wire::Size3{}) {
    call(wire::SetKernelAttribute{kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1});
    request.cluster = same(shape.cluster);
  }
  call(request, origin);
}

bool SoftwareLink::wait(std::optional<std::chrono::milliseconds> limit, int asker) {
  send(wire::Synchronize{}, ++last_ticket_);
  std::array<pollfd, 2> sources{{{socket_.get(), POLLIN}, {asker, POLLRDHUP}}};
  TEMP_FAILURE_RETRY(
      poll(sources.data(), sources.size(), limit ? static_cast<int>(limit->count()) : -1));
  const bool is_late = sources[0].revents == 0;
  if (is_late) send(wire::Abandon{}, wire::kNoTicket);
  receive();
  return !is_late;
}

void SoftwareLink::send_frame(const wire::Bytes& frame) {
  if (!wire::send_all(socket_.get(), frame)) lose_device();
}

std::span<const std::byte> SoftwareLink::receive() {
  std::optional<wire::Frame> frame = reader_.next();
  for (; !frame; frame = reader_.next()) {
    if (!reader_.fill(socket_.get())) lose_device();
  }
  const auto outcome = wire::Decoder(frame->body).read<wire::Outcome>();
  output_.for_stdout += outcome.output.for_stdout;
  output_.for_stderr += outcome.output.for_stderr;
  if (outcome.error != 0) throw wire::Refusal{outcome.error, outcome.grounds};
  wire::Bytes again;
  wire::encode(outcome, again);
  return frame->body.subspan(again.size());
}

void SoftwareLink::read(uint64_t offset, std::span<std::byte> into) const {
  if (!wire::read_file(descriptors_.store.get(), offset, into.data(), into.size())) lose_device();
}

bool SoftwareLink::write(uint64_t offset, std::span<const std::byte> from) const {
  return wire::write_file(descriptors_.store.get(), offset, from.data(), from.size());
}

void SoftwareLink::discard(uint64_t offset, uint64_t size) const {
  fallocate(descriptors_.store.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            static_cast<off_t>(offset), static_cast<off_t>(size));
}

}  // namespace wg::forward
