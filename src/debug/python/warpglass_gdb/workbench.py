"""`-cuda-view NAME JSON`: what `warpglass ui` draws. web/src/api/types.ts has the shapes."""

from __future__ import annotations

import json
from collections.abc import Callable

import gdb

from . import (
    breakpoints,
    captured_frames,
    commands,
    focus,
    frames,
    memory_views,
    shaders,
    stub,
    thread_name,
    thread_views,
)
from .shader_values import is_layer
from .view_request import Request, View, place_of

_WATCHPOINTS = (
    gdb.BP_WATCHPOINT,
    gdb.BP_HARDWARE_WATCHPOINT,
    gdb.BP_READ_WATCHPOINT,
    gdb.BP_ACCESS_WATCHPOINT,
)
_MOST_FRAMES = 100


def _begin(request: Request) -> View:
    stub.remember("keep-memory-history")
    captured_frames.begin()
    gdb.events.stop.connect(_on_stop)
    return {}


def _on_stop(event: gdb.StopEvent) -> None:
    stub.ask("step-ended")
    if isinstance(event, gdb.SignalEvent) and not focus.is_in_device_code():
        _select_users_code(event.stop_signal)
    elif captured_frames.is_at_hold(event) or _is_in_intrinsic():
        _select_users_code(None)


def _is_in_intrinsic() -> bool:
    """nvcc's own functions, such as those behind atomicAdd, have no source."""
    return focus.is_in_device_code() and not place_of(gdb.newest_frame().find_sal())["file"]


def _select_users_code(signal: str | None) -> None:
    """A pause, a crash or the end of a captured frame finds the host inside some library."""
    now = focus.current()
    if now is not None and signal == "SIGINT":
        now.select()
        return
    for frame, _ in zip(frames.outwards(gdb.newest_frame()), range(_MOST_FRAMES), strict=False):
        file = str(place_of(frame.find_sal())["file"] or "")
        is_installed = file.startswith("/usr/") or "/targets/x86_64-linux/include/" in file
        if file and not is_installed and not is_layer(gdb.solib_name(frame.pc())):
            frame.select()
            return


def _breakpoint(breakpoint: gdb.Breakpoint) -> View:
    """Its line is 0 if it has no place in the gutter."""
    places = sorted(breakpoint.locations, key=lambda each: not each.enabled)
    place = place_of(gdb.find_pc_line(places[0].address)) if places else {}
    is_shown = place.get("file") and not breakpoint.temporary
    return {
        "number": breakpoint.number,
        "file": place.get("file") or "",
        "line": place["line"] if is_shown else 0,
        "condition": breakpoint.condition or "",
        "enabled": breakpoint.enabled,
    }


def _focus() -> View | None:
    if (now := focus.selected()) is None:
        return None
    *_, kernel = frames.outwards(gdb.newest_frame())
    return {
        "launch": now.kernel,
        "kernel": kernel.name() or "??",
        "gridSize": now.grid_size,
        "blockSize": now.block_size,
        "block": now.block,
        "thread": now.thread,
        "invocation": now.invocation or None,
    }


def _where(request: Request) -> View:
    shown = [each for each in gdb.breakpoints() if each.visible]
    view: View = {
        "isAlive": gdb.selected_thread() is not None,
        "frame": None,
        "focus": None,
        "capture": None,
        "files": [],
        "breakpoints": [_breakpoint(each) for each in shown if each.type in breakpoints.KINDS],
        "watchpoints": [
            {"number": each.number, "expression": each.expression.removeprefix("-location ")}
            for each in shown
            if each.type in _WATCHPOINTS
        ],
    }
    if not view["isAlive"]:
        return view
    view["focus"] = _focus()
    view["capture"] = captured_frames.state()
    frame = gdb.selected_frame()
    place = place_of(frame.find_sal())
    view["frame"] = {"level": frame.level(), "function": frame.name() or "??", **place}
    view["files"] = [place["file"]] if place["file"] else []
    return view


def _move_focus(request: Request) -> View:
    if (now := focus.current()) is None:
        raise gdb.GdbError(focus.NO_FOCUS)
    block = now.grid_size.place_of(request.number("block", below=now.grid_size.volume))
    thread = now.block_size.place_of(request.number("thread", below=now.block_size.volume))
    commands.switch_quietly(f"block {block} thread {thread}")
    focus.forget_cached_thread()
    gdb.newest_frame().select()
    thread_name.update()
    return {}


def _select_frame(request: Request) -> View:
    level = request.number("level")
    for frame in frames.outwards(gdb.newest_frame()):
        if frame.level() == level:
            frame.select()
            return {}
    raise gdb.GdbError(f"There is no frame {level} to select.")


def _shader_globals(request: Request) -> View:
    return {"globals": [{"name": it.name, "type": str(it.type)} for it in shaders.global_symbols()]}


_VIEWS: dict[str, Callable[[Request], View]] = {
    "begin": _begin,
    "where": _where,
    "focus": _move_focus,
    "frame": _select_frame,
    "grid": thread_views.grid,
    "block": thread_views.block,
    "across": thread_views.values_across,
    "allocations": memory_views.allocations,
    "window": memory_views.window,
    "marks": memory_views.marks,
    "changes": memory_views.changes,
    "cell": memory_views.cell,
    "globals": _shader_globals,
    "capture": captured_frames.capture,
    "replay": captured_frames.replay,
    "captured-frame": captured_frames.listing,
    "fates": captured_frames.fates,
    "texels": captured_frames.texels,
}


class _Command(gdb.MICommand):  # type: ignore[misc]
    def invoke(self, words: list[str]) -> dict[str, str]:
        if len(words) != 2 or words[0] not in _VIEWS:
            raise gdb.GdbError("There is no such view.")
        try:
            return {"json": json.dumps(_VIEWS[words[0]](Request(json.loads(words[1]))))}
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None


def install() -> None:
    _Command("-cuda-view")
