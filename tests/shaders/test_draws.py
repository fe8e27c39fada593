"""Draws give what lavapipe gives, and Vulkan's validation layer has nothing to say of ours."""

import random
import struct

import pytest
from scenes import (
    BC1,
    COLOUR,
    COMBINED,
    D16,
    D24S8,
    D32,
    DEPTH,
    RG32F,
    RGBA8,
    RGBA16F,
    RGBA32F,
    SAMPLED,
    SAMPLER,
    SRGBA8,
    TEXTURE,
    floats,
    words,
)

SIZE = 64
LESS, EQUAL, ALWAYS, INCREMENT = 1, 2, 7, 3
SOURCE_ALPHA, ONE_LESS_SOURCE_ALPHA = 6, 7
VERTEX = """#version 450
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 tint;
layout(location = 2) in vec2 shift;
layout(location = 0) out vec4 smooth_tint;
layout(location = 1) noperspective out vec2 linear_tint;
layout(location = 2) flat out float flat_tint;
void main() {
  gl_Position = position + vec4(shift, 0, 0);
  gl_PointSize = 3;
  smooth_tint = tint; linear_tint = tint.gr; flat_tint = tint.b;
}"""
FRAGMENT = """#version 450
layout(location = 0) in vec4 smooth_tint;
layout(location = 1) noperspective in vec2 linear_tint;
layout(location = 2) flat in float flat_tint;
layout(location = 0) out vec4 colour;
void main() {
  if (int(gl_FragCoord.x + gl_FragCoord.y) % 13 == 0) discard;
  colour = vec4(smooth_tint.r, linear_tint.x, gl_FrontFacing ? flat_tint : 0, smooth_tint.a);
}"""


def add_shapes(scene, colour=RGBA8, depth=D32, reach=0.9):
    rng = random.Random(2)
    corners = []
    for _ in range(24):
        w = rng.uniform(0.5, 2)
        z = rng.uniform(1 - reach, reach)
        corners += [rng.uniform(-reach, reach) * w, rng.uniform(-reach, reach) * w, z * w, w]
    scene.add("buffer", name="p", data=floats(*corners))
    scene.add("buffer", name="t", data=rng.randbytes(4 * 24))
    scene.add("buffer", name="s", data=floats(0, 0, 0.03, 0.01, -0.02, 0.04))
    scene.add("buffer", name="i", data=struct.pack("<10H", 0, 1, 2, 3, 0xFFFF, 9, 8, 4, 6, 1))
    scene.add("image", name="c", format=colour, size=[SIZE, SIZE], usage=COLOUR)
    scene.add("image", name="d", format=depth, size=[SIZE, SIZE], usage=DEPTH)
    return {
        "vertex": scene.shader("shapes.vert", text=VERTEX),
        "fragment": scene.shader("shapes.frag", text=FRAGMENT),
        "attributes": [("p", RGBA32F, 16, 0), ("t", RGBA8, 4, 0), ("s", RG32F, 8, 1)],
        "count": 24,
    }


def assert_alike(scene, attachments, most_different=0):
    compared, _ = scene.compare()
    assert len(compared) == attachments
    for each in compared:
        assert each.same + each.close + each.different == SIZE * SIZE
        assert each.different <= most_different, each


def test_topologies_instances_depth_and_culling(scene):
    shapes = add_shapes(scene)
    variants = (
        {"depth": LESS, "instances": 3},
        {"topology": 4, "cull": 2},
        {"topology": 5, "cull": 1, "first": 5, "count": 9},
        {"topology": 4, "indices": "i", "restart": 1, "count": 10, "first": 2},
        {"topology": 0},
        {"indirect": "n", "depth": LESS, "secondary": 1},
    )
    scene.add("buffer", name="n", data=words(9, 2, 3, 1, 6, 1, 15, 0))
    for variant in variants:
        scene.add("pass", colours="c", depth="d", secondary=variant.get("secondary", 0))
        scene.add("draw", **{**shapes, **variant})
        scene.add("end")
    assert_alike(scene, 2 * len(variants))


