"""Compute shaders give what lavapipe gives: the same bits for integers."""

import random

import pytest
from scenes import (
    COMBINED,
    DYNAMIC_STORAGE,
    R32UI,
    RGBA8,
    SAMPLED,
    SAMPLER,
    STORAGE,
    STORAGE_IMAGE,
    TEXTURE,
    UNIFORM,
    WRITABLE,
    floats,
    words,
)

INVOCATIONS = 64
PRELUDE = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_quad : require
layout(local_size_x = 8, local_size_y = 4) in;
layout(binding = 0) buffer Given { uvec4 bits[64]; vec4 reals[64]; };
layout(binding = 1) buffer Results { uint results[]; };
struct Pair { ivec2 whole; float part; };
uint ignored, other;
int exponent;
float whole;
uint walk(uint from, inout uint steps) {
  for (;;) {
    switch (from % 4) {
      case 0: from /= 4; break;
      case 1: if (from == 1) return steps; from -= 1;
      case 2: from /= 2; continue;
      default: from += 1;
    }
    if (++steps > 9 || from == 0) break;
  }
  return from;
}
"""

INTEGERS = """
a + b * c - d; a / (b | 1); a % (b | 1); i / (j | 1); abs(i) % (abs(j) | 1); -i ^ ~j
a << (b & 31); a >> (b & 31); i >> (b & 31); min(a, b); max(i, j); clamp(i, -9, 1 << 30); sign(i)
bitCount(a); findLSB(a); findMSB(a >> 9); findMSB(i); bitfieldReverse(a)
bitfieldExtract(a, int(b & 15), 7); bitfieldExtract(i, 3, int(b & 15)); bitfieldInsert(a, b, 5, 9)
uaddCarry(a, b, other) + other; usubBorrow(a, b, other) + other
(umulExtended(a, b, other, ignored), other); (imulExtended(i, j, exponent, i), exponent)
uint(a < b) + 2 * uint(i <= j) + 4 * uint(a > c && i >= j); all(lessThan(v, v.yzwx)) ? 1 : 2
any(equal(v & 3, uvec4(0))) ? a : b; v[b & 3]; mix(v, v.wzyx, bvec4(true, a < b, false, c < d)).y
uint((uint64_t(a) * b + c) >> 29); uint(int64_t(i) * j / 77); unpack32(pack64(v.xy) >> 7).y
uint16_t(a) * uint16_t(b); int(int16_t(i) >> 3); int(int8_t(i) * int8_t(j)); uint8_t(a) / uint8_t(3)
pack32(unpack8(a).wzyx); pack32(unpack16(a).yx); uint(int8_t(i) < int8_t(j))
(other = 0, walk(a >> 20, other) + other); uint[](3, 1, 4, 1, 5)[a % 5]; results.length()
Pair(ivec2(i, j), x).whole[a & 1]; int(x * 100); uint(abs(y) * 100); int(floor(x * 8)); int(ceil(y))
packUnorm4x8(f); packSnorm4x8(f); packUnorm2x16(f.xy); packSnorm2x16(f.zw)
packHalf2x16(vec2(ivec2(f.xy * 64)) / 64); (frexp(x, exponent), exponent); uint(isnan(x))
uint(isinf(uintBitsToFloat(a & 0x80000001 | 0x7f800000)))
gl_LocalInvocationIndex + 100 * gl_WorkGroupID.y + 1000 * gl_NumWorkGroups.y
gl_SubgroupInvocationID + 100 * gl_SubgroupID + 10000 * gl_NumSubgroups + gl_SubgroupLtMask.x
subgroupAdd(a); subgroupInclusiveAdd(i); subgroupExclusiveMax(i); subgroupMin(a); subgroupXor(a)
subgroupBallot(a < b).x; subgroupBroadcastFirst(a); subgroupBroadcast(a, 2); uint(subgroupElect())
subgroupBallotExclusiveBitCount(subgroupBallot(i < 0)); uint(subgroupAny(a < b / 4))
uint(subgroupAll(a > b / 8)); uint(subgroupAllEqual(a & b & c & 1)); a < b ? subgroupAdd(c) : 7
subgroupShuffle(a, b % 4); subgroupShuffleXor(a, 3); subgroupQuadSwapVertical(a)
"""

FLOATS = """
x + y * z - w; x / y; mod(x * 9, 2.5); fma(x, y, z); -x; abs(x); sign(x); fract(x * 5); trunc(x * 5)
roundEven(x * 5); radians(x); degrees(x); sin(x * 3); cos(x * 3); tan(x); sinh(x); cosh(x); tanh(x)
asinh(x); acosh(abs(x) + 1.5); atanh(x / 2); exp(x); exp2(x); log(abs(x)); log2(abs(x))
pow(abs(x), y); sqrt(abs(x)); inversesqrt(abs(x)); min(x, y); max(x, y); clamp(x, -0.5, 0.25)
mix(x, y, z); step(x, y); smoothstep(-0.5, 0.5, x); ldexp(x, (j & 15) - 8); frexp(x, exponent)
modf(x * 9, whole) * 4 + whole; length(f); distance(f.xy, f.zw); dot(f, f.yzwx)
cross(f.xyz, f.wxy).y; normalize(f).z; faceforward(f.xy, f.zw, f.yx).x; reflect(f.xy, f.zw).y
refract(normalize(f.xy), normalize(f.zw), 0.7).x; (m * f).z; (f * m).y; (m * m)[2][1]
transpose(m)[1][3]; outerProduct(f.xy, f.yzw)[2][1]; determinant(m); inverse(m)[1][2]
inverse(mat3(m))[2][0]; inverse(mat2(m))[0][1]; (mat2x3(m) * mat3x2(m))[1][2]
unpackUnorm4x8(a).z; unpackSnorm4x8(a).y; unpackUnorm2x16(a).y; unpackSnorm2x16(a).x
unpackHalf2x16(a & 0x3fffbfff).y; float(a); float(i); float(sqrt(double(a)) / 3.0lf)
float(float16_t(int(x * 8)) * float16_t(0.25)); subgroupAdd(x); subgroupInclusiveMul(x)
"""


def listed(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split("; ")]


def evaluate(scene, expressions, wrap):
    """One dispatch for all, and then for each expression its results."""
    body = "".join(
        f"  i = int(a); results[{at} * {INVOCATIONS} + n] = {wrap}({each});\n"
        for at, each in enumerate(expressions)
    )
    text = f"""{PRELUDE}void main() {{
  uint n = gl_GlobalInvocationID.y * 8 + gl_GlobalInvocationID.x;
  uvec4 v = bits[n]; vec4 f = reals[n];
  uint a = v.x, b = v.y, c = v.z, d = v.w; int i, j = int(b);
  float x = f.x, y = f.y, z = f.z, w = f.w;
  mat4 m = mat4(f, f.yzwx, f.zwxy, f.wxzy) + mat4(5);
{body}}}"""
    rng = random.Random(1)
    given = words(*(rng.getrandbits(32) for _ in range(4 * INVOCATIONS)))
    given += floats(*(rng.uniform(-1.2, 1.2) for _ in range(4 * INVOCATIONS)))
    scene.add("buffer", name="given", data=given)
    scene.add("buffer", name="results", data=bytes(4 * INVOCATIONS * len(expressions)))
    shader = scene.shader("cases.comp", text=text, detail="")
    bind = [(STORAGE, "given"), (STORAGE, "results")]
    scene.add("dispatch", shader=shader, groups=[1, 2], bind=bind)
    (compared,), results = scene.compare("results")
    return compared, results


def test_integers_and_subgroups_are_exact(scene):
    expressions = listed(INTEGERS)
    compared, results = evaluate(scene, expressions, "uint")
    assert compared.same == INVOCATIONS * len(expressions) and len(set(results)) > 1000


def test_floats_are_close(scene):
    expressions = listed(FLOATS)
    compared, _ = evaluate(scene, expressions, "floatBitsToUint")
    assert compared.different == 0 and compared.same > compared.close


def test_inverse_trigonometry_undoes_the_plain(scene):
    """Lavapipe's own are too coarse to compare with. So an error is made a finding."""
    angle = "float(n) * 0.045 - 1.4"
    cases = ("asin(sin(@))", "acos(cos(@ + 1.5)) - 1.5", "atan(tan(@))")
    cases += ("atan(3 * sin(2 * (@)), 3 * cos(2 * (@))) / 2",)
    body = "".join(f"  if (abs({it} - (@)) > 1e-5) none[1] = 1;\n" for it in cases)
    text = f"""#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B {{ uint none[]; }};
void main() {{
  uint n = gl_LocalInvocationIndex;
{body.replace("@", angle)}}}"""
    scene.add("buffer", name="b", data=words(0))
    scene.add("dispatch", shader=scene.shader("a.comp", text=text), bind=[(STORAGE, "b")])
    checked = scene.check("--nan")
    assert (checked.findings, checked.summary["launches_checked"]) == ([], 1)


