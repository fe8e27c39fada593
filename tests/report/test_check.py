"""What `warpglass check` prints, and its exit status."""

import contextlib
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from harness import CudaCompiler, Warpglass, marked_lines, named_lines

SOURCE = Path(__file__).parent / "bugs.cu"


def test_finding_is_shown_once_with_its_source(warpglass: Warpglass, bugs: Path) -> None:
    [once] = warpglass.check(bugs, "race").errors
    done = warpglass.check(bugs, "race", "fill", "race", cwd=SOURCE.parent)
    [race] = done.findings
    assert (done.returncode, race["count"]) == (1, 2 * once["count"])
    assert done.stderr.count("error[race]: ") == 1
    for marker, role in [("WRITE", "write"), ("READ", "read")]:
        [line] = marked_lines(SOURCE, marker)
        assert named_lines(race, SOURCE, role) == {line}
        assert f"\n  bugs.cu:{line}  in image::blur<64>()  {role} by thread (" in done.stderr
        assert f"{line} | {SOURCE.read_text().splitlines()[line - 1]}\n" in done.stderr
    assert "\n  launched at bugs.cu:" in done.stderr
    assert "warpglass: 1 error (1 race) in 3 launches\n" in done.stderr
    assert f"seen {race['count']} times in all: error[race] at bugs.cu:" in done.stderr
    assert "\x1b" not in done.stderr


@pytest.mark.parametrize(
    ("options", "words", "status"),
    [
        ([], ["fill"], 0),
        ([], ["race"], 1),
        ([], ["race", "fail"], 7),
        ([], ["race", "crash"], -signal.SIGABRT),
        (["--error-exitcode", "42"], ["race"], 42),
        (["--error-exitcode=0"], ["race"], 0),
        (["--error-exitcode=42"], ["fill"], 0),
    ],
)
def test_exit_status(warpglass, bugs, options, words, status) -> None:
    assert warpglass.check(bugs, *words, options=options).returncode == status


def test_summary_says_what_was_not_checked(warpglass: Warpglass, bugs: Path) -> None:
    text = warpglass.check(bugs, "fill").stderr
    assert text.startswith("warpglass: no errors in 1 launch\n")
    assert "not checked: host code" in text
    assert "not checked: NaNs" in text
    assert "NaNs" not in warpglass.check(bugs, "fill", options=["--nan"]).stderr


def test_no_clean_verdict_without_a_whole_check(warpglass: Warpglass, bugs: Path) -> None:
    for done, words in [
        (warpglass.check(bugs), "warpglass: no kernel was launched"),
        (warpglass.check("true"), "no CUDA call was made"),
        (warpglass.check(bugs, "fill", options=["--kernel", "x"]), "left out every launch"),
        (warpglass.check(bugs, "fill", "crash"), "warpglass: the check is incomplete"),
    ]:
        assert words in done.stderr
        assert "warpglass: no errors" not in done.stderr


def test_program_without_lines(warpglass: Warpglass, compile_cuda: CudaCompiler) -> None:
    done = warpglass.check(compile_cuda(SOURCE, "-arch=compute_90"), "race")
    assert "help: compile with -lineinfo" in done.stderr
    assert "no line information for image::blur<64>()" in done.stderr


def test_source_file_gets_host_and_device_lines(warpglass: Warpglass) -> None:
    api, overrun = warpglass.check(SOURCE, "api", "overrun").errors
    assert marked_lines(SOURCE, "API") <= named_lines(api, SOURCE)
    assert marked_lines(SOURCE, "OVERRUN") <= named_lines(overrun, SOURCE)


