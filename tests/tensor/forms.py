"""Every form of the matrix and fp8 instructions, each as a kernel that runs it once."""

import random
from dataclasses import dataclass, field
from itertools import product

from values import BITS, STYLES, filled

LAYOUTS = ("row", "col")
FP8 = ("e4m3", "e5m2")


@dataclass
class Form:
    """In `text`, $a stands for the registers of operand a, and $d for those of the result.

    Shared memory starts with `memory`, at the address in `base`. A form with no result gives that
    memory back instead.
    """

    name: str
    text: str
    operands: dict = field(default_factory=dict)  # By role: its kind, and how many registers.
    results: int = 0
    memory: tuple = ()  # Of (role, kind, bytes).
    threads: int = 32
    register_bytes: int = 4
    trials: int = len(STYLES)

    @property
    def memory_bytes(self):
        return sum(size for _, _, size in self.memory)

    @property
    def row_bytes(self):
        return self.threads * self.register_bytes

    @property
    def output_bytes(self):
        return self.results * self.row_bytes or self.memory_bytes

    def inputs(self, trial):
        """The memory, then a row of all threads' values for each register."""
        source = random.Random(f"{self.name} {trial}")
        parts = [*self.memory]
        parts += [(role, kind, n * self.row_bytes) for role, (kind, n) in self.operands.items()]
        style = STYLES[trial % len(STYLES)]
        return b"".join(filled(source, kind, role, style, size) for role, kind, size in parts)

    def kernel(self):
        """Each block runs one trial."""
        word, text = f"b{self.register_bytes * 8}", self.text
        place, loads = self.memory_bytes, []
        for role, (_, count) in self.operands.items():
            for i in range(count):
                loads.append(f"ld.global.{word} {role}{i}, [mine + {place}];")
                place += self.row_bytes
        counts = {role: count for role, (_, count) in self.operands.items()} | {"d": self.results}
        for role, count in counts.items():
            text = text.replace(
                f"${role}", "{" + ",".join(f"{role}{i}" for i in range(count)) + "}"
            )
        stores = [
            f"st.global.{word} [mine + {i * self.row_bytes}], d{i};" for i in range(self.results)
        ]
        return KERNEL.format(
            word=word,
            input_bytes=place,
            fill=self.copy("in", "memory", "ld.global.b32 t, [x]; st.shared.b32 [u], t;"),
            loads="\n".join(loads),
            text=text,
            stores="\n".join(stores)
            or self.copy("out", "done", "ld.shared.b32 t, [u]; st.global.b32 [x], t;"),
            form=self,
        )

    def copy(self, buffer, label, move):
        if not self.memory:
            return ""
        return f"""bar.sync 0; shl.b32 v, rank, 2;
            {label}_loop: add.u32 u, base, v; cvt.u64.u32 x, v; add.u64 x, x, {buffer}; {move}
            add.u32 v, v, {self.threads * 4}; setp.lt.u32 p, v, {self.memory_bytes};
            @p bra {label}_loop; fence.proxy.async; bar.sync 0;"""


KERNEL = """.version 8.7
.target sm_90a
.address_size 64
.extern .shared .align 1024 .b8 tile[];
.visible .entry form(.param .u64 inputs, .param .u64 outputs) {{
.reg .{word} a<8>, b<8>, c<128>, d<128>, e<1>;
.reg .b32 rank, base, t, u, v;
.reg .b16 h, g;
.reg .b64 in, out, mine, x, y;
.reg .pred p;
ld.param.u64 in, [inputs]; ld.param.u64 out, [outputs];
mov.u32 rank, %tid.x; mov.u32 t, %ctaid.x; mov.u32 base, tile;
mad.wide.u32 in, t, {input_bytes}, in; mad.wide.u32 out, t, {form.output_bytes}, out;
{fill}
mad.wide.u32 mine, rank, {form.register_bytes}, in;
{loads}
{text}
mad.wide.u32 mine, rank, {form.register_bytes}, out;
{stores}
ret;
}}
"""


def registers(elements, kind):
    return elements * BITS[kind] // (32 * max(32, BITS[kind]))