def test_shared_memory_atomics_constants_and_layouts(scene):
    text = """#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 0) const uint kSize = 1;
layout(binding = 0, row_major) uniform U { float scale[2]; mat2x3 by_rows; } u;
layout(binding = 1) buffer B { uint total, most, swapped, mask; uint sums[]; };
layout(push_constant) uniform P { uint first; };
shared uint tile[kSize * 2];
void main() {
  uint n = gl_LocalInvocationID.x;
  tile[n] = n + first;
  tile[n + kSize] = uint(u.scale[n % 2] * u.by_rows[n % 2][n % 3]);
  for (uint step = kSize; step > 0; step /= 2) {
    barrier();
    if (n < step) tile[n] += tile[n + step];
  }
  if (n == 0) sums[gl_WorkGroupID.x] = tile[0];
  atomicAdd(total, n);
  atomicMax(most, gl_GlobalInvocationID.x);
  atomicCompSwap(swapped, 0, 7);
  atomicOr(mask, 1 << n % 9);
}"""
    scene.add("buffer", name="u", data=floats(*range(1, 21)))
    scene.add("buffer", name="b", data=bytes(16 + 16 + 12))
    bind = [(UNIFORM, "u"), (DYNAMIC_STORAGE, "b")]
    shader = scene.shader("sum.comp", text=text)
    scene.add("dispatch", shader=shader, groups=3, constant=64, push=words(5), bind=bind)
    (compared,), printed = scene.compare("b")
    assert (compared.same, compared.close, compared.different) == (7, 0, 0)
    assert printed[4:8] == [3 * 2016, 191, 7, 511] and printed[8] > 2016


