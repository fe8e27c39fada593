"""`gdb --gpu`."""

import re
import subprocess
from pathlib import Path

import pytest
from machine import CHAIN, LESSON, Machine, at, value


def printed(outputs: list[str]) -> str:
    """What scenes.cu's `chain` has said, perhaps in the middle of a line of gdb's."""
    return "".join(re.findall(r"(?:round \d follows|total \d+,) .*\n", "".join(outputs)))


def test_the_lesson_with_a_watchpoint_and_a_step_back(gpu: Machine) -> None:
    *_, i, a, _, hit, c, _, _, before, _, end = gpu.debug(
        [gpu.compile(LESSON, "-g", "-G")],
        *("break vecAddKernel", "run", "next", "cuda block 0 thread 5", "print i", "print a[5]"),
        *("watch -l c[700]", "continue", "print c[700]", "delete", "reverse-next"),
        *("print c[700] == 2100", "info cuda kernels", "continue"),
    )
    assert (value(i), value(a), value(c), value(before)) == ("5", "5", "2100", "false")
    assert "block (2,0,0), thread (188,0,0)" in hit and "New value = 2100" in hit
    assert "PASS" in end


def test_only_launches_that_can_stop_leave_the_gpu(gpu: Machine, scenes: Path) -> None:
    outputs = gpu.debug(
        ["--args", scenes, "chain"],
        *("set cuda kernel_events application", f"break {at('tripled')} if value == 14", "run"),
        *("print value", "print offset", "print launches", "up", "print *job->last", "delete"),
        "continue",
    )
    assert [value(outputs[each]) for each in (3, 4)] == ["14", "5"]
    assert re.findall(r"Launch of CUDA Kernel \d+ \((\w+)", "".join(outputs)) == ["scale"]
    assert printed(outputs) == CHAIN


def test_launches_are_picked_by_kernel_and_count(gpu: Machine, scenes: Path) -> None:
    outputs = gpu.debug(
        ["--args", scenes, "chain"],
        *("break number", "break scale", "run", "print round", "print launches", "continue"),
        options="--gpu --kernel sc* --launch-skip 1 --launch-count 1",
    )
    assert [value(each) for each in outputs[3:5]] == ["1", "1"]
    assert printed(outputs) == CHAIN


def test_changes_reach_the_gpu(gpu: Machine, scenes: Path) -> None:
    *_, before, _, _, _, after, _, end = gpu.debug(
        ["--args", scenes, "chain"],
        *(f"break {at('before_sum')}", "run", "print values[1]", "set var values[1] += 1000"),
        *("break add_up", "continue", "print values[1]", "set var *total = 0", "continue"),
    )
    assert (value(before), value(after)) == ("92", "1092")
    assert "total 118184," in end


def test_a_variable_is_never_shown_stale(gpu: Machine, scenes: Path) -> None:
    *_, refused = gpu.debug(
        ["--args", scenes, "chain"], f"break {at('before_sum')}", "run", "print launches"
    )
    assert "`launches` is on the real GPU" in refused and "Cannot access memory" in refused


def test_memory_comes_while_the_program_is_held(gpu: Machine, scenes: Path) -> None:
    *_, far, _, end = gpu.debug(
        ["--args", scenes, "large"],
        *("break stride", "run", "print (int) bytes[3 * step]", "set var bytes[step] = 20", "c"),
    )
    assert value(far) == "40" and "bytes 21 43\n" in end


def test_a_kernel_that_is_left_half_way_writes_nothing(gpu: Machine, scenes: Path) -> None:
    *_, stop, thread, end = gpu.debug(
        ["--args", scenes, "fault"], "break stray", "run", "continue", "p threadIdx.x", "continue"
    )
    assert "@stray" in stop and value(thread) == "7"
    assert "nothing that it wrote is kept" in end and "error 700" in end


def test_what_has_to_stay_on_the_gpu_is_named(gpu: Machine, scenes: Path) -> None:
    said = "".join(
        gpu.debug(
            ["--args", scenes, "natives"],
            *("break borrow", "break number", "break name", "run", "continue"),
        )
    )
    assert re.search("borrow runs on the real GPU.*: it uses the kernels' heap", said)
    assert re.search("number runs on the real GPU.*: it is launched by a graph", said)
    assert "a graph's kernels run on the real GPU" in said
    assert "borrowed 11\nnumbered 9\nliteral\n" in said


def test_the_host_stops_while_launches_move(gpu: Machine, scenes: Path) -> None:
    """gdb stops both threads at each hit of a breakpoint, whatever the other is waiting for."""
    *_, first, second = gpu.debug(
        ["--args", scenes, "threads"],
        *("break count if threadIdx.x == 99", "break send", "ignore 2 100000"),
        *("run", "run"),
        options="--gpu --launch-skip 7 --launch-count 26",
    )
    assert "counted 1280" in first and "counted 1280" in second


def test_checks_stop_at_a_finding(gpu: Machine, scenes: Path) -> None:
    (stop,) = gpu.debug(["--args", scenes, "fault"], "run", options="--gpu --check")
    assert "error[" in stop and "@stray" in stop


@pytest.mark.parametrize("ending", ["delete", "detach"])
def test_attaching(gpu: Machine, scenes: Path, ending: str) -> None:
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if scope.exists() and scope.read_text() != "0\n" and Path("/proc/self").stat().st_uid != 0:
        pytest.skip("this user may not attach to a process")
    with gpu.start("run", "--gpu", "sh", "-c", 'echo $$; exec "$0" serve', scenes) as program:
        assert program.stdin and program.stdout
        pid = program.stdout.readline().strip()
        assert program.stdout.readline() == "now 3\n"
        feed = f"shell echo > /proc/{pid}/fd/0"
        last = ("set var bytes[3] = 50", "delete", "break fflush", "continue", "detach")
        outputs = gpu.debug(
            ["-p", pid],
            *("break stride", feed, "continue", "print (int) bytes[3]"),
            *(last if ending == "delete" else ("set var bytes[3] = 50", "detach")),
            options="",
        )
        assert value(outputs[3]) == "3"
        said, _ = program.communicate("\n", timeout=60)
    # A launch that gdb leaves is either all written back, or made again on the GPU.
    whole = {"now 53\nnow 56\n"} | ({"now 6\nnow 9\n"} if ending == "detach" else set())
    assert said in whole and program.returncode == 0


def test_serve(gpu: Machine, scenes: Path) -> None:
    with gpu.start("serve", "--gpu", ":0", scenes, "chain") as server:
        assert server.stderr
        port = re.search(r":(\d+)", server.stderr.readline())
        assert port
        outputs = Machine(gpu.warpglass, gpu.compile).debug(
            ["-iex", f"file {scenes}"],
            *(f"target remote :{port[1]}", "break add_up", "continue", "print values[1]"),
            *("continue", "monitor exit"),
            options="",
        )
        try:
            said, _ = server.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            pytest.fail("the server has not ended")
    assert value(outputs[3]) == "92" and said.endswith(CHAIN)
