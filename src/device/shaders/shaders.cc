#include "device/context.h"

namespace wg::device {

void Context::handle(const wire::ShaderRequest& /*request*/, Ticket /*ticket*/) {
  throw wire::Malformed("a request about shaders, which this build cannot run");
}

}  // namespace wg::device
