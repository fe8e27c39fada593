"""`info cuda`: its topics, each as a table of data, and the commands that print them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import gdb

from . import census, coordinates, focus, logical_tables, memory_tables, physical_tables, settings
from .coordinates import Wanted
from .layout import Column, Table

_FILTER_HELP = """
Usage: info cuda {topic} [FILTER]...

A FILTER is `device N`, `sm N`, `warp N`, `lane N`, `kernel N`, `grid N`,
`cluster (X,Y,Z)`, `block (X,Y,Z)` or `thread (X,Y,Z)`.
A number may be `current`, `all` or `any`."""
_CURRENT_SM = ("sm",)
_CURRENT_WARP = ("sm", "warp")
_CURRENT_KERNEL = ("kernel",)


class Topic(NamedTuple):
    table: Callable[[str], Table]
    help: str


def _filter_of(text: str, by_default: tuple[str, ...], names: tuple[str, ...]) -> Wanted:
    now = focus.current()
    if not text.strip() and now is not None:
        text = " ".join(f"{name} current" for name in by_default)
    wanted = coordinates.parse(text, now, names)
    for name, numbers in wanted.items():
        if not numbers:
            raise gdb.GdbError(f"Incorrect filter: '{text.strip()}'.  Give {name} a number.")
    return wanted


def _filtered(
    table: Callable[[Wanted], Table],
    summary: str,
    by_default: tuple[str, ...] = (),
    names: tuple[str, ...] = coordinates.NAMES,
) -> Topic:
    return Topic(lambda text: table(_filter_of(text, by_default, names)), summary + _FILTER_HELP)


def _coalesced(table: Callable[[Wanted, bool], Table]) -> Callable[[Wanted], Table]:
    return lambda wanted: table(wanted, settings.is_coalescing())


def _line(argument: str) -> Table:
    pc = int(gdb.parse_and_eval(argument or "$pc").cast(gdb.lookup_type("unsigned long")))
    place = gdb.find_pc_line(pc)
    row = {"pc": f"{pc:#x}", "filename": census.file_name(place), "line": str(place.line)}
    sentence = "is at {filename}:{line}" if place.symtab else "has no linenumber information"
    columns = [Column(key, key) for key in row]
    return Table("InfoCudaLineTable", columns, [row], sentence="PC {pc} " + sentence)


TOPICS = {
    "devices": _filtered(physical_tables.devices, "Show the GPUs."),
    "sms": _filtered(physical_tables.sms, "Show the multiprocessors that have warps."),
    "warps": _filtered(physical_tables.warps, "Show the warps of the focus's SM.", _CURRENT_SM),
    "lanes": _filtered(physical_tables.lanes, "Show the lanes of the focus's warp.", _CURRENT_WARP),
    "barriers": _filtered(
        _coalesced(physical_tables.barriers),
        "Show which lanes of the focus's warp wait, and at which barrier.",
        _CURRENT_WARP,
    ),
    "contexts": _filtered(physical_tables.contexts, "Show the program's CUDA context."),
    "kernels": _filtered(logical_tables.kernels, "Show the kernels that are under way."),
    "blocks": _filtered(
        _coalesced(logical_tables.blocks), "Show the kernel's resident blocks.", _CURRENT_KERNEL
    ),
    "clusters": _filtered(
        _coalesced(logical_tables.clusters), "Show the kernel's resident clusters.", _CURRENT_KERNEL
    ),
    "threads": _filtered(
        _coalesced(logical_tables.threads),
        "Show where the kernel's threads stand.\n"
        "`breakpoint N` or `breakpoint all` keeps only those at a breakpoint.",
        _CURRENT_KERNEL,
        (*coordinates.NAMES, "breakpoint"),
    ),
    "launch trace": _filtered(
        logical_tables.launch_trace, "Show the kernel and its parents.", _CURRENT_KERNEL
    ),
    "launch children": _filtered(
        logical_tables.launch_children, "Show the kernels that the kernel has launched."
    ),
    "allocations": Topic(
        memory_tables.allocations,
        "Show the live allocations and device variables.\n"
        "An allocation is named by the selected frame's pointers into it.",
    ),
    "managed": Topic(memory_tables.managed, "Show the __managed__ variables and their values."),
    "line": Topic(_line, "Show the source line of an address.\nUsage: info cuda line [ADDRESS]"),
}


def get(topic: str, argument: str = "") -> Table:
    """Raises gdb.GdbError."""
    try:
        return TOPICS[topic].table(argument)
    except gdb.error as error:
        raise gdb.GdbError(str(error)) from None


class _Info(gdb.Command):  # type: ignore[misc]
    def __init__(self, topic: str) -> None:
        self.__doc__ = TOPICS[topic].help.replace("{topic}", topic)
        super().__init__(f"info cuda {topic}", gdb.COMMAND_STATUS)
        self._topic = topic

    def invoke(self, argument: str, from_tty: bool) -> None:
        gdb.write(get(self._topic, argument).text())


class _Prefix(gdb.Command):  # type: ignore[misc]
    """Show what is on the GPU."""

    def __init__(self, name: str) -> None:
        super().__init__(name, gdb.COMMAND_STATUS, prefix=True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument.startswith("kernel_launch_backtrace"):
            raise gdb.GdbError("Warpglass does not support `info cuda kernel_launch_backtrace`.")
        problem = f"Unrecognized option: '{argument}'." if argument else "Missing option."
        raise gdb.GdbError(f"{problem}  Choose from: {', '.join(TOPICS)}.")


def install() -> None:
    _Prefix("info cuda")
    _Prefix("info cuda launch")
    for topic in TOPICS:
        _Info(topic)
