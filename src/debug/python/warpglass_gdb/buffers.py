"""`cuda table` and `cuda save`: a buffer as a typed table, or as a NumPy file."""

from __future__ import annotations

import itertools
import math
import os
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import gdb

from . import across, casts, census, focus, memory_tables, npy
from .layout import Column, Table

_ROW_LENGTH = 8  # Of a table in one dimension.
_USAGE = "BUFFER[, COUNT | , ROWS, COLUMNS[, STRIDE]]"
_FILE = re.compile(r"""((?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\])+)\s+(.+)""", re.S)
_REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)


@dataclass(frozen=True)
class Buffer:
    address: int
    element: gdb.Type
    shape: tuple[int, ...]
    stride: int  # Bytes from one index of the first dimension to the next.
    is_sized_by_user: bool

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * int(self.element.sizeof)

    @property
    def span(self) -> int:
        return (self.shape[0] - 1) * self.stride + self.row_bytes

    def __str__(self) -> str:
        return str(self.element) + "".join(f"[{length}]" for length in self.shape)

    def read(self) -> bytes:
        read = gdb.selected_inferior().read_memory
        if self.stride == self.row_bytes:
            return bytes(read(self.address, self.span))
        starts = range(self.address, self.address + self.shape[0] * self.stride, self.stride)
        return b"".join(bytes(read(start, self.row_bytes)) for start in starts)


