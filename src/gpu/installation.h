// Finds NVIDIA's driver, and a CUPTI that suits it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace wg::gpu {

// The newest CUDA that the driver serves: 13000, or 13, for 13.0. Nothing if there is no driver.
[[nodiscard]] std::optional<int> driver_version();
[[nodiscard]] std::optional<int> driver_generation();

// Why a program would find no GPU, or nothing if it is likely to find one. It is quick.
[[nodiscard]] std::optional<std::string> why_no_gpu();

// That of the first GPU that a program would find: 90 for sm_90. It takes as long as the driver
// does to start, which happens in a child process.
[[nodiscard]] std::optional<uint32_t> first_architecture();

// Looks in WARPGLASS_CUPTI, the loader's path, toolkits, conda, and the packages of the Pythons in
// sight, of which `program` may be one. A CUPTI that is newer than the driver does not work.
[[nodiscard]] std::optional<std::string> find_cupti(int generation,
                                                    const std::string& program = "");

}  // namespace wg::gpu
