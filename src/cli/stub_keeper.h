// The small process above a stub, which kills what the debugged program leaves behind.
//
// Linux ends the stub, gdbserver and the program with their parents, but not the program's own
// children. keeper.h does the same job where there is no debugger.
#pragma once

namespace wg::cli {

// Returns in a child, which is to be the stub. This process waits until that or its own parent has
// gone, kills all below it but daemons, and exits. Call it with no other thread. Throws InputError.
void keep_stub();

// For the stub, when gdb lets the program go on alone. Nothing is killed then.
void spare_kept_processes();

}  // namespace wg::cli
