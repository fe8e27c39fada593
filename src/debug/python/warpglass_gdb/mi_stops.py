"""Adds cuda-gdb's CudaFocus to MI's *stopped records in device code.

gdb has no way to extend a record. But it writes this one between `hook-stop` and Python's stop
event, so for that moment its output goes to a nameless file, and is then passed on with the field.
"""

from __future__ import annotations

import contextlib
import os
import re
import select
from collections.abc import Iterator

import gdb

from . import focus, hooks, interpreters, nameless

MI_NAMES = {"block": "blockIdx", "thread": "threadIdx"}
MI_ORDER = ("device", "sm", "warp", "lane", "kernel", "grid", "block", "thread")

_outputs: set[int] = {1} if interpreters.MAIN == "mi" else set()
_terminals_before: set[int] = set()
_pending: tuple[_Diversion, bytes] | None = None


def fields_of(now: focus.Focus) -> dict[str, str]:
    coordinates = now.coordinates()
    return {MI_NAMES.get(name, name): str(coordinates[name]) for name in MI_ORDER}


def write_all(descriptor: int, data: bytes) -> None:
    """If the IDE has gone, gdb finds that out by itself."""
    with contextlib.suppress(OSError):
        while data:
            select.select([], [descriptor], [])
            with contextlib.suppress(BlockingIOError):
                data = data[os.write(descriptor, data) :]


class _Diversion:
    """Holds back what gdb writes to its MI outputs."""

    def __init__(self, outputs: set[int]) -> None:
        self._originals = {}
        for output in outputs:
            with nameless.new_file() as file:
                self._originals[output] = os.dup(output)
                os.dup2(file.fileno(), output, os.get_inheritable(output))

    def end(self, stop_fields: bytes = b"") -> None:
        for output, original in self._originals.items():
            text = os.pread(output, os.fstat(output).st_size, 0)
            os.dup2(original, output, os.get_inheritable(output))
            os.close(original)
            write_all(output, re.sub(rb"(?m)^\*stopped.*", lambda old: old[0] + stop_fields, text))


@contextlib.contextmanager
def records_together() -> Iterator[None]:
    """For a step that only moves the focus.

    Between its ^running and its *stopped, NVIDIA's extension may ask for the old focus again.
    """
    diversion = _Diversion(_outputs & {1})  # gdb reads the others too, while it waits.
    try:
        yield
    finally:
        _pass_on()
        diversion.end()


def _divert() -> None:
    global _pending
    if _outputs and not _pending and focus.is_in_device_code() and (now := focus.current()):
        text = ",".join(f'{name}="{value}"' for name, value in fields_of(now).items())
        _pending = _Diversion(_outputs & {1, *_terminals()}), f",CudaFocus={{{text}}}".encode()
        gdb.post_event(_pass_on)  # In case no stop event follows.


def _pass_on(event: object = None) -> None:
    global _pending
    if _pending:
        (diversion, field), _pending = _pending, None
        diversion.end(field)


def _terminals() -> set[int]:
    return {number for number in map(int, os.listdir("/proc/self/fd")) if os.isatty(number)}


def _before_new_ui() -> None:
    global _terminals_before
    _terminals_before = _terminals()


def _after_new_ui() -> None:
    _outputs.update(_terminals() - _terminals_before)


def install() -> None:
    """Coming first, `_divert` is the last of our hooks to run, and `_pass_on` the first event."""
    hooks.define("hook-stop", _divert)
    gdb.events.stop.connect(_pass_on)
    gdb.events.cont.connect(_pass_on)
    hooks.define("hook-new-ui", _before_new_ui)
    hooks.define("hookpost-new-ui", _after_new_ui)
