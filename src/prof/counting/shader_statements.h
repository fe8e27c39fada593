// What the instructions that one of SPIR-V's has become are to hardware.
#pragma once

#include <span>
#include <string_view>

#include "ir/module.h"

namespace wg::prof {

// "OpLoad". Empty unless the instruction was made from SPIR-V.
[[nodiscard]] std::string_view shader_opcode(const ir::Instruction& written);

// Whether the access is the shader's own. Variables are in registers, and the loads of descriptors
// and texels only stand in for fixed hardware.
[[nodiscard]] bool is_shader_request(const ir::Instruction& written);

// A load or a store of a vector is one instruction for each component. This is the size of the
// request that the one at `index` starts, of up to 16 bytes, or 0 if it belongs to an earlier one.
[[nodiscard]] uint32_t shader_request_size(std::span<const ir::Instruction> body, uint32_t index);

}  // namespace wg::prof
