"""A hidden breakpoint where the program has loaded code: through the driver API, or a shader."""

from __future__ import annotations

import contextlib

import gdb

from . import symbols
from .client_breakpoints import CLIENT
from .shader_values import is_layer

_HOOK = "__cudaImageLoaded"  # As in client/driver/loaded_images.cc.
_SHADER_HOOK = "__warpglassShaderLoaded"  # As in vulkan/device_link.cc.

_breakpoints: dict[str, gdb.Breakpoint] = {}


def _wake_layer() -> None:
    """See vulkan/work/replay.cc."""
    if _SHADER_HOOK in _breakpoints and gdb.selected_inferior().pid != 0:
        with contextlib.suppress(gdb.error):  # This run has yet to load the layer.
            gdb.selected_inferior().write_memory(
                int(gdb.parse_and_eval("(char *) &__warpglassMayWant")), b"\1"
            )


class _Load(gdb.Breakpoint):  # type: ignore[misc]
    def stop(self) -> bool:
        symbols.load_images()
        _wake_layer()
        return False


def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    path = event.new_objfile.filename or ""
    hook = _HOOK if CLIENT.search(path) else _SHADER_HOOK if is_layer(path) else None
    if hook is not None and hook not in _breakpoints:
        _breakpoints[hook] = _Load(function=hook, qualified=True, internal=True)


def install() -> None:
    gdb.events.new_objfile.connect(_on_new_objfile)
    gdb.events.stop.connect(lambda event: _wake_layer())
