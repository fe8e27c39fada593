"""What `warpglass gdb` adds to stock gdb. It runs inside gdb's own Python."""

import os

import gdb

from . import (
    attaching,
    breakpoints,
    colouring,
    commands,
    connecting,
    cuda_gdb,
    far_reading,
    frames,
    ide,
    ignoring,
    loaded_code,
    refusals,
    shaders,
    starting,
    stops,
    symbols,
    watching,
)
from .interpreters import IS_UNDER_IDE

SETTINGS = (
    "sysroot /",
    # nvcc records whole paths, which cuda-gdb does not show.
    "filename-display basename",
    # The stub may run a whole block before it answers.
    "remotetimeout 3600",
    # A kernel may be in a library that is not loaded yet.
    "breakpoint pending on",
    # `cuda block` runs other warps while gdb takes the program to be stopped.
    "breakpoint always-inserted on",
)


def start(socket: int, colour: bool) -> None:
    """Connects to the stub, whose socket's file is open as that descriptor."""
    for setting in SETTINGS:
        gdb.execute(f"set {setting}")
    # That is the C locale's, in which gdb could give Python no path or command with an accent.
    if gdb.host_charset() == "ANSI_X3.4-1968":
        gdb.execute("set charset UTF-8")
    # With no terminal to ask at, a gdb that fails would leave its core in the user's folder.
    for problem in ("internal-error", "internal-warning"):
        gdb.execute(f"maintenance set {problem} corefile no")
    gdb.execute(f"target extended-remote /proc/self/fd/{socket}", to_string=True)
    os.close(socket)
    for part in (
        ide,
        symbols,
        loaded_code,
        breakpoints,
        starting,
        stops,
        frames,
        commands,
        shaders,
        cuda_gdb,
        refusals,
        ignoring,
        watching,
        connecting,
        far_reading,
        attaching,
    ):
        part.install()
    if colour and not IS_UNDER_IDE:
        colouring.install()