@pytest.mark.parametrize("secondary", [0, 1])
def test_resources_are_as_they_stand_when_the_command_runs(scene, secondary):
    """A fill and an earlier dispatch of the same buffer give the next its data and its size."""
    text = """#version 450
layout(binding = 0) buffer In { uint given[]; };
layout(binding = 1) buffer Out { uint made[]; };
void main() { made[gl_WorkGroupID.x] = given[gl_WorkGroupID.x] + gl_NumWorkGroups.y; }"""
    shader = scene.shader("next.comp", text=text)
    scene.add("buffer", name="a", data=words(9, 9, 9))
    scene.add("buffer", name="b", data=words(9, 9, 9))
    scene.add("fill", name="a", value=0)
    in_place = [(STORAGE, "a"), (STORAGE, "a")]
    scene.add("dispatch", shader=shader, groups=3, bind=in_place, secondary=secondary)
    onward = [(STORAGE, "a"), (STORAGE, "b")]
    scene.add("dispatch", shader=shader, indirect="a", bind=onward, pushed=1 - secondary)
    scene.add("submit", times=2)
    compared, printed = scene.compare("b")
    assert [each.same for each in compared] == [3] * 4 and printed == [2, 9, 9]


def test_buffer_addresses(scene):
    text = """#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 4) in;
layout(buffer_reference) buffer Numbers { uint count; uint at[]; };
layout(push_constant) uniform P { Numbers from, to; };
void main() { to.at[gl_LocalInvocationIndex] = from.at[3 - gl_LocalInvocationIndex] * from.count; }
"""
    scene.add("buffer", name="a", data=words(10, 1, 2, 3, 4))
    scene.add("buffer", name="b", data=bytes(20))
    scene.add("dispatch", shader=scene.shader("p.comp", text=text, detail="-g"), address=["a", "b"])
    compared, printed = scene.compare("b")
    assert [each.same for each in compared] == [5, 5] and printed == [0, 40, 30, 20, 10]


def test_spirv_1_6_with_an_array_of_descriptors(scene):
    text = """#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer B { uint at[4]; } all[3];
void main() { all[2].at[gl_WorkGroupID.x * 2 + gl_LocalInvocationID.x] = all[gl_WorkGroupID.x].at[1]; }
"""
    for at, name in enumerate("abc"):
        scene.add("buffer", name=name, data=words(0, 5 + at, 0, 0))
    shader = scene.shader("a.comp", "--target-env", "vulkan1.3", text=text)
    assert shader[4:8] == words(0x10600)
    bind = [(STORAGE, name) for name in "abc"]
    scene.add("dispatch", shader=shader, groups=2, constant=2, bind=bind, array=3)
    compared, printed = scene.compare("c")
    assert [each.same for each in compared] == [4] * 3 and printed == [5, 5, 6, 6]


