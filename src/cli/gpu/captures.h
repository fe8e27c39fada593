// Lets every command take a capture for its program.
#pragma once

#include "cli/request.h"

namespace wg::cli {

// If the request's program is a capture, the request to replay it. Throws InputError if that is
// damaged, or cannot be done as asked.
[[nodiscard]] Request with_capture_opened(Request request);

}  // namespace wg::cli
