"""Times programs under `run`, `check` and `prof`, and under PoCL, against one-thread C++.

A program times its kernels and then the loop that they replace, in one process. Its figure is the
kernels' time over the loop's, each the best of up to `--runs`, so 1.0 is as fast as plain C++.
Beside it stands the peak resident size of the run's largest process. A command is not repeated
once its runs have taken `--seconds`, since a long run evens out its own noise.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

BENCH = Path(__file__).resolve().parent
OPENCL = BENCH / "workloads/opencl"
FIGURE = re.compile(r"(\w+)=([\d.]+)")


@dataclass(frozen=True)
class Program:
    source: Path
    flags: str = "-O2"

    @property
    def name(self) -> str:
        return self.source.stem + (" -G" if "-G" in self.flags else "")

    def words(self) -> list[str]:
        return [f"--nvcc-flags={self.flags}", str(self.source)]


WORKLOADS = [Program(source) for source in sorted((BENCH / "workloads").glob("*.cu"))]
SHAPES = [
    *(Program(BENCH / f"shapes/{name}.cu") for name in ("atomics", "gemm", "search", "sort")),
    *(Program(BENCH / f"workloads/{name}.cu", "-O2 -G") for name in ("matmul", "stencil")),
]


def measure(command: list[str], folder: Path | None = None) -> dict[str, float]:
    """The figures that the program prints, and the whole command's `seconds` and `megabytes`."""
    environment = {**os.environ, "POCL_MAX_PTHREAD_COUNT": "1"}
    start = time.monotonic()
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert process.stdout is not None
        output = process.stdout.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
    result = re.search(r"^\w+ (PASS|DONE).*", output, re.MULTILINE)
    if result is None or status != 0:
        raise SystemExit(f"`{' '.join(command)}` did not pass:\n{output}")
    figures = {name: float(value) for name, value in FIGURE.findall(result[0])}
    return {**figures, "seconds": time.monotonic() - start, "megabytes": usage.ru_maxrss / 1024}


def best(
    commands: list[list[str]], args: argparse.Namespace, folder: Path | None = None
) -> list[dict[str, float]]:
    """Each command's lowest figures. They take turns, so that a noisy minute falls on them all."""
    runs: list[list[dict[str, float]]] = [[] for _ in commands]
    for _ in range(args.runs):
        for command, own in zip(commands, runs, strict=True):
            if not own or sum(run["seconds"] for run in own) < args.seconds:
                own.append(measure(command, folder))
    return [{name: min(run[name] for run in own) for name in own[0]} for own in runs]


def compile_first(commands: list[list[str]], folder: Path | None = None) -> None:
    """Fills the cache of programs, so that nvcc is in no figure. Most refuse a scale of 0."""
    for command in commands:
        subprocess.run([*command, "0"], cwd=folder, capture_output=True, check=False)


def print_ratios(args: argparse.Namespace, programs: list[Program], pocl: Path | None) -> None:
    tools = [(command, f"-j{count}") for command in args.commands for count in args.workers]
    titles = [" ".join(tool) for tool in tools] + (["PoCL"] if pocl else [])
    print(f"\n{'':16}" + "".join(f"{title:>18}" for title in titles))
    table = []
    for program in programs:
        commands = [[args.warpglass, *tool, *program.words()] for tool in tools]
        compile_first(commands, OPENCL)
        commands += [[str(pocl), program.name]] if pocl else []
        row = best(commands, args, OPENCL)
        table.append([cell["device_ms"] / cell["host_ms"] for cell in row])
        cells = zip(table[-1], row, strict=True)
        text = "".join(f"{ratio:10.2f}{cell['megabytes']:5.0f} MB" for ratio, cell in cells)
        print(f"{program.name:16}{text}", flush=True)
    means = (geometric_mean(column) for column in zip(*table, strict=True))
    print(f"{'geometric mean':16}" + "".join(f"{mean:10.2f}{'':8}" for mean in means).rstrip())


def print_overheads(args: argparse.Namespace) -> None:
    launches = Program(BENCH / "shapes/launches.cu")
    start = Program(BENCH / "shapes/start.cu", "-G")
    commands = [[args.warpglass, "run", *program.words()] for program in (launches, start)]
    compile_first(commands)
    of_launches, of_start = best(commands, args)
    print(f"\nOne of 100,000 tiny launches: {of_launches['queued_us']:.1f} µs")
    print(f"A launch and a wait: {of_launches['awaited_us']:.1f} µs")
    print(f"Small kernels in two streams, over the same in one: {of_launches['two_streams']:.2f}")
    print(f"A Thrust program built with -G, from start to exit: {of_start['seconds']:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, help="time these alone, with no PoCL")
    parser.add_argument("--warpglass", type=Path, default=BENCH.parent / "build/bin/warpglass")
    commands = ["run", "check", "prof"]
    parser.add_argument("--commands", nargs="+", choices=commands, default=commands)
    parser.add_argument("--workers", nargs="+", type=int, default=[1])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=2.0)
    args = parser.parse_args()
    args.warpglass = str(args.warpglass.resolve())
    if args.sources:
        print_ratios(args, [Program(source.resolve()) for source in args.sources], None)
        return

    with tempfile.TemporaryDirectory() as folder:
        pocl = Path(folder, "opencl")
        subprocess.run(["g++", "-O2", OPENCL / "host.cpp", "-lOpenCL", "-o", pocl], check=True)
        print_ratios(args, WORKLOADS, pocl)
    print_ratios(args, SHAPES, None)
    print_overheads(args)


if __name__ == "__main__":
    main()
