import dataclasses
from pathlib import Path

import pytest
from machine import SCENES, Machine

from harness import CudaCompiler, Warpglass


@pytest.fixture(scope="session")
def stand_in(warpglass: Warpglass, compile_cuda: CudaCompiler) -> Machine:
    nvcc = warpglass.path.parents[1] / "tests" / "forward" / "thin" / "nvcc"
    return Machine(warpglass, dataclasses.replace(compile_cuda, nvcc=nvcc), ("run", warpglass.path))


@pytest.fixture(scope="session", params=["stand-in", "real"])
def gpu(
    request: pytest.FixtureRequest, warpglass: Warpglass, compile_cuda: CudaCompiler
) -> Machine:
    if request.param == "stand-in":
        return request.getfixturevalue("stand_in")
    if not any(Path("/dev").glob("nvidia[0-9]*")):
        pytest.skip("this machine has no NVIDIA GPU")
    return Machine(warpglass, compile_cuda)


@pytest.fixture(scope="session")
def scenes(gpu: Machine) -> Path:
    return gpu.compile(SCENES, "-g", "-G")
