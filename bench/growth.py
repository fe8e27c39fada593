"""How time and memory grow when a program has ten times as much of one thing.

Time is the processor's, for all processes together, less that of a run which does next to nothing.
Memory is the peak resident size of the largest process. The status is 1 if either grows more than
12 times.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
MOST_GROWTH = 12
OPTIONS: dict[str, list[str]] = {
    "run": [],
    "check": ["--print-limit=0", "--json=out.json", "--sarif=out.sarif"],
    "prof": ["--json=out.json", "--html=out.html"],
}

HEAD = """\
.version 8.0
.target sm_90
.address_size 64
.file 1 "{source}"
"""
# %rd1 is the address of the thread's own word of the buffer.
KERNEL = """\
.visible .entry kernel{number}(.param .u64 values) {{
.reg .pred %p<{count}>; .reg .b32 %r<{count}>; .reg .b32 %t; .reg .b64 %rd<2>;
.shared .align 4 .b32 tile[{words}];
.loc 1 1 1
ld.param.u64 %rd0, [values]; cvta.to.global.u64 %rd0, %rd0;
mov.u32 %t, %tid.x; mad.wide.u32 %rd1, %t, 4, %rd0; mov.u32 %r0, %t;
{body}ret;
}}
"""
SOUND_LINE = """\
.loc 1 {line} 1
ld.global.u32 %r{at}, [%rd1]; mad.lo.u32 %r{at}, %r{before}, 3, %r{at};
setp.lt.u32 %p{at}, %t, {turn}; @%p{at} bra $after{at};
xor.b32 %r{at}, %r{at}, {line}; st.global.u32 [%rd1], %r{at};
$after{at}:
"""
LOOP_LINE = """\
.loc 1 {line} 1
mov.u32 %r{at}, 0;
$again{at}:
ld.global.u32 %t, [%rd1]; st.global.u32 [%rd1], %r{at};
add.u32 %r{at}, %r{at}, 1; setp.lt.u32 %p{at}, %r{at}, 4; @%p{at} bra $again{at};
"""
STRAY_LINE = ".loc 1 {line} 1\nst.global.u32 [%rd1+256], %t;\n"
RACING_LINE = ".loc 1 {line} 1\nst.shared.u32 [tile+{offset}], %t;\n"


def write_module(folder: Path, form: str, kernels: int, lines: int) -> str:
    """Each kernel has that many lines of source, in that form."""
    source = folder / "generated.cu"
    source.write_text("  values[threadIdx.x] = step(values[threadIdx.x]);\n" * (kernels * lines))
    with (folder / "generated.ptx").open("w") as module:
        module.write(HEAD.format(source=source))
        for number in range(kernels):
            body = "".join(
                form.format(
                    line=number * lines + at, at=at, before=at - 1, turn=at % 64, offset=4 * at
                )
                for at in range(1, lines + 1)
            )
            words = lines + 1 if "tile" in form else 1
            module.write(KERNEL.format(number=number, count=lines + 1, words=words, body=body))
    return module.name


@dataclass(frozen=True)
class Case:
    title: str
    words: Callable[[Path, int], list[str]]  # The program's arguments, in a folder and for a size.
    usual: dict[str, int]  # The size, for each command to which it applies.
    errors: Callable[[int], int] = lambda size: 0  # That `check` has to find.


def plain(what: str) -> Callable[[Path, int], list[str]]:
    return lambda folder, size: [what, str(size)]


def module_of(form: str, lines_in_kernel: int = 0) -> Callable[[Path, int], list[str]]:
    def words(folder: Path, size: int) -> list[str]:
        lines = lines_in_kernel or size
        return ["module", write_module(folder, form, size // lines, lines)]

    return words


def each(size: int) -> dict[str, int]:
    return dict.fromkeys(OPTIONS, size)


CASES = [
    Case("Threads", plain("threads"), {"run": 1 << 22, "check": 1 << 20, "prof": 1 << 20}),
    Case("Launches", plain("launches"), {"run": 20_000, "check": 5_000, "prof": 5_000}),
    Case("Allocations", plain("allocations"), {**each(2_000), "run": 5_000}),
    Case("Stray writes", module_of(STRAY_LINE), {"run": 1_000, "check": 1_000}, lambda size: size),
    Case("Races", module_of(RACING_LINE), {"check": 1_000}, lambda size: size),
    Case("Repeats of two findings", plain("repeats"), {"check": 1_000}, lambda size: 2),
    Case("Lines in one kernel", module_of(SOUND_LINE), each(2_000)),
    Case("Loops in one kernel", module_of(LOOP_LINE), each(2_000)),
    Case("Lines in kernels of 10", module_of(SOUND_LINE, 10), each(2_000)),
]


def measure(command: list[str], folder: Path, errors: int, runs: int) -> tuple[float, float]:
    """Seconds and MiB, each the least of some runs."""
    figures = []
    for _ in range(runs):
        with (folder / "log").open("w") as log:
            # Linux counts the size of the process that forked, and `time` is smaller than Python.
            timed = ["/usr/bin/time", "-f", "%M", "-o", "peak", *command]
            process = subprocess.Popen(timed, cwd=folder, stdout=log, stderr=log)
            usage = os.wait4(process.pid, 0)[2]
        said = (folder / "log").read_text()
        found = errors
        if command[1] == "check":
            found = json.loads((folder / "out.json").read_text())["summary"]["errors"]
        if "done" not in said.splitlines() or found != errors:
            raise SystemExit(f"`{' '.join(command)}` found {found} errors:\n{said[-2000:]}")
        peak = int((folder / "peak").read_text().split()[-1])
        figures.append((usage.ru_utime + usage.ru_stime, peak / 1024))
    return min(seconds for seconds, _ in figures), min(peak for _, peak in figures)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpglass", type=Path, default=BENCH.parent / "build/bin/warpglass")
    parser.add_argument("--runs", type=int, default=1, help="of each, of which the best counts")
    parser.add_argument("--commands", nargs="+", choices=OPTIONS, default=list(OPTIONS))
    parser.add_argument("cases", nargs="*", help="only those whose titles hold one of these")
    asked = parser.parse_args()

    print(
        "| What | Command | Usual | Seconds | At ten times | Growth | MiB | At ten times | Growth |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    worst = 0.0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for command in asked.commands:
            start = [str(asked.warpglass.resolve()), command, "-j1", *OPTIONS[command]]
            start.append(str(BENCH / "growth.cu"))
            # These run in one folder, so only the first compiles the program.
            idle, _ = measure([*start, "launches", "1"], folder, 0, 3)
            for case in CASES:
                is_asked = any(word in case.title for word in asked.cases or [""])
                if not is_asked or not (usual := case.usual.get(command)):
                    continue
                (small, least), (large, most) = (
                    measure(start + case.words(folder, size), folder, case.errors(size), runs)
                    for size, runs in ((usual, asked.runs + 1), (10 * usual, asked.runs))
                )
                slower, larger = (large - idle) / (small - idle), most / least
                worst = max(worst, slower, larger)
                print(
                    f"| {case.title} | `{command}` | {usual:,} | {small - idle:.2f} "
                    f"| {large - idle:.2f} | {slower:.1f} "
                    f"| {least:.0f} | {most:.0f} | {larger:.1f} |",
                    flush=True,
                )
    return int(worst > MOST_GROWTH)


if __name__ == "__main__":
    raise SystemExit(main())
