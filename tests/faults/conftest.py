import contextlib
import os
import signal
from collections.abc import Iterator
from pathlib import Path

import pytest

from faults.place import SOURCE, Place
from harness import CudaCompiler, Warpglass, marked_processes
from remote.lab import Lab, open_lab


@pytest.fixture(scope="session")
def busy(compile_cuda: CudaCompiler) -> Path:
    return compile_cuda(SOURCE, "-g", "-G")


@pytest.fixture(scope="session")
def lab(tmp_path_factory: pytest.TempPathFactory, warpglass: Warpglass) -> Iterator[Lab]:
    with open_lab(tmp_path_factory.mktemp("lab"), warpglass) as opened:
        yield opened


@pytest.fixture
def place(warpglass: Warpglass, busy: Path, tmp_path: Path) -> Iterator[Place]:
    made = Place.make(tmp_path, warpglass, busy)
    yield made
    for pid in marked_processes(made.mark):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
