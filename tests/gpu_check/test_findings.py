"""`check --gpu` finds each scenario's bug at its lines, and nothing in its correct form."""

from pathlib import Path

import pytest

from harness import marked_lines, named_lines

SCENES = Path(__file__).parent / "scenes.cu"
ALONE = ("--second-look", "0")

# The scenario, its kind, the marker of its lines, and words of its message or notes.
MEMORY = [
    ("past_end", "out-of-bounds", "gather", "just past the end of the cudaMalloc allocation"),
    ("before_start", "out-of-bounds", "gather", "index -1 in an array of 64"),
    ("null_pointer", "out-of-bounds", "gather", "through a null pointer"),
    ("pointer_to_end", "out-of-bounds", "gather", "index 128 in an array of 128"),
    ("managed_past_end", "out-of-bounds", "gather", "the cudaMallocManaged allocation"),
    ("later_launch", "out-of-bounds", "gather", "index 64 in an array of 64"),
    ("neighbour", "out-of-bounds", "neighbour", "it would land in the cudaMalloc allocation"),
    ("through_table", "out-of-bounds", "through_table", "it would land in the cudaMalloc"),
    ("constant_array", "out-of-bounds", "constant_array", "end of __constant__ `weights`"),
    ("device_array", "out-of-bounds", "device_array", "end of __device__ `totals`"),
    ("shared_array", "out-of-bounds", "shared_array", "end of shared `first`"),
    ("dynamic_shared", "out-of-bounds", "dynamic_shared", "the launch gave 64 bytes"),
    ("local_array", "out-of-bounds", "local_array", "the local variables of local_array()"),
    ("global_in_callee", "out-of-bounds", "global_in_callee", "index 32 in an array of 32"),
    ("shared_in_callee", "out-of-bounds", "shared_in_callee", "end of shared `tile`"),
    ("host_pointer", "host-pointer", "gather", "through a host pointer"),
    ("misaligned", "misaligned", "gather", "no multiple of 4"),
    ("address_reused", "use-after-free", "free", "which has been freed"),
    ("freed_in_stream", "use-after-free", "gather", "the cudaMallocAsync allocation"),
    ("in_a_graph", "out-of-bounds", "gather", "index 64 in an array of 64"),
]
OTHERS = [
    ("short_copy", "uninitialized", "short_copy", "a branch depends on unwritten bytes"),
    ("accumulator", "uninitialized", "accumulator", "is copied to the host"),
    ("unused_tail", "uninitialized", "accumulator", "in 4 bytes of the cudaMalloc allocation"),
    ("half_cleared", "uninitialized", "half_cleared", "is copied to the host"),
    ("doubled", "uninitialized", "doubled", "is copied to the host"),
    ("padding", "uninitialized", "padding", "a branch depends on unwritten bytes"),
    ("shared_tail", "uninitialized", "shared_tail", "unwritten bytes of shared `tile`"),
    ("unwritten_local", "uninitialized", "local_array", "a local variable of local_array()"),
    ("two_barriers", "barrier", "two_barriers", "meet at different __syncthreads()"),
    ("lane_left_out", "barrier", "masks", "leaves out a lane that calls it: lane 31"),
    ("masks_disagree", "barrier", "masks", "0xffffffff names lanes 16-31, which gave 0xffff0000"),
    ("absent_lane", "barrier", "absent_lane", "lane 19 reads lane 20"),
    ("failed_assert", "assert", "failed_assert", "assertion `threadIdx.x < limit` failed"),
    ("missing_barrier", "race", "missing_barrier", "write and read of shared `tile["),
    ("missing_syncwarp", "race", "missing_syncwarp", "volatile does not order accesses"),
    ("two_writers", "race", "one_winner", "two writes of shared `winner`"),
    ("three_of_four", "race", "three_of_four", "write and read of shared `quad"),
    ("pending_copy", "race", "pending_copy", "before the copy has been waited for"),
    ("host_reads_early", "race", "host_reads_early", "the host reads the pinned host allocation"),
    ("copy_too_large", "api", "copy_too_large", "cudaMemcpy reads 260 bytes"),
    ("too_many_threads", "api", "too_many_threads", "2048 threads"),
    ("freed_twice", "invalid-free", "freed_twice", "which is already freed"),
    ("leak", "leak", "leak", "the cudaMalloc allocation `memory` is never freed: 64 bytes"),
]
SECOND_LOOK = [
    ("between_blocks", "race", "claim", "by different blocks"),
    ("between_streams", "race", "claim", "in stream 1 and the default stream"),
]


def each(bugs, *names):
    chosen = [bug for bug in bugs if not names or bug[0] in names]
    return pytest.mark.parametrize("bug", chosen, ids=[bug[0] for bug in chosen])