def _split(text: str) -> list[str]:
    """At the commas that are outside all brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts]


def _size(text: str) -> int:
    size = int(gdb.parse_and_eval(text))
    if size < 1:
        raise gdb.GdbError(f"A size must be 1 or more, and {text} is {size}.")
    return size


def _start_of(expression: str) -> tuple[int, gdb.Type, int]:
    """The address, what lies there, and how many bytes the type says that there are, or 0."""
    value = gdb.parse_and_eval(casts.rewrite(expression))
    if value.type.strip_typedefs().code in _REFERENCES:
        value = value.referenced_value()
    type = value.type.strip_typedefs()
    if type.code == gdb.TYPE_CODE_ARRAY and value.address is not None:
        return int(value.address), type.target(), type.sizeof
    if type.code != gdb.TYPE_CODE_PTR:
        raise gdb.GdbError(f"{expression} is not a pointer, or an array in memory.")
    if type.target().strip_typedefs().code == gdb.TYPE_CODE_VOID or not type.target().sizeof:
        raise gdb.GdbError(f"{expression} has no type of element.  Cast it: (float*){expression}")
    return int(value), type.target(), 0


def _holder_of(address: int) -> memory_tables.Allocation | None:
    return next((one for one in memory_tables.live_allocations() if address in one.addresses), None)


def find(text: str) -> Buffer:
    """Raises gdb.GdbError and gdb.error."""
    expression, *sizes = _split(text)
    if not expression or not all(sizes) or len(sizes) > 3:
        raise gdb.GdbError(f"Expected {_USAGE}.")
    address, item, known_bytes = _start_of(expression)
    inner, element = npy.shape_of(item)
    holder = _holder_of(address)
    left = holder.addresses.stop - address if holder else 0
    if holder and holder.kind == "__shared__":
        # On hardware the block's other warps would have written their parts by now.
        census.warps(census.own_block(focus.required()))
    numbers = [_size(size) for size in sizes]
    if len(numbers) > 1:
        rows, columns, *stride = numbers
        # The rows of an array of arrays stay where they are.
        usual = item.sizeof if inner else columns * element.sizeof
        step = stride[0] * element.sizeof if stride else usual
        buffer = Buffer(address, element, (rows, columns), step, True)
    elif count := numbers[0] if numbers else (known_bytes or left) // item.sizeof:
        buffer = Buffer(address, element, (count, *inner), item.sizeof, bool(numbers))
    else:
        raise gdb.GdbError(
            f"{expression} is {address:#x}, where no live CUDA allocation has an element.  "
            f"For the host's memory, give the size: {expression}, COUNT"
        )
    if left and buffer.span > left:
        raise gdb.GdbError(
            f"{buffer} takes {buffer.span} bytes, and its allocation has {left} left."
        )
    if buffer.span > (1 << 32) and not left:
        raise gdb.GdbError(f"{buffer} is too large.")
    return buffer


def _shortened(buffer: Buffer) -> Buffer:
    """To whole rows within `set print elements`, unless the user gave the size."""
    limit = gdb.parameter("print elements")
    if buffer.is_sized_by_user or not limit:
        return buffer
    rows = min(buffer.shape[0], max(1, limit // math.prod(buffer.shape[1:])))
    return replace(buffer, shape=(rows, *buffer.shape[1:]))


def table(buffer: Buffer, letter: str | None = None) -> Table:
    data, size = buffer.read(), buffer.element.sizeof
    plain = buffer.element.strip_typedefs()
    # A buffer of bytes is more often numbers than text.
    is_byte = plain.code == gdb.TYPE_CODE_INT and size == 1
    form = across.check_format(letter or (("d" if plain.is_signed else "u") if is_byte else None))
    cells = [
        gdb.Value(data[at : at + size], buffer.element).format_string(pretty_structs=False, **form)
        for at in range(0, len(data), size)
    ]
    *outer, length = buffer.shape
    if outer:
        places = itertools.product(*map(range, outer))
        labels, title = ["".join(f"[{n}]" for n in place) for place in places], "[{}]"
    else:
        length = 1 if plain.code == gdb.TYPE_CODE_STRUCT and size > 2 else min(length, _ROW_LENGTH)
        labels, title = [f"[{n}]" for n in range(0, len(cells), length)], "+{}"
    keys = [str(n) for n in range(length)]
    rows = [
        {"index": label, **dict(itertools.zip_longest(keys, cells[at : at + length], fillvalue=""))}
        for label, at in zip(labels, itertools.count(0, length), strict=False)
    ]
    columns = [Column(key, title.format(key), "right" if length > 1 else "left") for key in keys]
    return Table("CudaBufferTable", [Column("index", ""), *columns], rows)


class _Table(gdb.Command):  # type: ignore[misc]
    """Show a buffer as a table in one or two dimensions.
    Usage: cuda table[/FMT] BUFFER[, COUNT | , ROWS, COLUMNS[, STRIDE]]

    BUFFER is a pointer or an array, and gives the type.  STRIDE counts elements
    from row to row.  With no size, it is the array or the rest of the allocation,
    up to `set print elements`."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        letter = re.match(r"/(\w+)", argument)
        try:
            whole = find(argument[letter.end() if letter else 0 :])
            shown = _shortened(whole)
            text = table(shown, letter[1] if letter else None).text()
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        gdb.write(f"{whole} at {whole.address:#x}\n{text}")
        if shown.shape != whole.shape:
            gdb.write(
                f"... and {whole.shape[0] - shown.shape[0]} more.  Give a size to see them.\n"
            )


def _write_whole(file: Path, content: bytes) -> None:
    """If the disk is full, the old file stays."""
    if file.exists() and not file.is_file():  # A pipe or a device cannot be replaced.
        file.write_bytes(content)
        return
    file = file.resolve()
    draft = file.with_name(f".warpglass-{os.getpid()}")
    try:
        draft.write_bytes(content)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


class _Save(gdb.Command):  # type: ignore[misc]
    """Save a buffer as a NumPy .npy file.
    Usage: cuda save FILE BUFFER[, COUNT | , ROWS, COLUMNS[, STRIDE]]

    The buffer is given as for `cuda table`.  With no size, all of it is saved."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        parts = _FILE.fullmatch(argument.strip())
        if not parts:
            raise gdb.GdbError(f"Expected FILE {_USAGE}.")
        (name,) = gdb.string_to_argv(parts[1])
        try:
            buffer = find(parts[2])
            content = npy.encode(buffer.element, buffer.shape, buffer.read())
            _write_whole(Path(name).expanduser(), content)
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        except (OSError, RuntimeError) as error:
            raise gdb.GdbError(
                f"Cannot write {name}: {getattr(error, 'strerror', error)}."
            ) from None
        gdb.write(f"Saved {buffer} to {name}.\n")


def install() -> None:
    _Table("cuda table", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)
    _Save("cuda save", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)
