// What `warpglass --generate` prints. The build puts each where its reader looks for it.
#pragma once

#include <string>
#include <string_view>

namespace wg::cli {

// In roff, with the man macros.
[[nodiscard]] std::string manual_page(std::string_view version);

[[nodiscard]] std::string bash_completions();
[[nodiscard]] std::string zsh_completions();
[[nodiscard]] std::string fish_completions();

}  // namespace wg::cli
