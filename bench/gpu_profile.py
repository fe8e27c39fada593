"""Measures `warpglass prof --gpu` on a real GPU, within 90 seconds, and keeps its raw recordings.

The peer of each figure is the same program with no profiler, run in turn with it. `build FOLDER`
makes the programs, on any machine with nvcc, and `measure FOLDER OUT` runs them. Root runs them as
`nobody`. OUT gets results.json, and recordings.tar.gz with tapes such as tests/gpu replays.
"""

import argparse
import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
WORKLOADS = sorted(path.stem for path in (ROOT / "bench/workloads").glob("*.cu"))
SCALE = "4"
NOBODY = 65534
MOST_KEPT_BYTES = 6 << 20
PROF = ["warpglass", "prof", "--gpu", "--no-counts"]
WAYS: dict[str, list[str]] = {"plain": [], "prof": PROF}
# The recording is gone once warpglass ends, so the program's shell copies it first.
KEEPING = 'to=$1; shift; "$@"; status=$?; cp -r "$WARPGLASS_RECORDING" "$to"; exit $status'

Result = dict[str, Any]


def build(folder: Path, nvcc: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for source in [ROOT / "bench/gpu/tour.cu", *(ROOT / "bench/workloads").glob("*.cu")]:
        command = [nvcc, "-O2", "-arch=sm_90", str(source), "-o", str(folder / source.stem)]
        subprocess.run(command, check=True)


class Bench:
    def __init__(self, work: Path, seconds: float) -> None:
        self.work = work
        self.deadline = time.monotonic() + seconds
        self.user = NOBODY if os.getuid() == 0 else None
        path = f"{work}/tree/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.environment = {**os.environ, "PATH": path, "HOME": str(work), "USER": "nobody"}

    def left(self, most: float) -> float:
        return max(0.0, min(most, self.deadline - time.monotonic()))

    @contextlib.contextmanager
    def start(self, name: str, command: list[str]) -> Iterator["subprocess.Popen[str]"]:
        with (
            (self.work / f"kept/{name}.log").open("w") as log,
            subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                cwd=self.work,
                env=self.environment,
                user=self.user,
                group=self.user,
                extra_groups=None if self.user is None else [],
                start_new_session=True,
            ) as process,
        ):
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, name: str, command: list[str], seconds: float = 15, stdin: str = "") -> Result:
        start = time.monotonic()
        with self.start(name, command) as process:
            output, _ = process.communicate(stdin, self.left(seconds))
        return {"status": process.returncode, "output": output, "wall": time.monotonic() - start}

    def choose_user(self) -> str:
        """Root stays root on a machine that keeps its GPU or its Python from others."""
        probe = "import importlib.util as u; assert u.find_spec('torch');"
        probe += "open('/dev/nvidiactl', 'rb+', 0)"
        user, self.user = self.user, None
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            subprocess.run(
                [sys.executable, "-c", probe],
                user=user,
                group=user,
                cwd=self.work,
                check=True,
                timeout=5,
            )
            self.user = user
        return f"uid {os.getuid() if self.user is None else self.user}"

    def line_from(self, process: "subprocess.Popen[str]", seconds: float) -> str:
        assert process.stdout is not None
        if not select.select([process.stdout], [], [], self.left(seconds))[0]:
            raise TimeoutError(process.args)
        return process.stdout.readline()

    def ask(self, process: "subprocess.Popen[str]", line: str, seconds: float) -> float:
        print(line, file=process.stdin, flush=True)
        return float(self.line_from(process, seconds))

    def summary(self, name: str) -> Result:
        profile = json.loads((self.work / f"kept/{name}.json").read_text())
        kinds = Counter(profile["activity_kinds"][kind] for kind in profile["activities"]["kind"])
        return {"activities": kinds, "incomplete": profile["incomplete"]}

    def record(self, name: str, program: list[str], *flags: str, stdin: str = "") -> Result:
        keeping = ["sh", "-c", KEEPING, "sh", f"kept/{name}.raw", *program]
        command = [*PROF, "--json", f"kept/{name}.json", *flags, *keeping]
        return self.run(name, command, 35 if stdin else 15, stdin) | self.summary(name)

    def interrupt(self, name: str, program: list[str], stdin: str = "") -> Result:
        with self.start(name, [*PROF, "--json", f"kept/{name}.json", *program]) as process:
            print(stdin, end="", file=process.stdin, flush=True)
            self.line_from(process, 35 if stdin else 15)
            time.sleep(0.03)
            process.send_signal(signal.SIGINT)
            return {"status": process.wait(self.left(8))} | self.summary(name)

    def against_events(self) -> Result:
        events = [
            float(each) for each in self.record("events", ["./tour", "events"])["output"].split()
        ]
        profile = json.loads((self.work / "kept/events.json").read_text())
        columns = profile["activities"]
        kernel = profile["activity_kinds"].index("kernel")
        times = [
            t for k, t in zip(columns["kind"], columns["duration"], strict=True) if k == kernel
        ]
        ratios = [ours / 1e6 / theirs for ours, theirs in zip(times[1::2], events, strict=True)]
        return {"event_ms": events, "ratios": ratios}

    def million(self) -> Result:
        """The peak is that of the largest process: warpglass, or the program."""
        peak = "import os,sys; p=os.spawnvp(os.P_NOWAIT,sys.argv[1],sys.argv[1:]);"
        peak += "print(os.wait4(p,0)[2].ru_maxrss)"
        command = [sys.executable, "-c", peak, *PROF, "--json", "million.json", "./tour", "million"]
        done = self.run("million", command, 25)
        program, largest = (int(each) / 1024 for each in done["output"].split())
        return {"wall": done["wall"], "program_mib": program, "peak_mib": largest}

    def workloads(self, seconds: float) -> Result:
        """`device` is the time of a workload's kernels by its own clock; `wall` is all of it."""
        end = time.monotonic() + self.left(seconds)
        runs: dict[str, dict[str, list[tuple[float, float]]]] = {}
        for name in WORKLOADS * 5:
            if time.monotonic() > end:
                break
            for way, tool in WAYS.items():
                with contextlib.suppress(subprocess.TimeoutExpired, IndexError):
                    done = self.run(f"{name}-{way}", [*tool, f"./{name}", SCALE, "nocheck"], 6)
                    times = float(done["output"].split("device_ms=")[1]), done["wall"]
                    runs.setdefault(name, {}).setdefault(way, []).append(times)
        table: Result = {}
        for name, ways in runs.items():
            best = {way: [min(each) for each in zip(*t, strict=True)] for way, t in ways.items()}
            table[name] = {"runs": ways}
            if len(best) == 2:
                table[name]["device"] = best["prof"][0] / best["plain"][0]
                table[name]["wall"] = best["prof"][1] / best["plain"][1]
        return table

    def training(self, trainers: dict[str, "subprocess.Popen[str]"], line: str) -> Result:
        times: dict[str, list[float]] = {way: [] for way in trainers}
        for _ in range(5):
            for way, process in trainers.items():
                times[way].append(self.ask(process, line, 5))
        ratios = {way: median(each) / median(times["plain"]) for way, each in times.items()}
        return {"seconds": times, "ratios": ratios}


