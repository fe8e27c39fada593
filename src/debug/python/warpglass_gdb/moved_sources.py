"""Tells gdb where a project has gone since its build, by the rule of report/moved_sources.h."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

import gdb

FOLDERS_ABOVE = 2
LIBRARY = re.compile(r"^/usr/|/targets/x86_64-linux/|/bin/\.\./")


def _move_of(path: Path) -> tuple[Path, Path] | None:
    """A folder above the file, and the one that has taken its place."""
    here = Path.cwd()
    for old in reversed(path.parents[:-1]):
        for new in (here, *here.parents[:FOLDERS_ABOVE]):
            if os.path.isfile(new / path.relative_to(old)):
                return old, new
    return None


def _word(path: Path) -> str:
    return re.sub(r"""([\\\s'"])""", r"\\\1", str(path))


def follow(addresses: Iterable[int]) -> None:
    """For the sources of the code at those addresses."""
    tables = (gdb.find_pc_line(address).symtab for address in addresses)
    try:
        for table in {each.filename: each for each in tables if each}.values():
            name = table.fullname()
            if os.path.exists(name) or LIBRARY.search(name) or not os.path.isabs(name):
                continue
            if move := _move_of(Path(name)):
                gdb.execute("set substitute-path " + " ".join(map(_word, move)), to_string=True)
    except (UnicodeError, OSError):
        pass  # A name that gdb cannot give to Python, or a working folder that has gone.
