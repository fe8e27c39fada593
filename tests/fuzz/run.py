#!/usr/bin/python3
"""Runs fuzz targets of the `fuzz` preset, and says what each did. Its status is 1 after a finding.

Each target's corpus, log and findings are kept in BUILD/fuzzing/TARGET, so a later run goes on
from there.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from test_replay import TARGETS


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fuzz(target, build, minutes):
    folder = build / "fuzzing" / target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    command = [build / "tests/fuzz/fuzz", f"--target={target}", "-timeout=120", "-detect_leaks=0"]
    command += ["-print_final_stats=1", f"-artifact_prefix={folder}/"]
    command += ["corpus", build / "tests/fuzz/seeds" / target]
    settings = {
        "ASAN_OPTIONS": "log_path=stderr:quarantine_size_mb=32:malloc_context_size=8"
        ":detect_stack_use_after_return=0",
        "UBSAN_OPTIONS": "log_path=stderr:halt_on_error=1",
    }
    start, used = time.monotonic(), 0.0
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, stderr=log, env=os.environ | settings)
        while process.poll() is None and (used := cpu_seconds(process.pid)) < 60 * minutes:
            time.sleep(0.5)
        process.send_signal(signal.SIGUSR1)  # It ends after the input that it is at.
        is_clean = process.wait() == 0
    text = (folder / "log").read_text(errors="replace")
    runs, edges = (
        re.findall(pattern, text) or ["no"] for pattern in (r"executed_units: (\d+)", r"cov: (\d+)")
    )
    print(
        f"{target}: {used:.0f} s of CPU in {time.monotonic() - start:.0f} s, {runs[-1]} inputs,",
        f"{edges[-1]} edges,",
        "no finding" if is_clean else f"a FINDING: see {folder / 'log'}",
        flush=True,
    )
    return is_clean


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("minutes", type=float, help="of CPU time, for each target")
parser.add_argument("targets", nargs="*", default=TARGETS, help=" ".join(TARGETS))
parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
parser.add_argument("--build-dir", type=Path, default=Path(__file__).parents[2] / "build-asan")
options = parser.parse_args()
with ThreadPoolExecutor(options.jobs) as pool:
    build = options.build_dir.resolve()
    results = list(pool.map(lambda name: fuzz(name, build, options.minutes), options.targets))
sys.exit(0 if all(results) else 1)