def test_lines_are_rectangles_and_outlines_are_lines(scene):
    shapes = add_shapes(scene)
    variants = (
        {"topology": 1},
        {"topology": 2, "width": 3},
        {"polygon": 1, "width": 2},
        {"polygon": 2},
    )
    for variant in variants:
        scene.add("pass", colours="c", depth="d")
        scene.add("draw", **shapes, **variant, depth=LESS)
        scene.add("end")
    assert_alike(scene, 2 * len(variants))


def test_an_attribute_past_its_buffer_s_end_is_found(scene):
    shapes = add_shapes(scene)
    scene.add("pass", colours="c")
    scene.add("draw", **shapes, instances=4)
    scene.add("end")
    (found,) = scene.check().errors
    assert found["message"] == "read at index 3 of the vertex buffer of `shift`, of length 3"
    assert found["locations"][0]["invocation"].startswith("vertex 0 of instance 3")


def test_a_multisampled_draw_is_checked_at_centres_and_says_so(scene):
    scene.add("image", name="c", format=RGBA8, size=[4, 4], usage=COLOUR, samples=4)
    scene.add("pass", colours="c")
    scene.add("draw", vertex=scene.shader("cover.vert"), fragment=scene.shader("tint.frag"))
    scene.add("end")
    checked = scene.check()
    assert (checked.returncode, checked.summary["launches_checked"]) == (0, 2)
    assert "multisampling is not supported" in checked.summary["not_checked"][-1]


def test_clipping_and_lines_differ_only_at_edges(scene):
    """Lavapipe's values without perspective change when a triangle is clipped, so none is used."""
    shapes = add_shapes(scene, reach=1.4)
    shapes["fragment"] = scene.shader("a.frag", text=FRAGMENT.replace("linear_tint.x", "0"))
    for variant in ({"depth": LESS}, {"topology": 1}):
        scene.add("pass", colours="c", depth="d")
        scene.add("draw", **shapes, **variant)
        scene.add("end")
    assert_alike(scene, 4, most_different=SIZE)


@pytest.mark.parametrize(("colour", "depth"), [(SRGBA8, D24S8), (RGBA16F, D16)])
def test_blending_stencil_and_loading(scene, colour, depth):
    shapes = add_shapes(scene, colour, depth)
    blend = [SOURCE_ALPHA, ONE_LESS_SOURCE_ALPHA]
    for load, stencil in ((0, [ALWAYS, INCREMENT]), (1, [EQUAL, 0])):
        scene.add("pass", colours="c", depth="d", load=load)
        scene.add("draw", **shapes, blend=blend, stencil=stencil, instances=1 + load)
        scene.add("end")
    assert_alike(scene, 6 if depth == D24S8 else 4)


def add_sampling(scene, declarations, expression, bind):
    text = f"""#version 450
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;
{declarations}
void main() {{ colour = vec4({expression}); }}"""
    scene.add("pass", colours="out")
    fragment = scene.shader("sample.frag", text=text)
    scene.add("draw", vertex=scene.shader("cover.vert"), fragment=fragment, bind=bind)
    scene.add("end")


def add_textures(scene):
    rng = random.Random(3)
    levels = [rng.randbytes(4 * (16 >> level) ** 2) for level in range(5)]
    scene.add("image", name="out", format=RGBA8, size=[SIZE, SIZE], usage=COLOUR)
    scene.add("image", name="mips", format=RGBA8, size=[16, 16], usage=TEXTURE, data=levels)
    for name, kind, settings in (
        ("cube", RGBA8, {"size": [4, 4], "layers": 6, "view": 3}),
        ("layers", SRGBA8, {"size": [4, 4], "layers": 6, "view": 5}),
        ("volume", RGBA8, {"size": [4, 4, 6], "view": 2}),
        ("blocks", BC1, {"size": [32, 24]}),
    ):
        scene.add(
            "image", name=name, format=kind, usage=TEXTURE, data=rng.randbytes(384), **settings
        )
    scene.add("sampler", name="linear", linear=1)
    scene.add("sampler", name="nearest", wrap=1)
    scene.add("sampler", name="less", wrap=2, compare=LESS)


