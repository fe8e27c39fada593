"""Sequences of statements, with branches, loops, jumps and calls. Every loop has a bound."""

from dataclasses import replace

import accesses
import arithmetic
import warps
from body import Body, Region

DEEPEST = 3
DEEPEST_LOOP = 2

# For calls. Threads leave its loop at different times.
FUNCTION = """
.func (.param .b32 result) churn(.param .b32 seed, .param .b32 rounds) {
  .reg .b32 %v, %n; .reg .pred %stop;
  ld.param.b32 %v, [seed]; ld.param.b32 %n, [rounds];
$again:
  setp.eq.u32 %stop, %n, 0;
  @%stop bra $done;
  mad.lo.u32 %v, %v, 69069, %n; sub.u32 %n, %n, 1;
  bra $again;
$done:
  st.param.b32 [result], %v;
  ret;
}
"""


def sequence(b: Body, region: Region, length: int) -> None:
    weights = arithmetic.STATEMENTS | accesses.STATEMENTS | {call: 1}
    if region.mask:
        weights |= warps.STATEMENTS
    if region.escapes:
        weights[escape] = 6
    if region.depth < DEEPEST:
        weights |= {branch: 7, uniform_branch: 2, switch: 1}
        if region.loops < DEEPEST_LOOP:
            weights |= {loop: 3, uniform_loop: 3}
    for statement in b.rng.choices(list(weights), list(weights.values()), k=length):
        statement(b, region)


def nested(b: Body, region: Region) -> None:
    sequence(b, replace(region, depth=region.depth + 1), b.rng.randint(1, 6))


def among(b: Body, region: Region, condition: str) -> Region:
    """The part of a region for which a condition holds. Lanes that may jump cannot be counted."""
    counted = region.mask and b.chance(0.6)
    mask = b.value("r", "vote.sync.ballot.b32", condition, region.mask) if counted else None
    return replace(region, whole_block=False, mask=mask)


def arms(b: Body, condition: str, then: Region, otherwise: Region) -> None:
    second, done = b.label(), b.label()
    b.emit(f"@!{condition} bra {second};")
    nested(b, then)
    b.emit(f"bra {done};", f"{second}:")
    if b.chance(0.5):
        nested(b, otherwise)
    b.emit(f"{done}:")


def branch(b: Body, region: Region) -> None:
    condition = b.condition()
    arms(b, condition, among(b, region, condition), among(b, region, f"!{condition}"))


def uniform_branch(b: Body, region: Region) -> None:
    bit = b.value("r", "and.b32", b.uniform(), 1)
    arms(b, b.value("p", "setp.eq.u32", bit, 0), region, region)


def switch(b: Body, region: Region) -> None:
    table, done, cases = b.label(), b.label(), [b.label() for _ in range(4)]
    index = b.below(len(cases))
    b.emit(f"{table}: .branchtargets {', '.join(cases)};", f"brx.idx {index}, {table};")
    for case in cases:
        b.emit(f"{case}:")
        nested(b, replace(region, whole_block=False, mask=None, depth=DEEPEST))
        if b.chance(0.7):
            b.emit(f"bra {done};")
    b.emit(f"{done}:")


def uniform_loop(b: Body, region: Region) -> None:
    """It also walks a pointer through the input."""
    again = b.label()
    rounds = b.value("r", "and.b32", b.uniform(), 3) if b.chance(0.5) else b.rng.randrange(6)
    counter = b.value("r", "mov.u32", 0)
    pointer = accesses.element(b, "%input", accesses.index_below(b, 1024), 4)
    b.emit(f"{again}:")
    b.assign("r", "add.u32", counter, b.value("r", "ld.global.u32", f"[{pointer}]"))
    nested(b, replace(region, loops=region.loops + 1))
    b.emit(f"add.s64 {pointer}, {pointer}, {b.pick('4|4|128|1024')};")
    b.emit(f"add.u32 {counter}, {counter}, 1;")
    b.emit(f"@{b.value('p', 'setp.le.u32', counter, rounds)} bra {again};")


def loop(b: Body, region: Region) -> None:
    """Each thread has its own count. Either the lanes are known in each round, or they may jump."""
    again, middle, step, done = (b.label() for _ in range(4))
    rounds, counter = b.below(b.rng.choice([4, 8])), b.value("r", "mov.u32", 0)
    mask = b.value("r", "mov.b32", region.mask) if region.mask and b.chance(0.5) else None
    escapes = () if mask else (*region.escapes, step, done)
    inside = Region(False, mask, region.depth, region.loops + 1, escapes)
    if not mask and b.chance(0.2):
        b.emit(f"@{b.condition()} bra {middle};")  # A second way in.
    b.emit(f"{again}:")
    goes_on = b.value("p", "setp.lt.u32", counter, rounds)
    if mask:
        b.emit(f"vote.sync.ballot.b32 {mask}, {goes_on}, {mask};")
    b.emit(f"@!{goes_on} bra {done};")
    nested(b, inside)
    b.emit(f"{middle}:")
    b.assign("r", "add.u32", counter, b.word())
    b.emit(f"{step}:", f"add.u32 {counter}, {counter}, 1;", f"bra {again};", f"{done}:")
    b.digest("r", counter)


def escape(b: Body, region: Region) -> None:
    b.emit(f"@{b.condition()} bra {b.rng.choice(region.escapes)};")


def call(b: Body, _: Region) -> None:
    seed, rounds, result = b.word(), b.below(4), b.temporary("r")
    b.emit(
        "{ .param .b32 a; .param .b32 b; .param .b32 c;",
        f"st.param.b32 [a], {seed}; st.param.b32 [b], {rounds};",
        "call (c), churn, (a, b);",
        f"ld.param.b32 {result}, [c]; }}",
    )
    b.assign("r", "mov.b32", result)
