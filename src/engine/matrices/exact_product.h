// Products, one element at a time. This is the reference for the vector code, and does the rest.
#pragma once

#include "engine/matrices/fragments.h"

namespace wg::engine {

// For sums of 32 bits or fewer.
void multiply_exactly(const Fragments& fragments, MatrixWords& sums);

// In the processor's rounding mode.
void multiply_doubles(const Fragments& fragments, std::array<std::array<double, kLanes>, 4>& sums);

}  // namespace wg::engine
