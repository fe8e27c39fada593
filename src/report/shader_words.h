// The checkers speak CUDA. This says the same of a shader in the words of GLSL.
#pragma once

#include "report/finding.h"

namespace wg::report {

// It changes only a finding that names an invocation.
void reword_for_shaders(Finding& finding);

}  // namespace wg::report
