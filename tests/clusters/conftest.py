from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def build(compile_cuda):
    """Compiles one of this folder's programs. sm_90a is for tensormap.replace."""
    flags = ("-gencode=arch=compute_90a,code=compute_90a", "-std=c++20", "-w")
    stubs = f"-L{compile_cuda.libraries}/stubs"

    def build(name, lines="-lineinfo"):
        return compile_cuda(Path(__file__).parent / name, *flags, lines, stubs, "-lcuda")

    return build
