"""What end-to-end tests share: compiling CUDA programs, and running the built warpglass.

    def test_sum(warpglass: Warpglass, compile_cuda: CudaCompiler) -> None:
        done = warpglass.run(compile_cuda(HERE / "sum.cu", "-lineinfo"), "argument")
        assert (done.returncode, done.stdout) == (0, "PASS\\n"), done.stderr

    [error] = warpglass.check(program, "overrun", options=["--nan"]).errors
    assert marked_lines(source, "OVERRUN") <= named_lines(error, source, "write")

Run a file by hand with `/usr/bin/python3 -m pytest FILE`.
"""

from harness.compiler import CudaCompiler
from harness.findings import Checked, Record, marked_lines, named_lines
from harness.fixtures import is_sanitized
from harness.processes import marked_processes, wait_until
from harness.runner import Result, Warpglass

__all__ = [
    "Checked",
    "CudaCompiler",
    "Record",
    "Result",
    "Warpglass",
    "is_sanitized",
    "marked_lines",
    "marked_processes",
    "named_lines",
    "wait_until",
]
