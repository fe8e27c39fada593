"""Starting, interrupting and ending a session, and the kinds of program that it takes."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from debugger import LESSON, PROGRAMS, Debugger, at, focus, stopped_at, value

from harness import CudaCompiler, Warpglass


def read_until(process: "subprocess.Popen[str]", pattern: str) -> re.Match[str]:
    assert process.stdout
    for text in process.stdout:
        if found := re.search(pattern, text):
            return found
    raise AssertionError(f"gdb ended before it printed {pattern}")


def parent_of(pid: int) -> int:
    return int(Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[1])


def is_alive(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False


def test_arguments_and_redirections(gdb: Debugger, tmp_path: Path) -> None:
    (tmp_path / "in put").write_text("from a file\n")
    first, _, _, third, warned = gdb(
        *("run echo 'two words' \"it's\" ''", "run echo < 'in put' > out"),
        *("set args echo '<x>' in* $((1+2))", "run", "run echo in*"),
        stdin="typed\n",
        cwd=tmp_path,
    )
    assert "argument [two words]\nargument [it's]\nargument []\nread typed\n" in first
    assert (tmp_path / "out").read_text() == "read from a file\n"
    assert "argument [<x>]\nargument [in put]\nargument [3]\n" in third
    assert ("Type `run` alone" in warned) != ("argument [in put]" in warned)


def test_gdbs_own_arguments_and_awkward_paths(gdb: Debugger, tmp_path: Path) -> None:
    folder = tmp_path / 'l\'été "$x" ;'
    folder.mkdir()
    program = shutil.copy(gdb.program, folder / "my prog")
    (folder / "go.gdb").write_text("break shaped\nrun shaped\nset args echo\n")
    words = ["gdb", "-q", "-nx", "-batch"]
    assert "CUDA thread hit" in gdb.warpglass(*words, "-x", folder / "go.gdb", program).stdout
    result = gdb.warpglass(*words, "-ex", "run", "--args", program, "echo", ">a b", "$HOME")
    assert "argument [>a b]\nargument [$HOME]\n" in result.stdout


def test_accents_in_the_c_locale(gdb: Debugger, tmp_path: Path) -> None:
    folder = tmp_path / "été"
    folder.mkdir()
    program = shutil.copy(gdb.program, folder / "é")
    commands = ("cd été", "break shaped", "run shaped à", "cuda save è.npy out")
    commands += ("python import sys; print('names in', sys.getfilesystemencoding())",)
    words = ("gdb", "-nx", "-batch", *(f"-ex={each}" for each in commands), program)
    done = gdb.warpglass(*words, env={"LC_ALL": "C"}, cwd=tmp_path)
    if "names in ascii" in done.stdout:
        pytest.skip("this gdb's Python needs a UTF-8 locale for such names")
    assert "CUDA thread hit" in done.stdout and "Python" not in done.stderr
    assert (folder / "è.npy").exists()


def test_the_machine_interface(gdb: Debugger) -> None:
    with gdb.warpglass.start("gdb", "-nx", "-i=mi", "--args", gdb.program, "calls") as process:
        assert process.stdin
        for command, reply in (
            (f"-break-insert {at('call-twice')}", r"^\^done,bkpt"),
            ("-exec-run", r'^\*stopped,reason="breakpoint-hit".*func="calls"'),
            ("-exec-next", r'^\*stopped,reason="end-stepping-range"'),
            ('-interpreter-exec console "cuda thread 7"', r"^\*stopped"),
            ("-data-evaluate-expression doubled", r'^\^done,value="14"'),
            ("-exec-continue", r'^\*stopped,reason="exited-normally"'),
        ):
            print(command, file=process.stdin, flush=True)
            read_until(process, reply)


@pytest.mark.parametrize(
    ("kind", "name", "error"), [("fault", "SEGV", 700), ("assert", "ABRT", 710)]
)
def test_a_failure_stops_in_its_thread(gdb: Debugger, kind: str, name: str, error: int) -> None:
    stop, i, trace, lanes, end = gdb(f"run {kind}", "print i", "bt", "info cuda lanes", "continue")
    exception = "Warp Assert" if kind == "assert" else "Warp Illegal Address"
    assert f"CUDA Exception: {exception}\n" in stop and "fail<<<(2,1,1),(64,1,1)>>> (" in stop
    assert re.search(rf"^\* +5 +active .* {exception}$", lanes, re.MULTILINE)
    assert f"received signal SIG{name}" in stop and "error[" in stop
    assert (focus(stop), stopped_at(stop), value(i)) == ("(1,0,0) (37,0,0)", kind, "101")
    assert re.fullmatch(r"#0 .*fail<<<\(2,1,1\),\(64,1,1\)>>> .*\n", trace)
    assert f"error {error}" in end


@pytest.mark.parametrize(("mode", "expected"), [("spin", "// @spin"), ("sleep", "nanosleep")])
def test_ctrl_c(gdb: Debugger, mode: str, expected: str) -> None:
    with gdb.warpglass.start("gdb", "-nx", "-batch", "-ex", f"run {mode}", gdb.program) as process:
        read_until(process, "spinning|sleeping")
        time.sleep(0.5)
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate(timeout=60)[0]
    assert "received signal SIGINT" in output and expected in output


@pytest.mark.parametrize("victim", ["program", "gdbserver", "stub", "gdb"])
def test_a_crash_leaves_nothing_behind(gdb: Debugger, victim: str) -> None:
    with gdb.warpglass.start("gdb", "-nx", "-batch", "-ex", "run spin", gdb.program) as process:
        pids = {"program": int(read_until(process, r"spinning (\d+)")[1])}
        pids["gdbserver"] = parent_of(pids["program"])
        pids["stub"] = parent_of(pids["gdbserver"])
        pids["gdb"] = process.pid
        os.kill(pids[victim], signal.SIGKILL)
        process.communicate(timeout=60)  # The pipes close when the last of them has gone.
    deadline = time.monotonic() + 30
    while any(map(is_alive, pids.values())):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_separate_compilation_and_libraries(
    warpglass: Warpglass, compile_cuda: CudaCompiler
) -> None:
    flags = ("-g", "-G")
    library = compile_cuda(
        PROGRAMS / "library.cu", *flags, "-shared", "-Xcompiler=-fPIC", name="l.so"
    )
    program = compile_cuda(
        PROGRAMS / "linked_main.cu", *flags, "-rdc=true", PROGRAMS / "linked_part.cu", library
    )
    *_, first, trace, bias, second, amount, end, _, again = Debugger(warpglass, program)(
        *("break biased", "break in_library", "run", "bt", "print bias", "continue"),
        *("print amount", "continue", "run", "continue"),
    )
    assert stopped_at(first) == "biased" and "caller<<<" in trace and value(bias) == "11"
    assert "in_library<<<" in second and value(amount) == "100"
    assert "first 122" in end
    assert "in_library<<<" in again


def test_line_numbers_alone(warpglass: Warpglass, compile_cuda: CudaCompiler) -> None:
    gdb = Debugger(warpglass, compile_cuda(LESSON, "-lineinfo"))
    hint, stop, step, thread, end = gdb("break vecadd.cu:7", "run", "next", "p threadIdx.x", "c")
    assert "without -G" in hint
    assert "vecAddKernel<<<(4,1,1),(256,1,1)>>> () at " in stop and "\n7\t" in stop
    assert re.match(r"\d+\t", step) and not step.startswith("7\t") and value(thread) == "0"
    assert "PASS" in end


def test_no_debug_information(warpglass: Warpglass, compile_cuda: CudaCompiler) -> None:
    (output,) = Debugger(warpglass, compile_cuda(LESSON))("run")
    assert output.count("nvcc -g -G") == 1 and "PASS" in output


def test_missing_tools(gdb: Debugger, tmp_path: Path) -> None:
    def refusal() -> str:
        result = gdb.warpglass("gdb", gdb.program, env={"PATH": str(tmp_path)})
        assert result.returncode == 125
        return result.stderr

    assert "sudo apt install gdb\n" in refusal()
    (tmp_path / "gdb").write_text("#!/bin/sh\necho --without-python\n")
    (tmp_path / "gdb").chmod(0o755)
    assert "sudo apt install gdbserver\n" in refusal()
    shutil.copy(tmp_path / "gdb", tmp_path / "gdbserver")
    assert "built without Python" in refusal()
    (tmp_path / "gdb").write_text("#!/bin/sh\necho --with-python; kill -KILL $$\n")
    assert "`gdb --configuration` failed or was killed" in refusal()


def test_a_parent_that_ignores_sigchld(warpglass: Warpglass) -> None:
    words = ["env", "--ignore-signal=CHLD", warpglass.path, "gdb", "--version"]
    assert subprocess.check_output(words, env=warpglass.environment).startswith(b"GNU gdb")


def test_a_rebuilt_or_another_program(gdb: Debugger, lesson: Debugger, tmp_path: Path) -> None:
    program = Path(shutil.copy(gdb.program, tmp_path / "app"))
    *_, rebuilt, _, _, _, other, gone = Debugger(gdb.warpglass, program)(
        *("run", f"shell rm app; cp '{lesson.program}' app; touch -d tomorrow app"),
        *("break vecAddKernel", "run", "kill", f"file '{gdb.program}'", "break shaped"),
        *("run shaped", "info address vecAddKernel"),
        cwd=tmp_path,
    )
    assert "vecAddKernel<<<" in rebuilt and "shaped<<<" in other
    assert "No symbol" in gone


def test_a_killed_kernel_frees_the_device(gdb: Debugger) -> None:
    outputs = gdb(f"tbreak {at('spin')}", "run spin", "break shaped", "run shaped")
    assert stopped_at(outputs[-1]) == "shaped"


def test_a_link_to_the_program_stays_a_link(warpglass: Warpglass, tmp_path: Path) -> None:
    """A virtual environment's Python finds its packages by that name."""
    link = tmp_path / "my " / "link"
    link.parent.mkdir()
    link.symlink_to("/bin/sh")
    (output,) = Debugger(warpglass, link)("run", stdin='echo "started as $0"')
    assert f"started as {link}" in output
