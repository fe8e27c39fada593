"""Each fuzz target takes its seeds, and survives every input that once broke it."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent
TARGETS = ["fat_binary", "ptx", "dwarf", "spirv", "gdb_packets", "messages", "saved_files"]


@pytest.mark.parametrize("target", TARGETS)
def test_seeds_get_past_the_first_checks(replay, folder, target):
    outcomes = replay(target, sorted((folder / "seeds" / target).iterdir()))
    assert outcomes.count("taken") > 0.9 * len(outcomes), set(outcomes)


@pytest.mark.parametrize("found", sorted(HERE.glob("findings/*")), ids=lambda path: path.name)
def test_findings(replay, found):
    inputs = sorted(found.iterdir())
    assert len(replay(found.name, inputs)) == len(inputs)
