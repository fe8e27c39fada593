"""Tells the stub of the user's breakpoints, and keeps them out of nvcc's host stubs."""

from __future__ import annotations

import re

import gdb

from . import client_breakpoints, conditions, hooks, old_locations, stub, symbols

KINDS = (gdb.BP_BREAKPOINT, gdb.BP_HARDWARE_BREAKPOINT)

_sent: list[int | str] = []
_enabled: dict[int, dict[int, bool]] = {}  # By breakpoint and address.
_dprintfs: list[tuple[int, str | None]] = []  # Addresses and conditions.
_hits_at_resume: dict[int, int] = {}


def _in_code() -> list[gdb.Breakpoint]:
    return [each for each in gdb.breakpoints() if each.enabled and each.type in KINDS]


def addresses() -> list[int]:
    return [place.address for each in _in_code() for place in each.locations if place.enabled]


def _function_at(address: int) -> str:
    """The same for a kernel and for the host function that launches it."""
    text = gdb.execute(f"info symbol {address:#x}", to_string=True)
    return re.sub(r"_INTERNAL_\w+::|( \+ \d+)? in section .*", "", text)


def _disable_host_stubs(breakpoint: gdb.Breakpoint) -> None:
    locations = breakpoint.locations
    kernels = {_function_at(each.address) for each in locations if symbols.is_kernel(each.address)}
    for location in locations if kernels else ():
        if location.enabled and location.address not in stub.CODE:
            function = _function_at(location.address)
            if function in kernels or "__device_stub_" in function:
                location.enabled = False


def _disable_entry_points(breakpoint: gdb.Breakpoint) -> None:
    """`break main` means the host's, though most shaders have one too."""
    asked_for = breakpoint.location or ""
    if asked_for.split()[-1:] == ["main"] and "-source" not in asked_for:
        for location in breakpoint.locations:
            if location.enabled and location.address in stub.CODE:
                location.enabled = False


def _restore_device_locations(breakpoint: gdb.Breakpoint, before: dict[int, bool]) -> None:
    """When a library goes, gdb disables whatever shares a name with its disabled host stub."""
    for location in breakpoint.locations:
        if location.address in stub.CODE and before.get(location.address, True):
            location.enabled = True


def _code_of(condition: str | None, address: int) -> str:
    """Empty if the stub is not to test it."""
    return ((conditions.compiled(condition, address) if condition else None) or b"").hex()


def _send_sites(deleted: gdb.Breakpoint | None = None) -> None:
    global _sent
    sites: list[int | str] = []
    for address, condition in _dprintfs:
        if address in stub.CODE:
            sites += [address, False, True, _code_of(condition, address)]
    for breakpoint in _in_code():
        traits = [breakpoint.condition is None, breakpoint.ignore_count > 0]
        for location in breakpoint.locations if breakpoint is not deleted else ():
            if location.enabled and location.address in stub.CODE:
                code = _code_of(breakpoint.condition, location.address)
                sites += [location.address, *traits, code]
    if sites != _sent:
        stub.remember("sites", *sites)
        _sent = sites


def listing(command: str) -> str:
    """What `info breakpoints` or its like prints, without the change that it makes to `$_`."""
    last_address = gdb.convenience_variable("_")
    table: str = gdb.execute(command, to_string=True)
    gdb.set_convenience_variable("_", last_address)
    return table


def _find_dprintfs() -> None:
    """gdb's Python knows nothing of them."""
    global _dprintfs
    table = listing("info breakpoints")
    heads = r"^(\d+) +dprintf .*(?:\n\s+stop only if (.*?)(?: \(\w+ evals\))?$)?"
    tests = dict(re.findall(heads, table, re.MULTILINE))
    rows = re.findall(r"^(\d+)[. ].*?\b(0x[0-9a-f]{16})\b", table, re.MULTILINE)
    _dprintfs = [(int(address, 16), tests[number]) for number, address in rows if number in tests]
    _send_sites()


def _on_change(breakpoint: gdb.Breakpoint) -> None:
    if breakpoint.type in KINDS:
        before = _enabled.get(breakpoint.number, {})
        now = {location.address: location.enabled for location in breakpoint.locations}
        _enabled[breakpoint.number] = now
        if now.keys() != before.keys():
            _restore_device_locations(breakpoint, before)
            _disable_host_stubs(breakpoint)
            _disable_entry_points(breakpoint)
            client_breakpoints.disable_in(breakpoint)
    _send_sites()


def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    conditions.compiled.cache_clear()
    conditions.compiled_number.cache_clear()
    # A kernel may have got its true name, with no change to any breakpoint's addresses.
    for breakpoint in _in_code():
        _disable_host_stubs(breakpoint)
    _find_dprintfs()


def _on_resume(event: gdb.ContinueEvent) -> None:
    global _hits_at_resume
    _hits_at_resume = {each.number: each.hit_count for each in gdb.breakpoints()}


def just_hit(pc: int) -> list[tuple[gdb.Breakpoint, str]]:
    """The breakpoints that made this stop, each with its number as gdb prints it."""
    hit = []
    for breakpoint in _in_code():
        own = [location.address for location in breakpoint.locations]
        if pc in own and breakpoint.hit_count > _hits_at_resume.get(breakpoint.number, 0):
            suffix = f".{own.index(pc) + 1}" if len(own) > 1 else ""
            hit.append((breakpoint, f"{breakpoint.number}{suffix}"))
    return hit


def _before_continue() -> None:
    if stub.is_connected():
        stub.ask("continuing")


def install() -> None:
    gdb.events.breakpoint_created.connect(_on_change)
    gdb.events.breakpoint_modified.connect(_on_change)
    gdb.events.breakpoint_deleted.connect(_send_sites)
    gdb.events.cont.connect(_on_resume)
    gdb.events.new_objfile.connect(_on_new_objfile)
    gdb.events.stop.connect(lambda event: _find_dprintfs())
    for command in ("dprintf", "condition"):
        hooks.define(f"hookpost-{command}", _find_dprintfs)
    hooks.define("hook-continue", _before_continue)
    old_locations.install()
