"""Options, help, and what belongs to the program."""

import re
from pathlib import Path

import pytest

from harness import CudaCompiler, Warpglass
from harness.help import helps


def test_version(warpglass: Warpglass) -> None:
    done = warpglass("--version")
    assert done.returncode == 0
    assert re.fullmatch(r"warpglass \d+\.\d+\.\d+\n", done.stdout)


@pytest.mark.parametrize(
    ("words", "usage"),
    [
        (["--help"], "warpglass [options] COMMAND"),
        (["help"], "warpglass [options] COMMAND"),
        (["run", "-h"], "warpglass run [options] PROGRAM [ARGS]"),
        (["help", "report"], "warpglass report [options] FILE..."),
        (["gdb", "--help"], "warpglass gdb [options] [GDB ARGS]"),
    ],
)
def test_help(warpglass: Warpglass, words: list[str], usage: str) -> None:
    done = warpglass(*words)
    assert (done.returncode, done.stderr) == (0, "")
    assert usage in done.stdout


def test_each_help_has_an_example(warpglass: Warpglass) -> None:
    for command, text in helps(warpglass).items():
        assert f"\nExamples:\n  warpglass {command}" in text


@pytest.mark.parametrize(
    ("options", "variables", "has_colour"),
    [
        ([], {}, False),
        (["--color", "always"], {"NO_COLOR": "1"}, True),
        (["--color=always", "--color=never"], {}, False),
    ],
)
def test_colour(
    warpglass: Warpglass,
    compile_cuda: CudaCompiler,
    options: list[str],
    variables: dict[str, str],
    has_colour: bool,
) -> None:
    flags = ("-w", "-arch=compute_90", "-g", "-lineinfo", "-DBUG")  # As test_cases.py has them.
    faulty = compile_cuda(min(Path(__file__).parent.glob("cases/assert_*.cu")), *flags)
    for command in ("run", "check", "prof", "doctor"):
        done = warpglass(command, *options, faulty, env=variables)
        assert ("\x1b[" in done.stdout + done.stderr) == has_colour, command


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "a command is needed"),
        (["./app"], "`./app` is not a command"),
        (["./app"], "Say `warpglass run ./app`"),
        (["chekc", "true"], "Did you mean `check`?"),
        (["profile", "true"], "Did you mean `prof`?"),
        (["debug", "true"], "Did you mean `gdb`?"),
        (["frob"], "The commands are `run`, `check`,"),
        (["--gpu", "run", "true"], "Options go after the command"),
        (["check", "--supress=a", "true"], "Did you mean `--suppressions`?"),
        (["run", "-gpu", "true"], "Did you mean `--gpu`?"),
        (["run", "--json", "a", "true"], "is an option of `check`, `prof` and `report`"),
        (["run", "-O2", "a.cu"], "no option `-O2`.\n  The program's own options go after"),
        (["gdb", "--chek", "true"], "Did you mean `--check`?"),
        (["run", "--color", "true"], "--color needs one of auto|always|never"),
        (["--generate", "csh"], "--generate needs one of man|bash|zsh|fish"),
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
        (["gdb", "-q", "--kernel", "k", "true"], "`--kernel` is Warpglass's option"),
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
