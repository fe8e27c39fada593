"""Graphs under run, check, prof and gdb."""

import re
from pathlib import Path

import pytest

from harness import CudaCompiler, Warpglass, marked_lines, named_lines
from harness.timelines import Timeline

SOURCE = Path(__file__).parent / "graphs.cu"
NAMES = re.findall(r"^SCENARIO\((\w+)\)", SOURCE.read_text(), re.MULTILINE)
PASSING = [name for name in NAMES if not name.startswith(("bug_", "refused_"))]


@pytest.fixture
def program(compile_cuda: CudaCompiler) -> Path:
    return compile_cuda(SOURCE, "-std=c++20", "-arch=sm_90", "-g", "-lineinfo")


def lines(*markers: str) -> set[int]:
    return set().union(*(marked_lines(SOURCE, marker) for marker in markers))


@pytest.mark.parametrize("name", PASSING)
def test_scenario(warpglass: Warpglass, program: Path, name: str, tmp_path: Path) -> None:
    done = warpglass("run", program, name, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "PASS\n", "")


@pytest.mark.parametrize(
    "name", [name for name in PASSING if not name.startswith(("errors_", "dot"))]
)
def test_a_correct_graph_is_quiet(warpglass: Warpglass, program: Path, name: str) -> None:
    checked = warpglass.check(program, name)
    assert (checked.stdout, checked.findings) == ("PASS\n", []), checked.stderr
    assert "not checked: some" not in checked.stderr


def test_check_admits_to_a_programmatic_edge(warpglass: Warpglass, program: Path) -> None:
    checked = warpglass.check(program, "errors_of_construction")
    assert "races across programmatic events and edges" in checked.stderr


def test_two_devices(warpglass: Warpglass, program: Path) -> None:
    checked = warpglass.check(program, "across_devices", options=["--devices", "2"])
    assert (checked.stdout, checked.findings) == ("PASS\n", []), checked.stderr


@pytest.mark.parametrize(
    ("name", "kind", "markers", "words"),
    [
        ("missing_edge", "race", "PUT ADD WRITER READER", "make one node depend on the other"),
        ("missing_edge_in_a_body", "race", "PUT ADD", "branch 2 of graph 1"),
        ("missing_edge_to_a_condition", "race", "TEST", "conditional handle"),
        ("host_does_not_wait", "race", "PUT HOST", "in branch 1 of graph 1 may still be writing"),
        ("use_beside_the_allocation", "use-after-free", "PUT ALLOCATE", "may not have allocated"),
        ("use_beside_the_free", "use-after-free", "PUT ALLOCATE FREE", "may have freed"),
        ("use_after_the_graph", "use-after-free", "PUT ALLOCATE FREE", "graph allocation"),
        ("leak", "leak", "ALLOCATE", "graph allocation"),
    ],
)
def test_bug(warpglass, program, name: str, kind: str, markers: str, words: str) -> None:
    checked = warpglass.check(program, f"bug_{name}")
    assert [error["kind"] for error in checked.errors] == [kind], checked.stderr
    assert lines(*markers.split()) <= named_lines(checked.errors[0], SOURCE), checked.stderr
    assert words in checked.stderr


def test_check_names_what_spoiled_a_capture(warpglass: Warpglass, program: Path) -> None:
    checked = warpglass.check(program, "errors_of_capture")
    [finding] = [each for each in checked.findings if lines("WAIT") <= named_lines(each, SOURCE)]
    assert "cudaErrorStreamCaptureUnsupported" in finding["message"]
    assert "cudaErrorStreamCaptureInvalidated" not in checked.stderr


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("bug_unknown_condition", 0, "cudaGraphSetConditional"),
        ("refused_endless_loop", 125, "a while node of graph 1 would never end"),
        ("refused_device_launch", 125, "cudaGraphInstantiateFlagDeviceLaunch"),
    ],
)
def test_loud_failure(warpglass, program, name: str, status: int, words: str) -> None:
    done = warpglass.run(program, name)
    assert (done.returncode, done.stdout) == (status, "PASS\n")
    assert words in done.stderr


@pytest.mark.parametrize(
    ("name", "launches", "nodes"),
    [("diamond", 2, ["copy", "copy", "fill", "kernel"]), ("branches", 4, None)],
)
def test_a_launch_spans_its_nodes(warpglass, program, tmp_path, name, launches, nodes) -> None:
    assert warpglass("prof", "--json", tmp_path / "p.json", program, name).stdout == "PASS\n"
    timeline = Timeline(tmp_path / "p.json")
    assert timeline.names("graph") == ["[CUDA graph 1]"] * launches
    for graph in timeline.of("graph"):
        assert timeline.call_of(graph).name == "cudaGraphLaunch"
        work = timeline.of("kernel", "copy", "fill")
        own = [each for each in work if each.correlation == graph.correlation]
        assert all(graph.holds(each) and each.track == graph.track for each in own)
        # Three kernels decide, and at least the if-else runs a body.
        assert sorted(each.kind for each in own) == nodes if nodes else len(own) >= 4


def test_gdb_stops_in_a_graphs_kernel(warpglass: Warpglass, program: Path) -> None:
    [line] = lines("ADD")
    commands = [f"break graphs.cu:{line}", "run", "print threadIdx.x", "continue", "continue"]
    words = [word for command in commands for word in ("-ex", command)]
    done = warpglass("gdb", "-nx", "-batch", *words, "--args", program, "diamond")
    assert len(re.findall(r"Breakpoint 1, .*add", done.stdout)) == 2, done.stdout + done.stderr
    assert "$1 = 0" in done.stdout and "PASS" in done.stdout
