"""Saving launches on a GPU, and opening them with none."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest
from machine import CHAIN, STORED, Machine, at, value

from harness import CudaCompiler, Warpglass


def test_a_capture_replays_with_the_same_bits(gpu: Machine, scenes: Path, tmp_path: Path) -> None:
    folder = tmp_path / "é folder"
    options = ("--capture", "scale", "--capture-skip", "1", "--capture-count", "0")
    done = gpu("run", "--gpu", *options, "--capture-folder", folder, scenes, "chain")
    assert (done.returncode, done.stdout) == (0, CHAIN)
    assert "saved launch 2 of scale as " in done.stderr
    for number in (1, 2):
        again = gpu.warpglass.run(folder / f"scale-{number}.wgcap")
        assert (again.returncode, again.stdout) == (0, f"round {number} follows {number}\n")
        assert "have the same bits as on the " in again.stderr


def test_only_what_is_touched_is_kept(gpu: Machine, scenes: Path, tmp_path: Path) -> None:
    assert gpu("run", "--gpu", "--capture", "stride", scenes, "large", cwd=tmp_path).returncode == 0
    capture = tmp_path / "stride-1.wgcap"
    same = re.search(r"all (\d+) bytes", gpu.warpglass.run(capture).stderr)
    assert same and int(same[1]) // 65536 == 4
    *_, held, missing = Machine(gpu.warpglass, gpu.compile).debug(
        [capture], "break stride", "run", "p (int) bytes[3 * step]", "p bytes[step / 2]", options=""
    )
    assert value(held) == "40" and "holds only the parts" in missing


def test_the_launch_that_faults_is_kept(gpu: Machine, scenes: Path, tmp_path: Path) -> None:
    done = gpu("run", "--gpu", "--capture-on-error", scenes, "fault", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (3, "error 700\n")
    assert [each.name for each in tmp_path.iterdir()] == ["stray-1.wgcap"]
    checked = gpu.warpglass.check(tmp_path / "stray-1.wgcap")
    (error,) = checked.errors
    assert f"scenes.cu:{error['locations'][0]['line']}" == at("stray")
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in checked.stderr


def test_a_launch_with_a_finding_is_kept(gpu: Machine, scenes: Path, tmp_path: Path) -> None:
    done = gpu("check", "--gpu", "--capture-on-error", scenes, "fault", cwd=tmp_path)
    assert "error[" in done.stderr and "saved launch 1 of stray" in done.stderr
    assert [each.name for each in tmp_path.iterdir()] == ["stray-1.wgcap"]
    assert gpu.warpglass.check(tmp_path / "stray-1.wgcap").errors


def test_what_cannot_be_captured_is_said(gpu: Machine, scenes: Path, tmp_path: Path) -> None:
    done = gpu("run", "--gpu", "--capture", "borrow", scenes, "natives", cwd=tmp_path)
    assert done.returncode == 125 and done.stdout == "borrowed 11\nnumbered 9\nliteral\n"
    assert "cannot capture a launch of borrow: it uses the kernels' heap." in done.stderr
    done = gpu("run", "--gpu", "--capture", "nothing", scenes, "large", cwd=tmp_path)
    assert done.returncode == 0 and "nothing was captured" in done.stderr
    assert not any(tmp_path.iterdir())


def test_one_from_an_h100_runs(warpglass: Warpglass, tmp_path: Path) -> None:
    done = warpglass.run(shutil.copy(STORED, tmp_path / "any name"))
    assert (done.returncode, done.stdout) == (0, "round 1 follows 1\n")
    assert "have the same bits as on the NVIDIA H100" in done.stderr


def test_it_is_checked_and_profiled(warpglass: Warpglass, tmp_path: Path) -> None:
    checked = warpglass.check(STORED)
    assert (checked.returncode, checked.findings) == (0, [])
    assert warpglass("prof", "--json", tmp_path / "p.json", STORED).returncode == 0
    (kernel,) = json.loads((tmp_path / "p.json").read_text())["kernels"]
    assert kernel["counted_launches"] == 1 and len(kernel["lines"]) > 3


def test_it_is_debugged_with_its_own_source(
    warpglass: Warpglass, compile_cuda: CudaCompiler
) -> None:
    _, stop, given, _, _, _, end = Machine(warpglass, compile_cuda).debug(
        [STORED],
        *(
            "break tripled",
            "run",
            "print value",
            "delete",
            "up",
            "set var job->values[99] = 0",
            "c",
        ),
        options="",
    )
    assert "return 3 * value + offset;" in stop and value(given) == "5"
    assert "differ from those on the NVIDIA H100" in end and "offset 396 of" in end


def damaged_copies() -> list[tuple[bytes, str]]:
    whole = STORED.read_bytes()
    places = random.Random(1).sample(range(24, len(whole)), 6)
    return [
        (b"", "does not start as one does"),
        (whole[:10], "cut short"),
        (whole[:-9], "cut short"),
        (whole + b"x", "goes on past its end"),
        (whole[:8] + b"\2" + whole[9:], "of version 2"),
        *((whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :], "damaged") for at in places),
    ]


def test_a_damaged_one_is_refused(warpglass: Warpglass, tmp_path: Path) -> None:
    for content, message in damaged_copies():
        (tmp_path / "bad.wgcap").write_bytes(content)
        done = warpglass.run("bad.wgcap", cwd=tmp_path)
        assert done.returncode == 125 and message in done.stderr, message


@pytest.mark.parametrize(
    ("words", "message"),
    [(("--gpu", STORED), "Leave out --gpu"), ((STORED, "1"), "takes no arguments")],
)
def test_it_takes_no_more(warpglass: Warpglass, words: tuple[str, ...], message: str) -> None:
    done = warpglass.run(*words)
    assert done.returncode == 125 and message in done.stderr
