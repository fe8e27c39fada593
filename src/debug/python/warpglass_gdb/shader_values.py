"""Prints shaders' vectors and padded elements, which symbols/shader_unit.cc describes."""

from __future__ import annotations

import re

import gdb

_VECTOR = re.compile(r"([biud]|[fiu]\d+)?vec([234])")


class _Printed:
    def __init__(self, shown: str | gdb.Value) -> None:
        self._shown = shown

    def to_string(self) -> str | gdb.Value:
        return self._shown


def _printer_for(value: gdb.Value) -> _Printed | None:
    """A vector's components have two names each, and are shown once."""
    name = value.type.unqualified().tag or ""
    if name == "__padded":
        return _Printed(value["value"])
    if (vector := _VECTOR.fullmatch(name)) and len(value.type.fields()) == 2 * int(vector[2]):
        fields = value.type.fields()
        if fields[0].bitpos == fields[len(fields) // 2].bitpos:
            return _Printed(f"({', '.join(str(value[it]) for it in fields[: len(fields) // 2])})")
    return None


def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    if _printer_for not in gdb.pretty_printers and is_layer(event.new_objfile.filename):
        gdb.pretty_printers.append(_printer_for)


def is_layer(path: str | None) -> bool:
    return (path or "").endswith("/libwarpglass-vulkan-layer.so")


def install() -> None:
    gdb.events.new_objfile.connect(_on_new_objfile)
