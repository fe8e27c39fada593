"""Reports a stop in device code in cuda-gdb's words, and tells the stub that the user saw it."""

from __future__ import annotations

import gdb

from . import breakpoints, focus, frames, hooks, stub
from .interpreters import IS_UNDER_IDE

_announced: focus.Focus | None = None
_has_silenced_gdb = False


def announce(now: focus.Focus | None) -> None:
    """Prints the banner if the focus has moved."""
    global _announced
    if now is not None and now != _announced:
        gdb.write(now.banner())
    _announced = now


def print_source_line() -> None:
    gdb.execute("with print frame-info source-line -- frame")


def _print_hit(breakpoint: gdb.Breakpoint, number: str) -> None:
    if breakpoint.silent or (breakpoint.commands or "").startswith("silent\n"):
        return
    kind = "Temporary breakpoint" if breakpoint.temporary else "Breakpoint"
    now = focus.current()
    who = "Shader" if now and now.invocation else "CUDA thread"
    gdb.write(f"\n{who} hit {kind} {number}, {frames.location_text()}")
    if gdb.selected_frame().find_sal().symtab is not None:
        print_source_line()
    gdb.execute("display")


def _before_report() -> None:
    """gdb has yet to print the stop, so here it can be kept from doing so."""
    global _has_silenced_gdb
    if not focus.is_in_device_code():
        return
    announce(focus.current())
    is_silent = IS_UNDER_IDE or gdb.parameter("suppress-cli-notifications")
    if not is_silent and breakpoints.just_hit(gdb.newest_frame().pc()):
        gdb.execute("set suppress-cli-notifications on")
        _has_silenced_gdb = True


def _after_report(event: gdb.StopEvent) -> None:
    global _has_silenced_gdb
    was_silenced, _has_silenced_gdb = _has_silenced_gdb, False
    if was_silenced:
        gdb.execute("set suppress-cli-notifications off")
    if not stub.is_connected():
        return
    now = focus.current()
    is_here = now is not None and now.is_selected()
    hit = breakpoints.just_hit(gdb.newest_frame().pc()) if is_here else []
    if now is not None:
        stub.ask("seen", bool(hit))
    announce(now if is_here else None)
    if was_silenced:
        _print_hit(*hit[0])


def install() -> None:
    hooks.define("hook-stop", _before_report)
    gdb.events.stop.connect(_after_report)
    gdb.events.new_thread.connect(_on_new_thread)


def _on_new_thread(event: gdb.NewThreadEvent) -> None:
    """A process's first thread: the last run's focus means nothing now."""
    pid, thread_id, _ = event.inferior_thread.ptid
    if pid == thread_id:
        announce(None)
