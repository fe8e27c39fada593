"""`check` knows the rules of clusters and bulk copies, and `prof` counts kernels that use them."""

import json
import re
from pathlib import Path

import pytest

from harness import marked_lines, named_lines

SOURCE = Path(__file__).parent / "hazards.cu"

UNAWAITED = "before the copy has been waited for"

# By scenario: the kind, words of the message or notes, and the markers of lines to be named.
MISTAKES = {
    "ring_with_no_start": ("race", "which may not have started", "ring_write"),
    "ring_with_block_barrier": ("race", "by blocks of one cluster", "ring_write ring_read"),
    "ring_with_relaxed_barrier": ("race", "by blocks of one cluster", "ring_write ring_read"),
    "ring_with_no_end": ("use-after-free", "which may have exited", "ring_peek"),
    "ring_past_end": ("out-of-bounds", "end of another block's shared `inbox`", "ring_write"),
    "ring_to_no_block": ("out-of-bounds", "that the cluster does not have", "ring_write"),
    "ring_unwritten": ("uninitialized", "shared `inbox`", "ring_use"),
    "tally_with_block_scope": ("race", "with a scope of one block", "tally_add"),
    "split_barriers": ("hang", "at the cluster's barrier", "named_barrier cluster_barrier"),
    "pipeline_expects_one_of_two": ("race", "bulk write", "second_half stage_read"),
    "pipeline_released_early": ("race", "bulk write", "stage_load stage_read"),
    "pipeline_expects_too_many": ("hang", "awaits 128 more bytes", "stage_wait"),
    "pipeline_expects_too_few": ("hang", "64 more bytes than it was told", "stage_wait"),
    "pipeline_with_wrong_parity": ("hang", "parity: 1 would let it pass", "stage_free"),
    "hand_over_with_wrong_parity": ("race", "check the parity", "handed_write handed_read"),
    "reload_with_no_fence": ("race", "no proxy fence", "row_write row_load"),
    "count_in_one_place": ("race", "with a scope of one cluster", "count_add"),
    "count_with_two_scopes": ("race", "with a scope of one cluster", "count_add count_wide"),
    "pipeline_before_allocation": ("use-after-free", "may not have allocated", "stage_load"),
    "pipeline_misaligned": ("misaligned", "no multiple of 16", "stage_load"),
    "pipeline_odd_size": ("api", "120 bytes, is no multiple of 16", "stage_load"),
    "pipeline_past_end": ("out-of-bounds", "read of 16 bytes, just past the end", "stage_load"),
    "pipeline_unwritten": ("uninitialized", "cudaMalloc", "stage_load stage_use"),
    "drain_waits_too_little": ("race", UNAWAITED, "tile_write tile_store"),
    "drain_awaits_only_reads": ("race", UNAWAITED, "tile_store drained_read"),
    "drain_with_no_fence": ("race", "no proxy fence", "tile_write tile_store"),
    "drain_leaves_early": ("race", "a block exits while a bulk copy", "tile_store"),
    "drain_unwritten": ("uninitialized", "shared `tiles`", "tile_store drained_read"),
    "multicast_with_no_wait": ("race", "bulk write", "share_load share_read"),
    "multicast_to_exited_block": ("use-after-free", "which may have exited", "share_load"),
    "corner_misaligned": ("misaligned", "no multiple of 128", "corner_load"),
    "corner_past_end": ("out-of-bounds", "past the end of the cudaMalloc", "corner_load"),
    "corner_unwritten": ("uninitialized", "cudaMalloc", "corner_load corner_use"),
    "dependent_with_no_wait": ("race", "may start early", "produce consume"),
}
FINE = re.findall(r"^SCENARIO\((fine\w+)", SOURCE.read_text(), re.MULTILINE)
SCHEDULES = pytest.mark.parametrize("schedule", ["-j2", "--seed=5"])


@SCHEDULES
@pytest.mark.parametrize("scenario", MISTAKES)
def test_mistake_is_named_at_its_lines(warpglass, build, scenario, schedule):
    kind, words, markers = MISTAKES[scenario]
    done = warpglass.check(build(SOURCE.name), scenario, options=[schedule])
    lines = set().union(*(marked_lines(SOURCE, marker) for marker in markers.split()))
    assert any(
        finding["kind"] == kind
        and words
        in "\n".join([finding["message"], *finding.get("notes", []), finding.get("help", "")])
        and lines <= named_lines(finding, SOURCE)
        for finding in done.findings
    ), done.stderr


@SCHEDULES
@pytest.mark.parametrize("scenario", FINE)
def test_correct_kernel_is_quiet(warpglass, build, scenario, schedule):
    done = warpglass.check(build(SOURCE.name), scenario, options=[schedule])
    assert (done.findings, done.returncode) == ([], 0), done.stderr


@SCHEDULES
@pytest.mark.parametrize(
    ("scenario", "severity"),
    [("in_place", "warning"), ("shifted_up", "error"), ("shifted_down", "error")],
)
def test_race_with_a_bulk_load_is_an_error_if_the_bytes_are_read(
    warpglass, build, scenario, severity, schedule
):
    done = warpglass.check(build(SOURCE.name), scenario, options=[schedule])
    [race] = done.findings
    assert (race["severity"], done.returncode) == (severity, severity == "error"), done.stderr
    lines = marked_lines(SOURCE, "rounded_load") | marked_lines(SOURCE, "rounded_store")
    assert lines <= named_lines(race, SOURCE)


def test_summary_owns_up_to_fences_of_a_clusters_scope(warpglass, build):
    words = "not checked: races between clusters that only fences"
    assert words in warpglass.check(build(SOURCE.name), "narrow_fences").stderr
    assert words not in warpglass.check(build(SOURCE.name), "fine_count").stderr


@pytest.mark.parametrize("compiling", ["off", "always"])
@pytest.mark.parametrize("scenario", ["fine_ring", "fine_relay"])
def test_later_clusters_reach_their_own_blocks(warpglass, build, scenario, compiling):
    done = warpglass.run("-j1", build(SOURCE.name), scenario, env={"WARPGLASS_COMPILE": compiling})
    assert (done.stdout, done.stderr) == ("done\n", "")


@pytest.mark.parametrize(
    ("scenario", "counter", "count"),
    [
        ("fine_pipeline", "global_load_sectors", 6 * 128 // 32),
        ("fine_multicast", "global_load_bytes", 2 * 128),
        ("fine_corner", "global_load_bytes", 4 * 4 * 4),
        ("fine_drain", "global_store_requests", 4 * 2),
    ],
)
def test_profile_counts_what_copies_move(warpglass, build, tmp_path, scenario, counter, count):
    path = tmp_path / "profile.json"
    assert warpglass("prof", "--json", path, build(SOURCE.name), scenario).returncode == 0
    [kernel] = json.loads(path.read_text())["kernels"]
    assert kernel["counts"][counter] == count
