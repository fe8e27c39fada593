"""The runtime's behaviour, by programs whose expectations were checked on a real GPU."""

import os
import re
import select
import signal
from pathlib import Path

import pytest

from harness import CudaCompiler, Warpglass

HERE = Path(__file__).parent
FLAGS = ("-std=c++20", "-arch=sm_90")
QUIET_PROCESS_SCENARIOS = [
    "fork_before_cuda",
    "fork_after_cuda",
    "fork_leaves_neighbours_of_registered_memory_alone",
    "exec_child",
    "exec_self",
    "own_fault_handler",
    "exit_while_a_kernel_spins",
    "warpglass_child_dies_in_a_kernel",
]


def scenarios(stem: str) -> list[tuple[str, str]]:
    names = re.findall(r"^SCENARIO\((\w+)\)", (HERE / f"{stem}.cu").read_text(), re.MULTILINE)
    return [(stem, name) for name in names]


@pytest.fixture
def processes(compile_cuda: CudaCompiler) -> Path:
    return compile_cuda(HERE / "processes.cu", *FLAGS)


@pytest.mark.parametrize(
    ("stem", "name"),
    scenarios("launches")
    + scenarios("memory")
    + scenarios("streams")
    + [("processes", name) for name in QUIET_PROCESS_SCENARIOS],
)
def test_scenario(warpglass: Warpglass, compile_cuda: CudaCompiler, stem: str, name: str) -> None:
    done = warpglass.run(compile_cuda(HERE / f"{stem}.cu", *FLAGS), name)
    assert (done.returncode, done.stdout) == (0, "PASS\n"), done.stderr
    assert "warpglass:" not in done.stderr


@pytest.mark.parametrize(("stem", "name"), scenarios("streams"))
def test_per_thread_default_streams(
    warpglass: Warpglass, compile_cuda: CudaCompiler, stem: str, name: str
) -> None:
    program = compile_cuda(HERE / f"{stem}.cu", *FLAGS, "--default-stream=per-thread")
    done = warpglass.run(program, name)
    assert (done.returncode, done.stdout, done.stderr) == (0, "PASS\n", "")


def test_device_output_comes_at_synchronisations(warpglass: Warpglass, processes: Path) -> None:
    done = warpglass.run(processes, "prints_in_order")
    lines = ["host 1", "device 2", "host 3", "host 4", "device 5", "device 6", "host 7", "PASS"]
    assert done.stdout.splitlines() == lines


def test_device_output_comes_at_exit(warpglass: Warpglass, processes: Path) -> None:
    assert warpglass.run(processes, "warpglass_prints_at_exit").stdout == "PASS\ndevice 1\n"


def test_endless_kernel_does_not_keep_the_program(warpglass: Warpglass, processes: Path) -> None:
    done = warpglass.run(processes, "exit_while_a_kernel_works")
    assert (done.returncode, done.stdout) == (0, "PASS\n")
    assert "ends while a kernel still runs" in done.stderr


def test_assertion_goes_to_the_programs_stderr(warpglass: Warpglass, processes: Path) -> None:
    done = warpglass.run("sh", "-c", '"$0" fails_an_assertion 2>&1', processes)
    assert re.fullmatch(r".*thread: \[0,0,0\] Assertion `condition` failed.\nPASS\n", done.stdout)


def test_host_access_to_device_memory(warpglass: Warpglass, processes: Path) -> None:
    done = warpglass.run(processes, "touches_device_memory")
    assert done.returncode == -signal.SIGSEGV
    assert "at offset 12 of the cudaMalloc allocation (40 bytes)" in done.stderr
    assert "cudaMemcpy" in done.stderr


def test_unsupported_call_names_itself_once(warpglass: Warpglass, processes: Path) -> None:
    done = warpglass.run(processes, "warpglass_calls_missing_function")
    assert (done.returncode, done.stdout) == (125, "PASS\n")
    assert done.stderr.count("cudaDestroyExternalMemory is not supported") == 1


def test_unsupported_instruction_fails_one_launch(warpglass: Warpglass, processes: Path) -> None:
    done = warpglass.run(processes, "warpglass_reaches_missing_instruction")
    assert (done.returncode, done.stdout) == (125, "PASS\n")
    assert "tex.2dms" in done.stderr


@pytest.mark.parametrize(
    ("options", "expected"),
    [((), "(sm_90): 9.0, 232448"), (("--arch", "sm_120"), "(sm_120): 12.0, 101376")],
)
def test_presented_device(
    warpglass: Warpglass, processes: Path, options: tuple[str, ...], expected: str
) -> None:
    done = warpglass.run(*options, processes, "warpglass_describes_device")
    assert done.stdout == f"Warpglass software GPU {expected}\nPASS\n"


def test_device_too_old_for_the_ptx(warpglass: Warpglass, processes: Path) -> None:
    done = warpglass.run("--arch", "sm_75", "env", processes, "store_a_number")
    assert done.returncode == 125
    assert "sm_75" in done.stderr


def test_program_ends_when_warpglass_dies(warpglass: Warpglass, processes: Path) -> None:
    with warpglass.start("run", processes, "warpglass_waits_for_ever") as run:
        assert run.stdout
        assert run.stdout.readline() == "waiting\n"
        os.kill(run.pid, signal.SIGKILL)
        assert select.select([run.stdout], [], [], 60)[0]
        assert run.stdout.read() == ""


def test_client_without_a_device(warpglass: Warpglass, processes: Path) -> None:
    done = warpglass.run("env", "-u", "WARPGLASS_DEVICE", processes, "store_a_number")
    assert done.returncode == 125
    assert "cannot reach the software GPU" in done.stderr
