// Gives each source of a shader a path at which gdb and reports can read it.
#pragma once

#include <string>
#include <string_view>

namespace wg::spirv {

struct SourceFile {
  std::string path;
  std::string text;  // Empty if it cannot be found.
};

// The file itself, if it is there and is what was compiled. Else a copy of the text that the module
// holds, if it holds any, in the user's cache.
[[nodiscard]] SourceFile locate_source(std::string_view name, std::string_view embedded,
                                       const std::string& folder);
// The same for a text that has no file.
[[nodiscard]] SourceFile keep_source(std::string_view name, std::string_view text);

}  // namespace wg::spirv
