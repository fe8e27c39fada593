"""Shaders in GLSL and HLSL, through the real gdb."""

import re

import pytest
from scenes import COLOUR, D32, DEPTH, RGBA8, STORAGE, UNIFORM, at, floats, line_of

LANGUAGES = pytest.mark.parametrize("suffix", ["", ".hlsl"], ids=["glsl", "hlsl"])


def value(output):
    found = re.search(r"\$\d+ = (.*)", output)
    assert found, output
    return found[1]


def mark(output):
    """Of the last source line that gdb showed."""
    marks = re.findall(r"^\S*\s*\d+\t.*// @(\S+)$", output, re.MULTILINE)
    assert marks, output
    return marks[-1]


def add_dispatch(scene, source, detail="-gVS -Od", times=1):
    scene.add("buffer", name="s", data=floats(1, 2, 0, 0, 3, 4, 0, 0, 7, 0, 0, 0, 2, 0, 0, 0))
    scene.add("buffer", name="n", data=floats(*range(128)))
    shader = scene.shader(source, detail=detail)
    bind = [(UNIFORM, "s"), (STORAGE, "n")]
    scene.add("dispatch", shader=shader, groups=4, bind=bind, times=times)


def add_draws(scene, suffix, size=(16, 16)):
    scene.add("image", name="c", format=RGBA8, size=list(size), usage=COLOUR)
    scene.add("image", name="d", format=D32, size=list(size), usage=DEPTH)
    scene.add("pass", colours="c", depth="d")
    vertex, fragment = scene.shader(f"cover.vert{suffix}"), scene.shader(f"tint.frag{suffix}")
    scene.add("draw", vertex=vertex, fragment=fragment, depth=1, instances=2)
    scene.add("draw", vertex=vertex, fragment=fragment, depth=1)
    scene.add("end")


@pytest.mark.parametrize(
    ("suffix", "detail"), [("", "-gVS"), ("", "-g"), (".hlsl", "-gVS -Od")], ids=str
)
def test_compute(scene, suffix, detail):
    source = f"scale.comp{suffix}"
    data, weights = ("data", "weights") if suffix else ("numbers.data", "settings.weights")
    add_dispatch(scene, source, detail)
    out = scene.debug(
        f"break {at(source, 'call')} if index == 70 && {data}[70] > 69.5",
        "run",
        "print sum",
        f"print {weights}",
        "print tile[3]",
        "delete",
        "step",
        "backtrace",
        "finish",
        "watch sum",
        "continue",
        "delete",
        f"tbreak {at(source, 'second')} if index == 70",
        "continue",
        "print i",
        "print pair",
        "reverse-step",
        "reverse-step",
        f"watch {data}[100]",
        "continue",
        "delete",
        "continue",
    )
    assert "invocation (70,0,0), in dispatch 0 of frame 0" in out[1] and mark(out[1]) == "call"
    assert list(map(value, out[2:5])) == ["89", "{7, 2}", "67"]
    assert mark(out[6]) == "weigh" and re.search(r"weigh \(value=89, calls=0\).*\n.*main", out[7])
    assert "Old value = 89\nNew value = 178" in out[10]
    assert list(map(value, out[14:16])) == ["5", "(356, 2)"]
    assert mark(out[17]) == "pair"
    assert "Old value = 100\nNew value = 497" in out[19] and "invocation (100,0,0)" in out[19]
    assert "exited normally" in out[21]


@LANGUAGES
def test_vertex(scene, suffix):
    source = f"cover.vert{suffix}"
    add_draws(scene, suffix)
    out = scene.debug(
        f"break {at(source, 'double')} if gl_VertexIndex == 2 && gl_InstanceIndex == 1",
        "run",
        "watch corner.y",
        "continue",
        "delete",
        "print corner",
        "reverse-step",
        "print corner",
        "shader vertex 1",
        "print gl_VertexIndex",
    )
    assert "vertex 2 of instance 1, in draw 0 of frame 0" in out[1] and mark(out[1]) == "double"
    assert "Old value = 1\nNew value = 2" in out[3] and value(out[5]) == "(0, 2)"
    assert mark(out[6]) == "double" and value(out[7]) == "(0, 1)"
    assert value(out[9]) == "1"


