"""Times the workloads' kernels on a real GPU under `check --gpu` and under compute-sanitizer.

Each figure is the kernels' time under the tool over their native time, the best of several runs of
each. A workload warms its kernel up first, so the time to instrument it is left out.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).resolve().parents[1]
RESULT = re.compile(r"DONE device_ms=([\d.]+)")
# With these an H100 takes about 10 ms over each.
SCALES = {
    "saxpy": 8,
    "matmul": 64,
    "stencil": 16,
    "reduction": 16,
    "histogram": 32,
    "nbody": 256,
    "mandelbrot": 202,
    "spmv": 8,
}


def build(source: Path, folder: Path) -> Path:
    program = folder / source.stem
    if not program.exists():
        command = ["nvcc", "-O2", "-lineinfo", "-arch=native", str(source), "-o", str(program)]
        subprocess.run(command, check=True)
    return program


def time_once(tool: list[str], program: Path) -> float:
    command = [*tool, str(program), str(SCALES[program.name]), "nocheck"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    result = RESULT.search(done.stdout)
    if result is None or done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed: {done.stdout}{done.stderr}")
    return float(result[1])


def print_row(name: str, native: str, figures: list[float]) -> None:
    print(f"{name:16}{native:>10}" + "".join(f"{each:10.2f}" for each in figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SCALES), metavar="WORKLOAD")
    parser.add_argument("--warpglass", type=Path, default=ROOT / "build/bin/warpglass")
    parser.add_argument("--programs", type=Path, help="a folder that keeps the built programs")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()

    check = [str(args.warpglass), "check", "--gpu"]
    tools = {"memory": [*check, "--gpu-checks", "memory"], "all": check}
    if shutil.which("compute-sanitizer"):
        tools["memcheck"] = ["compute-sanitizer", "--error-exitcode", "1"]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        sources = [ROOT / "bench/workloads" / f"{name}.cu" for name in args.names]
        programs = list(pool.map(lambda each: build(each, args.programs or Path(scratch)), sources))
        print(f"{'':16}{'native ms':>10}" + "".join(f"{name:>10}" for name in tools))
        table = []
        commands: list[list[str]] = [[], *tools.values()]
        for program in programs:
            rounds = [[time_once(tool, program) for tool in commands] for _ in range(args.runs)]
            native, *checked = (min(times) for times in zip(*rounds, strict=True))
            table.append([time / native for time in checked])
            print_row(program.name, f"{native:.1f}", table[-1])
    print_row("geometric mean", "", [geometric_mean(each) for each in zip(*table, strict=True)])


if __name__ == "__main__":
    main()