def measure(bench: Bench, step: Callable[[str, Callable[[], Any]], None]) -> None:
    train = [sys.executable, "training.py"]
    step("doctor", partial(bench.run, "doctor", ["warpglass", "doctor"], 5))
    with contextlib.ExitStack() as stack:
        # It keeps the driver awake, as persistence mode would.
        awake = stack.enter_context(bench.start("awake", ["./tour", "idle"]))
        step("awake", partial(bench.line_from, awake, 10))
        trainers = {
            way: stack.enter_context(bench.start(f"training-{way}", [*tool, *train]))
            for way, tool in WAYS.items()
        }

        def warm_up(way: str) -> list[float]:
            process = trainers.pop(way)
            times = [bench.ask(process, line, 35) for line in ("transformer 3", "perceptron 20")]
            trainers[way] = process
            return times

        scenes = ("everything", "window", "crash", "kill", "fault", "reset", "unfinished")
        untimed: dict[str, Callable[[], Any]] = {
            **{f"warm-{way}": partial(warm_up, way) for way in WAYS},
            "torch": partial(bench.record, "torch", train, stdin="perceptron 2\n"),
            "torch-profiler": partial(
                bench.record,
                "torch-profiler",
                train,
                stdin="perceptron 2\nperceptron 2 torch.profiler\nperceptron 2\n",
            ),
            "torch-interrupt": partial(bench.interrupt, "torch-interrupt", train, "perceptron 2\n"),
            **{name: partial(bench.record, name, ["./tour", name]) for name in scenes},
            "paused": partial(
                bench.record, "paused", ["./tour", "window"], "--profile-from-start", "off"
            ),
            **{name: partial(bench.interrupt, name, ["./tour", name]) for name in ("idle", "busy")},
        }
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(step, untimed, untimed.values()))

        step("events", bench.against_events)
        step("transformer", partial(bench.training, trainers, "transformer 4"))
        step("perceptron", partial(bench.training, trainers, "perceptron 150"))
        step("workloads", partial(bench.workloads, max(12, bench.left(1000) - 18)))
        step("million", bench.million)
        step("million-plain", partial(bench.run, "million-plain", ["./tour", "million"], 5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["build", "measure"])
    parser.add_argument("programs", type=Path)
    parser.add_argument("out", type=Path, nargs="?", default=Path("."))
    parser.add_argument("--nvcc", default="nvcc")
    parser.add_argument("--tree", type=Path, default=ROOT / "build", help="has bin/warpglass")
    parser.add_argument("--seconds", type=float, default=90)
    args = parser.parse_args()
    if args.action == "build":
        return build(args.programs, args.nvcc)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # Ignoring it would be inherited.
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        shutil.copytree(args.programs, work, dirs_exist_ok=True)
        shutil.copy(ROOT / "bench/gpu/training.py", work)
        for part in ("bin", "lib/warpglass"):
            shutil.copytree(args.tree / part, work / "tree" / part)
        (work / "kept").mkdir()
        for path in [work, *work.rglob("*")]:
            path.chmod(0o755)
            if os.getuid() == 0:
                os.chown(path, NOBODY, NOBODY)
        bench = Bench(work, args.seconds)
        results: Result = {}

        def step(name: str, action: Callable[[], Any]) -> None:
            try:
                results[name] = action()
            except Exception:  # One step's failure must not cost the others.
                results[name] = {"failed": traceback.format_exc()}
            print(
                f"{args.seconds - bench.left(1000):5.1f} {name}: {json.dumps(results[name])[:300]}",
                flush=True,
            )

        step("user", bench.choose_user)
        step("all", partial(measure, bench, step))
        (args.out / "results.json").write_text(json.dumps(results, indent=1))
        with tarfile.open(args.out / "recordings.tar.gz", "w:gz", compresslevel=3) as archive:
            archive.add(
                work / "kept", "kept", filter=lambda f: f if f.size < MOST_KEPT_BYTES else None
            )


if __name__ == "__main__":
    main()
