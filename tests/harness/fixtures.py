"""The fixtures and options that tests/conftest.py hands to pytest."""

import os
import re
from pathlib import Path

import pytest

from harness.compiler import CudaCompiler
from harness.runner import Warpglass


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--build-dir",
        type=Path,
        default=Path(__file__).parents[2] / "build",
        help="the CMake build folder whose warpglass is tested",
    )


def cmake_setting(build: Path, name: str) -> str:
    found = re.search(rf"^{name}:\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    assert found, f"{build} has no setting {name}"
    return found[1]


def is_sanitized(config: pytest.Config) -> bool:
    """Whether the build is of the preset `asan` or `tsan`."""
    return (
        "\nWARPGLASS_SANITIZER:" in (config.getoption("build_dir") / "CMakeCache.txt").read_text()
    )


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("unsanitized") and is_sanitized(item.config):
        pytest.skip("a sanitizer changes the memory, or the libraries, that Warpglass needs")


@pytest.fixture(scope="session")
def compile_cuda(pytestconfig: pytest.Config) -> CudaCompiler:
    build: Path = pytestconfig.getoption("build_dir").resolve()
    nvcc = Path(cmake_setting(build, "WARPGLASS_NVCC"))
    libraries = Path(cmake_setting(build, "CUDA_STATIC_RUNTIME")).parent
    return CudaCompiler(nvcc, libraries, build / "test-programs")


@pytest.fixture(scope="session")
def warpglass(pytestconfig: pytest.Config) -> Warpglass:
    """Its cache of compiled .cu files is in the build folder, not in the user's own."""
    build: Path = pytestconfig.getoption("build_dir").resolve()
    environment = {**os.environ, "XDG_CACHE_HOME": str(build / "test-cache")}
    # The loader does not know where a conda toolkit keeps the runtime for `-cudart shared`.
    libraries = [cmake_setting(build, "CUDA_INCLUDE_DIR") + "/../lib", os.getenv("LD_LIBRARY_PATH")]
    environment["LD_LIBRARY_PATH"] = ":".join(filter(None, libraries))
    return Warpglass(build / "bin" / "warpglass", environment)
