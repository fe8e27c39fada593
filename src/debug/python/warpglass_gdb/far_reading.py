"""Drops gdb's "Reading FILE from remote target..." lines while a far program starts.

gdb prints one for each library and for each place where it tries for debug information, and has no
setting against that. So until it has read the first libraries, its output goes through a pipe.
"""

from __future__ import annotations

import os
import re
import threading

import gdb

from . import mi_stops, program_output, symbols
from .client_breakpoints import CLIENT
from .interpreters import IS_UNDER_IDE

_NOISE = re.compile(rb"(?m)^Reading .* from remote target\.\.\.\n")

_filter: tuple[int, threading.Thread] | None = None  # With the true standard output.


def _pass_on(pipe: int, output: int) -> None:
    """Only the start of such a line is held back, since gdb may ask a question."""
    held = b""
    while more := os.read(pipe, 1 << 16):
        text = held + more
        last = text.rpartition(b"\n")[2]
        held = last if last.startswith(b"Reading ") else b""
        mi_stops.write_all(output, _NOISE.sub(b"", text.removesuffix(held)))
    os.close(pipe)


def _begin(event: object) -> None:
    global _filter
    is_far = gdb.parameter("sysroot") == symbols.FAR_PREFIX
    if _filter or not is_far or any(CLIENT.search(each.filename) for each in gdb.objfiles()):
        return
    gdb.flush()
    output, (ours, gdbs) = os.dup(1), os.pipe()
    _filter = output, program_output.start_thread(lambda: _pass_on(ours, output))
    os.dup2(gdbs, 1)
    os.close(gdbs)


def _end(*event: object) -> None:
    global _filter
    if _filter:
        (output, thread), _filter = _filter, None
        gdb.flush()
        os.dup2(output, 1)
        thread.join()
        os.close(output)


def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    if _filter and CLIENT.search(event.new_objfile.filename or ""):
        gdb.post_event(_end)  # By then gdb has read the others too.


def install() -> None:
    if IS_UNDER_IDE:
        return
    events = gdb.events
    events.new_thread.connect(_begin)
    events.cont.connect(_begin)
    events.new_objfile.connect(_on_new_objfile)
    for event in (events.stop, events.exited, events.before_prompt, events.gdb_exiting):
        event.connect(_end)