def assert_samples(scene, declarations, cases, **binding):
    """Each case is a sample and its red. A wrong one becomes a finding, whatever the driver gets."""
    body = "".join(f"  if (abs({it}.r - {red}) > 0.01) one[one[0]] = 0;\n" for it, red in cases)
    text = f"""#version 450
{declarations}
buffer B {{ uint one[]; }};
void main() {{
{body}}}"""
    scene.add("buffer", name="b", data=words(1))
    binding["bind"].append((STORAGE, "b"))
    scene.add("dispatch", shader=scene.shader("s.comp", text=text), **binding)
    checked = scene.check()
    assert (checked.findings, checked.summary["launches_checked"]) == ([], 1)


def test_an_array_of_samplers_is_indexed(scene):
    """Lavapipe 22 lacks this feature, and always takes the first."""
    scene.add("image", name="t", format=RGBA8, size=[2, 1], usage=TEXTURE, data=words(0, 255))
    scene.add("sampler", name="nearest")
    scene.add("sampler", name="linear", linear=1)
    declarations = """layout(binding = 0) uniform sampler s[2];
layout(binding = 1) uniform texture2D t;
layout(binding = 2)"""
    sample = "textureLod(sampler2D(t, s[one[0] - %d]), vec2(0.625, 0.5), 0)"
    bind = [(SAMPLER, "nearest"), (SAMPLER, "linear"), (SAMPLED, "t")]
    assert_samples(scene, declarations, [(sample % 1, 1), (sample % 0, 0.75)], bind=bind, array=2)


def test_an_anisotropic_sample_is_sharp_across_and_blurred_along(scene):
    """The first level has upright stripes, and the others are red."""
    levels = [words(0, 255) * 32, *(words(255) * side**2 for side in (4, 2, 1))]
    scene.add("image", name="t", format=RGBA8, size=[8, 8], usage=TEXTURE, data=levels)
    scene.add("sampler", name="s", linear=1, anisotropy=4)
    sample = "textureGrad(t, vec2(0.5 / 8), vec2(%d, 0) / 8, vec2(0, %d) / 8)"
    # Four probes along x lie 0.4 and 1.2 texels to each side of a black one's centre.
    cases = [(sample % (1, 4), 0), (sample % (4, 1), 0.6), (sample % (1, 8), 1)]
    declarations = "layout(binding = 0) uniform sampler2D t;\nlayout(binding = 1)"
    assert_samples(scene, declarations, cases, bind=[(COMBINED, "t", "s")])


def test_storage_images(scene):
    text = """#version 450
layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0, rgba8) uniform image2D picture;
layout(binding = 1, r32ui) uniform uimage2D counts;
void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID);
  vec4 texel = imageLoad(picture, at);
  imageStore(picture, at, texel.bgra);
  imageAtomicAdd(counts, at / 2 % imageSize(counts), uint(texel.r * 255 + 0.5));
}"""
    scene.add("image", name="p", format=RGBA8, size=[8, 8], usage=WRITABLE, data=bytes(range(256)))
    scene.add("image", name="c", format=R32UI, size=[2, 2], usage=WRITABLE, data=bytes(16))
    bind = [(STORAGE_IMAGE, "p"), (STORAGE_IMAGE, "c")]
    scene.add("dispatch", shader=scene.shader("i.comp", text=text), groups=[2, 2], bind=bind)
    compared, _ = scene.compare()
    assert [each.same for each in compared] == [64, 4]


def test_the_comparison_sees_a_difference(scene):
    """Past an array's end we read zero, and lavapipe reads what lies there."""
    text = """#version 450
layout(binding = 0) buffer B { uint first[1]; uint second; uint copy; };
void main() { copy = first[second]; }"""
    scene.add("buffer", name="b", data=words(5, 1, 0))
    scene.add("dispatch", shader=scene.shader("d.comp", text=text), bind=[(STORAGE, "b")])
    (compared,), printed = scene.compare("b")
    assert (compared.same, compared.different, printed) == (2, 1, [5, 1, 1])
