// Puts any image of wire/images.h into the form in which nvcc registers a program's own code.
#pragma once

#include <vector>

#include "wire/codec.h"

namespace wg::device {

// A group, as ptx/ptx.h has it. Throws InputError if the image is damaged or of no known kind.
[[nodiscard]] std::vector<wire::Bytes> containers_of(const wire::Bytes& image);
// Whether it holds PTX for a device of that architecture: 90 for sm_90.
[[nodiscard]] bool can_run(const std::vector<wire::Bytes>& group, uint32_t architecture);

}  // namespace wg::device
