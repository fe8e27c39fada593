"""Which of gdb's interfaces the command line asks for."""

from __future__ import annotations

import re
from pathlib import Path


def _asked_for() -> list[str]:
    """As in gdb_tool.cc."""
    options = re.split(rb"\0--?args\0", Path("/proc/self/cmdline").read_bytes())[0]
    return [name.decode() for name in re.findall(rb"\0--?(?:i|ui|int[a-z]*)[=\0]([a-z]+)", options)]


_ALL = _asked_for()

# What speaks on standard output: "console", "mi" or "dap". The last option counts.
MAIN = _ALL[-1] if _ALL else "console"
# Eclipse asks for MI, then for a console, and opens MI on another terminal with `new-ui`.
IS_UNDER_IDE = "mi" in _ALL or "dap" in _ALL
