// `fuzz_replay TARGET FILE...` gives each file to the target, and prints what became of it.
#include <fstream>
#include <iostream>

#include "error/error.h"
#include "tests/fuzz/targets.h"

int main(int count, char** words) {
  const wg::fuzz::Target& target = wg::fuzz::prepare_target(count > 1 ? words[1] : "");
  for (const char* path : std::span(words, count).subspan(2)) {
    std::cout << path << ": " << std::flush;
    std::ifstream file(path);
    WG_INVARIANT(file.is_open());
    try {
      target.run(std::string(std::istreambuf_iterator<char>(file), {}));
      std::cout << "taken\n";
    } catch (const wg::InputError& error) {
      const std::string_view message = error.what();
      std::cout << "refused: " << message.substr(0, message.find('\n')) << '\n';
    }
  }
}
