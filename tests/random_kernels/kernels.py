"""Seeded random kernels in PTX, each of which has exactly one right result.

A kernel depends on its number alone, whichever module it is put in.
"""

import math
import random
from dataclasses import dataclass

import accesses
import control
from body import VARIABLES, Body, Region

BLOCKS = [(32, 1, 1), (64, 1, 1), (128, 1, 1), (256, 1, 1), (320, 1, 1), (16, 16, 1), (32, 4, 1)]
BLOCKS += [(8, 4, 2), (1, 1, 1), (7, 1, 1), (45, 1, 1), (100, 1, 1), (5, 7, 3), (48, 2, 1)]

PLACES = """
.reg .b32 %x, %y, %z, %lane, %rank, %block, %thread, %threads, %first, %second, %digest, %lanes;
.reg .b64 %input, %output, %counters;
ld.param.u64 %input, [input]; cvta.to.global.u64 %input, %input;
ld.param.u64 %output, [output]; cvta.to.global.u64 %output, %output;
ld.param.u64 %counters, [counters]; cvta.to.global.u64 %counters, %counters;
ld.param.u32 %first, [first]; ld.param.u32 %second, [second];
mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %z, %tid.z;
mov.u32 %lane, %laneid; mov.u32 %block, %ctaid.x; mov.u32 %digest, 1;"""


@dataclass(frozen=True)
class Kernel:
    name: str
    text: str
    blocks: int
    block: tuple[int, int, int]
    scalars: tuple[int, int]

    @property
    def threads(self) -> int:
        return self.blocks * math.prod(self.block)


def find_place(b: Body) -> None:
    """Sets the thread's rank in its block and in the grid, and the lanes that its warp has."""
    width, height, blocks = (
        b.value("r", "mov.u32", n) for n in ("%ntid.x", "%ntid.y", "%nctaid.x")
    )
    row = b.value("r", "mad.lo.s32", "%z", height, "%y")
    b.emit(f"mad.lo.s32 %rank, {row}, {width}, %x;")
    b.emit(f"mad.lo.s32 %thread, %block, {b.threads}, %rank;")
    b.emit(f"mul.lo.s32 %threads, {blocks}, {b.threads};")
    in_whole_warp = b.value("p", "setp.lt.u32", "%rank", b.threads // 32 * 32)
    b.emit(f"selp.b32 %lanes, -1, {(1 << b.threads % 32) - 1}, {in_whole_warp};")


def initialise_variables(b: Body) -> None:
    for n in range(VARIABLES["r"][1]):
        address = accesses.element(b, "%input", b.value("r", "add.u32", "%thread", 37 * n), 4)
        loaded = b.value("r", "ld.global.u32", f"[{address}]")
        b.emit(
            f"mov.b32 %r{n}, {loaded if b.chance(0.5) else b.rng.choice([b.uniform, b.linear])()};"
        )
    for kind, name in (("h", "cvt.u16.u32"), ("d", "cvt.s64.s32")):
        for n in range(VARIABLES[kind][1]):
            b.emit(f"{name} %{kind}{n}, {b.word()};")
    for kind, name in (("f", "cvt.rn.f32.s32"), ("g", "cvt.rn.f64.s32")):
        for n in range(VARIABLES[kind][1]):
            b.emit(f"{name} %{kind}{n}, {b.value('r', 'shr.s32', b.word(), b.pick('0|16|26'))};")
    for n in range(VARIABLES["p"][1]):
        b.emit(f"setp.lt.s32 %p{n}, {b.word()}, {b.word()};")


def statements(b: Body) -> None:
    find_place(b)
    initialise_variables(b)
    accesses.initialise(b)
    control.sequence(b, Region(True, "%lanes"), b.rng.randint(4, 24))
    b.emit("bar.sync 0;")
    accesses.read_tally(b)
    b.emit("bar.sync 0;")

    # From here on a thread may leave at any time.
    finish = b.label()
    control.sequence(b, Region(False, None, escapes=(finish,)), b.rng.randint(0, 6))
    for kind, (_, count) in VARIABLES.items():
        for n in range(count):
            b.digest(kind, f"%{kind}{n}")
    b.emit(f"{finish}:")
    b.emit(f"st.global.u32 [{accesses.element(b, '%output', '%thread', 4)}], %digest;", "ret;")


def kernel(number: int) -> Kernel:
    rng = random.Random(number)
    block = rng.choice(BLOCKS)
    b = Body(rng, math.prod(block))
    statements(b)
    name = f"random_{number}"
    lines = [
        f".visible .entry {name}(.param .u64 input, .param .u64 output, .param .u64 counters,",
        f"  .param .u32 first, .param .u32 second) .maxntid {b.threads} {{",
        f".shared .align 4 .b32 tile[{b.slots}];",
        f".shared .align 4 .b32 own[{b.slots}];",
        f".shared .align 4 .b32 tally[{accesses.TALLIES * len(accesses.COMMUTATIVE)}];",
        f".local .align 4 .b32 frame[{accesses.LOCAL_WORDS}];",
        *(
            f".reg .{type_name} %{kind}<{count}>, %t{kind}<{b.temporaries[kind] + 1}>;"
            for kind, (type_name, count) in VARIABLES.items()
        ),
        PLACES,
        *b.lines,
        "}\n",
    ]
    return Kernel(name, "\n".join(lines), rng.randint(1, 3), block, (b.constant(), b.constant()))


def module(kernels: list[Kernel]) -> str:
    table = ", ".join(str(n * 2246822519 % 2**32) for n in range(accesses.TABLE_WORDS))
    head = ".version 8.0\n.target sm_80\n.address_size 64\n"
    head += f".const .align 4 .b32 table[{accesses.TABLE_WORDS}] = {{{table}}};\n"
    return head + control.FUNCTION + "".join(each.text for each in kernels)
