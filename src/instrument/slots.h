// A block's slot of shadows, and what each thread carries from function to function.
#pragma once

#include <string_view>

#include "instrument/writer.h"

namespace wg::instrument {

// Each function but the kernel takes these after its own parameters.
inline constexpr std::string_view kHiddenParameters =
    ".reg .b64 %wg_callers, .reg .b64 %wg_table, .reg .b64 %wg_slot, "
    ".reg .b64 %wg_station, .reg .b32 %wg_launch";
// Those after the first.
inline constexpr std::string_view kHiddenArguments = "%wg_table, %wg_slot, %wg_station, %wg_launch";

// Sets up the registers that start with %wg_. In the kernel, it takes a slot and clears it.
void enter_function(Writer& writer);
// Before a call or a return, and after a call.
void save_counts(Writer& writer);
void restore_counts(Writer& writer);
// Before a thread ends.
void leave_slot(Writer& writer);

}  // namespace wg::instrument
