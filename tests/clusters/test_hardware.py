"""Clusters and copies give what an H100 gave. recorded/ holds these programs' output there."""

from pathlib import Path

import pytest

RECORDED = Path(__file__).parent / "recorded"
TENSORS = (RECORDED / "tensors.txt").read_text().splitlines()
GROUPS = sorted({line.split()[0] for line in TENSORS})


def test_launches_calls_and_copies(warpglass, build):
    done = warpglass.run(build("clusters.cu"))
    assert done.stdout.splitlines() == (RECORDED / "clusters.txt").read_text().splitlines()


@pytest.mark.parametrize("recorded", (RECORDED / "misuses.txt").read_text().splitlines())
def test_misuse_fails_with_the_same_error(warpglass, build, recorded):
    number = recorded.split()[1].rstrip(":")
    assert warpglass.run(build("clusters.cu"), number).stdout == recorded + "\n"


@pytest.mark.parametrize("group", GROUPS)
def test_tensor_maps_and_copies(warpglass, build, group):
    recorded = [line for line in TENSORS if line.split()[0] == group]
    lines = []
    while len(lines) < len(recorded):  # A fault ends a run.
        done = warpglass.run(build("tensors.cu"), group, str(len(lines)), str(len(recorded)))
        assert done.stdout, done.stderr
        lines += done.stdout.splitlines()
    assert lines == recorded
