"""Our cuBLAS, and the refusal of NVIDIA's other libraries."""

import subprocess
from pathlib import Path

import pytest

from harness import CudaCompiler, Warpglass
from harness.findings import marked_lines, named_lines

SOURCE = Path(__file__).parent / "blas.cu"
NOT_INSTALLED = {"LD_LIBRARY_PATH": ""}
CORRECT = [
    "gemm",
    "gemm_ex",
    "batches",
    "a_factor_of_zero_reads_nothing",
    "gemv_ger_and_geam",
    "changes_of_vectors",
    "measures_of_vectors",
    "scalars_on_the_device",
    "captured",
    "copies",
    "matmul",
    "through_dlsym",
]


@pytest.fixture
def blas(warpglass: Warpglass, compile_cuda: CudaCompiler) -> Path:
    folder = warpglass.path.parents[1] / "lib" / "warpglass"
    libraries = (f"-L{folder}", "-l:libcublas.so.13", "-l:libcublasLt.so.13", "-Xlinker=-z,now")
    return compile_cuda(SOURCE, "-std=c++20", "-arch=sm_90", "-g", *libraries)


@pytest.mark.parametrize("name", [*CORRECT, "bad_arguments", "bad_matmul"])
def test_results(warpglass: Warpglass, blas: Path, name: str) -> None:
    done = warpglass.run(blas, name, env=NOT_INSTALLED)
    assert (done.returncode, done.stdout, done.stderr) == (0, "done\n", "")


@pytest.mark.parametrize("name", CORRECT)
def test_correct_calls_give_no_findings(warpglass: Warpglass, blas: Path, name: str) -> None:
    checked = warpglass.check(blas, name, env=NOT_INSTALLED)
    assert (checked.returncode, checked.stdout, checked.findings) == (0, "done\n", [])


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("short_matrix", "out-of-bounds"),
        ("unwritten_matrix", "uninitialized"),
        ("two_streams", "race"),
    ],
)
def test_buffers_are_checked(warpglass: Warpglass, blas: Path, name: str, kind: str) -> None:
    checked = warpglass.check(blas, name, env=NOT_INSTALLED)
    assert {finding["kind"] for finding in checked.findings} == {kind}
    assert marked_lines(SOURCE, "gemm") <= named_lines(checked.findings[0], SOURCE)
    assert "-lineinfo" not in checked.stderr


def test_bad_argument_is_explained(warpglass: Warpglass, blas: Path) -> None:
    checked = warpglass.check(blas, "bad_arguments", env=NOT_INSTALLED)
    assert "lda is 2; it must be at least 3" in checked.stderr


def test_profile_shows_kernels(warpglass: Warpglass, blas: Path, tmp_path: Path) -> None:
    done = warpglass("prof", blas, "two_streams", env=NOT_INSTALLED, cwd=tmp_path)
    assert done.returncode == 0
    assert "warpglass_cublas_gemm_f32" in done.stderr
    assert "advice[" not in done.stderr


@pytest.mark.parametrize("is_installed", [False, True])
def test_other_calls_name_themselves(
    warpglass: Warpglass, compile_cuda: CudaCompiler, blas: Path, is_installed: bool
) -> None:
    if is_installed and not (compile_cuda.libraries / "libcublas.so.13").exists():
        pytest.skip("the toolkit has no cuBLAS")
    done = warpglass.run(blas, "calls_that_we_lack", env=None if is_installed else NOT_INSTALLED)
    assert (done.returncode, done.stdout) == (125, "done\n")
    assert done.stderr.count("cublasStrsm_v2 is not in Warpglass's cuBLAS") == 1
    assert "cublasLtMatrixTransform is not" in done.stderr
    assert "attribute 17 of cublasLtMatmulDesc_t is not" in done.stderr
    assert "--gpu" in done.stderr


def test_doctor_lists_the_missing_calls(warpglass: Warpglass, blas: Path) -> None:
    said = warpglass("doctor", blas).stdout
    assert "cublasStrsm_v2" in said
    assert "cublasSgemm" not in said


def test_other_libraries_name_the_call(warpglass: Warpglass, tmp_path: Path) -> None:
    library = tmp_path / "libcufft.so.12"
    source = "int cufftGetVersion() { return 7; } int cufftPlan1d() { return 0; } int last() {}"
    subprocess.run(
        ["cc", "-O2", "-fno-toplevel-reorder", "-shared", "-xc", "-", "-o", library],
        input=source,
        text=True,
        check=True,
    )
    script = (
        "import ctypes, sys; fft = ctypes.CDLL(sys.argv[1]);"
        "print(fft.cufftGetVersion(), flush=True); print(fft.cufftPlan1d())"
    )
    done = warpglass.run("python3", "-c", script, library)
    assert (done.returncode, done.stdout) == (125, "7\n")
    assert "calls cufftPlan1d, and cuFFT cannot run" in done.stderr
    assert "--gpu" in done.stderr
