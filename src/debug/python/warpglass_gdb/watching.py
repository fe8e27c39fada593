"""Keeps watchpoints alive from one CUDA thread to the next, and guards reverse execution."""

from __future__ import annotations

import re
from functools import partial

import gdb

from . import breakpoints, casts, focus, hooks, stub

# As in engine/address_space.h: all of its addresses, and those that are one thread's.
_SOFTWARE_GPU = range(0x2010_0000_0000, 0x5000_0000_0000)
_PRIVATE = range(0x2011_0000_0000, 0x2100_0000_0000)
_FOR_GDB = 0x8000_0000_0000  # As in symbols/address_map.h.

_scopes_before = 0
_fragile: list[gdb.Breakpoint] = []


def _count_scopes() -> int:
    """gdb ties a watchpoint to a frame by a hidden breakpoint in its caller."""
    return breakpoints.listing("maintenance info breakpoints").count("watchpoint scope")


def _before_watch() -> None:
    global _scopes_before
    _scopes_before = _count_scopes()


def _has_kernels_names(expression: str) -> bool:
    """Arguments and shared variables need no frame, but mean nothing outside their function."""
    if not focus.is_in_device_code() or expression.startswith("-location "):
        return False
    block = gdb.selected_frame().block()
    names: set[str] = set()
    while not block.is_static and not block.is_global:
        names.update(symbol.name for symbol in block)
        block = block.superblock
    return not names.isdisjoint(re.findall(r"\w+", expression))


def _is_for_all_threads(address: int) -> bool:
    """A real GPU's addresses lie among the host's."""
    if address in _SOFTWARE_GPU:
        return address not in _PRIVATE
    return address < _FOR_GDB and focus.is_in_device_code()


def _after_watch(command: str) -> None:
    """gdb would delete a watchpoint that names a local as soon as another thread set it off."""
    watchpoint = gdb.breakpoints()[-1]
    expression, condition = watchpoint.expression, watchpoint.condition
    try:
        if _count_scopes() <= _scopes_before:
            if not _has_kernels_names(expression):
                return
            # gdb would report a read once for each part of the expression.
            if command == "watch":
                _fragile.append(watchpoint)
                return
        address = gdb.parse_and_eval(expression).address
    except RuntimeError:  # gdb's errors, and a frame with no block.
        return
    if address is None or not _is_for_all_threads(int(address)):
        return
    watchpoint.delete()
    gdb.write("Other threads can reach that, so its address is watched instead:\n")
    gdb.execute(f"{command} -location {expression}" + (f" if {condition}" if condition else ""))


def _delete_fragile(event: object = None) -> None:
    """gdb is about to read their expressions again, outside their functions."""
    while _fragile:
        watchpoint = _fragile.pop()
        if watchpoint.is_valid():
            stub.tell_user(
                f"watchpoint {watchpoint.number} is deleted. Set it again in its kernel."
            )
            watchpoint.delete()


def _before_reverse(needs_focus: bool) -> None:
    if gdb.selected_inferior().pid == 0:
        return  # gdb says that the program is not being run.
    if needs_focus and not focus.is_in_device_code():
        raise gdb.GdbError("Only device code can be stepped backwards, and this is a host thread.")
    stub.ask("can-reverse")
    host_pc = None if focus.is_in_device_code() else gdb.newest_frame().pc()
    if host_pc in breakpoints.addresses():
        # gdb would first step this thread backwards off its breakpoint.
        gdb.execute("with suppress-cli-notifications on -- stepi", to_string=True)


def _refuse_record() -> None:
    raise gdb.GdbError("Kernels are always recorded, and host code cannot be. Try `reverse-next`.")


class _OtherAccess(gdb.Command):  # type: ignore[misc]
    """Run backwards to the other access of the race at which `warpglass gdb --check` stopped."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        stub.ask("other-access")
        gdb.execute("reverse-continue")


class _LastWrite(gdb.Command):  # type: ignore[misc]
    """Run backwards to the thread that last wrote a value in device or shared memory.
    Usage: last-write EXPRESSION

    It stops just before the write, even one that changed nothing, and at no
    breakpoint or watchpoint on the way."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        try:
            value = gdb.parse_and_eval(casts.rewrite(argument))
            if value.address is None:
                raise gdb.GdbError(f"{argument} is not in memory.")
            stub.ask("seek-write", int(value.address), value.type.sizeof)
            gdb.execute("reverse-continue")
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        finally:
            stub.ask("seek-write")


def install() -> None:
    _LastWrite("last-write", gdb.COMMAND_RUNNING, gdb.COMPLETE_EXPRESSION)
    _OtherAccess("other-access", gdb.COMMAND_RUNNING)
    for command in ("watch", "rwatch", "awatch"):
        hooks.define(f"hook-{command}", _before_watch)
        hooks.define(f"hookpost-{command}", partial(_after_watch, command))
    for command in ("continue", "step", "next", "finish", "stepi", "nexti"):
        hooks.define(f"hook-reverse-{command}", partial(_before_reverse, command != "continue"))
    gdb.events.new_objfile.connect(_delete_fragile)
    for command in ("run", "start"):
        hooks.define(f"hook-{command}", _delete_fragile)
    hooks.define("target hook-record-full", _refuse_record)
