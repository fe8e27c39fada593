"""Statements that compute in registers. Each has one result by PTX's rules.

Every float instruction names its rounding, so that none may be fused or approximated.
"""

from body import Body, Region

SIZES = {"h": "16", "r": "32", "d": "64", "f": "32", "g": "64"}
ROUNDINGS = "rn|rn|rn|rn|rz|rm|rp"


def integer_kind(b: Body) -> str:
    return b.pick("r|r|r|r|d|h")


def operand(b: Body, kind: str) -> object:
    if b.chance(0.25):
        return b.constant() & 0xFFFF if kind == "h" else b.constant()
    return b.word() if kind == "r" else b.variable(kind)


def integer(b: Body, _: Region) -> None:
    kind = integer_kind(b)
    signed = b.pick("s|u") + SIZES[kind]
    name, sources = b.rng.choice(
        [
            (f"{b.pick('add|sub|mul.lo|mul.hi|min|max')}.{signed}", 2),
            (f"{b.pick('add|sub|mul.lo')}.{signed}", 2),
            (f"{b.pick('and|or|xor')}.b{SIZES[kind]}", 2),
            (f"{b.pick('mad.lo|mad.lo|mad.hi')}.{signed}", 3),
            (f"{b.pick('neg.s|abs.s|not.b')}{SIZES[kind]}", 1),
        ]
    )
    b.assign(kind, name, b.variable(kind), *(operand(b, kind) for _ in range(sources - 1)))


def division(b: Body, _: Region) -> None:
    kind = b.pick("r|r|d")
    size = SIZES[kind]
    divisor = b.pick("2|3|7|10|32|1000")
    if b.chance(0.6):
        part = b.value(kind, f"and.b{size}", b.variable(kind), b.pick("15|65535|2147483647"))
        divisor = b.value(kind, f"add.u{size}", part, 2)
    b.assign(kind, f"{b.pick('div|rem')}.{b.pick('s|u')}{size}", b.variable(kind), divisor)


def shift(b: Body, _: Region) -> None:
    kind = integer_kind(b)
    count = b.below(128) if b.chance(0.4) else b.rng.randrange(int(SIZES[kind]))
    b.assign(kind, b.pick("shl.b|shr.u|shr.s") + SIZES[kind], b.variable(kind), count)


def bit_field(b: Body, _: Region) -> None:
    choice = b.rng.randrange(6)
    if choice == 0:
        b.assign("r", b.pick("popc.b32|clz.b32|brev.b32|bfind.u32|bfind.s32"), b.word())
    elif choice == 1:
        b.assign("r", b.pick("bfe.u32|bfe.s32"), b.word(), b.below(32), b.below(32))
    elif choice == 2:
        b.assign("r", "bfi.b32", b.word(), b.word(), b.below(32), b.below(32))
    elif choice == 3:
        b.assign("r", "lop3.b32", b.word(), b.word(), b.word(), b.rng.randrange(256))
    elif choice == 4:
        b.assign("r", "prmt.b32", b.word(), b.word(), b.below(1 << 16))
    else:
        name = f"shf.{b.pick('l|r')}.{b.pick('wrap|clamp')}.b32"
        b.assign("r", name, b.word(), b.word(), b.below(64))


def widening(b: Body, _: Region) -> None:
    sign = b.pick("s|u")
    if b.chance(0.5):
        b.assign("d", f"mul.wide.{sign}32", b.word(), operand(b, "r"))
    else:
        b.assign("d", f"mad.wide.{sign}32", b.word(), operand(b, "r"), b.variable("d"))


def carry(b: Body, _: Region) -> None:
    name, sources = b.pick("add|sub"), [b.word() for _ in range(4)]
    low = b.value("r", f"{name}.cc.u32", *sources[:2])
    b.assign("r", "xor.b32", low, b.value("r", f"{name}c.u32", *sources[2:]))


def fresh_shape(b: Body, _: Region) -> None:
    """Keeps uniform and linear values in play, which an engine may take short cuts for."""
    b.assign("r", "mov.b32", b.rng.choice([b.uniform, b.linear, b.linear, b.constant])())


def floating(b: Body, _: Region) -> None:
    kind = b.pick("f|f|g")
    rounding = b.pick(ROUNDINGS) + (".ftz" if kind == "f" and b.chance(0.1) else "")
    name, sources = b.rng.choice(
        [
            (f"{b.pick('add|sub|mul')}.{rounding}", 2),
            (f"{b.pick('add|sub|mul|div')}.{rounding}", 2),
            (f"fma.{rounding}", 3),
            (f"{b.pick('sqrt|rcp')}.rn", 1),
            (b.pick("neg|abs"), 1),
            (b.pick("min|max"), 2),
        ]
    )
    b.assign(kind, f"{name}.f{SIZES[kind]}", *(b.variable(kind) for _ in range(sources)))


def conversion(b: Body, _: Region) -> None:
    whole, real = b.pick("r|r|d"), b.pick("f|f|g")
    whole_type, real_type = b.pick("s|u") + SIZES[whole], f"f{SIZES[real]}"
    rounding = b.pick(ROUNDINGS)
    choice = b.rng.randrange(7)
    if choice == 0:
        to, source = b.rng.sample("hrd", 2)
        sign = b.pick("s|u")
        b.assign(to, f"cvt.{sign}{SIZES[to]}.{sign}{SIZES[source]}", b.variable(source))
    elif choice == 1:
        b.assign(real, f"cvt.{rounding}.{real_type}.{whole_type}", b.variable(whole))
    elif choice == 2:
        b.assign(whole, f"cvt.{rounding}i.{whole_type}.{real_type}", b.variable(real))
    elif choice == 3:
        b.assign(real, f"cvt.{rounding}i.{real_type}.{real_type}", b.variable(real))
    elif choice == 4:
        b.assign("f", f"cvt.{rounding}.f32.f64", b.variable("g"))
    elif choice == 5:
        b.assign("g", "cvt.f64.f32", b.variable("f"))
    else:
        b.assign("f", "mov.b32", b.word())


def comparison(b: Body, _: Region) -> None:
    kind = b.pick("r|r|d|h|f|g")
    if kind in "fg":
        name = f"{b.pick('eq|ne|lt|le|gt|ge|equ|neu|ltu|geu|num|nan')}.f"
    else:
        name = f"{b.pick('eq|ne|lt|le|gt|ge')}.{b.pick('s|u')}"
    b.assign("p", f"setp.{name}{SIZES[kind]}", b.variable(kind), b.variable(kind))


def logic(b: Body, _: Region) -> None:
    b.assign("p", f"{b.pick('and|or|xor')}.pred", b.condition(), b.condition())


def selection(b: Body, _: Region) -> None:
    kind = b.pick("r|r|d|f|g")
    name = f"selp.{'f' if kind in 'fg' else 'b'}{SIZES[kind]}"
    b.assign(kind, name, b.variable(kind), b.variable(kind), b.condition())


STATEMENTS = {
    integer: 12,
    division: 1,
    shift: 3,
    bit_field: 2,
    widening: 2,
    carry: 1,
    fresh_shape: 5,
    floating: 7,
    conversion: 4,
    comparison: 3,
    logic: 1,
    selection: 2,
}
