// Elementary functions of floats, written with the instructions that `ir` has. Each is well within
// the error that Vulkan allows, and makes a NaN only outside its domain.
#pragma once

#include "spirv/lower/emitter.h"

namespace wg::spirv {

Num exp2(const Num& a);
Num log2(const Num& a);
Num exp(const Num& a);
Num log(const Num& a);
Num atan2(const Num& y, const Num& x);
// The significand, from a half to below one, and the exponent.
std::pair<Num, Num> frexp(const Num& a);
Num ldexp(const Num& a, const Num& exponent);
// The first's size with the second's sign.
Num with_sign(const Num& size, const Num& sign);

}  // namespace wg::spirv
