// The input is PTX, a zero, and its debug sections as bytes. Among those, 0xFE starts a line of
// text, for a label, an address or the start of a section.
#include "debug/remote/hex.h"
#include "debug/symbols/register_homes.h"
#include "debug/symbols/register_twins.h"
#include "debug/symbols/symbol_file.h"
#include "ptx/frame_variables.h"
#include "ptx/ptx.h"
#include "tests/fuzz/targets.h"

namespace wg::fuzz {
namespace {

std::string with_sections_as_text(std::string_view input) {
  std::string text(debug::take_field(input, '\0'));
  while (!input.empty()) {
    const char* separator = ".b8 ";
    for (const unsigned char byte : debug::take_field(input, '\xFE')) {
      text.append(separator).append(std::to_string(byte));
      separator = ",";
    }
    text.append("\n").append(debug::take_field(input, '\n')).append("\n");
  }
  return text;
}

}  // namespace

void fuzz_dwarf(std::string_view input) {
  const auto module = ptx::link({{with_sections_as_text(input)}});
  const debug::CodeImage image(0, module, debug::kCodeBegin);
  (void)debug::write_symbol_file(std::array{&image}, debug::KernelNames::Disguised);
  ptx::FrameVariables variables(*module);
  for (const ir::Function* function : image.functions(0)) (void)variables.of(*function);

  // These read it all again, so they are left to some of the inputs.
  if (image.functions(0).empty() || input.size() % 4 != 0) return;
  const ir::Function& function = *image.functions(0).back();
  if (function.registers.empty()) return;
  (void)debug::twins_of(*module, function, function.registers.size() / 2);
  (void)debug::homes_of_variables_in(*module, function, function.registers.size() / 2);
}

}  // namespace wg::fuzz
