"""Undefined values are reported once where they matter, and nowhere else."""

import re
from pathlib import Path

import pytest

from harness import marked_lines, named_lines

HERE = Path(__file__).parent
BUGGY = HERE / "undefined.cu"
CORRECT = HERE / "defined.cu"
HEADER = HERE.parent / "harness" / "scenarios.h"

COPIED = "is copied to the host"
BY_ZERO = "an integer division by zero"

# The scenario, the marker of its first load, and words of its message.
BUGS = [
    ("branch", "branch", "a branch depends on unwritten bytes of"),
    ("address", "address", "an address depends on"),
    ("doubled", "twice", COPIED),
    ("three_launches", "copy", COPIED),
    ("device_copy", "branch", "a branch"),
    ("huge", "branch", "a branch"),
    ("pitch_gap", "branch", "a branch"),
    ("pinned_target", "twice", COPIED),
    ("half_cleared_counter", "count", COPIED),
    ("managed_counter", "count", "is left in memory that the host can read"),
    ("gather_bits", "gather_bits", COPIED),
    ("largest", "largest", "unwritten bytes"),
    ("second_block", "second_block", "shared `cells`"),
    ("no_halo", "no_halo", "shared `tile`"),
    ("fresh_frame", "fresh_frame", "of from_frame()"),
    ("heap", "heap", "a kernel's malloc"),
    ("printed", "printed", "the text of printf"),
    ("call_target", "call_target", "depends on"),
    ("shuffle", "collective", COPIED),
    ("ballot", "collective", COPIED),
    ("reduce", "collective", COPIED),
    ("barrier_count", "collective", COPIED),
    ("match", "collective", COPIED),
    ("async_copy", "async_copy", COPIED),
    ("bit_field", "set_ready", "a branch"),
]


@pytest.fixture(params=["-lineinfo", "-G"])
def build(request, compile_cuda):
    return lambda source: compile_cuda(source, "-arch=sm_90", "-w", "-g", request.param)


def only_finding(warpglass, program, scenario):
    done = warpglass.check(program, scenario)
    assert done.stdout.endswith("done\n")
    [finding] = done.findings
    assert finding["severity"] == "error"
    return finding


@pytest.mark.parametrize(("scenario", "load", "words"), BUGS)
def test_bug_is_one_finding_with_its_first_load(warpglass, build, scenario, load, words):
    finding = only_finding(warpglass, build(BUGGY), scenario)
    assert finding["kind"] == "uninitialized"
    assert words in finding["message"]
    assert marked_lines(BUGGY, load) <= named_lines(finding, BUGGY, "load")


def test_only_the_first_use_is_named_and_counted(warpglass, build):
    finding = only_finding(warpglass, build(BUGGY), "branch")
    assert named_lines(finding, BUGGY, "use") == marked_lines(BUGGY, "branch_use")
    assert finding["count"] == 128


def test_result_on_the_host_names_every_step(warpglass, build):
    finding = only_finding(warpglass, build(BUGGY), "three_launches")
    assert named_lines(finding, BUGGY, "instruction") == marked_lines(BUGGY, "twice")
    assert named_lines(finding, HEADER, "use") >= marked_lines(HEADER, "download")
    assert named_lines(finding, HEADER, "allocation") >= marked_lines(HEADER, "allocation")


def test_only_the_unwritten_element_is_blamed(warpglass, build):
    notes = only_finding(warpglass, build(BUGGY), "doubled")["notes"]
    assert "offset 252 unwritten" in notes[0]
    assert re.search("in 4 bytes of .* from offset 252", notes[1])


@pytest.mark.parametrize(
    ("scenario", "marker", "role"),
    [("device_copy", "device_copy", "origin"), ("heap", "malloc", "allocation")],
)
def test_history_of_the_bytes_is_named(warpglass, build, scenario, marker, role):
    finding = only_finding(warpglass, build(BUGGY), scenario)
    assert marked_lines(BUGGY, marker) <= named_lines(finding, BUGGY, role)