def products(name, shape, d, a, b, c, tail="", sparse=False, copies=1):
    m, n, k = shape
    operands = {
        "a": (a, registers(m * k * copies // (2 if sparse else 1), a)),
        "b": (b, registers(k * n * copies, b)),
        "c": (c, registers(m * n * copies, c)),
    }
    if sparse:
        operands["e"] = ("single" if a == "tf32" else "pairs", 1)
    text = f"{name} $d, $a, $b, $c{tail};"
    results = registers(m * n * copies, d)
    return Form(name + tail, text, operands, results, register_bytes=8 if a == "f64" else 4)


def spelled(shape):
    return "m{}n{}k{}".format(*shape)


def mma_forms():
    def mma(shape, d, a, b, c, option="", end="", layouts="row.col", **more):
        name = f"mma.sync.aligned.{spelled(shape)}.{layouts}{option}.{d}.{a}.{b}.{c}{end}"
        return products(name, shape, d, a, b, c, **more)

    sums = (("f16", "f16"), ("f32", "f16"), ("f32", "f32"))
    for a_layout, b_layout, (d, c) in product(LAYOUTS, LAYOUTS, sums):
        yield mma((8, 8, 4), d, "f16", "f16", c, layouts=f"{a_layout}.{b_layout}", copies=4)
    for k, (a, d) in product((8, 16), (("f16", "f16"), ("f16", "f32"), ("bf16", "f32"))):
        yield mma((16, 8, k), d, a, a, d)
    for k in (4, 8):
        yield mma((16, 8, k), "f32", "tf32", "tf32", "f32")
    for k, a, b, d in product((16, 32), FP8, FP8, ("f16", "f32")):
        yield mma((16, 8, k), d, a, b, d)
    doubles = ((8, 8, 4), (16, 8, 4), (16, 8, 8), (16, 8, 16))
    for shape, rounding in product(doubles, ("", ".rz", ".rm", ".rp")):
        yield mma(shape, "f64", "f64", "f64", "f64", end=rounding)
    for bits, (m, k), signs, option in product(
        (8, 4), ((8, 128), (16, 128), (16, 256)), ("ss", "su", "us", "uu"), ("", ".satfinite")
    ):
        a, b = (f"{sign}{bits}" for sign in signs)
        yield mma((m, 8, k // bits), "s32", a, b, "s32", option)
    for (m, k), combine in product(((8, 128), (16, 128), (16, 256)), ("and", "xor")):
        yield mma((m, 8, k), "s32", "b1", "b1", "s32", end=f".{combine}.popc")


def sparse_forms():
    types = [("f16", "f16", "f16"), ("f32", "f16", "f16"), ("f32", "bf16", "bf16")]
    types += [("f32", "tf32", "tf32"), ("s32", "s8", "u8"), ("s32", "u4", "s4")]
    types += [("f32", a, b) for a, b in product(FP8, FP8)]
    for (d, a, b), bits in product(types, (256, 512)):
        if a in FP8 and bits == 256:
            continue
        shape = (16, 8, bits // BITS[a])
        for selector in range((1024 if BITS[a] >= 16 else 512) // bits):
            for option in ("", ".satfinite") if d == "s32" else ("",):
                variant = "sp" if selector % 2 else "sp::ordered_metadata"
                name = (
                    f"mma.{variant}.sync.aligned.{spelled(shape)}.row.col{option}.{d}.{a}.{b}.{d}"
                )
                yield products(name, shape, d, a, b, d, f", e0, {selector}", sparse=True)


WMMA_SHAPES = ((16, 16, 16), (8, 32, 16), (32, 8, 16))
WMMA = [(shape, a, "s32") for shape, a in product(WMMA_SHAPES, ("s8", "u8"))]
WMMA += [(shape, "f16", c) for shape, c in product(WMMA_SHAPES, ("f16", "f32"))]
WMMA += [(shape, "bf16", "f32") for shape in WMMA_SHAPES]
WMMA += [((16, 16, 8), "tf32", "f32"), ((8, 8, 4), "f64", "f64"), ((8, 8, 128), "b1", "s32")]
WMMA += [((8, 8, 32), "s4", "s32"), ((8, 8, 32), "u4", "s32")]


def wmma_transfers(shape, role, kind):
    m, n, k = shape
    rows, columns = {"a": (m, k), "b": (k, n), "c": (m, n)}[role]
    count = 8 if kind == "f16" and role != "c" else registers(rows * columns, kind)
    size = {"register_bytes": 8 if kind == "f64" else 4, "trials": 3}
    for layout, padded in product(LAYOUTS, (False, True)):
        if BITS[kind] < 8 and layout != ("row" if role == "a" else "col"):
            continue
        lines, length = (rows, columns) if layout == "row" else (columns, rows)
        stride = 256 // BITS[kind] + max(length, 256 // BITS[kind]) if padded else length
        memory = ((role, "b32", lines * stride * BITS[kind] // 8),)
        form = f"sync.aligned.{layout}.{spelled(shape)}{'' if padded else '.shared'}.{kind}"
        before = "cvta.shared.u64 x, tile; " if padded else ""
        address, after = ("[x]", f", {stride}") if padded else ("[base]", "")
        name = f"wmma.load.{role}.{form}"
        yield Form(name, f"{before}{name} $d, {address}{after};", {}, count, memory, **size)
        if role == "c":
            name = f"wmma.store.d.{form}"
            text = f"{before}{name} {address}, $c{after};"
            yield Form(name, text, {"c": ("b32", count)}, 0, memory, **size)


def wmma_forms():
    matrices = [(shape, role, c if role == "c" else a) for shape, a, c in WMMA for role in "abc"]
    for matrix in dict.fromkeys(matrices):
        yield from wmma_transfers(*matrix)
    for (shape, a, c), a_layout, b_layout in product(WMMA, LAYOUTS, LAYOUTS):
        usual = (a_layout, b_layout) == ("row", "col")
        if BITS[a] < 8 and not usual:
            continue
        options = {"b1": (".xor.popc", ".and.popc"), "f64": ("", ".rm")}.get(a, ("",))
        if c == "s32" and a != "b1" and usual:
            options = ("", ".satfinite")
        for d, option in product(("f16", "f32") if a == "f16" and usual else (c,), options):
            types = f"{d}.{c}" if a == "f16" else f"{d}.{a}.{a}.{c}"
            form = f"sync.aligned.{a_layout}.{b_layout}.{spelled(shape)}"
            name = f"wmma.mma{option}.{form}.{types}" if a == "b1" else f"wmma.mma.{form}.{types}"
            made = products(name if a == "b1" else name + option, shape, d, a, a, c)
            if a == "f16":
                made.operands |= {"a": (a, 8), "b": (a, 8)}
            made.trials = made.trials if usual else 2
            yield made


def move_forms():
    # Rows lie in a scrambled order, 48 bytes apart.
    rows = "mul.lo.u32 u, rank, 13; and.b32 u, u, 31; mad.lo.u32 u, u, 48, base;"
    generic = rows + "cvt.u64.u32 x, u; cvta.shared.u64 x, x;"
    memory = (("a", "b16", 2048),)
    for count, trans, space in product((1, 2, 4), ("", ".trans"), ("", ".shared")):
        form = f"matrix.sync.aligned.m8n8.x{count}{trans}{space}.b16"
        before, address = (rows, "[u + 32]") if space else (generic, "[x]")
        yield Form(f"ld{form}", f"{before} ld{form} $d, {address};", {}, count, memory, trials=2)
        text = f"{before} st{form} {address}, $a;"
        yield Form(f"st{form}", text, {"a": ("b16", count)}, 0, memory, trials=2)
    name = "movmatrix.sync.aligned.m8n8.trans.b16"
    yield Form(name, f"{name} d0, a0;", {"a": ("b16", 1)}, 1, trials=2)


def conversion_forms():
    for kind, relu in product(FP8, ("", ".relu")):
        name = f"cvt.rn.satfinite{relu}.{kind}x2.f32"
        text = f"{name} h, a0, c0; cvt.u32.u16 d0, h;"
        yield Form(name, text, {"a": ("f32", 1), "c": ("f32", 1)}, 1, threads=128)
        # Singles with the range and the ties of halves.
        widen = "mov.b32 {h, g}, a0; cvt.f32.f16 t, h; cvt.f32.f16 u, g;"
        text = f"{widen} {name} h, t, u; cvt.u32.u16 d0, h;"
        yield Form(name + " of halves", text, {"a": ("f16", 1)}, 1, threads=128)
        name = f"cvt.rn.satfinite{relu}.{kind}x2.f16x2"
        every = "mov.u32 t, %ctaid.x; mad.lo.u32 t, t, 1024, rank; mul.lo.u32 t, t, 0x80001;"
        text = f"{every} mul.lo.u32 t, t, 8; {name} h, t; {name} g, a0; mov.b32 d0, {{h, g}};"
        yield Form(name, text, {"a": ("f16", 1)}, 1, threads=1024, trials=8)
        name = f"cvt.rn{relu}.f16x2.{kind}x2"
        text = f"mad.lo.u32 t, rank, 0x301, 0x700; cvt.u16.u32 h, t; {name} d0, h;"
        yield Form(name, text, {}, 1, threads=256, trials=1)


@dataclass
class Tile:
    """A matrix in shared memory, as its descriptor gives it."""

    swizzle: int = 0
    transposed: int = 0
    start: int = 0
    base_offset: int = 0
    leading: int = 128
    stride: int = 512

    def descriptor(self, register, origin):
        mode = (0, 128, 64, 32).index(self.swizzle)
        bits = mode << 62 | self.base_offset << 49 | self.stride << 28 | self.leading << 12
        return f"""add.u32 t, base, {origin + self.start}; and.b32 t, t, 0x3ffff; shr.u32 t, t, 4;
            cvt.u64.u32 {register}, t; or.b64 {register}, {register}, {bits:#x};"""

    def __str__(self):
        return "/".join(str(value) for value in vars(self).values())


def wgmma(n, d, a, b, a_tile=None, b_tile=None, **options):
    """Options: `keep` (scale-d), `signs`, `selector` (for a sparse A), `end` and `trials`."""
    keep, signs, selector = (
        options.get("keep", 1),
        options.get("signs", "1, 1"),
        options.get("selector"),
    )
    sparse = selector is not None
    sizes = (16384, 16384) if a_tile or b_tile else (0, 512 * n // 8)
    b_tile = b_tile or Tile()
    count = registers(16 * n, d)
    operands = {"c": (d, count)} | ({} if a_tile else {"a": (a, 4)})
    tail = "p" if keep == "p" else str(keep)
    if sparse:
        operands["e"] = ("single" if a == "tf32" else "pairs", 1)
        tail = f"e0, {selector}, {tail}"
    if d != "s32":
        tail += f", {signs}"
    if BITS[a] == 16:
        tail += "".join(f", {tile.transposed}" for tile in (a_tile, b_tile) if tile)
    shape = spelled((64, n, (512 if sparse else 256) // BITS[a]))
    name = f"wgmma.mma_async{'.sp' if sparse else ''}.sync.aligned.{shape}.{d}.{a}.{b}"
    name += options.get("end", "")
    moves = "".join(f"mov.b32 d{i}, c{i};" for i in range(count))
    text = f"""{a_tile.descriptor("x", 0) if a_tile else ""} {b_tile.descriptor("y", sizes[0])}
        mov.u32 t, %ctaid.x; and.b32 t, t, 1; setp.ne.u32 p, t, 0; {moves}
        wgmma.fence.sync.aligned; {name} $d, {"x" if a_tile else "$a"}, y, {tail};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"""
    memory = (("a", a, sizes[0]), ("b", b, sizes[1]))
    trials = options.get("trials", 1 if sizes[0] else len(STYLES))
    return Form(f"{name} {a_tile} {b_tile} {tail}", text, operands, count, memory, 128, 4, trials)


def wgmma_forms():
    types = [("f16", "f16", "f16"), ("f32", "f16", "f16"), ("f32", "bf16", "bf16")]
    types += [("f32", "tf32", "tf32"), *product(("f16", "f32"), FP8, FP8)]
    types += [("s32", a, b) for a, b in product(("s8", "u8"), repeat=2)]
    for d, a, b in types:
        yield wgmma(8, d, a, b)
        for selector in range(2 if BITS[a] >= 16 else 1):
            yield wgmma(8, d, a, b, selector=selector)
        yield wgmma(24, d, a, b, Tile(), Tile(), keep="p", signs="-1, 1", trials=2)
    yield wgmma(8, "f32", "f16", "f16", keep=0, signs="1, -1")
    yield wgmma(16, "s32", "s8", "u8", end=".satfinite")
    yield wgmma(16, "s32", "b1", "b1", end=".and.popc", trials=2)
    yield wgmma(16, "s32", "b1", "b1", Tile(), end=".and.popc")
    yield wgmma(256, "f32", "bf16", "bf16", trials=1)
    for swizzle, transposed in product((0, 32, 64, 128), (0, 1)):
        leading, stride = (3072, 1024) if transposed and swizzle else (128, 1024)
        if transposed and swizzle == 32:
            leading, stride = 1536, 256
        for start, base_offset in ((0, 0), (32, 0), (384, 0), (384, 3), (640, 5), (0, 1)):
            tile = Tile(swizzle, transposed, start, base_offset, leading, stride)
            yield wgmma(72 if start + base_offset == 0 else 8, "f16", "f16", "f16", tile, tile)
        tile = Tile(swizzle, transposed, 0, 0, leading, stride)
        yield wgmma(16, "f32", "f16", "f16", tile, tile, selector=0)
        if not transposed:
            yield wgmma(16, "f32", "tf32", "tf32", tile, tile)
            yield wgmma(16, "s32", "s8", "s8", tile, tile, selector=0)


FAMILIES = {
    "mma": mma_forms,
    "sparse": sparse_forms,
    "wmma": wmma_forms,
    "moves": move_forms,
    "conversions": conversion_forms,
    "wgmma": wgmma_forms,
}
