"""cuRAND's host API, which needs the toolkit's own library."""

from pathlib import Path

import pytest

from harness import CudaCompiler, Warpglass
from harness.findings import marked_lines, named_lines

SOURCE = Path(__file__).parent / "random.cu"
ON_AN_H100 = "0.145468 0.266707\n0.320883 0.553438\n0.127208 0.208029\n0.969638 0.417275\n"


@pytest.fixture
def program(compile_cuda: CudaCompiler) -> Path:
    if not (compile_cuda.libraries / "libcurand.so.10").exists():
        pytest.skip("the toolkit has no cuRAND")
    return compile_cuda(SOURCE, "-std=c++20", "-arch=sm_90", "-g", "-l:libcurand.so.10")


def test_sequences_are_a_gpus(warpglass: Warpglass, program: Path) -> None:
    checked = warpglass.check(program, "sequences")
    assert (checked.returncode, checked.stdout, checked.findings) == (0, ON_AN_H100 + "done\n", [])


@pytest.mark.parametrize("name", ["on_the_host", "bad_arguments"])
def test_results(warpglass: Warpglass, program: Path, name: str) -> None:
    done = warpglass.run(program, name)
    assert (done.returncode, done.stdout, done.stderr) == (0, "done\n", "")


def test_a_short_buffer_is_reported_at_the_call(warpglass: Warpglass, program: Path) -> None:
    (finding,) = warpglass.check(program, "short_buffer").findings
    assert "curandGenerateUniform writes 40 bytes" in finding["message"]
    assert marked_lines(SOURCE, "generate") <= named_lines(finding, SOURCE)


def test_numbers_arrive_in_the_generators_stream(warpglass: Warpglass, program: Path) -> None:
    (finding,) = warpglass.check(program, "two_streams").findings
    assert finding["kind"] == "race"


def test_a_capture_is_refused(warpglass: Warpglass, program: Path) -> None:
    done = warpglass.run(program, "captured")
    assert done.returncode == 125
    assert "capturing a call of cuRAND" in done.stderr
