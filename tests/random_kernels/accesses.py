"""Statements that touch memory, with no race.

`tile` is written only between two barriers, so it can be read anywhere. Each word of `tally` and of
the counters has one commutative operation, whose result is dropped. The rest is one thread's own.
"""

from body import COUNTERS, INPUT_WORDS, OWN_WORDS, Body, Region

LOCAL_WORDS = 8
TABLE_WORDS = 64
TALLIES = 16  # For each operation.
COMMUTATIVE = ["add.u32", "xor.b32", "max.s32", "min.u32"]


def element(b: Body, base: str, index: str, size: int) -> str:
    """An address in 64 bits, in one of the ways that compilers spell it."""
    choice = b.rng.randrange(3)
    if choice == 0:
        return b.value("d", "mad.wide.u32", index, size, base)
    if choice == 1:
        offset = b.value("d", b.pick("mul.wide.s32|mul.wide.u32"), index, size)
    else:
        offset = b.value("d", "shl.b64", b.value("d", "cvt.s64.s32", index), size.bit_length() - 1)
    return b.value("d", "add.s64", base, offset)


def shared_word(b: Body, array: str, index: str) -> tuple[str, str]:
    """The suffix of the space and an address in it: shared, or at times generic."""
    if b.chance(0.2):
        return "", element(b, b.value("d", "cvta.shared.u64", array), index, 4)
    start = b.value("r", "mov.u32", array)
    return ".shared", b.value("r", "add.s32", start, b.value("r", "shl.b32", index, 2))


def index_below(b: Body, count: int) -> str:
    """Of any shape, or in step with the thread's rank with no mask to hide that."""
    stride = b.rng.choice([1, 1, 1, 2, 3])
    room = count - stride * b.threads
    if room > 0 and b.chance(0.5):
        return b.value("r", "mad.lo.s32", "%rank", stride, b.rng.randrange(room))
    return b.below(count)


def read_input(b: Body, _: Region) -> None:
    space = b.pick(".global|.global.nc|")
    kind, name, size = b.rng.choice(
        [("r", "u32", 4)] * 4
        + [("f", "f32", 4), ("d", "u64", 8), ("h", "u16", 2), ("r", "s16", 2), ("r", "s8", 1)]
        + [("r", "u8", 1), ("d", "s32", 4), ("r", "v2.u32", 8), ("r", "v4.u32", 16)]
    )
    address = element(b, "%input", index_below(b, INPUT_WORDS // 8), size)
    place = f"[{address}+{size * b.rng.randrange(8)}]"
    if name.startswith("v"):
        parts = [b.temporary("r") for _ in range(size // 4)]
        b.emit(f"ld{space}.{name} {{{', '.join(parts)}}}, {place};")
        for part in parts:
            b.assign("r", "mov.b32", part)
    else:
        b.assign(kind, f"ld{space}.{name}", place)


def read_table(b: Body, _: Region) -> None:
    address = element(b, b.value("d", "mov.u64", "table"), b.below(TABLE_WORDS), 4)
    b.assign("r", "ld.const.u32", f"[{address}]")


def read_tile(b: Body, _: Region) -> None:
    space, address = shared_word(b, "tile", index_below(b, b.slots))
    b.assign("r", f"ld{space}.u32", f"[{address}]")


def own_word(b: Body) -> tuple[str, str]:
    choice = b.rng.randrange(4)
    if choice == 0:
        return shared_word(b, "own", "%rank")
    if choice == 1:
        return ".local", element(b, b.value("d", "mov.u64", "frame"), b.below(LOCAL_WORDS), 4)
    row = b.rng.randrange(1, OWN_WORDS) if b.chance(0.7) else b.value("r", "or.b32", b.below(8), 1)
    index = b.value("r", "mad.lo.s32", "%threads", row, "%thread")
    return b.pick(".global|.global|"), element(b, "%output", index, 4)


def use_own(b: Body, _: Region) -> None:
    space, address = own_word(b)
    choice = b.rng.randrange(5)
    if choice < 2:
        name, offset = b.rng.choice([("u32", 0)] * 3 + [("u16", 2), ("u8", 1)])
        word = b.word()
        guard = f"@{b.condition()} " if b.chance(0.3) else ""
        b.emit(f"{guard}st{space}.{name} [{address}+{offset}], {word};")
    elif choice < 4 or space == ".local":
        b.assign("r", f"ld{space}.u32", f"[{address}]")
    else:
        name = b.pick("add.u32|exch.b32|inc.u32|dec.u32|max.u32|and.b32|cas.b32")
        sources = [b.word() for _ in range(2 if name == "cas.b32" else 1)]
        b.assign("r", f"atom{space}.{name}", f"[{address}]", *sources)


def count(b: Body, _: Region) -> None:
    operation = b.rng.randrange(len(COMMUTATIVE))
    is_shared = b.chance(0.6)
    each = TALLIES if is_shared else COUNTERS // len(COMMUTATIVE)
    index = b.value("r", "add.u32", b.below(b.rng.choice([1, 2, each, each])), operation * each)
    if is_shared:
        space, address = shared_word(b, "tally", index)
    else:
        space, address = ".global", element(b, "%counters", index, 4)
    word = b.word() if b.chance(0.7) else 1
    if b.chance(0.5):
        b.emit(f"red{space}.{COMMUTATIVE[operation]} [{address}], {word};")
    else:
        b.value("r", f"atom{space}.{COMMUTATIVE[operation]}", f"[{address}]", word)


def read_tally(b: Body) -> None:
    space, address = shared_word(b, "tally", b.below(TALLIES * len(COMMUTATIVE)))
    b.digest("r", b.value("r", f"ld{space}.u32", f"[{address}]"))


def exchange(b: Body, region: Region) -> None:
    """Writes `tile`, each thread to a different word."""
    if not region.whole_block:
        return read_tile(b, region)
    b.emit("bar.sync 0;")
    slot = b.value("r", "mad.lo.s32", "%rank", b.pick("1|1|-1|3|33"), b.uniform())
    space, address = shared_word(b, "tile", b.value("r", "and.b32", slot, b.slots - 1))
    word = b.word()
    guard = f"@{b.condition()} " if b.chance(0.3) else ""
    b.emit(f"{guard}st{space}.u32 [{address}], {word};")
    read_tally(b)
    if b.chance(0.7):
        b.emit("bar.sync 0;")
    elif b.chance(0.5):
        b.digest("r", b.value("r", "bar.red.popc.u32", 0, b.condition()))
    else:
        b.digest("p", b.value("p", f"bar.red.{b.pick('and|or')}.pred", 0, b.condition()))
    return read_tile(b, region)


def initialise(b: Body) -> None:
    for array, words in (
        ("tile", b.slots),
        ("own", b.slots),
        ("tally", TALLIES * len(COMMUTATIVE)),
    ):
        again, done = b.label(), b.label()
        index = b.value("r", "mov.u32", "%rank")
        b.emit(f"{again}:")
        b.emit(f"@{b.value('p', 'setp.ge.u32', index, words)} bra {done};")
        space, address = shared_word(b, array, index)
        b.emit(f"st{space}.u32 [{address}], {b.value('r', 'mul.lo.u32', index, 2654435761)};")
        b.emit(f"add.u32 {index}, {index}, {b.threads};", f"bra {again};", f"{done}:")
    for word in range(LOCAL_WORDS):
        b.emit(f"st.local.u32 [frame+{4 * word}], {b.word()};")
    b.emit("bar.sync 0;")


STATEMENTS = {read_input: 6, read_table: 1, read_tile: 3, use_own: 6, count: 3, exchange: 3}
