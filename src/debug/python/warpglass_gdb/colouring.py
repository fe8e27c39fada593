"""Has the stub colour its findings, except while gdb's TUI would show the codes as text."""

from __future__ import annotations

import contextlib

import gdb

from . import hooks, stub

_is_on = False


def _has_tui() -> bool:
    try:
        return "not active" not in gdb.execute("info win", to_string=True)
    except gdb.error:  # It was built without.
        return False


def _update() -> None:
    global _is_on
    if _is_on == _has_tui():
        # The program may be running in the background, or the server be an older one.
        with contextlib.suppress(gdb.error, gdb.GdbError):
            stub.remember("colour", not _is_on)
            _is_on = not _is_on


def install() -> None:
    gdb.events.before_prompt.connect(_update)
    for command in ("run", "continue"):
        hooks.define(f"hook-{command}", _update)
