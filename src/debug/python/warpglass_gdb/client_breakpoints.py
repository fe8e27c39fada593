"""Keeps breakpoints out of the client library's own functions.

gdb finds a name in every scope, so `break fill` also means our wg::wire::FrameReader::fill.
"""

from __future__ import annotations

import re

import gdb

from .shader_values import is_layer

CLIENT = re.compile(r"/libwarpglass-(checked-|forwarding-)?client\.so$")
_BY_PLACE = re.compile(r"^\*|(^|:|-line )\d+$")


def _is_internal(address: int) -> bool:
    """CUDA's own functions there have no scope."""
    library = gdb.solib_name(address) or ""
    if not CLIENT.search(library) and not is_layer(library):
        return False
    return "::" in gdb.execute(f"info symbol {address:#x}", to_string=True)


def disable_in(breakpoint: gdb.Breakpoint) -> None:
    asked_for = breakpoint.location or ""
    if "wg::" in asked_for or _BY_PLACE.search(asked_for):
        return
    for location in breakpoint.locations:
        if location.enabled and _is_internal(location.address):
            location.enabled = False
