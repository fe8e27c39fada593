"""Kernels with textures and surfaces under each command."""

import json
import re
from pathlib import Path

import pytest

from harness import marked_lines, named_lines

SCENES = Path(__file__).parent / "scenes.cu"
CORRECT = [
    "samples",
    "surfaces",
    "beside_unwritten",
    "in_place",
    "border_of_buffer",
    "destroyed_after_launch",
    "other_channel_unwritten",
    "texture_for_each_lane",
    "graphs",
    "batch",
]
# The scenario, its finding's kind, the markers of lines that it names, and words of its message.
FAULTY = [
    ("past_surface", "out-of-bounds", "paint array", "row 4 in a surface of 128 bytes by 4 rows"),
    ("past_buffer", "out-of-bounds", "fetch", "index 128 in a texture of 128 texels"),
    ("counts_texels", "misaligned", "paint", "at offset 1 of the CUDA array"),
    ("texture_as_surface", "api", "paint creation", "a texture is used as a surface"),
    ("no_texture", "api", "sample", "its handle is 0"),
    ("integers_as_floats", "api", "fetch", "that gives integers is fetched as floats"),
    ("floats_as_integers", "api", "fetch_byte", "that gives floats is fetched as integers"),
    ("destroyed", "use-after-free", "sample creation destruction", "has been destroyed"),
    ("freed_array", "use-after-free", "sample array destructor", "the CUDA array"),
    ("copies_freed_array", "use-after-free", "late_copy array destructor", "has been freed"),
    ("frees_as_pointer", "invalid-free", "wrong_free array", "cudaFree of the CUDA array"),
    ("leaks", "leak", "array", "is never freed: 512 bytes"),
    ("unwritten_row", "uninitialized", "sample branch array", "the CUDA array"),
    ("unwritten_passed_on", "uninitialized", "branch array", "the CUDA array"),
    ("unwritten_coordinate", "uninitialized", "look_up", "address"),
    ("one_row", "race", "paint", "two writes"),
    ("two_streams", "race", "paint sample", "the CUDA array"),
    ("stale", "race", "stale", "that the same launch has written"),
    ("fetches_neighbour", "race", "fetch", "the cudaMalloc allocation"),
]


@pytest.fixture
def scenes(compile_cuda):
    stubs = f"-L{compile_cuda.libraries}/stubs"
    return compile_cuda(SCENES, "-std=c++20", "-arch=sm_90", "-g", "-G", stubs, "-lcuda")


@pytest.mark.parametrize("name", CORRECT)
def test_correct_scene_runs_and_has_no_finding(warpglass, scenes, name):
    done = warpglass.run(scenes, name)
    assert (done.returncode, done.stdout, done.stderr) == (0, "done\n", "")
    checked = warpglass.check(scenes, name)
    assert (checked.returncode, checked.findings) == (0, []), checked.stderr


@pytest.mark.parametrize(("name", "kind", "markers", "words"), FAULTY)
def test_faulty_scene_has_one_finding(warpglass, scenes, name, kind, markers, words):
    checked = warpglass.check(scenes, name)
    assert [finding["kind"] for finding in checked.errors] == [kind], checked.stderr
    finding = checked.errors[0]
    assert words in finding["message"]
    for marker in markers.split():
        assert marked_lines(SCENES, marker) <= named_lines(finding, SCENES), marker


def test_surface_on_an_array_without_the_flag_warns(warpglass, scenes):
    checked = warpglass.check(scenes, "array_not_for_surfaces")
    [warning] = checked.warnings
    assert checked.returncode == 0 and "without cudaArraySurfaceLoadStore" in warning["message"]
    assert marked_lines(SCENES, "plain_array") <= named_lines(warning, SCENES)
    assert warpglass("prof", scenes, "array_not_for_surfaces").stdout == "done\n"


@pytest.mark.parametrize(
    ("name", "words"),
    [("past_surface", "row 4 in a surface"), ("destroyed", "which has been destroyed")],
)
def test_fault_ends_an_unchecked_launch(warpglass, scenes, name, words):
    done = warpglass.run(scenes, name)
    assert done.returncode == 4
    assert words in done.stderr


def test_profile_counts_texels(warpglass, scenes, tmp_path):
    saved = tmp_path / "profile.json"
    done = warpglass("prof", "--json", saved, "--print-limit", "0", scenes, "surfaces")
    [line] = marked_lines(SCENES, "paint")
    assert re.search(rf" 4\.0+ .*scenes.cu:{line} ", done.stderr), done.stderr
    kernels = {
        each["short_name"]: each["counts"] for each in json.loads(saved.read_text())["kernels"]
    }
    sample, double_up = kernels["sample"], kernels["double_up"]
    assert [sample[f"texture_{name}"] for name in ("requests", "samples", "sectors")] == [
        4,
        128,
        16,
    ]
    assert [double_up[f"surface_{name}"] for name in ("requests", "accesses", "sectors")] == [
        12,
        384,
        32,
    ]
    assert double_up["global_store_requests"] == 0


def test_debugger_steps_over_a_surface_write_and_takes_it_back(warpglass, scenes):
    [line] = marked_lines(SCENES, "double_up")
    commands = [f"break scenes.cu:{line} if threadIdx.x == 5 && blockIdx.x == 1", "run surfaces"]
    commands += ["print old", "delete", "next", "reverse-next", "reverse-next", "next"]
    commands += ["print old", "continue"]
    words = [word for command in commands for word in ("-ex", command)]
    done = warpglass("gdb", "-nx", "-batch", *words, scenes)
    # Had the write stayed, the second read would have seen it.
    assert "$1 = 37\n" in done.stdout and "$2 = 37\n" in done.stdout, done.stdout + done.stderr
    assert "done\n" in done.stdout


def test_debugger_watches_what_a_texture_reads(warpglass, scenes):
    commands = ["break fetch", "run in_place", "delete", "rwatch -l out[70]", "continue"]
    words = [word for command in [*commands, "print threadIdx.x"] for word in ("-ex", command)]
    done = warpglass("gdb", "-nx", "-batch", *words, scenes)
    assert "Value = 70" in done.stdout and "$1 = 70\n" in done.stdout, done.stdout + done.stderr
