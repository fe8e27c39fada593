"""`info cuda`, the forms of `cuda`, and `set cuda`. test_lesson.py has the tables' layout."""

import re

from debugger import Debugger, at, focus, line, stopped_at, value


def rows(output: str) -> list[str]:
    """Without the titles, the padding and the PCs."""
    return [" ".join(re.sub(r"0x00008\w+", "", row).split()) for row in output.splitlines()[1:]]


def test_divergence_exits_and_barriers(views: Debugger) -> None:
    outputs = views(
        *(
            f"break {at('few')}",
            "run split",
            "info cuda warps",
            "info cuda lanes lane 8 warp 0 sm 0",
        ),
        *("info cuda threads breakpoint 1 lane 7", f"tbreak {at('met')}", "continue"),
        *("info cuda threads", "cuda thread 33", "info cuda barriers", "continue"),
    )
    assert rows(outputs[2]) == [
        "Device 0 SM 0",
        "* 0 0x000000ff 0xffffff00 0 (0,0,0) (0,0,0)",
        "1 0x000000ff 0x0fffff00 0 (0,0,0) (32,0,0)",
    ]
    assert rows(outputs[3]) == ["Device 0 SM 0 Warp 0", "8 divergent (8,0,0) None"]
    assert rows(outputs[4])[1:] == [
        f"({block},0,0) ({32 * warp + 7},0,0) 0 {block} {warp} 7 views.cu {line('few')}"
        for block in range(2)
        for warp in range(2)
    ]
    assert "(0,0,0) (55,0,0)" in " ".join(outputs[7].split())
    assert rows(outputs[9])[-1] == "(24-27) Exited no yes no none"
    assert "exited normally" in outputs[-1]


def test_lanes_that_wait_at_a_barrier(views: Debugger) -> None:
    *_, others = views(
        f"break {at('few')} if t == 32", "run split", "info cuda barriers warp 0 sm 0"
    )
    assert rows(others)[1:] == [f"(0-31) Blocked no no no Block Barrier at {at('meet')}"]


def test_a_grid_larger_than_the_device(views: Debugger) -> None:
    outputs = views(
        *(f"break {at('wide-end')}", "run wide", "info cuda blocks", "info cuda threads"),
        *("info cuda sms sm 131", "cuda sm 3 warp 17 lane 4", "print i", "cuda block 1000"),
        *("cuda sm", "cuda warp 0", "continue", "info cuda blocks", "cuda sm 132"),
    )
    assert rows(outputs[2])[1:] == ["* (0,0,0) (1055,0,0) 1056 running"]
    assert rows(outputs[3])[1:] == [
        f"* (0,0,0) (0,0,0) (1055,0,0) (255,0,0) 270336 views.cu {line('wide-end')}"
    ]
    assert rows(outputs[4])[1:] == ["131 0xffffffffffffffff"]
    assert focus(outputs[5]) == "(267,0,0) (36,0,0)" and value(outputs[6]) == str(267 * 256 + 36)
    assert "sm 76, warp 57, lane 4]" in outputs[7] and outputs[8] == "sm 76\n"
    assert focus(outputs[9]) == "(76,0,0) (4,0,0)"
    assert rows(outputs[11])[1:] == ["* (1056,0,0) (2111,0,0) 1056 running"]
    assert "sm 132 has no block" in outputs[12]


def test_a_table_leaves_a_thread_at_its_end_to_be_looked_at(lesson: Debugger) -> None:
    *_, switch, end = lesson(
        *("break vecadd.cu:8 if i < 32", "run", "info cuda threads", "info cuda threads"),
        *("cuda block 3 thread 250", "continue"),
    )
    assert "\n10\t}" in switch and "PASS" in end


def test_a_table_loses_no_stop(lesson: Debugger) -> None:
    *_, second, end = lesson(
        "break vecadd.cu:8 if i == 5 || a[i] == 700", "run", "info cuda threads", "cont", "cont"
    )
    assert focus(second) == "(2,0,0) (188,0,0)" and "PASS" in end
    *_, printed = lesson(
        'dprintf vecadd.cu:6,"at %d\\n",threadIdx.x',
        "tbreak vecadd.cu:7",
        "run",
        "info cuda threads",
        "cont",
    )
    assert printed.count("at ") == 1024 - 32


