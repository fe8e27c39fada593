"""Every form of the matrix and fp8 instructions gives the bits that an H100 gave."""

import sys
from pathlib import Path

import pytest
from forms import FAMILIES

HERE = Path(__file__).parent
RUNS = [(family, "avx512") for family in FAMILIES]
RUNS += [("mma", "avx2"), ("mma", "portable"), ("sparse", "portable"), ("wgmma", "portable")]


@pytest.mark.parametrize(("family", "vectors"), RUNS)
def test_results_are_the_gpus(warpglass, family, vectors):
    done = warpglass.run(
        sys.executable, "-B", HERE / "run_forms.py", family, env={"WARPGLASS_VECTORS": vectors}
    )
    recorded = (HERE / "recorded" / f"{family}.txt").read_text().splitlines()
    assert (done.returncode, done.stderr) == (0, "")
    assert len(done.stdout.splitlines()) == len(recorded)
    assert [line for line in done.stdout.splitlines() if line not in recorded] == []