def test_debug_build_shows_variables(warpglass, compile_cuda):
    program = compile_cuda(BUGGY, "-arch=sm_90", "-w", "-g", "-G")
    assert "local `cells`" in only_finding(warpglass, program, "fresh_frame")["message"]
    unset = only_finding(warpglass, program, "unset")
    assert "a variable of unset() that was never set" in unset["message"]
    assert named_lines(unset, BUGGY, "use") == marked_lines(BUGGY, "unset")
    assert unset["count"] == 32 - 7


def test_launch_that_is_left_out_still_passes_marks_on(warpglass, build):
    def findings(*options):
        return warpglass.check(build(BUGGY), "bit_field", options=options).findings

    assert len(findings("--kernel-name", "kns=test_level")) == 1
    assert findings("--kernel-name", "kns=set_ready") == []


@pytest.mark.parametrize(
    ("scenario", "note"),
    [
        ("idle_lane", "lane 0 reads lane 20 with mask 0x0000ffff, and lane 20 is not in that mask"),
        ("short_warp", "lane 8 reads lane 24 with mask 0xffffffff, and lane 24 has exited"),
    ],
)
def test_read_of_an_inactive_lane_is_a_barrier_error(warpglass, build, scenario, note):
    finding = only_finding(warpglass, build(BUGGY), scenario)
    assert finding["kind"] == "barrier"
    assert marked_lines(BUGGY, scenario) <= named_lines(finding, BUGGY, "barrier")
    assert finding["notes"][0].startswith(note)


@pytest.mark.parametrize(
    ("scenario", "marker", "message", "thread"),
    [
        ("quotient", "quotient", f"a result computed from {BY_ZERO} {COPIED}", 37),
        ("long_quotient", "quotient", f"a result computed from {BY_ZERO} {COPIED}", 37),
        ("short_quotient", "quotient", f"a result computed from {BY_ZERO} {COPIED}", 37),
        ("remainder", "remainder", f"a branch depends on {BY_ZERO}", 0),
    ],
)
def test_division_by_zero_is_undefined(warpglass, build, scenario, marker, message, thread):
    finding = only_finding(warpglass, build(BUGGY), scenario)
    assert (finding["kind"], finding["message"]) == ("uninitialized", message)
    assert named_lines(finding, BUGGY, "origin") == marked_lines(BUGGY, marker)
    [division] = [each for each in finding["locations"] if each["role"] == "origin"]
    assert division["thread"] == [thread, 0, 0]


def test_functor_that_a_library_calls_is_checked_or_owned_up_to(warpglass, compile_cuda):
    debug = compile_cuda(BUGGY, "-arch=sm_90", "-w", "-g", "-G")
    finding = only_finding(warpglass, debug, "functor")
    assert named_lines(finding, BUGGY, "load") >= marked_lines(BUGGY, "functor")
    inlined = compile_cuda(BUGGY, "-arch=sm_90", "-w", "-g", "-lineinfo")
    words = "not checked: unset values that a functor reads"
    assert words in warpglass.check(inlined, "functor").stderr


@pytest.mark.parametrize("scenario", re.findall(r"^SCENARIO\((\w+)", CORRECT.read_text(), re.M))
def test_correct_program_is_quiet(warpglass, build, scenario):
    done = warpglass.check(build(CORRECT), scenario, options=["-j2"])
    assert done.findings == []
    assert done.returncode == 0


def test_summary_owns_up_to_pages_that_the_host_has_touched(warpglass, build):
    done = warpglass.check(build(CORRECT), "host_writes")
    assert "not checked: unwritten bytes of pinned or managed memory" in done.stderr


def test_summary_names_unwritten_bytes_that_were_only_copied(warpglass, build):
    words = "the host's use of the unwritten bytes that it copied from the cudaMalloc allocation"
    assert words in warpglass.check(build(CORRECT), "unused_tail").stderr
    assert words not in warpglass.check(build(BUGGY), "doubled").stderr
