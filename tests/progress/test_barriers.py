"""Threads that do not meet as they promised are one finding, under any schedule."""

import re
from pathlib import Path

import pytest

from harness import marked_lines, named_lines

SOURCE = Path(__file__).parent / "barriers.cu"

APART = "threads of one block meet at different __syncthreads()"

# The scenario, the marker of all the lines to be named, the kind, and words of the message.
BUGS = [
    ("warps_part", "two_calls", "barrier", APART),
    ("lanes_part", "two_calls", "barrier", APART),
    ("two_callers", "two_callers", "barrier", APART),
    ("one_more", "one_more", "barrier", APART),
    ("uneven_loop", "uneven_loop", "barrier", APART),
    ("mask_too_narrow", "masked", "barrier", "leaves out a lane that calls it: lanes 16-19"),
    ("mask_too_wide", "masked", "barrier", "names lanes 20-31, which never came"),
    ("masks_disagree", "disagreeing", "barrier", "names lanes 16-31, which gave 0xffff0000"),
    ("half_a_tile", "half_a_tile", "barrier", "names lanes 8-15, which never came"),
    ("width_of_twelve", "shuffle_down", "barrier", "the width of a shuffle is 12"),
    ("width_of_zero", "shuffle_down", "barrier", "the width of a shuffle is 0"),
    ("width_of_two_warps", "shuffle_up", "barrier", "the width of a shuffle is 64"),
    ("named_barrier_count", "roles", "hang", "for 96 threads"),
    ("grid_sync_without_a_block", "whole_grid", "hang", "3 threads spin on"),
    ("grid_sync_in_a_plain_launch", "whole_grid", "assert", "its launch was not cooperative"),
]


@pytest.fixture(params=[("-lineinfo", "-j2"), ("-lineinfo", "--seed=3"), ("-G", "-j1")], ids=str)
def check(request, warpglass, compile_cuda):
    flag, option = request.param
    program = compile_cuda(SOURCE, "-arch=sm_90", "-w", flag)
    return lambda scenario: warpglass.check(program, scenario, options=[option])


@pytest.mark.parametrize(("scenario", "marker", "kind", "words"), BUGS, ids=[b[0] for b in BUGS])
def test_bug_is_one_finding(check, scenario, marker, kind, words):
    [finding] = check(scenario).findings
    assert (finding["kind"], finding["severity"]) == (kind, "error")
    assert words in finding["message"]
    assert marked_lines(SOURCE, marker) <= named_lines(finding, SOURCE)


def test_a_barrier_comes_before_the_race_that_it_causes(warpglass):
    done = warpglass.check(SOURCE.parents[2] / "lessons/5-barrier/shares.cu")
    assert [finding["kind"] for finding in done.findings] == ["barrier", "race"]


def test_each_block_is_counted(check):
    [finding] = check("warps_part").findings
    assert finding["count"] == 3
    assert finding["notes"] == ["32 threads came to the first, 96 to the next"]


@pytest.mark.parametrize("scenario", re.findall(r"^SCENARIO\((fine\w+)", SOURCE.read_text(), re.M))
def test_correct_program_is_quiet(check, scenario):
    done = check(scenario)
    assert done.findings == []
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("scenario", "kind", "words"),
    [
        ("phase_count_too_high", "hang", "shared `barrier`, whose phase never ends"),
        ("phase_not_initialised", "barrier", "is used before it is initialised"),
    ],
)
def test_misused_phase_barrier(warpglass, compile_cuda, scenario, kind, words):
    program = compile_cuda(SOURCE, "-arch=sm_90", "-w", "-lineinfo")
    findings = warpglass.check(program, scenario).findings
    [finding] = [each for each in findings if each["kind"] == kind]
    assert {each["kind"] for each in findings} == {kind, "hang"}
    assert words in finding["message"]
    assert marked_lines(SOURCE, "phases") & named_lines(finding, SOURCE)


def test_without_lines_copies_of_one_call_are_no_error(warpglass, compile_cuda):
    program = compile_cuda(SOURCE, "-arch=sm_90", "-w")
    assert warpglass.check(program, "fine_exited_threads").errors == []
    assert [each["kind"] for each in warpglass.check(program, "warps_part").errors] == ["barrier"]


def test_without_lines_an_odd_width_is_a_warning(warpglass, compile_cuda):
    program = compile_cuda(SOURCE, "-arch=sm_90", "-w")
    [finding] = warpglass.check(program, "width_of_twelve").findings
    assert (finding["kind"], finding["severity"]) == ("barrier", "warning")
