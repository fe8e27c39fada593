"""`attach` and `gdb -p`, for a program that `warpglass run --gpu` has started."""

from __future__ import annotations

import gdb

from . import stub, symbols

_MAILBOX = "__cudaDebuggerSocket"  # As in client/forwarding/link.cc.

_attached: set[int] = set()


def _introduce(event: object = None) -> None:
    """Leaves the name of the stub's socket where the program's next CUDA call finds it."""
    inferior = gdb.selected_inferior()
    _attached.intersection_update(each.pid for each in gdb.inferiors())
    if not inferior.was_attached or inferior.pid in (0, *_attached) or not stub.is_connected():
        return
    _attached.add(inferior.pid)
    symbols.update()
    try:
        mailbox = int(gdb.parse_and_eval(f"(unsigned long) &{_MAILBOX}"))
    except gdb.error:
        stub.tell_user(
            "only the host code of this process can be debugged. To stop in its kernels, "
            "start it with `warpglass run --gpu`."
        )
        return
    (name,) = stub.ask("forwarding-socket")
    if not name:
        stub.tell_user("this process is on the real GPU. To stop in its kernels, add --gpu.")
        return
    inferior.write_memory(mailbox, name + b"\0")


def install() -> None:
    gdb.events.stop.connect(_introduce)
    gdb.events.exited.connect(lambda event: _attached.clear())