def test_a_table_loses_no_hit_of_a_watchpoint(lesson: Debugger) -> None:
    *_, hit = lesson("break vecadd.cu:10", "run", "watch c[700]", *["info cuda threads"] * 2, "c")
    assert focus(hit) == "(2,0,0) (188,0,0)" and "New value = 2100" in hit


def test_a_look_at_the_past_runs_nothing(lesson: Debugger) -> None:
    *_, values, _, end = lesson(
        *("tbreak vecadd.cu:7", "run", "next", "reverse-next", "info cuda threads"),
        *("cuda print -block n", "next", "continue"),
    )
    assert rows(values) == ["* (0,0,0)-(31,0,0) 7 1000", "(32,0,0)-(255,0,0) <not started>"]
    assert "PASS" in end


def test_two_kernels_at_once(views: Debugger) -> None:
    outputs = views(
        *(
            "break signaller",
            "run pair",
            "info cuda kernels",
            "cuda kernel 0 thread 3",
            "print tag",
        ),
        *("cuda grid 2", "cuda kernel 5", "info cuda managed", "thread 1", "info cuda managed"),
        *("info cuda contexts", "continue"),
    )
    assert re.search(r"^ +0 .* waiter\(flag=0x\w+, tag=9\)\n\* +1 .* signaller\(", outputs[2], re.M)
    assert "kernel 0, grid 1" in outputs[3] and value(outputs[4]) == "9"
    assert stopped_at(outputs[5]) == "signaller" and "no such kernel" in outputs[6]
    values = "are:\nhits = 4\nfavourite = {id = 1, weight = 2, place = {3, 4}}\n"
    assert outputs[7] == f"Static managed variables on device 0 {values}"
    assert outputs[9] == f"Static managed variables on host {values}"
    assert rows(outputs[10])[0].endswith("0 active") and "out 1 0" in outputs[11]


def test_tables_with_nothing_to_show_and_bad_input(lesson: Debugger) -> None:
    answers = {
        "info cuda devices": "No CUDA devices.",
        "info cuda kernels": "No CUDA kernels.",
        "info cuda warps": "No CUDA Warps.",
        "info cuda allocations": "No CUDA allocations.",
        "info cuda threads block current": "Focus is not set",
        "info cuda threads block": "Incorrect filter",
        "info cuda lanes warp 1,2": "A warp has one number",
        "info cuda line 4": "PC 0x4 has no linenumber information",
        "info cuda line nothing": 'No symbol "nothing"',
        "info cuda things": "Unrecognized option: 'things'",
        "info cuda clusters": "No CUDA clusters.",
        "set cuda memcheck on": "does not support `set cuda memcheck`",
        "set cuda context_events on": "does not support `set cuda context_events on`",
        "set cuda api_failures maybe": 'Undefined item: "maybe"',
        "show cuda": "cuda api_failures is ignore.",
    }
    for output, answer in zip(lesson(*answers), answers.values(), strict=True):
        assert answer in output


def test_break_on_launch_and_kernel_events(views: Debugger) -> None:
    outputs = views(
        *("set cuda break_on_launch application", "set cuda kernel_events all", "run generic"),
        *("print step", "break generic<int>", "continue", "continue", "run wide", "continue"),
    )
    kernel = "of CUDA Kernel 0 (generic<float><<<(1,1,1),(8,1,1)>>>) on Device 0]"
    assert outputs[2].startswith(f"[Launch {kernel}") and stopped_at(outputs[2]) == "generic"
    assert value(outputs[3]) == "2"
    assert outputs[5].startswith(f"[Termination {kernel}") and "hit Breakpoint 1" in outputs[5]
    assert "out 5 7" in outputs[6]
    assert stopped_at(outputs[7]) == "wide" and "exited normally" in outputs[8]


def test_api_failures(views: Debugger) -> None:
    warned, _, hidden, _, first, second, code, end = views(
        *("run misuse", "set cuda api_failures hide", "run", "set cuda api_failures stop", "run"),
        *("continue", "print $cuda_api_failure_return_code", "continue"),
    )
    assert "warning: Cuda API error detected: cudaFree returned (0x1)\n" in warned
    assert "exited normally" in warned and "API error" not in hidden
    assert "cudaFree returned" in first and stopped_at(first) == "bad-free"
    assert "cudaLaunchKernel returned" in second and stopped_at(second) == "bad-launch"
    assert value(code) == "1" and "exited normally" in end
