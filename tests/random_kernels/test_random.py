"""Random kernels leave the memory that they left on an H100.

h100.txt is what `run_kernels.py 0 10000 --optimise 0` printed there. WARPGLASS_RANDOM_KERNELS=10000
runs all of them in each way, where the default runs a different few in each.
"""

import os
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RECORDED = (HERE / "h100.txt").read_text().splitlines()
COUNT = int(os.getenv("WARPGLASS_RANDOM_KERNELS", "80"))
WAYS = [
    ("run -j1", {}),
    ("run -j2", {}),
    ("run", {"WARPGLASS_VECTORS": "avx2"}),
    ("run", {"WARPGLASS_VECTORS": "portable"}),
    ("run", {"WARPGLASS_COMPILE": "off"}),
    ("run", {"WARPGLASS_COMPILE": "always"}),
    ("run", {"WARPGLASS_COMPILE": "vectors"}),
    ("run", {"WARPGLASS_COMPILE": "always", "WARPGLASS_VECTORS": "avx2"}),
    ("run --seed 7", {}),
    ("check", {}),
    ("prof", {}),
]


@pytest.mark.parametrize("way", WAYS, ids=lambda way: " ".join([way[0], *way[1].values()]))
def test_same_bits(warpglass, way):
    words, env = way
    first = min(WAYS.index(way) * COUNT, len(RECORDED) - COUNT)
    script = (sys.executable, "-B", HERE / "run_kernels.py", str(first), str(COUNT))
    done = warpglass(*words.split(), *script, env=env, timeout=120 + COUNT)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == RECORDED[first : first + COUNT]