@pytest.mark.parametrize(
    ("options", "checked", "races"),
    [
        (["--kernel-name", "blur"], 2, 1),
        (["--kernel-name", "image::blur< 64 >()"], 2, 1),
        (["--kernel-name", "_Z4fillPi"], 1, 0),
        (["--kernel-name", "lur"], 0, 0),
        (["--kernel-name", "f*", "--kernel-name", "*lur"], 3, 1),
        (["--kernel-name-exclude", "blur"], 1, 0),
        (["--kernel-name", "kns=fil,kns=blu", "--kernel-name-exclude", "kne=_Z4fillPi"], 2, 1),
        (["--kernel-name", r"regex=\d{1,2}fill"], 1, 0),
        (["--launch-skip", "1", "--launch-count", "1"], 1, 0),
        (["--kernel-name", "blur", "-s1"], 1, 1),
    ],
)
def test_filters(warpglass, bugs, options, checked, races) -> None:
    done = warpglass.check(bugs, "race", "fill", "race", options=options)
    assert [error["kind"] for error in done.errors] == ["race"] * races
    assert done.summary["launches_checked"] == checked
    assert done.summary["launches_skipped"] == 3 - checked
    assert ("that the filters left out" in done.stderr) == (checked < 3)


def test_print_limit_spares_the_saved_report(warpglass: Warpglass, bugs: Path) -> None:
    done = warpglass.check(bugs, "race", "overrun", "api", options=["--print-limit", "1"])
    assert (len(done.errors), done.stderr.count("error[")) == (3, 1)
    assert "not shown: 2 more findings" in done.stderr


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize(
    ("size", "result"), [("2M", "cudaErrorMemoryAllocation"), ("0.5GiB", "cudaSuccess")]
)
def test_device_memory(warpglass, bugs, command, size, result) -> None:
    assert warpglass(command, "--device-memory", size, bugs, "large").stdout == result + "\n"


@pytest.mark.parametrize("limit", ["--timeout=0.2", "--max-instructions=10000"])
def test_limits_end_a_runaway_kernel(warpglass: Warpglass, bugs: Path, limit: str) -> None:
    assert warpglass.check(bugs, "spin", options=[limit]).errors[0]["kind"] == "hang"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--timeout", "soon"], "--timeout needs a number of seconds"),
        (["--timeout", "nan"], "--timeout needs a number of seconds"),
        (["--max-instructions", "-1"], "--max-instructions needs a whole number"),
        (["--device-memory", "5X"], "--device-memory needs a size"),
        (["--error-exitcode", "256"], "from 0 to 255"),
        (["--kernel-name", "regex=("], "no valid regular expression"),
        (["--kernel-name", "name=blur"], "unknown key `name`"),
        (["--json="], "--json needs a value"),
        (["--races"], "`check` has no option `--races`"),
    ],
)
def test_bad_option(warpglass, options, message) -> None:
    done = warpglass("check", *options, "echo", "ran")
    assert (done.returncode, done.stdout) == (125, "")
    assert message in done.stderr


def terminal_text(warpglass: Warpglass, words: list[str | Path], until: bytes, **env: str) -> bytes:
    """What a terminal gets, when the run is ended as soon as it has shown `until`."""
    ours, theirs = pty.openpty()
    environment = {**warpglass.environment, "TERM": "xterm", "NO_COLOR": "", **env}
    text = b""
    with subprocess.Popen([warpglass.path, *words], stderr=theirs, env=environment) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # That is how a terminal's text ends.
            while until not in text:
                text += os.read(ours, 4096)
            process.terminate()
            while True:
                text += os.read(ours, 4096)
    os.close(ours)
    return text


def test_colour_at_a_terminal(warpglass: Warpglass, bugs: Path) -> None:
    words = ["check", bugs, "race", "wait"]
    assert b"\x1b[1;31merror[race]" in terminal_text(warpglass, words, b"help:")
    assert b"\x1b" not in terminal_text(warpglass, words, b"help:", NO_COLOR="1")


def test_progress_at_a_terminal(warpglass: Warpglass, bugs: Path) -> None:
    text = terminal_text(warpglass, ["check", "--timeout=60", bugs, "fill", "spin"], b"blocks done")
    progress, _, summary = text.rpartition(b"\x1b[J")
    assert b"launch 2, 0 of 1 blocks done, in spin()" in progress
    assert b"interrupted by SIGTERM" in summary
