"""`run --gpu`, and what is said when it cannot be done."""

import shutil
import subprocess
from pathlib import Path

import pytest
from machine import CHAIN, Machine

from harness import Warpglass


def test_a_stripped_program_runs_as_by_itself(gpu: Machine, scenes: Path, tmp_path: Path) -> None:
    program = shutil.copy(scenes, tmp_path / "é app")
    subprocess.run(["strip", program], check=True)
    done = gpu("run", "--gpu", "--device", "0", program, "chain")
    assert (done.returncode, done.stdout, done.stderr) == (0, CHAIN, "")


def test_the_status_is_the_programs(gpu: Machine, scenes: Path) -> None:
    done = gpu("run", "--gpu", "sh", "-c", '"$0" fault', scenes)
    assert (done.returncode, done.stdout) == (3, "error 700\n")


def test_the_longest_call_keeps_its_last_argument(gpu: Machine, scenes: Path) -> None:
    done = gpu("run", "--gpu", scenes, "last_argument")
    assert (done.returncode, done.stdout) == (0, "fill 0: 0\nfill 9: 1\n")


def test_a_gpu_that_is_not_there(gpu: Machine, scenes: Path) -> None:
    done = gpu("run", "--gpu", "--device", "1", scenes, "chain", CUDA_VISIBLE_DEVICES="0")
    assert done.returncode == 125 and "there is no GPU 1" in done.stderr


@pytest.mark.parametrize("command", ["run", "check", "gdb"])
def test_no_driver(warpglass: Warpglass, command: str) -> None:
    done = warpglass(command, "--gpu", "true", env={"CUDA_VISIBLE_DEVICES": ""})
    assert done.returncode == 125 and "--gpu needs an NVIDIA GPU, and " in done.stderr


def test_too_old_a_driver(warpglass: Warpglass, tmp_path: Path) -> None:
    source = tmp_path / "driver.c"
    source.write_text(
        "int cuDriverGetVersion(int* version) { *version = 12020; return 0; }"
        "int cuInit(int flags) { return 0; }"
        "int cuDeviceGetAttribute(int* value) { *value = 8; return 0; }"
    )
    subprocess.run(["cc", "-shared", "-o", tmp_path / "libcuda.so.1", source], check=True)
    done = warpglass("check", "--gpu", "true", env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert done.returncode == 125
    assert "the driver is for CUDA 12.2, not 12.4 or later" in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run --capture k true", "--capture is for the real GPU"),
        ("run --gpu --capture-skip 1 true", "counts the launches of --capture"),
        ("run --gpu --capture-folder x true", "has nothing to hold"),
        ("run --gpu --devices 2 true", "--devices is for the software GPU"),
        ("gdb --launch-skip 1 true", "--launch-skip is for the real GPU"),
        ("prof --gpu --no-counts --lines true", "--no-counts takes none"),
    ],
)
def test_options_that_do_not_go_together(warpglass: Warpglass, words: str, message: str) -> None:
    done = warpglass(*words.split())
    assert done.returncode == 125 and message in done.stderr
