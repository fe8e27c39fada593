"""Seeded inputs for the matrix instructions. Each trial has a style, which aims at one corner."""

# Bits of exponent and of fraction. The tensor cores ignore the low 13 bits of a tf32.
FLOATS = {
    "e4m3": (4, 3),
    "e5m2": (5, 2),
    "f16": (5, 10),
    "bf16": (8, 7),
    "tf32": (8, 23),
    "f32": (8, 23),
    "f64": (11, 52),
}
BITS = {name: 1 + sum(fields) for name, fields in FLOATS.items()}
BITS |= {"s32": 32, "s8": 8, "u8": 8, "s4": 4, "u4": 4, "b1": 1, "b16": 16, "b32": 32}
STYLES = (
    "near",  # Within a few binades of one.
    "whole",  # Small whole numbers, whose sums are exact.
    "spread",
    "tiny",  # Products and sums near the smallest numbers.
    "special",  # Some infinities and NaNs.
    "zeros",  # Mostly zeros, of both signs.
    "huge",
    "subnormal",  # A is subnormal and B is large.
    "any",
    "positive",  # Sums that carry as far as they can.
    "minus_zero",
    "vanishing",  # Products below the smallest numbers.
)
# What may say which two of four elements a sparse matrix keeps.
SELECTIONS = {"pairs": (4, 8, 9, 12, 13, 14), "single": (4, 14)}


def floating(random, kind, role, style):
    exponent_bits, fraction_bits = FLOATS[kind]
    top = 2**exponent_bits - 1
    bias = top // 2
    sign, fraction = random.getrandbits(1), random.getrandbits(fraction_bits)
    roll = random.random()
    sums = role == "c"

    def around(middle, reach):
        return min(max(middle - reach + int(random.random() * (2 * reach + 1)), 0), top - 1)

    exponent = around(bias, 2)
    if style == "whole":
        exponent = around(bias + 1, 1)
        fraction &= (2 ** (exponent - bias) - 1) << (fraction_bits - exponent + bias)
    elif style == "spread":
        exponent = around(bias, 12 if sums else 6)
    elif style in ("tiny", "vanishing"):
        below = 2 if style == "tiny" else 4 + fraction_bits // 4 + exponent_bits // 2
        exponent = around(0, 2) if sums else around(bias // 2 - below, 3)
        if sums and roll < 0.6:
            exponent, fraction = 0, 0 if roll < 0.4 else fraction >> fraction_bits // 2
    elif style == "special" and roll < (0.1 if sums else 0.03):
        exponent = top
        fraction = (0, 0, 2**fraction_bits - 1, 1, fraction)[int(random.random() * 5)]
    elif style in ("zeros", "special") and roll > (0.3 if style == "zeros" else 0.9):
        exponent = fraction = 0
    elif style == "zeros":
        exponent = around(bias // 2 if role != "b" else bias, 9)
    elif style == "huge":
        exponent = around(top - 2 if sums else bias + bias // 2 - 1, 2)
    elif style == "subnormal":
        exponent = around(top - 3, 2) if role == "b" else around(bias - 9, 4) if sums else 0
        fraction >>= int(roll * fraction_bits) if role == "a" else 0
    elif style == "any":
        exponent = around(bias, bias)
    elif style == "positive":
        sign, exponent = 0, bias
    elif style == "minus_zero":
        sign = role != "b"
        if sign:
            exponent = fraction = 0
    return (sign << exponent_bits | exponent) << fraction_bits | fraction


def element(random, kind, role, style):
    if kind in FLOATS:
        return floating(random, kind, role, style)
    if kind in SELECTIONS:
        return SELECTIONS[kind][int(random.random() * len(SELECTIONS[kind]))]
    if kind == "s32" and style in ("near", "huge", "positive"):
        return 2**31 - 2 ** (3 + random.getrandbits(4)) * (1 - 2 * random.getrandbits(1))
    return random.getrandbits(BITS[kind])


def filled(random, kind, role, style, size):
    """`size` bytes of elements. Large arrays draw from a pool, which is much quicker."""
    bits = BITS.get(kind, 4)
    if kind not in FLOATS and kind not in SELECTIONS and kind != "s32":
        return random.randbytes(size)
    count = size * 8 // bits
    pool = [element(random, kind, role, style) for _ in range(min(count, 256))]
    if bits == 4:
        pieces = [bytes([low | high << 4]) for low, high in zip(pool, pool[1:], strict=False)]
        return b"".join(random.choices(pieces, k=size))
    pieces = [value.to_bytes(bits // 8, "little") for value in pool]
    return b"".join(pieces if count == len(pool) else random.choices(pieces, k=count))
