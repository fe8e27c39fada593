"""Misused calls give the errors that they gave on an H100 with driver 580.

h100/NAME.txt is what `calls NAME` printed there.
"""

import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent
NAMES = [
    name
    for header in sorted(HERE.glob("*.h"))
    for name in re.findall(r"^SCENARIO\((\w+)\)", header.read_text(), re.MULTILINE)
]


@pytest.mark.parametrize("name", NAMES)
def test_same_answers(warpglass, compile_cuda, name):
    flags = ("-std=c++20", "-arch=sm_90", f"-L{compile_cuda.libraries}/stubs", "-lcuda")
    done = warpglass.run(compile_cuda(HERE / "calls.cu", *flags), name)
    recorded = (HERE / "h100" / f"{name}.txt").read_text()
    assert done.stdout.splitlines() == recorded.splitlines(), done.stderr
