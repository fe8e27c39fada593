"""Halves, casts, PTX, and the views of many threads and of buffers."""

import ast
import re
import struct
from pathlib import Path

from debugger import Debugger, at, line, value

IN_KERNEL = [f"break {at('kinds')}", "run kinds", "cuda thread 5"]


def cells(output: str) -> list[list[str]]:
    return [row.split() for row in output.splitlines()]


def load_npy(path: Path) -> tuple[object, object, bytes]:
    """The type, shape and data, read as NumPy's description of the format says."""
    content = path.read_bytes()
    assert content[:8] == b"\x93NUMPY\x01\x00"
    end = 10 + int.from_bytes(content[8:10], "little")
    assert end % 64 == 0 and content[end - 1] == ord("\n")
    header = ast.literal_eval(content[10:end].decode())
    assert header.keys() == {"descr", "fortran_order", "shape"} and not header["fortran_order"]
    return header["descr"], header["shape"], content[end:]


def test_halves_references_and_casts(views: Debugger) -> None:
    expected = {
        "small": "5.5",
        "brain * 2": "-5",
        "both": "{x = 1.5, y = 5}",
        "halves[2]@2": "{2.5, 3.5}",
        "slot + 1": "1",
        "cells[t]": "{id = 5, weight = 1.25, place = {5, -1}}",
        "((@global float*)out)[1]": "0",
        "(*(const @generic Cell * @parameter)cells).place[1]": "-1",
        "*(@shared int*)0x4": "101",
        "*(@shared int *)(128 + 4)@3": "{1, 2, 3}",
        "*(@shared int*)front": "100",
        "*(@local int*)&own[1]": "7",
        "*(@parameter float**)0 == out": "true",
        '"(@shared int*)"': '"(@shared int*)"',
        "$unset": "void",
        "/x own": "{0x5, 0x7, 0x8}",
    }
    assert dict(zip(expected, views.values(IN_KERNEL, *expected), strict=True)) == expected


def test_setting_them(views: Debugger) -> None:
    outputs = views(
        *(*IN_KERNEL[:2], "set var small = 100", "set var brain = 20", "step"),
        *("set var counter = 1", "up", "print own[0]", "set var *(@local int*)&own[1] = 3"),
        *("x/2dw (@shared int*)front", "print *(@shared int*)9999", f"break {at('done')}"),
        *("continue", "print first[0]", "print on_host", "print halves[3]"),
    )
    assert value(outputs[7]) == "1" and outputs[9].endswith(":\t100\t101\n")
    assert "Cannot access shared memory at offset 0x270f" in outputs[10]
    assert list(map(value, outputs[13:])) == [str(100 + 20 + 1.5 + 3 + 4), "0.25", "3.5"]


def test_a_space_in_x_never_hides_a_variable(gdb: Debugger) -> None:
    *_, cast, variable, _, after = gdb(
        *(f"break {at('variables')}", "run variables", "cuda thread 42"),
        *(
            "x/dw (@global int*)&counter",
            "x/dw &local",
            "x (@global nothing*)0",
            "print local.first",
        ),
    )
    assert cast.endswith("\t7\n") and variable.endswith("\t42\n") and value(after) == "42"


def test_ptx_and_its_registers(lesson: Debugger) -> None:
    host, _, _, _, listing, registers, unknown = lesson(
        *("disassemble main", "break vecadd.cu:8", "run", "cuda thread 9", "disassemble"),
        *("info registers", "info registers zz"),
    )
    assert "push" in host
    assert re.search(r"^=> 0x\w+ <\+\d+>:\t\w+\.", listing, re.M) and "add.f32 %f" in listing
    assert re.search(r"bra \$L\w+ <\+\d+>", listing) and "nop" not in listing
    n = re.search(r"^(%r\d+) +0x3e8 +1000$", registers, re.M)
    assert n and re.search(r"^%r\d+ +0x9 +9\n(.*\n)*pc +0x8000", registers, re.M)
    assert unknown == "Invalid register `zz'\n"
    *_, one, _, own, end = lesson(
        *(
            "break vecAddKernel",
            "run",
            "cuda thread 3",
            f'set var $_ptx("{n[1]}") = 0',
            f"info reg {n[1]}",
        ),
        *("thread 1", "info registers rip", "continue"),
    )
    assert one.split() == [n[1], "0x0", "0"] and own.startswith("rip ") and "FAIL" in end


def test_an_expression_across_a_warp_and_a_block(views: Debugger) -> None:
    outputs = views(
        *(*IN_KERNEL, "cuda print small", "cuda print/x -block t / 32", "cuda print nothing"),
        *("step", "cuda print -block cell.id < 16", "up", "cuda print own[1] = t", "print t"),
        *("cuda thread 6", "up", "print own[1]", "continue"),
    )
    here, inside = str(line("kinds")), str(line("bump"))
    assert [row[-3:] for row in cells(outputs[3])[1:]] == [
        [f"({t},0,0)", here, str(t + 0.5)] for t in range(32)
    ]
    assert cells(outputs[4])[1:] == [
        ["*", "(0,0,0)-(31,0,0)", here, "0x0"],
        ["(32,0,0)-(63,0,0)", here, "0x1"],
    ]
    assert outputs[5] == 'No symbol "nothing" in current context.\n'
    assert cells(outputs[7])[1:] == [
        ["*", "(0,0,0)-(15,0,0)", inside, "true"],
        ["(16,0,0)-(31,0,0)", inside, "false"],
        ["(32,0,0)-(63,0,0)", here, "<not", "in", "bump>"],
    ]
    assert (value(outputs[10]), value(outputs[13])) == ("5", "6")
    assert "exited normally" in outputs[-1]


