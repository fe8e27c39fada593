"""Small programs of the kinds that users write. Each prints PASS, and -DBUG puts a bug in it.

A name starts with the kind of the bug, which is at the lines marked HERE.
"""

from pathlib import Path

import pytest

from harness import CudaCompiler, Warpglass, marked_lines, named_lines

CASES = Path(__file__).parent / "cases"
FLAGS = ("-w", "-arch=compute_90", "-g", "-lineinfo")
SOURCES = sorted(CASES.glob("*.cu"))


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_correct_program_is_quiet(
    warpglass: Warpglass, compile_cuda: CudaCompiler, source: Path
) -> None:
    done = warpglass.check(compile_cuda(source, *FLAGS), options=["--nan"])
    assert (done.returncode, done.errors) == (0, []), done.stderr
    assert done.stdout.endswith("PASS\n")


@pytest.mark.parametrize(
    "source",
    [source for source in SOURCES if not source.stem.startswith("clean_")],
    ids=lambda source: source.stem,
)
def test_bug_is_found(warpglass: Warpglass, compile_cuda: CudaCompiler, source: Path) -> None:
    done = warpglass.check(compile_cuda(source, *FLAGS, "-DBUG"), options=["--nan"])
    kind = source.stem.partition("_")[0]
    marked = marked_lines(source, "HERE")
    needed = min(len(marked), 2) if kind == "race" else 1
    assert done.returncode not in (0, 125), done.stderr
    assert any(
        error["kind"] == kind and len(marked & named_lines(error, source)) >= needed
        for error in done.errors
    ), done.stderr


@pytest.mark.parametrize(
    ("name", "report"),
    [
        ("assert_queue_full", "error[assert]"),
        ("host-pointer_kernel_argument", "error[host-pointer]"),
        ("misaligned_shared_carving", "error[misaligned]"),
        ("misaligned_vector_load", "error[misaligned]"),
        ("out-of-bounds_constant_array", "warning[out-of-bounds]"),
        ("out-of-bounds_device_array", "warning[out-of-bounds]"),
        ("out-of-bounds_dynamic_shared_small", "error[out-of-bounds]"),
        ("out-of-bounds_global_neighbour", "warning[out-of-bounds]"),
        ("out-of-bounds_global_past_end", "warning[out-of-bounds]"),
        ("out-of-bounds_index_overflow", "warning[out-of-bounds]"),
        ("out-of-bounds_local_array", "warning[out-of-bounds]"),
        ("out-of-bounds_shared_into_next", "warning[out-of-bounds]"),
        ("use-after-free_address_reused", "error[use-after-free]"),
        ("use-after-free_bias_vector", "error[use-after-free]"),
    ],
)
@pytest.mark.parametrize("policy", ["off", "always"])
def test_run_explains_the_fault(
    warpglass: Warpglass, compile_cuda: CudaCompiler, name: str, report: str, policy: str
) -> None:
    source = CASES / f"{name}.cu"
    done = warpglass.run(compile_cuda(source, *FLAGS, "-DBUG"), env={"WARPGLASS_COMPILE": policy})
    [(number, line)] = [
        found for found in enumerate(source.read_text().splitlines(), 1) if "// HERE" in found[1]
    ]
    assert report in done.stderr
    assert f"{name}.cu:{number}  in " in done.stderr
    assert f"{number} | {line}\n" in done.stderr
    assert done.returncode != 125


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_compiled_code_changes_nothing(
    warpglass: Warpglass, compile_cuda: CudaCompiler, source: Path
) -> None:
    program = compile_cuda(source, *FLAGS)
    for policy in ("off", "vectors", "always"):
        done = warpglass.run(program, env={"WARPGLASS_COMPILE": policy})
        assert (done.returncode, done.stdout[-5:]) == (0, "PASS\n"), policy + done.stderr
