"""What gdb or cuda-gdb can do and the software GPU cannot. Each is refused by name."""

from __future__ import annotations

import gdb


class _Unsupported(gdb.Command):  # type: ignore[misc]
    """A command of cuda-gdb's that Warpglass does not have."""

    def __init__(self, name: str) -> None:
        super().__init__(name, gdb.COMMAND_OBSCURE)
        self._name = name

    def invoke(self, argument: str, from_tty: bool) -> None:
        command = f"{self._name} {argument}".strip()
        raise gdb.GdbError(f"Warpglass does not support `{command}`.")


def install() -> None:
    for name in ("autostep", "target cudacore"):
        _Unsupported(name)
