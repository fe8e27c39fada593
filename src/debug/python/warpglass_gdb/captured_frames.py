"""The workbench's views of a captured frame. wire/captured_frame.h says how one comes about.

`capture` and `replay` only prepare, and the workbench then continues the program. They turn the
user's breakpoints off until the next stop.
"""

from __future__ import annotations

import base64
import contextlib
import json

import gdb

from . import shaders, stub
from .shader_values import is_layer
from .view_request import Request, View, place_of

_HOOK = "__warpglassFrameHeld"  # As in vulkan/frame/capture.cc.
_MOST_SAMPLES = 1 << 20
_STAGES = ("vertex", "fragment", "compute")

_hold: gdb.Breakpoint | None = None
_entry: gdb.Breakpoint | None = None  # At the start of the shader that was asked for.
_muted: list[gdb.Breakpoint] = []


def state() -> View | None:
    serial, is_held, is_replaying = (int(number, 16) for number in stub.ask("frame-state"))
    if serial == 0:
        return None
    standing = "replaying" if is_replaying else "held" if is_held else "left"
    return {"serial": serial, "standing": standing}


def _standing() -> object:
    return (state() or {}).get("standing")


def _mute() -> None:
    for each in gdb.breakpoints():
        if each.visible and each.enabled:
            each.enabled = False
            _muted.append(each)


def is_at_hold(event: gdb.StopEvent) -> bool:
    return isinstance(event, gdb.BreakpointEvent) and _hold in event.breakpoints


def _on_stop(event: gdb.StopEvent) -> None:
    while _muted:
        with contextlib.suppress(gdb.error, RuntimeError):  # It has gone, or its scope has.
            _muted.pop().enabled = True
    if is_at_hold(event):
        shaders.choose_only({})
        if _entry is not None and _entry.is_valid():
            _entry.delete()


def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    global _hold
    if _hold is None and is_layer(event.new_objfile.filename):
        _hold = gdb.Breakpoint(function=_HOOK, qualified=True, internal=True)
        _hold.silent = True


def begin() -> None:
    gdb.events.new_objfile.connect(_on_new_objfile)
    gdb.events.stop.connect(_on_stop)


def capture(request: Request) -> View:
    """Like `replay`, it has to be asked again at the next stop unless it is ready."""
    least = request.number("frame", below=1 << 32, default=0)
    is_ready = _standing() != "replaying"
    _mute()
    if is_ready:
        shaders.choose_only({})
        stub.ask("frame-capture", least)
    return {"isReady": is_ready}


def _numbers(request: Request, name: str, least: int, most: int) -> list[int]:
    given = request.members.get(name)
    if not isinstance(given, list) or not least <= len(given) <= most:
        raise gdb.GdbError(f"`{name}` has to be a list of {least} to {most} numbers.")
    return [Request({name: each}).number(name, below=1 << 32) for each in given]


def replay(request: Request) -> View:
    global _entry
    parts = _numbers(request, "parts", 1, 10_000)
    choice = {
        name: _numbers(request, name, *counts)
        for name, counts in shaders.NAMES.items()
        if name in request.members
    }
    if (stage := request.members.get("stage")) not in (None, *_STAGES):
        raise gdb.GdbError(f"`stage` has to be one of {', '.join(_STAGES)}.")
    if (standing := _standing()) not in ("held", "replaying"):
        raise gdb.GdbError("No frame is held. Capture one first.")
    _mute()
    if standing == "held":
        shaders.choose_only(choice)
        stub.ask("frame-again", *parts)
        if stage is not None:
            _entry = gdb.Breakpoint(f"{stage}_shader", temporary=True)
    return {"isReady": standing == "held"}


def listing(request: Request) -> View:
    text, *numbers = stub.ask("frame-listing")
    if not text:
        raise gdb.GdbError("No frame has been captured.")
    frame: View = json.loads(text)
    frame["sources"] = {
        int(kernel, 16): place_of(gdb.find_pc_line(int(address, 16)))
        for kernel, address in zip(numbers[::2], numbers[1::2], strict=True)
    }
    return frame


def fates(request: Request) -> View:
    return {"fates": json.loads(stub.ask("frame-fates")[0] or "[]")}


def texels(request: Request) -> View:
    rows, columns = (request.number(name, least=1) for name in ("rows", "columns"))
    if rows * columns > _MOST_SAMPLES:
        raise gdb.GdbError(f"Ask for {_MOST_SAMPLES} texels at most.")
    x, y = (request.number(name, below=1 << 32) for name in ("x", "y"))
    across, down = (request.number(name, least=1, below=1 << 32) for name in ("stepX", "stepY"))
    picture = request.number("picture")
    (data,) = stub.ask("frame-texels", picture, y, down, rows, x, across, columns)
    return {"data": base64.b64encode(data).decode()}
