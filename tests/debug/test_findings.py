"""`gdb --check` stops at each error, in the guilty thread."""

from dataclasses import replace

import pytest
from debugger import PROGRAMS, Debugger, focus, stopped_at, value


@pytest.fixture(scope="module")
def checked(warpglass, compile_cuda) -> Debugger:
    program = compile_cuda(PROGRAMS / "guilty.cu", "-g", "-G", "-w")
    return Debugger(warpglass, program, ("--check",))


def test_a_race_and_its_other_access(checked: Debugger) -> None:
    stop, other, t, refused, end = checked("run race", "other-access", "p t", "set var t = 1", "c")
    assert "error[race]" in stop and focus(stop) == "(0,0,0) (40,0,0)"
    assert (stopped_at(stop), stopped_at(other), value(t)) == ("too-soon", "staged", "7")
    assert "past cannot be changed" in refused
    assert "error[race]" not in end and "1 error (1 race) in 1 launch" in end


def test_a_stray_access_stops_once(checked: Debugger) -> None:
    stop, at, _, refused, end = checked("run overrun", "p at", "reverse-next", "other-access", "c")
    assert "error[out-of-bounds]" in stop and focus(stop) == "(1,0,0) (24,0,0)"
    assert (stopped_at(stop), value(at)) == ("overrun", "64")
    assert "no race" in refused and "exited normally" in end


def test_other_kinds(checked: Debugger) -> None:
    unwritten, again, barrier, call, after, leak, _, clean = checked(
        "run unwritten", "run", "run barrier", "run api", "c", "run leak", "set args", "run"
    )
    assert "error[uninitialized]" in unwritten and focus(unwritten) == "(0,0,0) (5,0,0)"
    assert stopped_at(unwritten) == stopped_at(again) == "decide"
    assert "error[barrier]" in barrier and stopped_at(barrier) in ("one-barrier", "other-barrier")
    assert stopped_at(call) == "bad-call" and "error[api]" in call + after
    assert "1 error (1 leak)" in leak
    assert "no errors in 1 launch" in clean


def test_findings_have_colour_as_under_check(checked: Debugger) -> None:
    coloured = replace(checked, options=("--check", "--color", "always"))
    stop, leak = coloured("run race", "run leak")
    assert "\x1b[1;31merror[race]" in stop and "\x1b[1;31merror[leak]" in leak


def test_a_killed_program_is_not_called_clean(checked: Debugger) -> None:
    end = checked("tbreak cudaFree", "run", "signal SIGTERM")[-1]
    assert "the check is incomplete; until it ended, no errors" in end


def test_a_table_loses_no_error(checked: Debugger) -> None:
    *_, stop, at = checked(
        "tbreak guilty.cu:15", "run overrun", *["info cuda threads"] * 2, "continue", "print at"
    )
    assert "error[out-of-bounds]" in stop and focus(stop) == "(1,0,0) (24,0,0)"
    assert (stopped_at(stop), value(at)) == ("overrun", "64")


def test_a_finished_kernel_needs_a_session_with_no_checks(checked: Debugger) -> None:
    *_, refused = checked("run api", "reverse-continue")
    assert "Without --check, so can the last that finished" in refused
