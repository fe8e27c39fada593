"""A launch that cannot end is a hang that says why, and one that is only slow is left alone."""

import re
from pathlib import Path

import pytest

from harness import marked_lines, named_lines

SOURCE = Path(__file__).parent / "endings.cu"

LOOP = "nothing that decides its end ever changes"

# The scenario, the marker of a line to be named, and words of the message or notes.
HANGS = [
    ("lock_never_released", "lock", "the thread that holds the lock has exited"),
    ("lock_across_barrier", "across_barrier", "holds the lock waits for other threads"),
    ("locks_in_two_orders", "two_locks", "the thread that holds the lock spins too"),
    ("flag_never_set", "await", "128 threads spin on offset 0 of the cudaMalloc allocation"),
    ("flag_set_later_in_the_stream", "await", "which stays 0"),
    ("flag_read_by_many_instructions", "await_unrolled", "which stays 0"),
    ("several_streams_wait", "await", "which stays 0"),
    ("host_flag_never_set", "await", "of the pinned host allocation"),
    ("backoff", "backoff", "1 thread spins on"),
    ("grid_too_large", "own_grid_barrier", "the rest of the grid's 1000 cannot start"),
    ("cyclic_list", "walk", LOOP),
    ("full_table", "full_table", LOOP),
]


@pytest.fixture(params=[("-lineinfo", "--seed=3"), ("-G", "-j2")], ids=str)
def check(request, warpglass, compile_cuda):
    flag, option = request.param
    program = compile_cuda(SOURCE, "-arch=sm_90", "-std=c++20", "-w", flag)
    return lambda scenario, *more: warpglass.check(program, scenario, options=[option, *more])


@pytest.mark.parametrize(("scenario", "marker", "words"), HANGS, ids=[hang[0] for hang in HANGS])
def test_hang_says_who_waits_for_what(check, scenario, marker, words):
    [finding] = check(scenario).findings
    assert finding["kind"] == "hang"
    assert words in "\n".join([finding["message"], *finding.get("notes", [])])
    assert marked_lines(SOURCE, marker) <= named_lines(finding, SOURCE)


def test_step_of_zero_is_a_hang(check):
    *divisions, hang = check("step_of_zero").findings
    assert LOOP in hang["message"]
    assert marked_lines(SOURCE, "stride") <= named_lines(hang, SOURCE)
    # Optimised code divides by the step.
    assert all("its step is zero" in each["help"] for each in divisions)


@pytest.mark.parametrize("scenario", re.findall(r"^SCENARIO\((fine\w+)", SOURCE.read_text(), re.M))
def test_kernel_that_ends_is_quiet(check, scenario):
    done = check(scenario)
    assert done.findings == []
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("option", "limit"), [("--timeout", "0.1"), ("--max-instructions", "9999")]
)
def test_limit_ends_a_runaway_at_its_line(check, option, limit):
    done = check("runaway", option, limit)
    [finding] = done.findings
    assert finding["kind"] == "hang"
    assert option in finding["message"]
    assert marked_lines(SOURCE, "runaway") <= named_lines(finding, SOURCE)
    assert done.stdout == "cudaErrorLaunchTimeout\n"


def test_kernel_within_its_limits_is_quiet(check):
    assert check("fine_assertion", "--max-instructions", "9999", "--timeout", "100").findings == []


def test_failed_assertion_names_its_callers(check):
    done = check("assertion")
    [finding] = done.findings
    assert (finding["kind"], finding["message"]) == ("assert", "assertion `at < count` failed")
    marked = marked_lines(SOURCE, "assertion") | marked_lines(SOURCE, "assertion_caller")
    assert named_lines(finding, SOURCE, "instruction") == marked
    assert finding["count"] == 64 - 40
    assert done.stdout == "cudaErrorAssert\n"


def test_trap_is_an_assert(check):
    [finding] = check("trap").findings
    assert finding["kind"] == "assert"
    assert named_lines(finding, SOURCE, "instruction") == marked_lines(SOURCE, "trap")
