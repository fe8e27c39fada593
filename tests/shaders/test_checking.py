"""Each checker finds a planted bug at its line, and is quiet about its clean twin."""

import json
import struct
from pathlib import Path

import pytest
from scenes import COLOUR, RGBA8, STORAGE, STORAGE_IMAGE, WRITABLE, words

COMPUTE = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint few[4]; uint data[]; } b;
layout(binding = 1, rgba8) uniform image2D picture;
shared uint tile[64];
void main() {
  uint n = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
  %s
}
"""
FRAGMENT = """#version 450
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;
layout(binding = 0) buffer B { uint few[4]; uint data[]; } b;
layout(binding = 1, rgba8) uniform image2D picture;
void main() {
  ivec2 at = ivec2(gl_FragCoord);
  %s
}
"""
LINE = 8  # Of the body, in both.

# Where the two differ, the bug comes first: «bug|fix».
CASES = {
    "buffer": ("out-of-bounds", "b.data[g«+1|»] = 1;", "write at index 128 of `b.data`"),
    "member": ("out-of-bounds", "b.data[g] = b.few[n % «5|4»];", "index 4 of `b.few`"),
    "local": ("out-of-bounds", "int a[2] = {1, 2}; b.data[g] = a[int(n % 2)«-1|»];", "-1 of `a`"),
    "shared": ("out-of-bounds", "tile[n«+1|»] = 1;", "index 64 of `tile`"),
    "image": (
        "out-of-bounds",
        "imageStore(picture, ivec2(g % 16, g / 16 «+9|»), vec4(1));",
        "of the rows of `picture`",
    ),
    "unset": ("uninitialized", "uint x«|=0»; if (n > 3) x = 1; if (x > 0) b.data[g] = 1;", "`x`"),
    "unset result": ("uninitialized", "uint x«|=0»; if (n > 3) x = 1; b.data[g] = x + 1;", "`x`"),
    "unset shared": (
        "uninitialized",
        "if (n < «63|64») tile[n] = n; barrier(); b.data[g] = tile[63 - n] + 1;",
        "`tile`",
    ),
    "shared race": ("race", "tile[n] = n; «|barrier();» b.data[g] = tile[63 - n];", "`tile"),
    "storage race": ("race", "«b.few[0] += n|atomicAdd(b.few[0], n)»;", "`b`"),
    "barrier": ("barrier", "if («n|gl_WorkGroupID.x» < 1) barrier();", "barrier"),
    "nan": ("nan", "b.data[g] = floatBitsToUint(sqrt(float(n)«-1|»));", "NaN"),
    "pixel index": ("out-of-bounds", "colour = vec4(b.few[at.x / «3|4»]);", "`b.few`"),
    "pixel unset": (
        "uninitialized",
        "if (at.x > 3) colour = vec4(1);«| else discard;»",
        "`colour`",
    ),
    "pixel nan": ("nan", "colour = vec4(normalize(vec2(at - 3)«|+0.5»), dFdx(place));", "NaN"),
}


def twin(body, is_buggy):
    for part in body.split("«")[1:]:
        both = part.partition("»")[0]
        body = body.replace(f"«{both}»", both.split("|")[0 if is_buggy else 1])
    return body


def add_work(scene, name, body):
    scene.add("buffer", name="b", data=bytes(4 * (4 + 128)))
    scene.add("image", name="p", format=RGBA8, size=[16, 16], usage=WRITABLE, data=bytes(1024))
    bind = [(STORAGE, "b"), (STORAGE_IMAGE, "p")]
    if not name.startswith("pixel"):
        shader = scene.shader("bug.comp", text=COMPUTE % body)
        return scene.add("dispatch", shader=shader, groups=2, bind=bind)
    scene.add("image", name="c", format=RGBA8, size=[16, 16], usage=COLOUR)
    scene.add("pass", colours="c")
    fragment = scene.shader("bug.frag", text=FRAGMENT % body)
    scene.add("draw", vertex=scene.shader("cover.vert"), fragment=fragment, bind=bind)
    return scene.add("end")


@pytest.mark.parametrize("name", CASES)
def test_a_planted_bug_is_found(scene, name):
    kind, body, said = CASES[name]
    add_work(scene, name, twin(body, True))
    checked = scene.check("--nan")
    found = [each for each in checked.errors if each["kind"] == kind]
    assert checked.returncode == 1 and found and said in found[0]["message"]
    places = [at for at in found[0]["locations"] if Path(at["file"]).stem == "bug"]
    # An output that was never set is found where the shader ends.
    assert LINE + (name == "pixel unset") in {at["line"] for at in places}
    assert any(at.get("invocation", "").endswith(" 0 of frame 0") for at in places)
    assert "scene.cc" in checked.stderr
    assert "__syncthreads" not in checked.stderr and "cuda" not in checked.stderr


def test_the_clean_twins_are_quiet(scene):
    for name, (_, body, _) in CASES.items():
        add_work(scene, name, twin(body, False))
    checked = scene.check("--nan")
    assert (checked.returncode, checked.findings) == (0, [])
    assert checked.summary["launches_checked"] == len(CASES) + 3


def test_what_cannot_run_is_named_and_the_program_goes_on(scene):
    geometry = """#version 450
