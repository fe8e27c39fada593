"""Reads of buffers and images that nothing has filled are found, and no others."""

from scenes import COLOUR, COMBINED, RGBA8, STORAGE, STORAGE_IMAGE, TEXTURE, WRITABLE

TEXT = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Sums { float sums[]; };
layout(binding = 1) %s;
void main() {
  uint n = gl_LocalInvocationIndex;
  %s;
}
"""
LINE = 7
PIXEL = "ivec2(n % 8, n / 8)"


def dispatch(scene, declaration, statement, resource):
    shader = scene.shader("use.comp", text=TEXT % (declaration, statement), detail="-g")
    scene.add("dispatch", shader=shader, bind=[(STORAGE, "sums"), resource])


def add_cases(scene, left):
    """Each resource is named for what fills it, and `left` of its parts are left out."""
    scene.add("buffer", name="sums", size=256)
    scene.add("sampler", name="s")

    scene.add("buffer", name="f", size=256)
    scene.add("fill", name="f", size=256 - 4 * left)
    scene.add("submit")
    dispatch(scene, "buffer B { float a[]; } by_fill", "sums[n] = by_fill.a[n] + 1", (STORAGE, "f"))

    scene.add("buffer", name="d", size=256)
    block = "buffer B { float a[]; } by_dispatch"
    dispatch(scene, block, f"if (n >= {left}) by_dispatch.a[n] = n % 2", (STORAGE, "d"))
    dispatch(scene, block, "sums[n] = by_dispatch.a[n] + 1", (STORAGE, "d"))

    levels = [bytes(16), bytes(4)][: 2 - left]
    scene.add("image", name="c", format=RGBA8, size=[2, 2], usage=TEXTURE, levels=2, data=levels)
    sample = "sums[n] = textureLod(by_copy, vec2(0), n % 2).r + 1"
    dispatch(scene, "uniform sampler2D by_copy", sample, (COMBINED, "c", "s"))

    scene.add("image", name="w", format=RGBA8, size=[8, 8], usage=WRITABLE)
    image = "layout(rgba8) uniform image2D by_store"
    store = f"if (n % 8 >= {left}) imageStore(by_store, {PIXEL}, vec4(n / 64.0))"
    dispatch(scene, image, store, (STORAGE_IMAGE, "w"))
    dispatch(scene, image, f"sums[n] = imageLoad(by_store, {PIXEL}).r + 1", (STORAGE_IMAGE, "w"))

    scene.add("image", name="p", format=RGBA8, size=[8, 8], usage=COLOUR)
    if left == 0:
        scene.add("pass", colours="p")
        scene.add("end")
    fetch = f"sums[n] = texelFetch(by_pass, {PIXEL}, 0).r + 1"
    dispatch(scene, "uniform sampler2D by_pass", fetch, (COMBINED, "p", "s"))


def test_what_is_left_out_is_found(scene):
    add_cases(scene, 1)
    checked = scene.check()
    named = sorted(each["message"].split("`")[1] for each in checked.errors)
    assert named == ["by_copy", "by_dispatch", "by_fill", "by_pass", "by_store"]
    for each in checked.errors:
        assert (each["kind"], each["locations"][0]["line"]) == ("uninitialized", LINE)
    assert "cuda" not in checked.stderr


def test_the_clean_twins_are_quiet(scene):
    add_cases(scene, 0)
    checked = scene.check()
    assert (checked.findings, checked.summary["launches_checked"]) == ([], 7)


def test_zeros_over_zeros_and_skipped_work_fill_too(scene):
    scene.add("buffer", name="sums", data=bytes(256))
    scene.add("image", name="w", format=RGBA8, size=[8, 8], usage=WRITABLE)
    image = "layout(rgba8) uniform image2D picture"
    dispatch(scene, image, "sums[n] = imageSize(picture).x", (STORAGE_IMAGE, "w"))
    scene.add("submit")
    dispatch(scene, image, f"imageStore(picture, {PIXEL}, vec4(0))", (STORAGE_IMAGE, "w"))
    scene.add("conditional", name="sums")
    scene.add("submit")
    dispatch(scene, image, f"sums[n] = imageLoad(picture, {PIXEL}).r + 1", (STORAGE_IMAGE, "w"))
    checked = scene.check()
    assert (checked.findings, checked.summary["launches_checked"]) == ([], 2)
