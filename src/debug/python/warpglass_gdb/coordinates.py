"""Reads the coordinates of `cuda` and the filters of `info cuda`: `block (1,2) thread current`."""

from __future__ import annotations

import re
from collections.abc import Sequence

import gdb

from . import focus
from .focus import Dim3, Focus

CLUSTER_NAMES = ("cluster", "clusterDim")
NAMES = ("kernel", "grid", *CLUSTER_NAMES, "block", "thread", "device", "sm", "warp", "lane")
_TRIPLES = (*CLUSTER_NAMES, "block", "thread")
_NAME = re.compile(r"([a-z]\w*)\s*", re.ASCII)
_ONE = r"(?:0x[0-9a-fA-F]+|\d+|current|all|any)\b"
_LIST = rf"{_ONE}(?:\s*,\s*{_ONE}){{0,2}}"
_VALUE = re.compile(rf"(\(\s*{_LIST}\s*\)|{_LIST})?[\s,]*", re.ASCII)

# By name, the numbers given: none, one, or up to three. None stands for any number.
Wanted = dict[str, list[int | None]]


def _numbers(name: str, words: list[str], now: Focus | None) -> list[int | None]:
    if len(words) > 1 and name not in _TRIPLES:
        raise gdb.GdbError(f'A {name} has one number, not {len(words)}.  Try "help cuda".')
    if name in _TRIPLES and len(words) == 1 and words[0].isalpha():
        words = words * 3
    numbers: list[int | None] = []
    for axis, word in enumerate(words):
        if word != "current":
            numbers.append(None if word.isalpha() else int(word, 16 if "x" in word else 10))
        elif now is None or name not in NAMES:
            raise gdb.GdbError(focus.NO_FOCUS)
        elif (at := now.coordinates().get(name)) is None:
            raise gdb.GdbError(focus.NO_CLUSTERS)
        else:
            numbers.append(at[axis] if isinstance(at, Dim3) else at)
    return numbers


def parse(text: str, now: Focus | None, names: Sequence[str] = NAMES) -> Wanted:
    """`block (1,2) thread` gives {"block": [1, 2], "thread": []}."""
    wanted = {}
    text = text.strip()
    while text:
        name = _NAME.match(text)
        if not name:
            raise gdb.GdbError(f'Expected a number or (x,y,z) at "{text}".  Try "help cuda".')
        if name[1] not in names:
            raise gdb.GdbError(f'Undefined cuda command: "{name[1]}".  Try "help cuda".')
        value = _VALUE.match(text, name.end())
        assert value  # It may be empty.
        wanted[name[1]] = _numbers(name[1], re.findall(r"\w+", value[1] or ""), now)
        text = text[value.end() :]
    return wanted


def allows(wanted: Wanted, name: str, at: int | Dim3 | None) -> bool:
    """`at` is None for a coordinate that the kernel does not have."""
    place = at if isinstance(at, Dim3) else (at,)
    pairs = zip(wanted.get(name, ()), place, strict=False)
    return all(number in (None, actual) for number, actual in pairs)
