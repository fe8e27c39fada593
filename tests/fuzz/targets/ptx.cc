// The input is PTX. A form feed starts another unit, to be linked with those before it.
#include "ptx/ptx.h"

#include "debug/remote/hex.h"
#include "tests/fuzz/targets.h"

namespace wg::fuzz {

void fuzz_ptx(std::string_view input) {
  std::vector<ptx::Unit> units;
  while (!input.empty()) units.push_back({std::string(debug::take_field(input, '\f'))});
  decode_functions(ptx::link(std::move(units)));
}

}  // namespace wg::fuzz
