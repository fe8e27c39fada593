// The requests that make and end texture and surface objects.
#include <driver_types.h>

#include "device/context.h"

namespace wg::device {

wire::Address Context::handle(const wire::CreateTexture& request) {
  const wire::Allocation allocation =
      memory_.allocate({.size = request.description.size(),
                        .name = request.is_surface ? "the surface object" : "the texture object",
                        .space = ir::Space::Constant,
                        .device = device_});
  wire::require(memory_.write(allocation.address, request.description));
  if (journal_) journal_->add(allocation);
  return allocation.address;
}

void Context::handle(wire::DestroyTexture request) {
  claim_for_freeing(request.handle, wire::MemoryKind::Device);
  // Unlike after(), this is no wait of the host's, and orders nothing.
  tasks_.add(streams_.pending(wire::Scope::Device, memory_.users_of(request.handle)),
             [=, this](TaskId) {
               free(request.handle);
               return Progress::Finished;
             });
}

}  // namespace wg::device
