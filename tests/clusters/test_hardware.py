"""Clusters and copies give what an H100 gave. recorded/ holds these programs' output there."""

import re
from pathlib import Path

import pytest

RECORDED = Path(__file__).parent / "recorded"
TENSORS = (RECORDED / "tensors.txt").read_text().splitlines()
GROUPS = sorted({line.split()[0] for line in TENSORS})


def test_launches_calls_and_copies(warpglass, build):
    # How many clusters fit differs from one card to the next, with its groups of multiprocessors.
    def split(text):
        counts = [int(count) for count in re.findall(r"active (\d+)", text)]
        return re.sub(r"active \d+", "active", text).splitlines(), counts

    lines, counts = split(warpglass.run(build("clusters.cu")).stdout)
    recorded_lines, recorded_counts = split((RECORDED / "clusters.txt").read_text())
    assert lines == recorded_lines
    assert counts == pytest.approx(recorded_counts, rel=0.15)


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
