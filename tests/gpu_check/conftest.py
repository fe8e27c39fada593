import dataclasses
import json
from pathlib import Path

import pytest

from harness import Checked

SCENES = Path(__file__).parent / "scenes.cu"


@pytest.fixture(scope="session", params=["stand-in", "real"])
def is_real(request):
    if request.param == "real" and not any(Path("/dev").glob("nvidia[0-9]*")):
        pytest.skip("this machine has no NVIDIA GPU")
    return request.param == "real"


@pytest.fixture
def check(is_real, warpglass, compile_cuda, tmp_path):
    """Runs a scenario under `check --gpu`. With no GPU, the software GPU is the driver."""
    if not is_real:
        nvcc = warpglass.path.parents[1] / "tests" / "forward" / "thin" / "nvcc"
        compile_cuda = dataclasses.replace(compile_cuda, nvcc=nvcc)

    def run(scenario, *options, bug=False, build="-lineinfo", driver=()):
        program = compile_cuda(SCENES, "-arch=sm_90", "-w", "-g", build)
        path = tmp_path / "report.json"
        prefix = () if is_real else ("run", "-j1", *driver, warpglass.path)
        words = ("check", "--gpu", "-j1", "--json", path, *options, program, scenario)
        done = warpglass(*prefix, *words, env={"BUG": "1"} if bug else {})
        print(done.stderr)
        report = json.loads(path.read_text())
        return Checked(
            done.returncode, done.stdout, done.stderr, report["findings"], report["summary"]
        )

    return run
