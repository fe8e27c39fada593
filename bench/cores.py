"""How many times as fast the workloads' kernels are on all cores as on one, under each command.

Each time is the median of the runs that fit in `--seconds`, and at least one. What a virtual
machine's cores give varies from minute to minute, so after each workload plain C++ threads show
their own gain, and the bandwidth that they get.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from speed import BENCH, WORKLOADS, Program, compile_first, measure

COMMANDS = ("run", "check")


def median_ms(command: list[str], seconds: float) -> float:
    end = time.monotonic() + seconds
    times = [measure(command)["device_ms"]]
    while time.monotonic() < end:
        times.append(measure(command)["device_ms"])
    return median(times)


def print_gains(args: argparse.Namespace, threads: Path) -> None:
    titles = "".join(f"{f'{name} -j1':>13}{f'-j{args.cores}':>11}{'gain':>6}" for name in COMMANDS)
    print(f"{f'scale {args.scale}':12}{titles}{'C++ threads':>18}")
    for program in [Program(source) for source in args.sources] or WORKLOADS:
        compile_first([[args.warpglass, name, *program.words()] for name in COMMANDS])
        words = [*program.words(), str(args.scale), "nocheck"]
        row = f"{program.name:12}"
        for name in COMMANDS:
            one, many = (
                median_ms([args.warpglass, name, f"-j{count}", *words], args.seconds)
                for count in (1, args.cores)
            )
            row += f"{one:10.1f} ms{many:8.1f} ms{one / many:6.1f}"
        plain = measure([str(threads), str(args.cores)])
        print(f"{row}{plain['gain']:8.1f}{plain['gigabytes']:5.0f} GB/s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, help="time these alone")
    parser.add_argument("--warpglass", default=str(BENCH.parent / "build/bin/warpglass"))
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--scale", type=int, default=4, help="the work grows in proportion")
    parser.add_argument("--seconds", type=float, default=0.6)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        threads = Path(folder, "threads")
        flags = ["-std=c++20", "-O3", "-march=native", "-pthread"]
        subprocess.run(["g++", *flags, BENCH / "threads.cc", "-o", threads], check=True)
        print_gains(args, threads)


if __name__ == "__main__":
    main()
