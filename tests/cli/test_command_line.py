"""Options, help, and what belongs to the program."""

import re
from pathlib import Path

import pytest

from harness import Warpglass


def test_version(warpglass: Warpglass) -> None:
    done = warpglass("--version")
    assert done.returncode == 0
    assert re.fullmatch(r"warpglass \d+\.\d+\.\d+\n", done.stdout)


@pytest.mark.parametrize(
    ("words", "usage"),
    [
        (["--help"], "warpglass [options] COMMAND"),
        (["run", "-h"], "warpglass run [options] PROGRAM [ARGS]"),
        (["check", "--help"], "warpglass check [options] PROGRAM [ARGS]"),
        (["report", "--help"], "warpglass report [options] FILE..."),
        (["gdb", "--help"], "warpglass gdb [options] [GDB ARGS]"),
    ],
)
def test_help(warpglass: Warpglass, words: list[str], usage: str) -> None:
    done = warpglass(*words)
    assert (done.returncode, done.stderr) == (0, "")
    assert usage in done.stdout
    assert "Examples:" in done.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "a command is needed"),
        (["./app"], "`./app` is not a command"),
        (["run"], "which program"),
        (["run", "-j2"], "which program"),
        (["run", "-j"], "--jobs"),
        (["run", "--fast", "true"], "no option `--fast`"),
        (["run", "-j0", "true"], "-j needs a number"),
        (["run", "-j", "many", "true"], "-j needs a number"),
        (["run", "--seed", "-1", "true"], "--seed needs"),
        (["run", "--seed=99999999999999999999", "true"], "--seed needs"),
        (["run", "--arch", "hopper", "true"], "--arch needs a name such as sm_90"),
        (["run", "--arch", "sm_13", "true"], "sm_90"),
        (["run", "--nvcc-flags", "-O2", "true"], "not a .cu file"),
        (["run", "--nvcc-flags", "'-O2", "a.cu"], "quote is left open"),
        (["run", "--device", "1", "true"], "--device picks a real GPU"),
        (["gdb", "-q", "true", "input.txt"], "say `warpglass gdb --args true input.txt`"),
        (["gdb", "-q", "--seed", "2", "true"], "`--seed` is Warpglass's option"),
    ],
)
def test_bad_command_line(warpglass: Warpglass, words: list[str], message: str) -> None:
    done = warpglass(*words)
    assert (done.returncode, done.stdout) == (125, "")
    assert done.stderr.startswith("warpglass: ")
    assert message in done.stderr


@pytest.mark.parametrize(
    "options", [[], ["-j1"], ["-j", "3", "--seed", "7"], ["--jobs=2", "--seed=1", "-j1", "--"]]
)
def test_words_after_the_program_are_its_own(
    warpglass: Warpglass, actor: Path, options: list[str]
) -> None:
    words = ["-j", "--help", "--gpu", "--", "", "run", "a b", "$(id)", "é", "x.cu"]
    done = warpglass.run(*options, actor, "arguments", *words)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "counted 1\n" + "".join(f"[{word}]\n" for word in words)


@pytest.mark.parametrize(("options", "device"), [([], "sm_90"), (["--arch", "sm_80"], "sm_80")])
def test_architecture(warpglass: Warpglass, actor: Path, options: list[str], device: str) -> None:
    assert warpglass.run(*options, actor, "device").stdout == f"counted 1\n{device}\n"


def test_program_is_found_on_path_and_then_here(warpglass: Warpglass, actor: Path) -> None:
    assert warpglass.run("actor", env={"PATH": f"/none:{actor.parent}"}).stdout == "counted 1\n"
    assert warpglass.run("actor", cwd=actor.parent).stdout == "counted 1\n"
