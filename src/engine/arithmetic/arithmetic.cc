#include "engine/arithmetic/arithmetic.h"

#include "engine/arithmetic/forms.h"

namespace wg::engine {
namespace {

arithmetic::Forms all_forms() {
  arithmetic::Forms forms;
  add_integer_forms(forms);
  add_multiword_forms(forms);
  add_logic_forms(forms);
  add_bit_field_forms(forms);
  add_elementwise_forms(forms);
  add_move_forms(forms);
  add_comparison_forms(forms);
  add_float_forms(forms);
  add_approximate_forms(forms);
  add_half_forms(forms);
  add_common_conversion_forms(forms);
  add_general_conversion_forms(forms);
  add_fp8_forms(forms);
  return forms;
}

}  // namespace

Meaning arithmetic_meaning(const ir::Instruction& instruction) {
  static const arithmetic::Forms forms = all_forms();
  return ir::is_arithmetic(instruction.opcode) ? forms.find(instruction) : Meaning{};
}

}  // namespace wg::engine
