"""Statements in which a warp's lanes meet. Each names exactly the lanes that reach it."""

from body import Body, Region


def shuffle(b: Body, region: Region) -> None:
    if region.whole_block and b.threads % 32 == 0:
        width, mode = b.rng.choice([32, 32, 16, 8, 2]), b.pick("up|down|bfly|idx")
        lane = b.below(width) if b.chance(0.3) else b.rng.randrange(width)
        bounds = (32 - width) << 8 | (0 if mode == "up" else 31)
        result, inside = b.temporary("r"), b.temporary("p")
        b.emit(f"shfl.sync.{mode}.b32 {result}|{inside}, {b.word()}, {lane}, {bounds}, -1;")
        b.digest("p", inside)
    else:
        wanted = b.below(32)
        present = b.value("r", "and.b32", b.value("r", "shr.u32", region.mask, wanted), 1)
        lane = b.value("r", "selp.b32", wanted, "%lane", b.value("p", "setp.ne.u32", present, 0))
        result = b.value("r", "shfl.sync.idx.b32", b.word(), lane, 31, region.mask)
    b.assign("r", "mov.b32", result)


def vote(b: Body, region: Region) -> None:
    kind, name = b.rng.choice(
        [("r", "ballot.b32"), ("p", "any.pred"), ("p", "all.pred"), ("p", "uni.pred")]
    )
    result = b.value(kind, f"vote.sync.{name}", b.condition(), region.mask)
    b.assign(kind, "mov.b32" if kind == "r" else "mov.pred", result)


def combine(b: Body, region: Region) -> None:
    if b.chance(0.5):
        result = b.value("r", "match.any.sync.b32", b.below(4), region.mask)
    else:
        name = b.pick("add.u32|min.s32|max.u32|and.b32|or.b32|xor.b32")
        result = b.value("r", f"redux.sync.{name}", b.word(), region.mask)
    b.assign("r", "mov.b32", result)


STATEMENTS = {shuffle: 5, vote: 2, combine: 2}
