// The script's requests about shaders.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "debug/gpu/device_control.h"

namespace wg::debug {

// Nothing if the verb is not one of these. Throws InputError and MalformedPacket.
[[nodiscard]] std::optional<std::vector<std::string>> answer_shader_request(
    std::string_view verb, const std::vector<std::string>& fields, const ImageCatalog& catalog,
    DeviceControl& device);

}  // namespace wg::debug
