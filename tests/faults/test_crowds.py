"""Many threads, processes and runs at once, and what other users can see of them."""

import contextlib
import json
import stat
from pathlib import Path

import pytest

from faults.place import Place
from remote.lab import Lab
from ui.client import Server


@pytest.mark.parametrize("command", ["run", "check", "prof"])
def test_forks_and_an_exec_among_64_threads(place: Place, command: str) -> None:
    results = [] if command == "run" else ["out.json"]
    options = [f"--json={name}" for name in results]
    done = place.warpglass(command, *options, "./busy", "crowd", cwd=place.work)
    assert (done.returncode, done.stdout) == (0, "done\n" * 3), done.stderr
    place.assert_tidy(*results)
    if command == "check":
        saved = json.loads((place.work / "out.json").read_text())
        assert (saved["findings"], saved["summary"]["processes"]) == ([], 4)
    if command == "prof":
        assert len(json.loads((place.work / "out.json").read_text())["processes"]) == 4


def test_the_same_under_gdb(place: Place) -> None:
    words = ("gdb", "-nx", "-batch", "-ex", "run", "--args", "./busy", "crowd")
    done = place.warpglass(*words, cwd=place.work)
    assert done.stdout.count("done\n") == 3 and "exited normally" in done.stdout, done
    place.assert_tidy()


def test_16_copies_share_a_cold_cache_and_an_output(place: Place) -> None:
    with contextlib.ExitStack() as stack:
        words = ("check", "--json", "out.json", "busy.cu")
        copies = [
            stack.enter_context(place.warpglass.start(*words, cwd=place.work)) for _ in range(16)
        ]
        for copy in copies:
            output, errors = copy.communicate(timeout=120)
            assert (copy.returncode, output) == (1, "done\n"), errors
    place.assert_tidy("out.json")
    assert json.loads((place.work / "out.json").read_text())["summary"]["errors"] == 1
    assert (place.root / "compiled").read_text() == "busy.cu\n"


def test_16_copies_share_a_cold_far_side(place: Place, lab: Lab) -> None:
    with contextlib.ExitStack() as stack:
        words = ("run", "--remote", "lab", "./busy", "once")
        # sshd turns some away if more than ten are logging in.
        copies = []
        for _ in range(2):
            copies += [
                stack.enter_context(lab.warpglass.start(*words, cwd=place.work)) for _ in range(8)
            ]
            for copy in copies[-8:]:
                assert copy.stdout.readline() == "done\n", copy.stderr.read()
        assert [copy.wait(120) for copy in copies] == [0] * 16
    assert lab.far_copies(".warpglass-*") == lab.far_copies("part[0-9]*") == []
    assert is_private(lab.far_root / "cache/warpglass-remote")


def is_private(folder: Path) -> bool:
    return stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_caches_state_and_temporary_files_are_private(place: Place) -> None:
    assert place.warpglass.run("busy.cu", "once", cwd=place.work).returncode == 0
    assert is_private(place.root / "cache/warpglass")

    with contextlib.closing(Server(place.warpglass, place.root)) as server:
        server.call("open-lesson", id="1-stepping")
    assert is_private(place.root / "state/warpglass")

    waiter = place.root / "waiter"
    waiter.write_text("#!/bin/sh\necho waiting; read -r line\n")
    waiter.chmod(0o755)
    with contextlib.closing(Server(place.warpglass, place.root, waiter)) as server:
        server.start("check")
        server.see("waiting")
        [scratch] = server.temporary.iterdir()
        assert is_private(scratch)
