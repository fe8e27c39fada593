"""Kernels for the tensor cores under `check`, `prof` and `gdb`."""

import json
import re
from pathlib import Path

import pytest

from harness import marked_lines, named_lines

SOURCE = Path(__file__).with_name("kernels.cu")
BUGS = {
    "overrun": ("out-of-bounds", "just past the end of the cudaMalloc allocation"),
    "stride": ("misaligned", "40 bytes apart"),
    "skew": ("misaligned", "starts 16 bytes past a multiple of 32"),
    "origins": ("barrier", "different addresses"),
    "infinity": ("nan", "inf + -inf makes a NaN"),
    "padding": ("uninitialized", "a branch depends on unwritten bytes of shared `a`"),
    "barrier": ("race", "write and read of shared `tile[0]`"),
    "row": ("misaligned", "read of 16 bytes, at offset 8"),
    "refill": ("race", "before the wgmma has been waited for"),
    "early_sum": ("race", "used before it has been waited for"),
    "descriptor": ("out-of-bounds", "just past the end of shared `a`"),
    "proxy": ("race", "a wgmma reads shared `b`, with no proxy fence"),
    "fence": ("race", "no wgmma.fence before it"),
}


@pytest.fixture(scope="module")
def program(compile_cuda):
    return compile_cuda(SOURCE, "-gencode=arch=compute_90a,code=compute_90a", "-lineinfo")


@pytest.fixture
def counts(warpglass, program, tmp_path):
    def of(scenario):
        saved = tmp_path / "profile.json"
        done = warpglass("prof", "--json", saved, program, scenario)
        assert done.returncode == 0, done.stderr
        return json.loads(saved.read_text())["kernels"]

    return of


@pytest.mark.parametrize("options", [["--nan"], ["--seed", "3"]], ids=str)
@pytest.mark.parametrize("name", BUGS)
def test_a_correct_kernel_is_quiet(warpglass, program, name, options):
    checked = warpglass.check(program, name, options=options)
    assert (checked.returncode, checked.findings) == (0, []), checked.stderr


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_is_reported_at_its_lines(warpglass, program, name):
    [finding] = warpglass.check(program, f"planted_{name}", options=["--nan"]).findings
    kind, words = BUGS[name]
    assert finding["kind"] == kind and words in finding["message"]
    assert marked_lines(SOURCE, name) <= named_lines(finding, SOURCE)


def test_lanes_may_issue_one_store_together(warpglass, program):
    assert warpglass.check(program, "epilogue").findings == []
    [race] = warpglass.check(program, "planted_epilogue").findings
    assert "two bulk writes" in race["message"]


def test_part_of_a_warp(warpglass, program):
    [error] = warpglass.check(program, "planted_lanes").errors
    assert error["message"] == "a matrix instruction needs its whole warp, and lacks lanes 20-31"
    assert marked_lines(SOURCE, "overrun") <= named_lines(error, SOURCE)
    assert "by the warp's number" in error["help"]
    [error] = warpglass.check(program, "small_block").errors
    assert "give each block a multiple of 32 threads" in error["help"]
    assert "needs all 32 lanes, and has 20" in warpglass.run(program, "planted_lanes").stderr


def test_part_of_a_warpgroup(warpglass, program):
    assert (
        "64 threads wait at wgmma.wait_group" in warpglass.run(program, "half_a_warpgroup").stderr
    )


def test_a_product_is_counted(counts):
    [kernel] = counts("overrun")
    assert (kernel["counts"]["tensor_instructions"], kernel["derived"]["flops"]) == (1, 2 * 16**3)
    assert kernel["counts"]["global_load_bytes"] == 2 * 2 * 16**2


def test_a_warpgroups_operands_are_no_requests(counts):
    [kernel] = counts("refill")
    wanted = {
        "tensor_instructions": 4 * 4,
        "tensor_float_fmas": 4 * 64 * 8 * 16,
        "shared_load_requests": 0,
        "barriers": 4 * 4,
    }
    assert {name: kernel["counts"][name] for name in wanted} == wanted


def test_ldmatrix_costs_what_an_h100_counts(counts):
    names = ("shared_load_requests", "shared_load_wavefronts", "shared_load_conflicts")
    found = [tuple(kernel["counts"][name] for name in names) for kernel in counts("banks")]
    assert sorted(found) == [(7, 18, 11), (7, 36, 22), (7, 72, 44)]


def test_gdb_steps_over_a_product_and_back(warpglass, compile_cuda):
    program = compile_cuda(SOURCE, "-gencode=arch=compute_90a,code=compute_90a", "-g", "-G")
    [line] = marked_lines(SOURCE, "multiply")
    look = "print sums.x[7]"
    commands = [f"break kernels.cu:{line}", "run overrun", look, "next", look, "reverse-next", look]
    words = [word for command in [*commands, "delete", "continue"] for word in ("-ex", command)]
    done = warpglass("gdb", "-nx", "-batch", *words, program)
    assert re.findall(r"\$\d = (.*)", done.stdout) == ["0", "32", "0"], done.stdout + done.stderr
    assert "32\ndone\n" in done.stdout
