"""Gives gdb a symbol file for the device code in each program and library that it loads."""

from __future__ import annotations

import os
from dataclasses import dataclass

import gdb

from . import moved_sources, nameless, stub

FAR_PREFIX = "target:"  # Marks a file that gdb reads through the stub.

HINTS = {
    b"none": "{} was built without -G, so its kernels have no lines or variables: use nvcc -g -G, "
    "and keep the PTX (code=compute_XX).",
    b"lines": "{} was built without -G, so its kernels have lines but no variables.",
}


@dataclass
class SymbolFile:
    changed: object  # Differs when the host's file has been written again.
    source: stub.Stub | None  # Each stub lays the code out in its own way.
    is_disguised: bool  # See KernelNames in symbols/unit_output.h.
    descriptor: int | None
    kernels: list[range]


_files: dict[str, SymbolFile] = {}
_images: dict[bytes, SymbolFile] = {}
_is_loading = False


def is_kernel(address: int) -> bool:
    files = (*_files.values(), *_images.values())
    return any(address in kernel for file in files for kernel in file.kernels)


def is_host_file(objfile: gdb.Objfile) -> bool:
    return (objfile.owner or objfile).filename in _files


def _stubs_path(path: str) -> str:
    """Where the stub finds a file that gdb knows by that name."""
    now = stub.current()
    if now is None or path.startswith(FAR_PREFIX):
        return path.removeprefix(FAR_PREFIX)
    return now.program if now.program and path == _program() else now.mirror + path


def _add(new: SymbolFile, reply: list[bytes]) -> bytes:
    """Gives the detail that the code was built with."""
    elf, detail, *bounds = reply
    addresses = [int(bound, 16) for bound in bounds]
    new.kernels = list(map(range, addresses[::2], addresses[1::2]))
    # The descriptor stays open for good, since gdb knows the file by that number.
    with nameless.new_file() as file:
        file.write(elf)
        new.descriptor = os.dup(file.fileno())
    # gdb's index goes by the names that nvcc wrote, which lack their classes.
    _quietly(f"add-symbol-file /proc/self/fd/{new.descriptor} -readnow")
    moved_sources.follow(addresses[::2])
    return detail


def load_images() -> None:
    """For the code that the program has loaded through the driver, which is in no file."""
    global _is_loading
    _is_loading = True
    try:
        for image in stub.ask("loaded-symbols"):
            if image not in _images:
                new = _images[image] = SymbolFile(None, stub.current(), False, None, [])
                if reply := stub.ask("loaded-symbols", int(image, 16)):
                    _add(new, reply)
    except gdb.GdbError as error:
        stub.tell_user(str(error))
    finally:
        _is_loading = False


def _load(objfile: gdb.Objfile) -> None:
    path = objfile.filename
    if not path.startswith(FAR_PREFIX) and not os.path.isfile(path):
        return
    changed = objfile.build_id if path.startswith(FAR_PREFIX) else os.stat(path).st_mtime_ns
    is_disguised = gdb.selected_inferior().pid == 0
    old = _files.get(path)
    is_same_file = old is not None and old.changed == changed
    is_current = old is not None and old.source == stub.current()
    if old and is_same_file and is_current and (is_disguised or not old.is_disguised):
        return
    new = _files[path] = SymbolFile(changed, stub.current(), is_disguised, None, [])
    if reply := stub.ask("symbols", _stubs_path(path), is_disguised):
        detail = _add(new, reply)
        if new.kernels and old is None and path == _program():
            # One process has either its kernels debugged, or its shaders.
            gdb.execute("set environment WARPGLASS_NO_VULKAN=1")
        if detail in HINTS and new.kernels and not is_same_file and path == _program():
            stub.tell_user(HINTS[detail].format(os.path.basename(path)))
    # Only now, so that no breakpoint is without its device code for a moment.
    if old:
        _unload(old)


def _unload(file: SymbolFile) -> None:
    if file.descriptor is not None:
        _quietly(f"remove-symbol-file /proc/self/fd/{file.descriptor}")


def _unload_departed() -> None:
    """For when gdb has been given another program, or another stub."""
    present = {objfile.filename for objfile in gdb.objfiles()}
    for path, file in list(_files.items()):
        if path not in present or (file.source != stub.current() and path != _program()):
            _unload(_files.pop(path))
    for image, file in list(_images.items()):
        if file.source != stub.current():
            _unload(_images.pop(image))


def _quietly(command: str) -> None:
    gdb.execute(f"with confirm off -- {command}", to_string=True)


def _program() -> str | None:
    name: str | None = gdb.current_progspace().filename
    return name


def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    if event.new_objfile.owner is None:
        update(event.new_objfile)


def update(new: gdb.Objfile | None = None) -> None:
    """Brings the program's symbols up to date, and those of a file that gdb has just read."""
    global _is_loading
    if _is_loading or not stub.is_connected():
        return
    _is_loading = True
    try:
        if new is None or new.filename == _program():
            _unload_departed()
        for objfile in gdb.objfiles():
            if objfile.is_valid() and objfile.filename == _program():
                _load(objfile)
        if new is not None:
            _load(new)
        if gdb.selected_inferior().pid != 0:
            _redirect_shadows()
    except gdb.GdbError as error:
        stub.tell_user(str(error))
    finally:
        _is_loading = False


def _on_clear_objfiles(event: gdb.ClearObjFilesEvent) -> None:
    if not event.progspace.objfiles():
        _files.clear()
        _images.clear()


def _shadows_in(objfile: gdb.Objfile) -> list[int]:
    reply = stub.ask("variables", _stubs_path(objfile.filename))
    shadows = []
    for name, size, cell in zip(reply[::3], reply[1::3], reply[2::3], strict=True):
        text = os.fsdecode(name)
        symbol = objfile.lookup_static_symbol(text) or objfile.lookup_global_symbol(text)
        is_in_memory = symbol is not None and symbol.addr_class == gdb.SYMBOL_LOC_STATIC
        if is_in_memory and symbol.type.sizeof == int(size, 16):
            shadows += [int(symbol.value().address), int(cell, 16)]
    return shadows


def _redirect_shadows() -> None:
    """In host code, a device variable's name finds an empty stand-in. The stub serves those."""
    shadows = []
    for objfile in gdb.objfiles():
        file = _files.get(objfile.filename)
        if file and file.descriptor is not None:
            shadows += _shadows_in(objfile)
    stub.ask("shadows", *shadows)


def install() -> None:
    gdb.events.new_objfile.connect(_on_new_objfile)
    gdb.events.clear_objfiles.connect(_on_clear_objfiles)
