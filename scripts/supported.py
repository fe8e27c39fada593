#!/usr/bin/python3
"""Writes docs/supported.md from the client library's symbols and the front end's tables.

Usage: scripts/supported.py [BUILD_FOLDER]. A call is supported if the client defines it, since the
stand-ins for all the others are weak.
"""

import re
import subprocess
import sys
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "supported.md"
FEWEST_IN_A_GROUP = 4

TEMPLATE = """\
# What is supported

The calls and instructions that the software GPU has. Any other names itself when it is reached, and
makes `warpglass` exit with 125. So does a listed one that is given something that Warpglass lacks,
such as a sparse array. `warpglass doctor PROGRAM` looks for missing ones without running it.

`scripts/supported.py` writes this page from the code's tables, after a build.

## The runtime

Each call's forms for `--default-stream per-thread` and for [CUDA 12](compilers.md) go with it.
[The runtime](runtime.md) says where they differ from hardware.

{runtime}

## The driver

Names are without their `_v2` and the like. See [the driver API](driver.md).

{driver}

## cuBLAS

Letters in brackets are alternatives. See [cuBLAS](cublas.md).

{cublas}

## cuRAND

See [cuRAND](cublas.md#curand).

{curand}

## PTX instructions

[Instructions](instructions.md) says which types and modifiers are missing, and how exact they are.

{instructions}
"""


def defined_calls(build: Path) -> set[str]:
    client = build / "lib" / "warpglass" / "libwarpglass-client.so"
    listing = subprocess.check_output(["nm", "-D", "--defined-only", client], text=True)
    names = re.findall(r" T (cu\w+)", listing)
    plain = (name for name in names if not name.endswith(("_ptsz", "_ptds", "_cuda12")))
    return {re.sub(r"(_v\d)?(_64)?$", "", name) for name in plain}


def instructions() -> set[str]:
    def table(path: str, start: str, end: str) -> str:
        return (ROOT / "src" / path).read_text().split(start, 1)[1].split(end, 1)[0]

    arithmetic = table("ir/opcode.h", "#define WG_IR_ARITHMETIC", "#define")
    names = set(re.findall(r'X\(\w+, "(\w+)"\)', arithmetic))
    lowerings = table("ptx/lower/lowerings.cc", "kLowerings[]", "};")
    for name, lowering in re.findall(r'\{"(\w+)", (\w+)\}', lowerings):
        (names.discard if lowering == "nullptr" else names.add)(name)
    video = table("ptx/lower/packed_integers.cc", "kOperations[]", "};")
    return names | {name + lanes for name in re.findall(r'"(\w+)"', video) for lanes in "24"}


def grouped(names: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = defaultdict(list)
    for name in sorted(names):
        groups[key(name)].append(name)
    return groups


def listed(names: Iterable[str]) -> str:
    return " ".join(f"`{name}`" for name in sorted(names))


def table_of(calls: set[str], prefix: str) -> str:
    """A row for each word that enough of the names start with."""
    start = re.compile(prefix + "[A-Z][a-z]*")
    starts = {call: found[0] for call in calls if (found := start.match(call))}
    groups = grouped(starts, starts.__getitem__)
    rows = {
        f"`{word}*`": names for word, names in groups.items() if len(names) >= FEWEST_IN_A_GROUP
    }
    rows["Others"] = [
        name for names in groups.values() if len(names) < FEWEST_IN_A_GROUP for name in names
    ]
    lines = (f"| {title} | {listed(names)} |" for title, names in rows.items())
    return "\n".join(["| Family | Calls |", "|---|---|", *lines])


def folded(calls: set[str]) -> list[str]:
    """cublasDdot and cublasSdot become cublas[DS]dot."""
    at = len("cublas")
    groups = grouped(
        (call for call in calls if call.startswith("cublas")), lambda call: call[at + 1 :]
    )
    typed = {rest: "".join(name[at] for name in names) for rest, names in groups.items()}
    return [
        name
        for rest, letters in typed.items()
        for name in (
            [f"cublas[{letters}]{rest}"]
            if len(letters) > 1 and set(letters) <= set("CDHSZ")
            else groups[rest]
        )
    ]


def page(build: Path) -> str:
    calls = defined_calls(build)
    return TEMPLATE.format(
        runtime=table_of(calls, "cuda"),
        driver=table_of(calls, "cu"),
        cublas=textwrap.fill(listed(folded(calls)), 100),
        curand=textwrap.fill(listed(call for call in calls if call.startswith("curand")), 100),
        instructions=textwrap.fill(listed(instructions()), 100),
    )


if __name__ == "__main__":
    PAGE.write_text(page(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "build"))