def test_sampling(scene):
    add_textures(scene)
    cases = (
        ("2D", "mips", "linear", "texture(t, place * 3 - 1)"),
        ("2D", "mips", "linear", "texture(t, place * 8)"),
        ("2D", "mips", "nearest", "texture(t, place * 2 - 0.501, 2.0)"),
        ("2D", "mips", "linear", "textureLodOffset(t, place, 1.5, ivec2(1, -2))"),
        ("2D", "mips", "linear", "textureProj(t, vec3(place, 2))"),
        ("2D", "mips", "linear", "textureGather(t, place + 0.001, 2)"),
        ("2D", "mips", "linear", "texelFetch(t, ivec2(place * textureSize(t, 1)), 1)"),
        ("Cube", "cube", "linear", "texture(t, vec3(place * 4 - 2, 0.7))"),
        ("2DArray", "layers", "linear", "texture(t, vec3(place, place.x * 5))"),
        ("3D", "volume", "linear", "texture(t, place.xyx)"),
        ("2D", "blocks", "nearest", "texture(t, place + 0.001)"),
    )
    for kind, image, sampler, expression in cases:
        declaration = f"layout(binding = 0) uniform sampler{kind} t;"
        add_sampling(scene, declaration, expression, [(COMBINED, image, sampler)])
    apart = "layout(binding = 0) uniform texture2D t; layout(binding = 1) uniform sampler s;"
    bind = [(SAMPLED, "mips"), (SAMPLER, "linear")]
    add_sampling(scene, apart, "texture(sampler2D(t, s), place)", bind)
    assert_alike(scene, len(cases) + 1)


def test_the_level_of_detail_is_the_driver_s(scene):
    """Levels are black and white by turns, so a colour is the fraction of its level of detail."""
    levels = [bytes([level % 2 * 255]) * 4 * (16 >> level) ** 2 for level in range(5)]
    scene.add("image", name="out", format=RGBA8, size=[SIZE, SIZE], usage=COLOUR)
    scene.add("image", name="mips", format=RGBA8, size=[16, 16], usage=TEXTURE, data=levels)
    scene.add("sampler", name="s", linear=1, wrap=1)
    declaration = "layout(binding = 0) uniform sampler2D t;"
    add_sampling(scene, declaration, "texture(t, place * place * 20)", [(COMBINED, "mips", "s")])
    assert_alike(scene, 1)


def add_render_to_texture(scene):
    add_textures(scene)
    shapes = add_shapes(scene)
    scene.add("pass", colours="c", depth="d")
    scene.add("draw", **shapes, depth=LESS)
    scene.add("end")
    both = "layout(binding = 0) uniform sampler2D c; layout(binding = 1) uniform sampler2DShadow d;"
    bind = [(COMBINED, "c", "linear"), (COMBINED, "d", "less")]
    add_sampling(scene, both, "texture(c, place.yx).rgb, texture(d, vec3(place, 0.5))", bind)


def test_render_to_texture_and_shadows(scene):
    add_render_to_texture(scene)
    assert_alike(scene, 3)


def test_the_validation_layer_is_quiet(scene):
    add_render_to_texture(scene)
    blocks = [(COMBINED, "blocks", "nearest")]
    add_sampling(scene, "layout(binding = 0) uniform sampler2D t;", "texture(t, place)", blocks)
    settings = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LOADER_DEBUG": "layer"}
    checked = scene.check(env={**settings, "WARPGLASS_VULKAN_COMPARE": "1"})
    stack = checked.stderr[checked.stderr.rindex("vkCreateDevice layer callstack") :]
    assert stack.index("VK_LAYER_WARPGLASS") < stack.index("VK_LAYER_KHRONOS_validation")
    assert (checked.stdout, checked.findings, checked.summary["launches_checked"]) == ("", [], 6)
