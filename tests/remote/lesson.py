"""The first session, which has to read the same wherever the program runs."""

import re

from debug.debugger import Debugger, focus, value

COMMANDS = (
    *("next", "print i", "cuda block 0 thread 5", "print i", "print threadIdx.x", "print blockIdx"),
    *("info locals", "info args", "bt", "info cuda kernels", "info cuda threads"),
    *("info cuda blocks", "info cuda warps", "info cuda lanes", "info cuda devices", "print a[5]"),
)


def assert_lesson(here: Debugger, there: Debugger, *start: str) -> str:
    """`start` leads to the breakpoint, after it is set. Returns what gdb printed last."""
    expected = here("break vecAddKernel", "run", *COMMANDS)[2:]
    outputs = there("break vecAddKernel", *start, *COMMANDS, "continue")
    stop, *middle, end = outputs[len(start) :]
    assert focus(stop) == "(0,0,0) (0,0,0)"
    assert re.search(r"hit Breakpoint 1.2, vecAddKernel<<<.*n=1000\) at vecadd.cu:6\n6\t", stop)
    assert "from remote target..." not in "".join(outputs)
    assert middle == expected and value(middle[3]) == "5"
    assert "exited normally" in end
    return end
