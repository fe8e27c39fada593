"""Bugs that public projects have reported are found at their lines, and their fixes are quiet."""

from pathlib import Path

import pytest

from harness import marked_lines, named_lines

KERNELS = Path(__file__).with_name("kernels.cu")
CALLS = Path(__file__).with_name("calls.cu")

# By scenario: the kind, the markers of lines to be named, and words of the help.
IN_KERNELS = {
    "barrier_in_some_warps": ("barrier", "some_warps all_warps", "move it out of the branch"),
    "continue_skips_barrier": ("race", "mask_write mask_read", "both threads reach the same call"),
    "one_thread_too_many": ("out-of-bounds", "partial_read", "check the index"),
    "last_block_with_no_fence": ("race", "staged_write staged_read", "__threadfence() after"),
    "offset_overflows": ("out-of-bounds", "plane_write", "compute the index in 64 bits"),
    "scratch_reused_in_loop": ("race", "reduce_again", "put __syncthreads() after line"),
    "scratch_copied": ("uninitialized", "scratch_copy", "shared memory starts out undefined"),
    "zero_times_padding": ("uninitialized", "padding_read", "write these bytes first"),
    "doubles_after_odd_ints": ("misaligned", "weight_read", "aligned for that type"),
    "swap_loop_meets_nan": ("hang", "swap", "compare the bits"),
    "shuffle_at_edge": ("barrier", "edge_shuffle", "just the lanes that make the call"),
}
IN_CALLS = {
    "constant_shared_by_streams": ("race", "taps_copy weights_read", "cudaStreamWaitEvent"),
    "staging_reused": ("race", "refill staged", "first wait for that work"),
    "fill_before_other_stream": ("race", "fill add_one", "its Async form"),
    "upload_before_other_stream": ("race", "upload add_one", "its Async form"),
    "graph_copies_from_dead_frame": ("use-after-free", "replay", "keep the host's buffer"),
    "too_many_rows": ("api", "rows", "the kernel did not run"),
}


@pytest.mark.parametrize("name", IN_KERNELS | IN_CALLS)
def test_bug_is_found_and_its_fix_is_quiet(warpglass, compile_cuda, name):
    source = KERNELS if name in IN_KERNELS else CALLS
    program = compile_cuda(source, "-arch=compute_90", "-g", "-lineinfo")
    kind, markers, words = (IN_KERNELS | IN_CALLS)[name]
    lines = set().union(*(marked_lines(source, marker) for marker in markers.split()))
    buggy = warpglass.check(program, name)
    [error] = [error for error in buggy.errors if lines <= named_lines(error, source)]
    assert {each["kind"] for each in buggy.findings} == {kind}, buggy.stderr
    assert words in error["help"]
    fixed = warpglass.check(program, f"{name}_fixed")
    assert (fixed.returncode, fixed.findings) == (0, []), fixed.stderr
