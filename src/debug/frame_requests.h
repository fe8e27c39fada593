// What our script asks about a captured frame, for the workbench.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debug/gpu/device_control.h"

namespace wg::debug {

// Nothing if the verb is not one of these. Throws InputError and MalformedPacket.
[[nodiscard]] std::optional<std::vector<std::string>> answer_frame_request(
    std::string_view verb, const std::vector<std::string>& fields, DeviceControl& device);

}  // namespace wg::debug
