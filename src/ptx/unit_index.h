// What a unit declares, found without reading its functions' bodies or its debug sections.
// Every view points into the unit's text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/module.h"
#include "ptx/declaration.h"
#include "ptx/linked_module.h"

namespace wg::ptx {

enum class Linkage : uint8_t { Private, Extern, Visible, Weak, Common };

// One for each name: a definition replaces its forward declarations.
struct FunctionHeader {
  std::string_view name;
  size_t position = 0;
  Linkage linkage = Linkage::Private;
  bool is_kernel = false;
  Signature signature;
  std::optional<size_t> body;  // Where its `{` is.
  std::string_view alias_of;
  uint32_t max_threads = 0;
  uint32_t required_threads[3] = {};
  ir::ClusterBounds cluster;
  // A part of the header that the IR has no form for.
  std::string_view unsupported;
};

struct UnitVariable {
  Declaration declaration;
  Linkage linkage = Linkage::Private;
  // For one that is declared inside a function, where that function's body is.
  std::optional<size_t> inside;
};

struct UnitIndex {
  std::string_view text;
  uint32_t architecture = 0;
  bool is_debug_build = false;  // ptxas would not optimise it.
  std::vector<FunctionHeader> functions;
  std::vector<UnitVariable> variables;
  std::map<uint32_t, std::string> files;
  std::vector<Section> sections;
};

// Both throw InputError.
[[nodiscard]] UnitIndex index_unit(std::string_view text);
void check_version(uint32_t major, uint32_t minor);

}  // namespace wg::ptx
