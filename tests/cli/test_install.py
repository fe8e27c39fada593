"""An installed tree works wherever it is moved, and the set-up scripts say what they do."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import Warpglass
from ui.client import Server

ROOT = Path(__file__).parents[2]


def install(warpglass: Warpglass, tmp_path: Path, name: str) -> Warpglass:
    command = ["cmake", "--install", warpglass.path.parents[1], "--prefix", tmp_path / "first"]
    subprocess.run(command, check=True, capture_output=True)
    moved = (tmp_path / "first").rename(tmp_path / name)
    return Warpglass(moved / "bin" / "warpglass", warpglass.environment)


@pytest.mark.parametrize("name", ["mes outils é", "a:b", "$ORIGIN"])
def test_moved_tree(warpglass: Warpglass, lesson: Path, tmp_path: Path, name: str) -> None:
    done = install(warpglass, tmp_path, name).run("sh", "-c", 'cd /; "$0"; "$0"', lesson)
    assert (done.returncode, done.stdout, done.stderr) == (0, "PASS\nPASS\n", "")


def test_moved_tree_debugs(warpglass: Warpglass, lesson: Path, tmp_path: Path) -> None:
    done = install(warpglass, tmp_path, "mes outils é")("gdb", "-batch", "-ex", "run", lesson)
    assert "PASS\n" in done.stdout, done.stderr


def test_moved_tree_has_the_lessons(warpglass: Warpglass, tmp_path: Path) -> None:
    with contextlib.closing(
        Server(install(warpglass, tmp_path, "mes outils é"), tmp_path)
    ) as server:
        server.call("open-lesson", id="1-stepping")
        assert Path(server.reload()["project"]["main"]).is_file()


def test_moved_tree_has_compute_sanitizer_off_the_path(
    warpglass: Warpglass, lesson: Path, tmp_path: Path
) -> None:
    folder = install(warpglass, tmp_path, "mes outils é").path.parent
    assert [path.name for path in folder.iterdir()] == ["warpglass"]
    link = folder / "../libexec/warpglass/compat/compute-sanitizer"
    assert Warpglass(link, warpglass.environment)(lesson).stdout.endswith("SUMMARY: 0 errors\n")


def test_link_to_the_program(warpglass: Warpglass, lesson: Path, tmp_path: Path) -> None:
    (tmp_path / "link").symlink_to(warpglass.path)
    assert Warpglass(tmp_path / "link", warpglass.environment).run(lesson).stdout == "PASS\n"


def test_program_without_its_library(warpglass: Warpglass, lesson: Path, tmp_path: Path) -> None:
    alone = Path(shutil.copy(warpglass.path, tmp_path))
    done = Warpglass(alone, warpglass.environment).run(lesson)
    assert done.returncode == 125
    assert "Install Warpglass again" in done.stderr


@pytest.mark.unsanitized
def test_needs_only_the_c_library(warpglass: Warpglass, tmp_path: Path) -> None:
    tree = install(warpglass, tmp_path, "tree").path.parents[1]
    files = [tree / "bin" / "warpglass", *tree.rglob("*.so*")]
    listing = subprocess.run(["readelf", "-d", *files], check=True, capture_output=True, text=True)
    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", listing.stdout))
    assert "libc.so.6" in needed
    # The last is the client library's own name.
    assert needed <= {"libc.so.6", "libm.so.6", "ld-linux-x86-64.so.2", "libcuda.so.1"}


def test_make_install_has_the_manual_and_completions(warpglass: Warpglass, tmp_path: Path) -> None:
    installed = install(warpglass, tmp_path, "tree")
    for kind, name in {
        "man": "man/man1/warpglass.1",
        "bash": "bash-completion/completions/warpglass",
        "zsh": "zsh/site-functions/_warpglass",
        "fish": "fish/vendor_completions.d/warpglass.fish",
    }.items():
        path = installed.path.parents[1] / "share" / name
        assert path.read_text() == installed("--generate", kind).stdout != ""


def test_demo(warpglass: Warpglass) -> None:
    done = warpglass.run("examples/histogram.cu", cwd=ROOT)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.endswith("PASS\n")


def run_with_mocks(tmp_path: Path, mocks: dict[str, str], *command: str | Path) -> list[str]:
    for name, script in mocks.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.defpath}"}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True
    ).stdout.splitlines()


@pytest.mark.parametrize(("wanted", "runs"), [(["here"], 0), (["here", "absent"], 2)])
def test_sudo_is_announced(tmp_path: Path, wanted: list[str], runs: int) -> None:
    mocks = {
        "id": "echo 1000",
        "sudo": 'echo "ran $*"',
        "dpkg-query": '[ "$3" = here ] && echo installed',
    }
    lines = run_with_mocks(tmp_path, mocks, ROOT / "scripts" / "install-packages", *wanted)
    ran = [at for at, line in enumerate(lines) if line.startswith("ran ")]
    assert len(ran) == runs
    assert all(lines[at - 1] == lines[at].replace("ran", "+ sudo", 1) for at in ran)
    assert lines[:1] == (["These packages are missing: absent"] if runs else [])


def test_failed_conda_install_leaves_nothing(tmp_path: Path) -> None:
    mocks = {"micromamba": 'mkdir "$4" && echo made; exit 1'}
    script = ROOT / "scripts" / "install-from-conda-forge"
    assert "made" in run_with_mocks(tmp_path, mocks, script, tmp_path / "toolkit", "package")
    assert not (tmp_path / "toolkit").exists()
