"""Small inputs that stand for a great deal are refused, by name, in little memory and time."""

import struct

import pytest

HEAD = ".version 8.0 .target sm_90 .address_size 64\n"


def kernel(body):
    return f"{HEAD}.entry k() {{ .reg .b32 r; {body} }}"


def fat_binary(flags, payload, unpacked_bytes):
    sizes = (64, len(payload), len(payload))
    entry = struct.pack("<HxxIQI4xHHI8xQ8xQ", 1, *sizes, 0, 8, 90, flags, unpacked_bytes) + payload
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry


def overlapping_sections(count):
    header = b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<HHI", 3, 62, 1)
    header += struct.pack("<QQQIHHHHHH", 0, 0, 64, 0, 64, 0, 0, 64, count, 0)
    return header + struct.pack("<IIQQQQIIQQ", 0, 4, 2, 0, 0, 64 * count, 0, 0, 8, 24) * count


def dwarf(attributes, entries, units=1, strings=b"\0"):
    """Abbreviation 1 has children, and 2 has the attributes."""
    unit = struct.pack("<IHIB", 7 + len(entries), 2, 0, 8) + entries
    abbreviations = b"\1\x11\1\0\0" + b"\2\x34\0" + attributes + b"\0\0\0"
    sections = {"abbrev": abbreviations, "info": unit * units, "str": strings}
    text = kernel(".loc 1 1 1 ret;") + '.file 1 "a.cu"\n'
    for name, data in sections.items():
        text += f".section .debug_{name} {{ .b8 {','.join(map(str, data))} }}\n"
    return text


def shader(declarations, body=()):
    """Id 1 is main, 2 is void, 3 its type, 4 is uint, and 5 is the constant 65,536."""
    name = struct.unpack("<2I", b"main\0\0\0\0")
    statements = [(17, 1), (14, 0, 1), (15, 5, 1, *name), (16, 1, 17, 1, 1, 1), (19, 2), (33, 3, 2)]
    statements += [(21, 4, 32, 0), (43, 4, 5, 65536), *declarations]
    statements += [(54, 2, 1, 0, 3), (248, 6), *body, (253,), (56,)]
    words = [0x07230203, 0x10300, 0, 100_000, 0]
    for opcode, *operands in statements:
        words += [(len(operands) + 1) << 16 | opcode, *operands]
    return struct.pack(f"<{len(words)}I", *words)


LARGE_ARRAY = (28, 10, 4, 5)
ZSTD_OF_UNKNOWN_SIZE = b"\x28\xb5\x2f\xfd\0\0\1\0\0"
REGEX = "<ComputeSanitizerOutput><record><kind>Api</kind><what><api>%s</api></what></record>"
REGEX += "</ComputeSanitizerOutput>"

# fmt: off
CASES = {
    "an entry's size": ("fat_binary", lambda: fat_binary(0x8000, b"1234", 1 << 40), "the limit is"),
    "zstd's claim": (
        "fat_binary", lambda: fat_binary(0x8000, ZSTD_OF_UNKNOWN_SIZE, 1 << 30), "not of the size"),
    "lz4's claim": ("fat_binary", lambda: fat_binary(0x2000, b"1234", 1 << 30), "not of the size"),
    "sections": ("fat_binary", lambda: overlapping_sections(60_000), "overlap"),
    "scopes": ("ptx", lambda: kernel("{" * 10**6 + "}" * 10**6), "nest more than 200"),
    "expressions": ("ptx", lambda: kernel("mov.b32 r, " + "(" * 10**6), "more than 200 deep"),
    "dimensions": ("ptx", lambda: HEAD + ".global .b8 a" + "[1]" * 10**6, "200 dimensions"),
    "a variable": ("ptx", lambda: HEAD + ".global .b8 a[1 << 41];", "larger than the limit"),
    "a frame": ("ptx", lambda: kernel(".local .b8 a[1 << 31];"), "pass the limit"),
    "first values": (
        "ptx", lambda: HEAD + ".global .b8 a[2][1 << 26] = {{}, {1}};" * 1000, "past the limit"),
    "branch targets": ("ptx", lambda: kernel("T: .branchtargets L<70000>;"), "at most 65536"),
    "operands": (
        "ptx", lambda: kernel("T: .branchtargets L<65000>;" + "brx.idx r, T;" * 10**4), "operands"),
    "nested entries": ("dwarf", lambda: dwarf(b"", b"\1" * 10**5), "nested too deeply"),
    "units": ("dwarf", lambda: dwarf(b"", b"\2", units=10**4), "4,096 compilation units"),
    "shared attributes": (
        "dwarf", lambda: dwarf(b"\x3f\x19" * 10**4, b"\1" + b"\2" * 10**5), "64 times its size"),
    "shared strings": (
        "dwarf",
        lambda: dwarf(b"\3\x0e", b"\1" + b"\2\0\0\0\0" * 10**5, strings=b"a" * 10**5 + b"\0"),
        "64 times its size"),
    "nested types": (
        "spirv",
        lambda: shader([LARGE_ARRAY, *((28, n + 1, n, 5) for n in range(10, 90_000))]),
        "256 deep"),
    "doubling types": (
        "spirv",
        lambda: shader([LARGE_ARRAY, *((30, n + 1, n, n) for n in range(10, 100))]),
        "65,536 members"),
    "constants": (
        "spirv",
        lambda: shader([LARGE_ARRAY, *((46, 10, n) for n in range(11, 10_000))]),
        "numbers in constants"),
    "copies": (
        "spirv",
        lambda: shader([LARGE_ARRAY, (46, 10, 11)], [(83, 10, n + 1, n) for n in range(11, 9000)]),
        "8 million numbers"),
    "runs": ("gdb_packets", lambda: b"$0" + b"*\xff" * 10**7 + b"#00", "connection closed"),
    "a list's claim": ("messages", lambda: "run\nHello\nraw 0,0x7fffffff,0", "cut short"),
    "a graph held twice": (
        "messages",
        lambda: "run\nHello\nSetGraph 1 2 2 0 0 0 ChildStep 1 0 0 0 ChildStep 1 0",
        "refers to what it lacks"),
    "a nested report": ("saved_files", lambda: '{"findings":' + "[" * 10**6, "nested too deeply"),
    "a nested profile": ("saved_files", lambda: '{"format":' + "[" * 10**6, "more than 32 deep"),
    "a profile's entry": (
        "saved_files", lambda: '{"format":[[' + "0," * 5_000_000, "one entry holds more"),
    "nested XML": ("saved_files", lambda: "<a>" * 10**6, "nested too deeply"),
    "repeats": ("saved_files", lambda: REGEX % "((a?){200}){200}", "no valid regular expression"),
    "a capture's claim": (
        "saved_files",
        lambda: b"\x89WGCAP\r\n\1\0\0\0\x28\xb5\x2f\xfd\xe0" + struct.pack("<Q", 1 << 40),
        "too large"),
}
# fmt: on


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", CASES)
def test_refusal(replay, tmp_path, name):
    target, make, message = CASES[name]
    data = make()
    (tmp_path / "input").write_bytes(data.encode() if isinstance(data, str) else data)
    [outcome] = replay(target, [tmp_path / "input"])
    assert outcome.startswith("refused") and message in outcome
