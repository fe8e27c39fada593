// Describes a shader to gdb, as a unit of C++.
#pragma once

#include "debug/symbols/unit_output.h"

namespace wg::debug {

// Where a global variable of a shader's is: at an address, or `offset` past the one kept there.
struct GlobalPlace {
  Address address = 0;
  bool is_indirect = false;
  uint32_t offset = 0;
};

[[nodiscard]] GlobalPlace place_of(const spirv::Symbol& global, const CodeImage& image);
void write_shader_unit(const CodeImage& image, DwarfSections& sections);

}  // namespace wg::debug
