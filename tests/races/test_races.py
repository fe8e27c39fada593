"""Each scenario is quiet as written, and its planted race is reported at its marked lines."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import marked_lines, named_lines

THREADS = Path(__file__).with_name("threads.cu")
STREAMS = Path(__file__).with_name("streams.cu")
HABITS = Path(__file__).with_name("habits.cu")
SCHEDULES = (["-j1"], ["-j2"], ["-j2", "--seed", "1"])

# A part of each one's message.
RACES = [
    (THREADS, "bytes", "write and read of"),
    (THREADS, "vectors", "write and volatile read of"),
    (THREADS, "many_readers", "of shared `pivot` with no barrier"),
    (THREADS, "last_block_writes", "by different blocks, with nothing to order them"),
    (THREADS, "half_warps", "of shared `stage["),
    (THREADS, "shuffle_is_no_fence", "with no barrier between them"),
    (THREADS, "named_barrier", "with no barrier between them"),
    (THREADS, "arrive_and_wait", "with no barrier between them"),
    (THREADS, "copy_groups", "before the copy has been waited for"),
    (THREADS, "copy_with_barrier", "before the copy has been waited for"),
    (THREADS, "no_acquire", "with no acquire before the second"),
    (THREADS, "read_only_load", "that the same launch has written"),
    (THREADS, "narrow_fence", "with no fence to order them"),
    (THREADS, "fence_then_barrier", "with no fence to order them"),
    (THREADS, "reset_counter", "atomic update and write of"),
    (THREADS, "lock", "with no fence to order them"),
    (THREADS, "chain", "with no fence to order them"),
    (THREADS, "atomic_and_read", "atomic update and read of shared `total`"),
    (THREADS, "grid_sync", "write and read of"),
    (THREADS, "overwrite_after_flag", "write and read of"),
    (THREADS, "three_of_four", "of shared `quad"),
    (THREADS, "first_holder", "with no fence to order them"),
    (THREADS, "claim_and_fill", "with no fence to order them"),
    (STREAMS, "interleaved", "two writes of"),
    (STREAMS, "long_ago", "write and read of"),
    (STREAMS, "default_stream", "the default stream"),
    (STREAMS, "upload", "write and read of"),
    (STREAMS, "reuse", "may still be reading it"),
    (STREAMS, "host_writes", "may still be writing it"),
]


@pytest.fixture
def check(compile_cuda, warpglass):
    def run(source, *arguments, options=()):
        program = compile_cuda(source, "-arch=sm_90", "-g", "-lineinfo")
        return warpglass.check(program, *arguments, options=options)

    return run


@pytest.mark.parametrize(("source", "name", "words"), RACES, ids=[race[1] for race in RACES])
def test_race_and_its_twin(check, source, name, words):
    for schedule in SCHEDULES:
        clean = check(source, name, options=schedule)
        assert (clean.returncode, clean.findings) == (0, [])
        racy = check(source, name, "bug", options=schedule)
        assert {error["kind"] for error in racy.errors} == {"race"}
        assert any(
            marked_lines(source, name) <= named_lines(error, source) for error in racy.errors
        )
        if schedule == SCHEDULES[0]:
            assert any(words in error["message"] for error in racy.errors)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_writes_of_one_value_only_warn(check, schedule):
    same = check(THREADS, "same_value", options=schedule)
    assert (same.returncode, [each["severity"] for each in same.findings]) == (0, ["warning"])
    different = check(THREADS, "same_value", "bug", options=schedule)
    assert [each["severity"] for each in different.findings] == ["error"]


def test_a_plain_first_guess_for_compare_and_swap_only_warns(check):
    done = check(THREADS, "first_guess")
    assert (done.returncode, done.errors) == (0, [])
    assert "first guess" in done.stderr


def test_a_load_past_the_cache_with_no_acquire_only_warns(check):
    (warning,) = check(THREADS, "past_the_cache").findings
    assert warning["severity"] == "warning" and "no acquire" in warning["message"]


def test_volatile_races_only_when_strict(check):
    assert check(THREADS, "volatile_data").findings == []
    (error,) = check(THREADS, "volatile_data", options=["--strict-volatile"]).errors
    assert error["message"].startswith("two volatile writes")


@pytest.mark.parametrize("name", ["both_add", "flag_to_host"])
def test_unordered_work_that_may_share_memory(check, name):
    done = check(STREAMS, name)
    assert (done.returncode, done.findings) == (0, [])


def test_flags_between_kernels_are_said_to_be_unchecked(check):
    done = check(STREAMS, "flag_between_kernels")
    assert (done.returncode, done.findings) == (0, [])
    assert "take" in done.stderr and "through flags" in done.stderr


@pytest.mark.parametrize("name", ["wide_tiles", "partial_scan"])
def test_libraries_own_shortcuts_are_quiet(check, name):
    assert check(HABITS, name).findings == []


def test_common_mistakes_get_one_finding_with_their_own_fix(check):
    (refill,), (tally,), (in_step,) = (
        check(HABITS, name).findings for name in ("refill", "tally", "in_step")
    )
    assert f"after line {max(marked_lines(HABITS, 'refill'))}" in refill["help"]
    assert "atomicAdd" in tally["help"]
    assert marked_lines(HABITS, "in_step") <= named_lines(in_step, HABITS)


def test_a_read_and_a_write_by_each_thread_need_an_atomic_and_not_a_barrier(check):
    findings = check(HABITS, "push").findings
    (race,) = [
        each for each in findings if marked_lines(HABITS, "push") <= named_lines(each, HABITS)
    ]
    assert "do both in one atomic" in race["help"]


@pytest.mark.parametrize(
    ("name", "words"),
    [("rows", "differ only in threadIdx.y"), ("by_reference", "has a reference parameter")],
)
def test_a_note_names_the_likely_slip(check, name, words):
    (error,) = check(HABITS, name).findings
    assert words in "\n".join(error["notes"])


def test_a_race_across_a_barrier_that_one_thread_passes_by_says_so(check):
    (race,) = check(HABITS, "passed_by").findings
    assert "see that both threads reach the same call" in race["help"]


def test_a_race_after_an_atomic_is_found_however_the_workers_interleave(compile_cuda, warpglass):
    """Many runs at once, so that the system stops some workers in the middle of an atomic."""
    program = compile_cuda(THREADS, "-arch=sm_90", "-g", "-lineinfo")

    def kinds(_):
        checked = warpglass.check(program, "reset_counter", "bug", options=["-j4"])
        return {error["kind"] for error in checked.errors}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(kinds, range(400))) == [{"race"}] * 400


def test_an_index_that_is_not_the_sources_own_says_what_it_counts(check):
    text = check(THREADS, "vectors", "bug", options=["-j1"]).stderr
    told = re.search(
        r"element (\d+) .*counts items of (\d+) bytes, so that is byte (\d+)", text, re.S
    )
    index, size, byte = map(int, told.groups())
    assert index * size == byte > 0
    assert "the index counts" not in check(THREADS, "half_warps", "bug").stderr
