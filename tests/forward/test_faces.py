"""The workbench and `--remote`, with `--gpu` and with a capture."""

import contextlib
import shlex
from pathlib import Path

from machine import CHAIN, SCENES, STORED, Machine, at, value

from harness import Warpglass
from ui.client import Server


def script_at(path: Path, text: str) -> Path:
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_the_workbench_opens_a_capture(warpglass: Warpglass, tmp_path: Path) -> None:
    with contextlib.closing(Server(warpglass, tmp_path, STORED)) as server:
        for action in ("run", "check", "profile"):
            assert server.do(action)["status"] == 0 and "round 1 follows 1" in server.output()
        assert server.debug()["focus"]["kernel"] == "scale" and server.value("round") == "1"


def test_the_workbench_debugs_on_the_gpu(gpu: Machine, scenes: Path, tmp_path: Path) -> None:
    start = shlex.join(map(str, (gpu.warpglass.path, *gpu.prefix)))
    wrapped = Warpglass(script_at(tmp_path / "w", f'exec {start} "$@"'), gpu.warpglass.environment)
    with contextlib.closing(Server(wrapped, tmp_path, "--gpu", scenes, "chain")) as server:
        line = int(at("add_up").split(":")[1])
        server.call(
            "breakpoints", breakpoints=[{"file": str(SCENES), "line": line, "condition": ""}]
        )
        assert server.debug()["focus"]["kernel"] == "add_up"
        assert server.ints(server.allocations()["values"]["address"], 2) == ([65, 92], [0, 0])
        server.call("breakpoints", breakpoints=[])
        server.call("move", move="continue")
        assert server.finish()["status"] == 0 and server.output() == CHAIN


def with_ssh_to_itself(machine: Machine, folder: Path) -> Machine:
    """Its ssh runs the command on this machine, with another home."""
    script_at(folder / "ssh", f'for last; do :; done; cd "{folder}"; HOME=$PWD exec sh -c "$last"')
    variables = dict(machine.warpglass.environment)
    variables |= {"PATH": f"{folder}:{variables['PATH']}", "XDG_CACHE_HOME": str(folder / "cache")}
    return Machine(Warpglass(machine.warpglass.path, variables), machine.compile, machine.prefix)


def test_a_remote_gpu(gpu: Machine, scenes: Path, tmp_path: Path) -> None:
    far = with_ssh_to_itself(gpu, tmp_path)
    *_, given, _, end = far.debug(
        ["--args", scenes, "chain"],
        *("break add_up", "run", "print values[1]", "delete", "continue"),
        options="--gpu --remote lab",
    )
    assert value(given) == "92" and "exited normally" in end

    (tmp_path / "work").mkdir()
    words = ("--gpu", "--remote", "lab", "--capture", "scale", scenes, "chain")
    assert far("run", *words, cwd=tmp_path / "work").stdout == CHAIN
    again = far.warpglass.run("--remote", "lab", "scale-1.wgcap", cwd=tmp_path / "work")
    assert (again.returncode, again.stdout) == (0, "round 0 follows 0\n"), again.stderr