layout(triangles) in;
layout(points, max_vertices = 1) out;
void main() { gl_Position = gl_in[0].gl_Position; }"""
    scene.add("image", name="c", format=RGBA8, size=[4, 4], usage=COLOUR)
    scene.add("pass", colours="c")
    geometry = scene.shader("g.geom", text=geometry, detail="")
    scene.add("draw", vertex=scene.shader("cover.vert"), geometry=geometry)
    scene.add("end")
    scene.add("submit")
    add_work(scene, "", "b.data[g] = 7;")
    scene.add("conditional", name="b")
    checked = scene.check(printed=["b"])
    skipped = "\n".join(checked.summary["not_checked"])
    assert "draws with cover.vert, because geometry shaders are not supported" in skipped
    assert "bug.comp, because a command buffer has vkCmdEndConditionalRenderingEXT" in skipped
    assert checked.returncode == 0 and checked.stdout.split()[4:] == ["7"] * 128


def test_invalid_spirv_gets_the_validator_s_message(scene):
    """It lacks its capability, which lavapipe does not miss."""
    code = scene.shader("e.comp", text="#version 450\nvoid main() {}", detail="")
    scene.add("dispatch", shader=code.replace(words(2 << 16 | 17, 1), b"", 1))
    checked = scene.check()
    assert "its SPIR-V is invalid: " in checked.stderr and "capabilit" in checked.stderr
    assert checked.summary["launches_checked"] == 0


def test_a_fault_spoils_no_later_command(scene):
    """Past the array's end only we read zero, so only we follow the stray address."""
    text = """#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Far { uint word; };
layout(binding = 0) buffer B { uint first[1]; uint one; Far far; };
void main() { if (first[one] == 0) far.word = 1; }"""
    scene.add("buffer", name="f", data=words(1, 1) + struct.pack("<Q", 0x1000))
    scene.add(
        "dispatch", shader=scene.shader("f.comp", text=text, detail="-g"), bind=[(STORAGE, "f")]
    )
    add_work(scene, "", "b.data[g] = 7;")
    compared = scene.warpglass.run(
        *scene.command(), env={"WARPGLASS_VULKAN_COMPARE": "1"}, cwd=scene.folder
    )
    assert "dispatches of f.comp, because a shader did not run to its end" in compared.stderr
    assert "`b`'s buffer has 132 words the same" in compared.stderr and compared.returncode == 0


def test_the_profile_counts_each_line(scene):
    add_work(scene, "", "for (uint i = 0; i < n; ++i)\n b.data[g] += i;")
    done = scene.warpglass("prof", "--json", "p.json", *scene.command(), cwd=scene.folder)
    print(done.stderr)
    assert done.returncode == 0 and "bug.comp:9" in done.stderr
    (kernel,) = json.loads((scene.folder / "p.json").read_text())["kernels"]
    counts = kernel["counts"]
    assert counts["global_store_bytes"] == counts["global_load_bytes"] == 2 * 4 * sum(range(64))
    assert counts["branches"] == 2 * (32 + 64)


@pytest.mark.parametrize("stride", [1, 2])
def test_a_vector_is_one_request_and_a_texel_is_none(scene, stride):
    text = f"""#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B {{ vec4 v[]; }};
layout(binding = 1, rgba8) uniform image2D picture;
void main() {{ v[gl_GlobalInvocationID.x * {stride}] += imageLoad(picture, ivec2(0)); }}"""
    scene.add("buffer", name="b", data=bytes(16 * 2 * 1024))
    scene.add("image", name="p", format=RGBA8, size=[1, 1], usage=WRITABLE, data=bytes(4))
    bind = [(STORAGE, "b"), (STORAGE_IMAGE, "p")]
    scene.add("dispatch", shader=scene.shader("v.comp", text=text), groups=16, bind=bind)
    done = scene.warpglass("prof", "--json", "p.json", *scene.command(), cwd=scene.folder)
    print(done.stderr)
    (kernel,) = json.loads((scene.folder / "p.json").read_text())["kernels"]
    counts = kernel["counts"]
    assert counts["global_load_requests"] == counts["global_store_requests"] == 32
    assert counts["surface_requests"] == 32 and counts["global_load_sectors"] == 512 * stride
    assert ("sectors a request" in done.stderr) == (stride == 2)
