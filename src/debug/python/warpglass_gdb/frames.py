"""Shows a kernel's frame as cuda-gdb does: with its launch's shape, and as the outermost."""

from __future__ import annotations

from collections.abc import Iterator

import gdb
from gdb.FrameDecorator import FrameDecorator

from . import focus, hooks, stub

LAUNCHER = "__cuda_launch"  # As in symbols/symbol_file.cc.


def is_kernel(frame: gdb.Frame) -> bool:
    caller = frame.older()
    return caller is not None and caller.name() == LAUNCHER


def outwards(frame: gdb.Frame | None) -> Iterator[gdb.Frame]:
    """The frame and its callers."""
    while frame is not None and frame.name() != LAUNCHER:
        yield frame
        frame = frame.older()


def title_of(frame: gdb.Frame) -> str:
    now = focus.current() if is_kernel(frame) else None
    shape = f"<<<{now.grid_size},{now.block_size}>>>" if now and not now.invocation else ""
    return f"{frame.name() or '??'}{shape}"


def location_text() -> str:
    """The selected frame's line of a backtrace, without its number."""
    frame = gdb.selected_frame()
    text: str = gdb.execute("with print frame-info location -- frame", to_string=True)
    return text.split(maxsplit=1)[1].replace(f"{frame.name()} (", f"{title_of(frame)} (", 1)


class _TitledFrame(FrameDecorator):  # type: ignore[misc]
    def __init__(self, base: FrameDecorator) -> None:
        super().__init__(base)
        self._title = title_of(base.inferior_frame())

    def function(self) -> str:
        return self._title


class _Filter:
    name = "warpglass"
    priority = 100

    def __init__(self) -> None:
        self._is_on = True

    @property
    def enabled(self) -> bool:
        return self._is_on and focus.is_in_device_code()

    @enabled.setter
    def enabled(self, is_on: bool) -> None:
        self._is_on = is_on

    def filter(self, frames: Iterator[FrameDecorator]) -> Iterator[FrameDecorator]:
        for frame in frames:
            yield _TitledFrame(frame)
            if is_kernel(frame.inferior_frame()):
                return


def _before_up() -> None:
    if focus.is_in_device_code() and is_kernel(gdb.selected_frame()):
        raise gdb.GdbError("Initial frame selected; you cannot go up.")


def _before_finish() -> None:
    if not focus.is_in_device_code():
        return
    frame = gdb.selected_frame()
    if is_kernel(frame):
        raise gdb.GdbError('"finish" not meaningful in the outermost frame.')
    if (function := frame.function()) is not None:
        code = function.type.target().strip_typedefs().code
        stub.ask("returns-object", code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION))


def install() -> None:
    gdb.frame_filters[_Filter.name] = _Filter()
    hooks.define("hook-up", _before_up)
    hooks.define("hook-finish", _before_finish)
