#include <fcntl.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/ending.h"
#include "ui/options.h"

namespace {

// Keeps our own descriptors off the standard numbers. The program still finds those closed.
void fill_closed_standard_descriptors() {
  for (int number = 0; number <= STDERR_FILENO; ++number) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

}  // namespace

int main(int argc, char** argv) {
  using namespace wg::cli;
  fill_closed_standard_descriptors();
  explain_sudden_ends();
  return status_of_main([&] {
    if (argc == 2 && argv[1] == kFarSideOption) return far_side_command();
    if (argc > 2 && argv[1] == wg::ui::kKeptOption) return kept_command({argv + 2, argv + argc});
    if (argc > 3 && argv[1] == wg::ui::kCompileOption) {
      return compile_command({argv + 2, argv + argc});
    }
    const auto request = parse_command_line(argv[0], {argv + 1, argv + argc});
    return request ? carry_out(*request) : 0;
  });
}
