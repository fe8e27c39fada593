// parse_only NAME WORD...: reads a command line as Warpglass does when called NAME, and carries
// nothing out.
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "cli/ending.h"

int main(int argc, char** argv) {
  return wg::cli::status_of_main([&] {
    static_cast<void>(wg::cli::parse_command_line(argv[1], {argv + 2, argv + argc}));
    return 0;
  });
}
