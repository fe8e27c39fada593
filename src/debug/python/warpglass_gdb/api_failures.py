"""`set cuda api_failures`: a hidden breakpoint where the client library notes a failed call."""

from __future__ import annotations

import re

import gdb

from . import frames
from .client_breakpoints import CLIENT

_HOOK = "__cudaCallFailed"  # As in client/debugger_hooks.h.
_FORWARDER = "/libwarpglass-forwarding-client.so"
# What lies between the program's own code and the library.
_TOOLKITS = re.compile(
    r"(^|\W)(_*cuda[A-Z]|libcudart_static_|__cudart|__device_stub_|__wrapper__device_stub_)"
)
_CALL = re.compile(r"_*(cu(da)?[A-Z]\w*)")

_policy = "ignore"
_breakpoint: gdb.Breakpoint | None = None
_has_stopped = False


def _is_in_client(frame: gdb.Frame) -> bool:
    return CLIENT.search(gdb.solib_name(frame.pc()) or "") is not None


def _failed_call() -> tuple[str, gdb.Frame]:
    """Its name, and the program's own frame that made it."""
    name, frame = "a call", gdb.newest_frame()
    for frame in frames.outwards(gdb.newest_frame()):
        function = frame.name() or ""
        # Under --gpu, NVIDIA's runtime has made the call that failed.
        is_runtimes = "/libcudart." in (gdb.solib_name(frame.pc()) or "")
        if _is_in_client(frame) or is_runtimes or (name == "a call" and _CALL.match(function)):
            if function != _HOOK and (call := _CALL.match(function)):
                name = call[1]
            continue
        is_kernels_stub = "__device_stub_" in (frame.newer().name() or "")
        if not is_kernels_stub and not _TOOLKITS.search(function):
            break
    return name, frame


class _Failure(gdb.Breakpoint):  # type: ignore[misc]
    def stop(self) -> bool:
        global _has_stopped
        home = gdb.solib_name(gdb.newest_frame().pc()) or ""
        is_forwarded = any(each.filename.endswith(_FORWARDER) for each in gdb.objfiles())
        if is_forwarded and not home.endswith(_FORWARDER):
            return False  # The software GPU stands in for the driver.
        code = int(gdb.newest_frame().read_register("rdi")) & 0xFFFF_FFFF
        name, _ = _failed_call()
        gdb.set_convenience_variable("cuda_api_failure_func_name", name)
        gdb.set_convenience_variable("cuda_api_failure_return_code", code)
        message = f"Cuda API error detected: {name} returned ({code:#x})\n"
        _has_stopped = _policy.startswith("stop")
        if _has_stopped:
            gdb.write(message)
        else:
            gdb.write(f"warning: {message}", gdb.STDERR)
        return _has_stopped


def set_policy(policy: str) -> None:
    global _policy, _breakpoint
    _policy = policy
    is_wanted = policy != "hide" and any(CLIENT.search(each.filename) for each in gdb.objfiles())
    if is_wanted and _breakpoint is None:
        _breakpoint = _Failure(function=_HOOK, internal=True)
        _breakpoint.silent = True
    elif not is_wanted and _breakpoint is not None:
        _breakpoint.delete()
        _breakpoint = None


def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    if CLIENT.search(event.new_objfile.filename or ""):
        set_policy(_policy)


def _on_stop(event: gdb.StopEvent) -> None:
    global _has_stopped
    if _has_stopped:
        _has_stopped = False
        _failed_call()[1].select()
        gdb.execute("frame")


def install() -> None:
    gdb.events.new_objfile.connect(_on_new_objfile)
    gdb.events.stop.connect(_on_stop)
