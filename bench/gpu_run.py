"""Measures what `warpglass run --gpu` costs on a real GPU.

The peer of each figure is the same program by itself, run in turn with it. PROGRAMS is the folder
that `gpu_profile.py build` has made. The two trainers hold the GPU open, as persistence mode would.
"""

import argparse
import contextlib
import itertools
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
WORKLOADS = sorted(path.stem for path in (ROOT / "bench/workloads").glob("*.cu"))
MODELS = ("transformer 1", "perceptron 20")
STEPS = 40


def ask(trainer: "subprocess.Popen[str]", line: str) -> float:
    assert trainer.stdout is not None
    print(line, file=trainer.stdin, flush=True)
    return float(trainer.stdout.readline())


def time_workload(command: list[str | Path]) -> tuple[float, float]:
    """Its kernels' time by its own clock, and the whole command's."""
    start = time.monotonic()
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return float(output.split("device_ms=")[1]), time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("--tree", type=Path, default=ROOT / "build", help="has bin/warpglass")
    parser.add_argument("--seconds", type=float, default=90)
    args = parser.parse_args()
    deadline = time.monotonic() + args.seconds
    ways: list[list[str | Path]] = [[], [args.tree / "bin/warpglass", "run", "--gpu"]]

    with contextlib.ExitStack() as stack:
        train: list[str | Path] = [sys.executable, ROOT / "bench/gpu/training.py"]
        pipe = subprocess.PIPE
        trainers = [
            stack.enter_context(subprocess.Popen(way + train, stdin=pipe, stdout=pipe, text=True))
            for way in ways
        ]
        for model in MODELS:
            steps = [[ask(trainer, model) for trainer in trainers] for _ in range(STEPS)]
            plain, ours = (median(each) for each in zip(*steps, strict=True))
            print(f"{model:14} {plain * 1e3:7.2f} ms  ratio {ours / plain:.3f}", flush=True)

        runs = defaultdict(list)
        for name in itertools.cycle(WORKLOADS):
            if time.monotonic() > deadline:
                break
            command = [args.programs.resolve() / name, "4", "nocheck"]
            runs[name].append([time_workload([*way, *command]) for way in ways])
    for name, pairs in runs.items():
        kernels, whole = (
            [min(pair[way][figure] for pair in pairs) for way in range(2)] for figure in range(2)
        )
        print(
            f"{name:14} best of {len(pairs)}  kernels {kernels[1] / kernels[0]:.3f}  "
            f"whole {whole[1] / whole[0]:.3f} of {whole[0]:.2f} s"
        )


if __name__ == "__main__":
    main()