@LANGUAGES
def test_fragment(scene, suffix):
    source = f"tint.frag{suffix}"
    add_draws(scene, suffix)
    x = "position.x" if suffix else "gl_FragCoord.x"
    out = scene.debug(
        f"break {at(source, 'add')} if {x} > 11 && place.y > 0.5",
        "run",
        "print place",
        "watch shade",
        "continue",
        "delete",
        "next",
        "print tint",
        "print tint.g",
        "reverse-next",
        "reverse-next",
        "print shade",
    )
    assert "pixel (11,8) of primitive 0, in draw 0" in out[1] and mark(out[1]) == "add"
    assert value(out[2]) == "(0.71875, 0.53125)"
    assert "Old value = 0.71875\nNew value = 0.78125" in out[4]
    assert list(map(value, out[7:9])) == ["(0.78125, 0.53125, 0, 1)", "0.53125"]
    assert mark(out[10]) == "add" and value(out[11]) == "0.71875"


def test_variables_that_an_optimiser_has_removed(scene):
    """glslang optimises HLSL unless it is told not to."""
    add_dispatch(scene, "scale.comp.hlsl", "-gVS")
    out = scene.debug(f"break {at('scale.comp.hlsl', 'write')} if index == 70", "run", "print sum")
    assert value(out[2]) == "356"


def test_a_pixel_and_its_history(scene):
    add_draws(scene, "", size=(1920, 1080))
    stop = f"break {at('tint.frag', 'give')}"
    out = scene.debug(
        "shader pixel 960 540", stop, "run", *["continue"] * 3, "shader history", "shader pixel 1"
    )
    assert [re.search(r"\[Switching focus to (.*) of frame 0", each)[1] for each in out[2:5]] == [
        "pixel (960,540) of primitive 0, in draw 0",
        "pixel (960,540) of primitive 0 of instance 1, in draw 0",
        "pixel (960,540) of primitive 0, in draw 1",
    ]
    first, second, third, colour, depth = out[6].splitlines()
    assert first.startswith("frame 0, draw 0 (cover.vert and tint.frag): primitive 0 gave (0.501")
    assert "passed at depth 0.5" in first and "passed at depth 0.25" in second
    assert third.endswith("failed the depth test at depth 0.5")
    assert re.search(r"attachment 0 is (\(0.50.*\)) from the driver, and \1 here", colour)
    assert depth.endswith("is 0.25 from the driver, and 0.25 here")
    assert "takes two whole numbers" in out[7]


def test_choosing_a_dispatch_and_an_invocation(scene):
    add_dispatch(scene, "scale.comp", times=3)
    out = scene.debug(
        "break main",
        "shader dispatch 1",
        f"break {at('scale.comp', 'pair')}",
        "run",
        "continue",
        "shader invocation 99",
        "print index",
        "shader globals",
        "continue",
    )
    assert "scene.cc" in out[3] and "invocation (0,0,0), in dispatch 1" in out[4]
    assert mark(out[5]) == "pair" and value(out[6]) == "99"
    assert "settings = {turn = {(1, 2), (3, 4)}, weights = {7, 2}}" in out[7]
    assert "exited normally" in out[8]


def test_a_breakpoint_that_is_set_after_work_has_passed_unseen(scene):
    add_dispatch(scene, "scale.comp")
    scene.add("submit", times=2)
    start = ("break vkQueueWaitIdle", "run", "delete", f"break {at('scale.comp', 'pair')}")
    assert "in dispatch 1 of frame 0" in scene.debug(*start, "continue")[4]


def test_without_lines_the_disassembly_is_the_source(scene):
    add_dispatch(scene, "scale.comp", detail="")
    out = scene.debug("break compute_shader", "run", "next", "next", "next", "info locals")
    assert re.search(r"compute-\w{8}\.spvasm:\d+\n\d+\t.*OpAccessChain", out[1])
    loaded = re.search(r"%(\d+) = OpLoad %uint", out[2])[1]
    assert re.search(rf"^_{loaded} = 0$", out[5], re.MULTILINE) and "index = 0" in out[5]


def test_the_module_s_own_text_stands_in_for_a_file_that_has_changed(scene):
    text = "#version 450\nvoid main() {\n  int kept = 1;\n}\n"
    scene.add("dispatch", shader=scene.shader("gone.comp", text=text))
    (scene.folder / "gone.comp").write_text("something else\n" * 9)
    assert "3\t  int kept = 1;" in scene.debug("break gone.comp:3", "run")[1]


def test_it_stops_at_a_finding(scene):
    scene.add("buffer", name="s", data=bytes(64))
    scene.add("buffer", name="n", data=bytes(4 * 40))
    bind = [(UNIFORM, "s"), (STORAGE, "n")]
    scene.add("dispatch", shader=scene.shader("scale.comp"), groups=2, bind=bind)
    stop, index = scene.debug("run", "print index", options=["--check"])
    assert "read at index 40 of `numbers.data`, of length 40" in stop and value(index) == "40"
    assert f"scale.comp:{line_of('scale.comp', 'read') - 3}" in stop