def test_threads_that_have_exited(views: Debugger) -> None:
    output = views(f"break {at('met')}", "run split", "cuda print -block t < 99")[-1]
    assert cells(output)[2] == ["(56,0,0)-(59,0,0)", "<exited>"]


def test_allocations(views: Debugger) -> None:
    *_, before, _, _, after = views(
        *IN_KERNEL, "info cuda allocations", f"break {at('freed')}", "c", "info cuda allocations"
    )
    listed = [row[1:] for row in cells(before)[1:]]
    assert listed[:3] == [
        ["256", "cudaMalloc", "out"],
        ["128", "cudaMallocManaged", "halves"],
        ["1536", "cudaMallocHost", "cells"],
    ]
    assert ["24", "__device__", "grid_of"] in listed and ["256", "__shared__", "square"] in listed
    assert [row[1:] for row in cells(after)[1:]] == listed[1:-2]


def test_buffers_as_tables(views: Debugger) -> None:
    errors = {
        "out, 65": "float[65] takes 260 bytes, and its allocation has 256 left",
        "out, 0": "A size must be 1 or more",
        "t": "t is not a pointer",
        "(void*)out": "has no type of element",
        "(int*)16": "give the size",
        "(int*)16, 2": "Cannot access memory",
        "out,": "Expected BUFFER",
    }
    whole, counted, strided, array, _, cut, *refused = views(
        *(*IN_KERNEL, "cuda table halves + 54", "cuda table/x front, t - 2"),
        *("cuda table &square[1][1], 2, 2, 32", "cuda table grid_of", "set print elements 2"),
        *("cuda table cells", *(f"cuda table {each}" for each in errors)),
    )[3:]
    assert whole.startswith("__half[10] at 0x") and cells(whole)[3] == ["[8]", "62.5", "63.5"]
    assert cells(counted)[1:] == [["+0", "+1", "+2"], ["[0]", "0x64", "0x65", "0x66"]]
    assert cells(strided)[2:] == [["[0]", "17", "18"], ["[1]", "49", "50"]]
    assert array.startswith("float[2][3]") and cells(array)[3] == ["[1]", "4", "5", "6"]
    assert "[1] {id = 1, weight = 0.25, place = {1, -1}}\n... and 62 more." in cut
    for output, message in zip(refused, errors.values(), strict=True):
        assert message in output


def test_a_shared_table_has_what_lagging_warps_write(gdb: Debugger) -> None:
    output = gdb(f"break {at('barrier')}", "run cooperate", "cuda table tile + 62")[-1]
    assert cells(output)[2] == ["[0]", "62", "63"]


def test_buffers_as_npy_files(views: Debugger, tmp_path: Path) -> None:
    (tmp_path / "kept.npy").write_text("mine")
    *_, too_long, no_folder, _, _, _ = views(
        *(*IN_KERNEL, "cuda save 'é 1.npy' square", "cuda save cells.npy cells + 2, 1"),
        *("cuda save brain.npy &brain, 1", "cuda save kept.npy out, 99", "cuda save no/x.npy out"),
        *(f"break {at('done')}", "continue", "cuda save halves.npy halves, 2, 3, 8"),
        cwd=tmp_path,
    )
    assert load_npy(tmp_path / "é 1.npy") == ("<i4", (4, 16), struct.pack("<64i", *range(64)))
    assert load_npy(tmp_path / "brain.npy") == ("<f4", (1,), struct.pack("<f", -2.5))
    halves = struct.pack("<6e", 0.5, 1.5, 2.5, 8.5, 9.5, 10.5)
    assert load_npy(tmp_path / "halves.npy") == ("<f2", (2, 3), halves)
    record, _, data = load_npy(tmp_path / "cells.npy")
    assert record == [("id", "<i2"), ("", "|V2"), ("weight", "<f4"), ("place", "<f8", (2,))]
    assert struct.unpack("<h2xf2d", data) == (2, 0.5, 2, -1)
    assert "has 256 left" in too_long and (tmp_path / "kept.npy").read_text() == "mine"
    assert "Cannot write no/x.npy: No such file or directory." in no_folder


def test_a_save_that_fails_keeps_the_old_file(views: Debugger, tmp_path: Path) -> None:
    (tmp_path / "kept.npy").write_text("mine")
    little_room = "python import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))"
    refusal = views(*IN_KERNEL, little_room, "cuda save kept.npy square", cwd=tmp_path)[-1]
    assert "Cannot write kept.npy: File too large" in refusal
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"kept.npy": "mine"}