def expect(done, bug):
    _, kind, marker, words = bug
    [finding] = done.findings
    assert (finding["kind"], finding["severity"]) == (kind, "error")
    assert marked_lines(SCENES, marker) <= named_lines(finding, SCENES)
    assert words in "\n".join([finding["message"], *finding.get("notes", [])])
    assert done.returncode != 0
    # A scenario's own checks of its results hold: only the bad accesses are left out.
    assert done.stdout == "done\n" or kind == "assert"


def expect_quiet(done):
    assert (done.findings, done.returncode, done.stdout) == ([], 0, "done\n")
    assert "natively" not in done.stderr


@each(MEMORY + OTHERS)
def test_instrumentation_alone(check, bug):
    expect(check(bug[0], *ALONE, bug=True), bug)
    expect_quiet(check(bug[0], *ALONE))


@each(MEMORY, "past_end", "through_table", "shared_array", "shared_in_callee", "address_reused")
def test_memory_checks_alone(check, bug):
    expect(check(bug[0], *ALONE, "--gpu-checks", "memory", bug=True), bug)


@each(MEMORY + OTHERS, "device_array", "shared_in_callee", "shared_tail", "missing_syncwarp")
def test_debug_build(check, bug):
    expect(check(bug[0], *ALONE, bug=True, build="-G"), bug)
    expect_quiet(check(bug[0], *ALONE, build="-G"))


@each(SECOND_LOOK)
def test_second_look(check, bug):
    expect(check(bug[0], bug=True), bug)
    expect_quiet(check(bug[0]))
    for options in (ALONE, ("--second-look-threads", "3")):
        done = check(bug[0], *options, bug=True)
        assert done.findings == []
        assert "that had no second look on the software GPU" in done.stderr


@each(MEMORY + OTHERS, "past_end", "shared_array", "address_reused", "missing_barrier")
def test_both_looks_make_one_finding(check, bug):
    expect(check(bug[0], bug=True), bug)


def test_writes_of_one_value_are_a_warning(check):
    done = check("same_value", *ALONE, bug=True)
    assert [finding["severity"] for finding in done.findings] == ["warning"]
    assert done.returncode == 0


def test_finding_names_its_launch_and_counts_its_threads(check):
    [finding] = check("null_pointer", bug=True).findings
    assert finding["count"] == 64
    assert marked_lines(SCENES, "launch") <= named_lines(finding, SCENES, "launch")


def test_unchecked_kernel_is_listed_and_its_stores_count(check):
    done = check("unchecked_kernel", *ALONE)
    assert (done.findings, done.stdout) == ([], "done\n")
    assert "no errors in 1 launch\n" in done.stderr
    assert "1 launch that ran natively, of through_pointer() (it calls a function" in done.stderr


def test_launches_of_a_graph_are_counted(check):
    assert "no errors in 4 launches" in check("in_a_graph").stderr
    done = check("in_a_graph", "--launch-skip", "1", bug=True)
    assert (done.findings, "a graph launches it, and a filter applies" in done.stderr) == ([], True)


def test_launch_in_a_destroyed_stream_is_awaited(check):
    done = check("destroyed_stream", *ALONE, bug=True)
    assert "out-of-bounds" in [finding["kind"] for finding in done.findings]


def test_streams_that_signal_each_other_do_not_race(check):
    done = check("signal")
    expect_quiet(done)
    assert "races between streams and with the host, after cuStreamWriteValue32" in done.stderr
    assert [finding["kind"] for finding in check("signal", bug=True).findings] == ["out-of-bounds"]


def test_search_that_runs_off_its_array_is_ended(check):
    done = check("endless", *ALONE, "--gpu-checks", "memory", bug=True)
    stray, failure = done.findings
    assert marked_lines(SCENES, "endless") <= named_lines(stray, SCENES)
    assert "kept making bad accesses" in failure["message"]


def test_filters_leave_launches_out(check):
    assert check("later_launch", "--launch-count", "3", bug=True).findings == []
    assert len(check("later_launch", "--launch-skip", "3", bug=True).findings) == 1


@pytest.mark.parametrize("is_real", ["stand-in"], indirect=True)
def test_no_room_for_shadows(check):
    driver = ("--device-memory", "64M")
    done = check("no_room", *ALONE, bug=True, driver=driver)
    assert "the GPU has no memory left for shadows" in done.stderr
    assert [finding["kind"] for finding in done.findings] == ["out-of-bounds"]
    done = check("shadows_make_way", *ALONE, driver=driver)
    assert "the shadows make way for the program's own allocation" in done.stderr
    expect_quiet(done)


def test_options_need_the_real_gpu(warpglass):
    done = warpglass("check", "--second-look", "0", "true")
    assert (done.returncode, "Add --gpu" in done.stderr) == (125, True)
    done = warpglass("check", "--gpu", "--gpu-checks", "races", "true")
    assert (done.returncode, "`memory` or `all`" in done.stderr) == (125, True)
