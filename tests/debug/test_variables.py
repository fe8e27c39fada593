"""Reading and changing data, and moving the focus."""

from debugger import Debugger, at, focus, value

IN_KERNEL = [f"break {at('variables')}", "run variables", "cuda thread 42"]


def test_every_kind_of_variable(gdb: Debugger) -> None:
    expected = {
        "t": "42",
        "table": "{10, 20, 30, 40}",
        "local": "{first = 42, second = 0.25}",
        "particle": "{<Base> = {id = 3}, mass = 1.5, place = {4, 5}}",
        "color": "Green",
        "letter": "113 'q'",
        "tile[62]@2": "{162, 163}",
        "dynamic[5]": "2.5",
        "out[0]": "0",
        "counter": "7",
        "total": "3",
        "weights": "{1.5, 2.5, 3.5}",
        "outer::offset": "5",
        "blockDim": "{x = 64, y = 1, z = 1}",
        "gridDim.x": "1",
        "warpSize": "32",
    }
    assert dict(zip(expected, gdb.values(IN_KERNEL, *expected), strict=True)) == expected


def test_a_write_reaches_each_register_that_holds_the_variable(gdb: Debugger) -> None:
    end = gdb(f"break {at('twins')}", "run twins", "set var sum = 1000", "continue")[-1]
    assert "first 1106," in end


def test_every_kind_of_variable_can_be_set(gdb: Debugger) -> None:
    changes = (
        "table[0] = 1000",
        "local.first = 200",
        "tile[63] = 30",
        "counter = 4",
        "weights[1] = 0",
    )
    outputs = gdb(*IN_KERNEL[:2], *(f"set var {change}" for change in changes), "continue")
    assert "first 1234, error 0" in outputs[-1]


def test_device_variables_from_the_host(gdb: Debugger) -> None:
    assert "Breakpoint 1, main" in gdb("break main if counter == 7", "run")[-1]
    assert gdb.values(["break main", "run"], "*total") == ["3"]
    assert gdb.values(["break main", "run"], "counter", "weights[2]", "outer::offset") == [
        "7",
        "3.5",
        "5",
    ]
    setup = [f"break {at('report')}", *IN_KERNEL[:2], "set var counter = 9", "continue"]
    assert gdb.values(setup, "counter", "out[0]", "counter = 12", "counter") == [
        "9",
        "184",
        "12",
        "12",
    ]


def test_focus_in_three_dimensions(gdb: Debugger) -> None:
    outputs = gdb(
        *("break shaped", "run shaped", "cuda block (1,2,1) thread (3, 4, 2)", "print threadIdx"),
        *("print blockIdx", "cuda thread", "cuda block", "cuda block thread", "cuda block (0,1)"),
        *("cuda warp 0 lane 5", "cuda thread (1,1,0)"),
    )
    assert focus(outputs[2]) == "(1,2,1) (3,4,2)" and "warp 1, lane 27]" in outputs[2]
    assert value(outputs[3]) == "{x = 3, y = 4, z = 2}"
    assert value(outputs[4]) == "{x = 1, y = 2, z = 1}"
    assert outputs[5:8] == [
        "thread (3,4,2)\n",
        "block (1,2,1)\n",
        "block (1,2,1), thread (3,4,2)\n",
    ]
    assert focus(outputs[8]) == "(0,1,0) (3,4,2)"
    assert focus(outputs[9]) == "(0,1,0) (1,1,0)"
    assert outputs[10] == "CUDA focus unchanged.\n"


def test_bad_coordinates(gdb: Debugger) -> None:
    assert gdb("cuda thread") == ["Focus is not set on any active CUDA kernel.\n"]
    errors = {
        "cuda block 1": "(1,0,0) is outside the grid of (1,1,1)",
        "cuda thread (0,1)": "(0,1,0) is outside the block of (64,1,1)",
        "cuda warp 2": "has no lane 10 in warp 2",
        "cuda thread -1": "Expected a number or (x,y,z)",
        "cuda tread 1": 'Undefined cuda command: "tread"',
        "cuda device 1": "that thread's device is 0",
    }
    *outputs, t = gdb(*IN_KERNEL, *errors, "print t")[3:]
    for output, message in zip(outputs, errors.values(), strict=True):
        assert message in output
    assert value(t) == "42"


def test_what_is_not_supported_is_refused_by_name(gdb: Debugger) -> None:
    refusals = {
        "record": "host code cannot be",
        "print factorial(3)": "device code cannot be called",
        "cuda cluster 1": "not launched in clusters",
        "autostep": "`autostep`",
    }
    *outputs, end = gdb(*IN_KERNEL, *refusals, "continue")[3:]
    for output, message in zip(outputs, refusals.values(), strict=True):
        assert message in output
    assert "exited normally" in end


def test_watchpoints_from_the_host(gdb: Debugger) -> None:
    outputs = gdb(f"break {at('particle')}", "run", "watch particle.mass", "continue")
    assert "New value = 1.5" in outputs[-1]


def test_find_searches_the_devices_memory(gdb: Debugger) -> None:
    *_, shared, _, _, allocated, variable = gdb(
        *(*IN_KERNEL, "find /w &tile[0], +256, 105", f"break {at('report')}", "continue"),
        *("find /w out, +8, first", "find /w &counter, +4, 7"),
    )
    assert all("1 pattern found" in each for each in (shared, allocated, variable))
