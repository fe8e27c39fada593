"""Stepping, focus, watchpoints and going back, in a kernel whose blocks share their memory."""

import pytest
from debugger import PROGRAMS, Debugger, at, focus, stopped_at, value

from harness import CudaCompiler, Warpglass


@pytest.fixture(scope="module")
def cluster(warpglass: Warpglass, compile_cuda: CudaCompiler) -> Debugger:
    return Debugger(warpglass, compile_cuda(PROGRAMS / "cluster.cu", "-g", "-G", "-arch=sm_90"))


def test_stepping_passes_the_barrier_and_sees_both_blocks(cluster: Debugger) -> None:
    *_, stepped, _, _, _, own, far, _, _, other, end = cluster(
        *(f"tbreak {at('cluster_meets')} if blockIdx.x == 2", "run", "next", "next", "next"),
        *("next", "print inbox[5]", "print far[5]", "cuda block 3", "up 4"),
        *("print inbox[5]", "continue"),
    )
    assert stopped_at(stepped) == "cluster_sends"
    assert (value(own), value(far), value(other)) == ("305", "205", "205") and "105 205" in end


def test_going_back_finds_the_other_block_that_wrote(cluster: Debugger) -> None:
    *_, found, _, _, end = cluster(
        *(f"tbreak {at('cluster_received')} if blockIdx.x == 2", "run", "watch -l inbox[7]"),
        *("reverse-continue", "delete", "reverse-next", "continue"),
    )
    assert (focus(found), stopped_at(found)) == ("(3,0,0) (7,0,0)", "cluster_sends")
    assert "105 205" in end


def test_going_back_undoes_a_bulk_copy(cluster: Debugger) -> None:
    *_, found, before = cluster(
        f"break {at('cluster_done')}", "run", "watch out[101]", "reverse-continue", "print out[101]"
    )
    assert (stopped_at(found), value(before)) == ("cluster_stores", "0")
