"""The software GPU prints what an H100 printed for the same programs."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", ["calls", "samples"])
def test_output_is_the_gpus(warpglass, compile_cuda, name):
    flags = ["-std=c++20", "-arch=sm_90", "-w", f"-L{compile_cuda.libraries}/stubs", "-lcuda"]
    done = warpglass.run(compile_cuda(HERE / f"{name}.cu", *flags))
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == (HERE / "recorded" / f"{name}.txt").read_text().splitlines()
