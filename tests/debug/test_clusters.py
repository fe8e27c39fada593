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


def test_cluster_coordinate_is_as_cuda_gdbs(cluster: Debugger) -> None:
    *_, table, moved, shown, index, blocks, wrong, outside = cluster(
        *(f"break {at('cluster_sends')}", "run", "info cuda clusters", "cuda cluster 1"),
        *("cuda cluster clusterDim block", "print clusterIdx.x + clusterDim.x"),
        *("info cuda blocks cluster 1", "cuda cluster 0 block 3", "cuda cluster 2"),
    )
    assert table.strip("\n").splitlines() == [
        "  ClusterIdx BlockIdx To BlockIdx Count",
        "Kernel 0",
        "ClusterDim (2,1,1)",
        "*    (0,0,0)  (0,0,0)     (1,0,0)     2",
        "     (1,0,0)  (2,0,0)     (3,0,0)     2",
    ]
    place = "cluster (1,0,0), cluster dim (2,1,1), block (2,0,0)"
    assert f"grid 1, {place}, thread (0,0,0)" in moved and place in shown
    assert value(index) == "3" and "(2,0,0)     (3,0,0)     2" in blocks
    assert "that thread's cluster is (1,0,0)" in wrong and "Invalid coordinates" in outside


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


def test_a_watchpoint_sees_all_of_a_bulk_copy(cluster: Debugger) -> None:
    """The copy leaves the first half as it was."""
    stop = cluster(
        *(f"tbreak {at('cluster_stores')} if blockIdx.x == 0", "run"),
        *("set var *(int(*)[16])inbox = *(int(*)[16])out", "watch -l *(int(*)[32])out", "continue"),
    )[-1]
    assert "New value = {0 <repeats 16 times>, 116," in stop and "swap" in stop
