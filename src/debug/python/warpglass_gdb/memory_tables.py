"""The `info cuda` tables of what is in memory: allocations and managed variables."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import gdb

from . import focus, stub, symbols
from .layout import Column, Table

# By what device/ calls each object.
_KINDS = {
    "the cudaMalloc allocation": "cudaMalloc",
    "the cudaMallocManaged allocation": "cudaMallocManaged",
    "the cudaMallocAsync allocation": "cudaMallocAsync",
    "the pinned host allocation": "cudaMallocHost",
    "the cudaHostRegister range": "cudaHostRegister",
    "the cuMemMap mapping": "cuMemMap",
    "the allocation by a kernel's malloc": "malloc in a kernel",
}
_VARIABLE = re.compile(r"(__\w+__) `(?:_INTERNAL_\w+::)?(.*)`")
_COMPILERS_OWN = ("$", "__")


class Allocation(NamedTuple):
    addresses: range
    kind: str
    name: str  # A variable's.


def live_allocations() -> list[Allocation]:
    """In order of address, with the variables of the modules in use and the focus's shared ones."""
    found = []
    for (base, size), name in stub.ask_rows("allocations", 2):
        variable = _VARIABLE.fullmatch(name)
        kind, name = variable.groups() if variable else (_KINDS.get(name, name), "")
        found.append(Allocation(range(base, base + size), kind, name))
    for (_, base, size), name in stub.ask_rows("shared", 3) if focus.selected() else ():
        found.append(Allocation(range(base, base + size), "__shared__", name))
    return found


def users_allocations() -> list[Allocation]:
    return [each for each in live_allocations() if not each.name.startswith(_COMPILERS_OWN)]


def pointers_in(frame: gdb.Frame | None = None) -> Iterator[tuple[gdb.Symbol, int]]:
    """The arguments and locals of that frame, or of the selected one, with their values."""
    try:
        frame = frame or gdb.selected_frame()
        block = frame.block()
    except RuntimeError:  # No process, or no debug information.
        return
    while block is not None and not block.is_static:
        for symbol in block:
            is_data = symbol.is_variable or symbol.is_argument
            if is_data and symbol.type.strip_typedefs().code == gdb.TYPE_CODE_PTR:
                try:
                    yield symbol, int(symbol.value(frame))
                except gdb.error:
                    continue
        block = block.superblock


def _refuse_argument(argument: str, topic: str) -> None:
    if argument.strip():
        raise gdb.GdbError(f'"info cuda {topic}" takes no argument.')


def allocations(argument: str) -> Table:
    _refuse_argument(argument, "allocations")
    live = users_allocations()
    pointers = [(symbol.name, address) for symbol, address in pointers_in()]
    rows = [
        {
            "address": f"{addresses.start:#x}",
            "size": str(len(addresses)),
            "kind": kind,
            "name": name or ", ".join(pointer for pointer, at in pointers if at in addresses),
        }
        for addresses, kind, name in live
    ]
    columns = [
        Column("address", "Address", "left"),
        Column("size", "Bytes"),
        Column("kind", "Kind", "left"),
        Column("name", "Name", "left"),
    ]
    return Table("InfoCudaAllocationsTable", columns, rows, "No CUDA allocations.")


def _on_host(name: str) -> gdb.Value:
    """The host has a pointer of that name, but in a library's frame gdb finds the device's own."""
    for symbol in gdb.lookup_static_symbols(name):
        if symbols.is_host_file(symbol.symtab.objfile):
            return symbol.value().dereference()
    return gdb.parse_and_eval(f"'{name}'")


def managed(argument: str) -> Table:
    _refuse_argument(argument, "managed")
    is_on_device = focus.selected() is not None
    rows = []
    for name in dict.fromkeys(field.decode() for field in stub.ask("managed")):
        try:
            value = gdb.parse_and_eval(f"'{name}'") if is_on_device else _on_host(name)
            rows.append({"name": name, "value": str(value)})
        except gdb.error as error:
            rows.append({"name": name, "value": f"<{error}>"})
    now = focus.current()
    where = f"device {now.device}" if now and is_on_device else "host"
    return Table(
        "InfoCudaManagedTable",
        [Column("name", "Name"), Column("value", "Value")],
        rows,
        preface=f"Static managed variables on {where} are:",
        sentence="{name} = {value}",
    )
