"""The text and registers of one random kernel, while it is being written."""

import random
from dataclasses import dataclass

# The variables that statements read and overwrite: PTX's type, and how many there are.
VARIABLES = {"h": ("b16", 3), "r": ("b32", 10), "d": ("b64", 4), "f": ("f32", 5), "g": ("f64", 3)}
VARIABLES["p"] = ("pred", 4)

INPUT_WORDS = 8192
OWN_WORDS = 8  # Of global memory, for each thread. The first is its digest.
COUNTERS = 64

EDGES = [0, 1, 2, 3, 4, 7, 8, 15, 16, 31, 32, 33, 63, 64, 255, 256, 0x7FFF, 0x8000, 0xFFFF]
EDGES += [0x7FFFFFF0, 0x7FFFFFFF, 0x80000000, 0xFFFFFFF0, 0xFFFFFFFF]


@dataclass(frozen=True)
class Region:
    """What is known of the threads that reach a statement."""

    whole_block: bool  # All of the block's do, so a barrier may stand here.
    mask: str | None  # A register with the lanes of the warp that do, if that is known.
    depth: int = 0
    loops: int = 0
    escapes: tuple[str, ...] = ()  # Labels that any thread may jump to.


class Body:
    def __init__(self, rng: random.Random, threads: int) -> None:
        self.rng = rng
        self.threads = threads
        self.slots = max(32, 1 << (threads - 1).bit_length())
        self.lines: list[str] = []
        self.temporaries = dict.fromkeys(VARIABLES, 0)
        self.labels = 0

    def emit(self, *lines: str) -> None:
        self.lines += lines

    def pick(self, words: str) -> str:
        return self.rng.choice(words.split("|"))

    def chance(self, odds: float) -> bool:
        return self.rng.random() < odds

    def variable(self, kind: str) -> str:
        return f"%{kind}{self.rng.randrange(VARIABLES[kind][1])}"

    def temporary(self, kind: str) -> str:
        self.temporaries[kind] += 1
        return f"%t{kind}{self.temporaries[kind] - 1}"

    def value(self, kind: str, instruction: str, *sources: object) -> str:
        """Computes into a new register."""
        result = self.temporary(kind)
        self.emit(f"{instruction} {result}, {', '.join(map(str, sources))};")
        return result

    def label(self) -> str:
        self.labels += 1
        return f"$L{self.labels}"

    def constant(self) -> int:
        return self.rng.choice(EDGES) if self.chance(0.7) else self.rng.getrandbits(32)

    def uniform(self) -> str:
        """A value that is the same in the whole block."""
        source = self.pick("%first|%second|%block")
        return self.value("r", self.pick("add.u32|xor.b32"), source, self.constant())

    def linear(self) -> str:
        """A value that steps evenly from thread to thread, and may wrap round."""
        index = self.pick("%rank|%thread|%x|%lane")
        base = self.uniform() if self.chance(0.5) else self.constant()
        if self.chance(0.3):
            return self.value("r", "add.u32", index, base)
        return self.value("r", "mad.lo.s32", index, self.pick("1|2|3|4|-1|32|33|1048576"), base)

    def word(self) -> str:
        """A register with 32 bits of any shape."""
        if self.chance(0.8):
            return self.variable("r")
        return self.uniform() if self.chance(0.4) else self.linear()

    def below(self, power_of_two: int) -> str:
        return self.value("r", "and.b32", self.word(), power_of_two - 1)

    def condition(self) -> str:
        """A predicate that threads may disagree on."""
        choice = self.rng.randrange(4)
        if choice == 0:
            return self.variable("p")
        if choice == 1:
            limit = self.rng.randrange(self.threads + 1)
            return self.value("p", f"setp.{self.pick('lt|ge|eq|ne')}.u32", "%rank", limit)
        if choice == 2:
            return self.value("p", f"setp.{self.pick('eq|ne')}.u32", self.below(4), 0)
        kind = f"{self.pick('lt|ge')}.{self.pick('s32|u32')}"
        return self.value("p", f"setp.{kind}", self.word(), self.word())

    def bits_of(self, kind: str, register: str) -> str:
        """32 bits that stand for a value. PTX leaves a NaN's payload open, so all give the same."""
        if kind in "fg":
            size, whole = ("32", "r") if kind == "f" else ("64", "d")
            is_nan = self.value("p", f"setp.nan.f{size}", register, register)
            bits = self.value(whole, f"mov.b{size}", register)
            return self.bits_of(whole, self.value(whole, f"selp.b{size}", 1, bits, is_nan))
        if kind == "d":
            low, high = self.temporary("r"), self.temporary("r")
            self.emit(f"mov.b64 {{{low}, {high}}}, {register};")
            return self.value("r", "mad.lo.u32", high, 77, low)
        if kind == "h":
            return self.value("r", "cvt.u32.u16", register)
        return self.value("r", "selp.u32", 1, 0, register) if kind == "p" else register

    def digest(self, kind: str, register: str) -> None:
        """Makes the thread's result depend on a value."""
        self.emit(f"mad.lo.u32 %digest, %digest, 16777619, {self.bits_of(kind, register)};")

    def assign(self, kind: str, instruction: str, *sources: object) -> None:
        """Computes into a variable, at times under a guard, and at times digests the result."""
        target = self.variable(kind)
        guard = f"@{self.pick('|!')}{self.variable('p')} " if self.chance(0.1) else ""
        self.emit(f"{guard}{instruction} {target}, {', '.join(map(str, sources))};")
        if self.chance(0.5):
            self.digest(kind, target)
