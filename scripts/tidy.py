"""Runs clang-tidy, in parallel, on each source or batch that has changed since it last passed.

A file has changed when it, a header that it includes, its compiler flags, .clang-tidy or clang-tidy
has. Passes are remembered by content in the user's cache folder. A new machine remembers none, and
has no time for everything, so --recent keeps to the files written in the last day of history.
Build first.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "warpglass-tidy")
PASS_LIFE_SECONDS = 30 * 24 * 3600
RECENT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Unit:
    source: Path
    flags: list[str]
    inputs: list[str]  # As the compiler last reported them; none if it has not been built.

    def members(self) -> list[Path]:
        """The sources of a batch (see cmake/Layers.cmake), which are checked together."""
        if self.source.parent.name != "Unity":
            return [self.source]
        return [Path(name) for name in re.findall(r'#include "(.*)"', self.source.read_text())]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def inputs_by_object() -> dict[str, list[str]]:
    inputs = {}
    for record in output_of("ninja", "-C", BUILD, "-t", "deps").strip().split("\n\n"):
        head, *files = record.split("\n")
        if head.endswith("(VALID)"):
            inputs[head.split(": #deps")[0]] = [file.strip() for file in files]
    return inputs


def matters_to_parsing(flag: str) -> bool:
    """Warnings are the build's business, and clang rejects some of GCC's optimiser options."""
    return not flag.startswith(("-W", "-f")) or flag in ("-fPIC", "-fno-exceptions", "-fno-rtti")


def read_units() -> list[Unit]:
    inputs = inputs_by_object()
    units = []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        end = words.index("-o")
        flags = [flag for flag in words[1:end] if matters_to_parsing(flag)]
        units.append(Unit(Path(entry["file"]), flags, inputs.get(words[end + 1], [])))
    return [unit for unit in units if not unit.members()[0].is_relative_to(BUILD)]


def recent_among(units: list[Unit]) -> list[Unit]:
    """The sources that changed, and one that includes each header that did."""
    git = ("git", "-C", ROOT)
    since = int(output_of(*git, "log", "-1", "--format=%ct")) - RECENT_SECONDS
    base = output_of(*git, "rev-list", "-1", "--first-parent", f"--min-age={since}", "HEAD").strip()
    if not base:
        return units
    names = output_of(*git, "diff", "--name-only", "-z", base)
    names += output_of(*git, "ls-files", "--others", "--exclude-standard", "-z")
    left = {ROOT / name for name in names.split("\0")}
    if ROOT / ".clang-tidy" in left:
        return units
    recent = []
    for unit in sorted(units, key=lambda unit: left.isdisjoint(unit.members())):
        files = {unit.source, *map(real_path, unit.inputs)}
        if files & left:
            recent.append(unit)
            left -= files
    return recent


@functools.cache
def real_path(path: str) -> Path:
    return (BUILD / path).resolve()


@functools.cache
def content_digest(path: str) -> str:
    file = BUILD / path
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else ""


def pass_mark(unit: Unit, version: str) -> Path:
    settings = [__file__, *(str(folder / ".clang-tidy") for folder in unit.source.parents)]
    contents = [digest for digest in map(content_digest, [*settings, *unit.inputs]) if digest]
    key = repr([version, str(unit.source), unit.flags, contents]).replace(str(ROOT), "")
    return PASSES / hashlib.sha256(key.encode()).hexdigest()


def check(unit: Unit, mark: Path) -> bool:
    command = ["clang-tidy", "--quiet", str(unit.source), "--", *unit.flags]
    done = subprocess.run(command, cwd=BUILD, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    elif unit.inputs:
        mark.touch()
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders")
    parser.add_argument("--recent", action="store_true")
    args = parser.parse_args()
    paths = [path.resolve() for path in args.paths]

    PASSES.mkdir(parents=True, exist_ok=True)
    for mark in PASSES.iterdir():
        if mark.stat().st_mtime < time.time() - PASS_LIFE_SECONDS:
            mark.unlink()
    version = output_of("clang-tidy", "--version")
    units = [
        unit
        for unit in read_units()
        if any(file.is_relative_to(path) for file in unit.members() for path in paths)
    ]
    if args.recent:
        units = recent_among(units)
    marked = [(unit, pass_mark(unit, version)) for unit in units]
    changed = [(unit, mark) for unit, mark in marked if not mark.exists()]
    changed.sort(key=lambda pair: len(pair[0].inputs), reverse=True)  # The slowest first.
    print(f"clang-tidy: checking {len(changed)} of {len(units)} files and batches", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda pair: check(*pair), changed))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
