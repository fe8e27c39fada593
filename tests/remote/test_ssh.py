"""`--remote`, to a machine that has only sshd and a shell's usual tools."""

import json
import os
import shutil
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
from lab import Lab, read_until, started, write_script
from lesson import assert_lesson
from terminal import on_terminal, see

from debug.debugger import Debugger, value
from harness import Warpglass
from harness.processes import wait_until

WAITER = "sleep 600 & echo ready; wait"


@pytest.fixture
def home(tmp_path: Path) -> Path:
    folder = tmp_path / "my café's"
    folder.mkdir()
    return folder


@pytest.fixture(scope="session")
def there(lab: Lab, tmp_path_factory: pytest.TempPathFactory) -> Warpglass:
    """A warpglass that adds `--remote lab` to each command."""
    script = f'command=$1; shift; exec "{lab.warpglass.path}" "$command" --remote lab "$@"'
    path = write_script(tmp_path_factory.mktemp("there") / "warpglass", script)
    return Warpglass(path, lab.warpglass.environment)


def test_the_far_side_is_bare(lab: Lab, there: Warpglass) -> None:
    lab.require_namespaces("a far side with files of its own")
    script = f'for t in gdbserver nvcc; do $t --version; done 2>/dev/null; test -e "{__file__}"'
    done = there.run("sh", "-c", script)
    assert (done.returncode, done.stdout) == (1, "")


def test_the_lesson(lab: Lab, there: Warpglass, vecadd: Path) -> None:
    assert "PASS" in assert_lesson(Debugger(lab.warpglass, vecadd), Debugger(there, vecadd), "run")
    wait_until(lambda: not lab.far_processes())


def test_a_kernel_in_a_shared_library(there: Warpglass, with_library: Path) -> None:
    assert there.run(with_library).stdout == "first 122\n"
    *_, stop, amount, end = Debugger(there, with_library)("b in_library", "run", "p amount", "c")
    assert "in_library<<<" in stop and "\n2\t  int t = " in stop
    assert value(amount) == "100" and "first 122" in end


def test_a_library_on_the_search_path(there: Warpglass, home: Path) -> None:
    (home / "lib").mkdir()
    (home / "seven.c").write_text("int seven(void) { return 7; }")
    (home / "main.c").write_text("int seven(void); int main(void) { return seven(); }")
    build = "cc -shared -Wl,-soname,lib7.so.1 seven.c -o lib/lib7.so.1.0 && cc main.c lib/*.0"
    subprocess.run(build, shell=True, check=True, cwd=home)
    (home / "lib/lib7.so.1").symlink_to("lib7.so.1.0")
    assert there.run("./a.out", cwd=home, env={"LD_LIBRARY_PATH": f"{home}/lib"}).returncode == 7


def test_python_reaches_the_driver_and_each_device(there: Warpglass, home: Path) -> None:
    (home / "count.py").write_text(
        "import ctypes\n"
        "cuda, count = ctypes.CDLL('libcuda.so.1'), ctypes.c_int()\n"
        "print(cuda.cuInit(0), cuda.cuDeviceGetCount(ctypes.byref(count)), count.value)\n"
    )
    for command in ("run", "check", "prof"):
        done = there(command, "--devices", "3", "/usr/bin/python3", "count.py", cwd=home)
        assert (done.returncode, done.stdout) == (0, "0 0 3\n"), done.stderr


def test_a_python_line_has_the_path_that_it_has_here(there: Warpglass, home: Path) -> None:
    lines = [
        "import ctypes",
        "cuda, context = ctypes.CDLL('libcuda.so.1'), ctypes.c_void_p()",
        "cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)",
        "cuda.cuCtxSetCurrent(context), cuda.cuMemFree_v2(ctypes.c_uint64(0x1234000))",
    ]
    (home / "free.py").write_text("\n".join(lines))
    [error] = there.check("/usr/bin/python3", "free.py", cwd=home).errors
    place = error["locations"][0]
    assert (place["file"], place["source"]) == (str(home / "free.py"), lines[3])


def test_remote_after_the_program_gets_a_note(warpglass: Warpglass) -> None:
    done = warpglass.run("echo", "--remote", "lab")
    assert done.stdout == "--remote lab\n" and "--remote comes after echo" in done.stderr
    assert "comes after" not in warpglass.run("--", "echo", "--remote").stderr


def test_a_link_to_a_program_with_libraries_beside_it(there: Warpglass, home: Path) -> None:
    (home / "built").mkdir()
    for source, flags in (
        ("int seven() { return 7; }", "-shared -o built/libseven.so"),
        ("int seven(); int main() { return seven(); }", "-o built/app -Lbuilt -lseven"),
    ):
        command = ["gcc", "-xc", "-", *flags.split(), "-Wl,-rpath,$ORIGIN"]
        subprocess.run(command, input=source, text=True, cwd=home, check=True)
    (home / "app").symlink_to("built/app")
    assert there.run("./app", cwd=home).returncode == 7


def test_check_reports_as_it_does_here(
    lab: Lab, there: Warpglass, flawed: Path, home: Path
) -> None:
    sources = Path(__file__).parent
    reports = []
    for warpglass in (lab.warpglass, there):
        files = ("--json", home / "r.json", "--sarif", home / "r.sarif")
        done = warpglass("check", *files, flawed, cwd=sources)
        (finding,) = json.loads((home / "r.json").read_text())["findings"]
        sarif = json.loads((home / "r.sarif").read_text())["runs"][0]
        reports.append(
            (done.returncode, done.stderr, finding["message"], sarif["originalUriBaseIds"])
        )
        for report in home.iterdir():
            report.unlink()
    assert reports[0] == reports[1] and reports[1][0] == 1
    assert " programs/flawed.cu:3" in done.stderr and "out[threadIdx.x + 1] = 7" in done.stderr


def test_suppressions_go_and_numbered_reports_come(
    there: Warpglass, flawed: Path, home: Path
) -> None:
    assert there("check", "--gen-suppressions", "known", flawed, cwd=home).returncode == 1
    done = there("check", "--suppressions", home / "known", "--json=r.%p.json", flawed, cwd=home)
    assert done.returncode == 0 and len(list(home.glob("r.[0-9]*.json"))) == 1


def test_a_profile_comes_back_with_its_source(there: Warpglass, vecadd: Path, home: Path) -> None:
    done = there("prof", "--json", "p.%p.json", "--html", home / "p.html", vecadd, cwd=home)
    assert done.returncode == 0 and "c[i] = a[i] + b[i];" in done.stderr, done.stderr
    assert f"profile of {vecadd} on" in done.stderr
    (saved,) = home.glob("p.[0-9]*.json")
    sources = json.loads(saved.read_text())["sources"]
    assert sources and all(text == Path(name).read_text() for name, text in sources.items())
    assert (home / "p.html").exists()


def test_streams_words_and_status(there: Warpglass) -> None:
    text = "".join(f"{number} é\n" for number in range(200_000))
    script = 'cat; printf "[%s]" "$@" >&2; exit 42'
    done = there.run("sh", "-c", script, "sh", "", "a 'b' $HOME;", "*", stdin=text)
    assert (done.returncode, done.stdout == text) == (42, True)
    assert done.stderr.startswith("[][a 'b' $HOME;][*]")
    assert there.run("sh", "-c", "exit 255").returncode == 255
    assert there.run("sh", "-c", "kill -USR1 $$").returncode == -signal.SIGUSR1


def test_a_closed_pipe_ends_the_program(there: Warpglass) -> None:
    with there.start("run", "yes") as process:
        process.stdout.close()
        assert process.wait(120) == -signal.SIGPIPE


def test_files_go_and_results_come_back(there: Warpglass, home: Path) -> None:
    for name in ("in put", "../outside", "data/deep/x", "extra", "unnamed", "results/.keep"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(f"{name}\n")
    script = 'cat "$1" "$2" "$3/deep/x" extra >results/all; ls unnamed; echo 1 >"${4#*=}"'
    script += "; mkdir -p new/er; echo 2 >new/er/file; echo 3 >../stray"
    words = ("in put", home.parent / "outside", "data", f"--out={home.parent}/named")
    done = there.run("--copy", "extra", "sh", "-c", script, "sh", *words, cwd=home)
    assert (done.returncode, done.stdout) == (0, "")
    assert (home / "results/all").read_text() == "in put\n../outside\ndata/deep/x\nextra\n"
    assert (home / "../named").read_text() + (home / "new/er/file").read_text() == "1\n2\n"
    assert "/stray was left there" in done.stderr and not (home / "../stray").exists()


def test_only_changed_files_are_copied(lab: Lab, there: Warpglass, home: Path) -> None:
    def copies() -> list[int]:
        names = ("warpglass", "libwarpglass-client.so", "steady", "changing")
        return [f.stat().st_ctime_ns for n in names for f in lab.far_copies(n) if f.is_file()]

    (home / "steady").write_text("a")
    (home / "changing").write_text("b")
    assert there.run("cat", "steady", "changing", cwd=home).stdout == "ab"
    before = copies()
    (home / "changing").write_text("c")
    assert there.run("cat", "steady", "changing", cwd=home).stdout == "ac"
    assert copies()[:-1] == before[:-1] and copies()[-1] != before[-1]
    (home / "steady").unlink()
    assert there.run("cat", "steady", cwd=home).returncode == 1


def test_a_file_that_the_run_did_not_see_is_kept(there: Warpglass, home: Path) -> None:
    (home / "log").write_text("mine\n")
    assert "now log.~1~" in there.run("sh", "-c", "echo 1 >>log", cwd=home).stderr
    there.run("sh", "-c", "echo 2 >>log", cwd=home)
    assert {f.name: f.read_text() for f in home.iterdir()} == {"log": "1\n2\n", "log.~1~": "mine\n"}


def test_gdb_has_input_results_and_a_rebuilt_program(there: Warpglass, home: Path) -> None:
    shutil.copy("/usr/bin/tee", home / "app")
    _, first, _, second = Debugger(there, Path("app"))(
        *("run out", "shell tr a-z A-Z <out", "shell rm app; cp /bin/echo app; touch -d 1hour app"),
        "run again",
        stdin="typed\n",
        cwd=home,
    )
    assert first == "TYPED\n" and "\nagain\n" in second


def test_gdb_keeps_the_mirror_true_between_runs(there: Warpglass, home: Path) -> None:
    """With --check, the summary comes just before the news of the exit."""
    _, first, _, _, second, _, _, third = Debugger(there, Path("/bin/sh"), ("--check",))(
        *("run -c 'echo 1 >>state'", "shell cat state", "shell rm state", "run", "shell cat state"),
        *("shell echo 2 >state", "run -c 'echo 3 >>state; kill -9 $$'", "shell cat state"),
        cwd=home,
    )
    assert (first, second, third) == ("1\n", "1\n", "2\n3\n")


def test_gdbs_options_may_follow_the_program(there: Warpglass) -> None:
    done = there("gdb", "/bin/cat", "-nx", "-batch", "-ex=run", stdin="typed\n")
    assert "typed\n" in done.stdout


def test_gdb_copies_what_run_and_file_name(there: Warpglass, home: Path) -> None:
    (home / "one more").write_text("1\n")
    (home / "in").write_text("2\n")
    shutil.copy("/bin/cat", home)
    Debugger(there, Path("/bin/true"))("file cat", "run 'one more' - <in > out", cwd=home)
    assert (home / "out").read_text() == "1\n2\n"


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_gdb_gets_an_interrupt_once(there: Warpglass, send: Callable[[int, int], None]) -> None:
    script = "read it; echo $it; read it"
    words = ("-nx", "-batch", "-ex=run", "--args", "/bin/sh", "-c", script)
    with there.start("gdb", *words) as process:
        print("ready", file=process.stdin, flush=True)
        read_until(process, "ready")
        send(process.pid, signal.SIGINT)
        read_until(process, "received signal SIGINT")
        assert process.wait(120) == 0 and "not responding" not in process.stderr.read()


def test_a_source_file_is_compiled_here(there: Warpglass, home: Path) -> None:
    (home / "a b.cu").write_text("int main() { return cudaFree(0) + N; }")
    assert there.run("--nvcc-flags=-DN=6", "a b.cu", cwd=home).returncode == 6


def test_a_terminal_and_its_ctrl_c(lab: Lab, there: Warpglass) -> None:
    script = (
        'test -t 0 -a -t 1 && read line && echo "got $line"; sh -c "echo ready; exec sleep 600"'
    )
    with on_terminal(there, "run", "sh", "-c", script) as (pid, terminal):
        os.write(terminal, b"text\n")
        assert "got text\r\n" in see(terminal, "ready")
        os.write(terminal, b"\x03")
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGINT
    wait_until(lambda: not lab.far_processes())


def test_ctrl_c_and_typing_under_gdb(there: Warpglass) -> None:
    with on_terminal(there, "gdb", "-nx", "-q", "-ex=run", "--args", "/usr/bin/nl") as opened:
        pid, terminal = opened
        see(terminal, "Starting program")
        os.write(terminal, b"text\n")
        see(terminal, "1\ttext")
        os.write(terminal, b"\x03")
        assert "SIGINT" in see(terminal, "(gdb) ")
        os.write(terminal, b"set confirm off\nquit 3\n")
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 3


def test_ctrl_z_stops_the_program_there(lab: Lab, there: Warpglass) -> None:
    def states() -> str:
        return "".join(Path(f"/proc/{pid}/stat").read_text() for pid in lab.far_processes())

    # A shell's job: a group of its own, whose parent is in the same session.
    with started(there.path, "run", "cat", env=there.environment, process_group=0) as process:
        print("one", file=process.stdin, flush=True)
        read_until(process, "one")
        os.killpg(process.pid, signal.SIGTSTP)
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        wait_until(lambda: "(cat) T" in states())
        os.killpg(process.pid, signal.SIGCONT)
        assert process.communicate("two\n", 120)[0].startswith("two\n") and process.returncode == 0


def test_an_ide_gets_the_output_as_records(there: Warpglass, vecadd: Path) -> None:
    with there.start("gdb", "-nx", "-i=mi2", vecadd) as process:
        print("-exec-run", file=process.stdin, flush=True)
        assert "\nPASS" not in read_until(process, '@"PASS')


def test_a_signal_is_passed_on_and_results_still_come(there: Warpglass, home: Path) -> None:
    script = f"trap 'echo saved >state; exit 9' TERM; {WAITER}"
    with there.start("run", "sh", "-c", script, cwd=home) as process:
        read_until(process, "ready")
        process.terminate()
        assert process.wait(120) == 9
    assert (home / "state").read_text() == "saved\n"


def test_killing_warpglass_leaves_nothing_there(lab: Lab, there: Warpglass) -> None:
    with there.start("run", "sh", "-c", f"setsid {WAITER}") as process:
        read_until(process, "ready")
        assert lab.far_processes()
        process.kill()
    wait_until(lambda: not lab.far_processes())


@pytest.mark.parametrize("command", [["run"], ["gdb", "-nx", "-batch", "-ex=run", "--args"]])
def test_a_dead_ssh(lab: Lab, there: Warpglass, command: list[str]) -> None:
    with there.start(*command, "/bin/sh", "-c", WAITER) as process:
        read_until(process, "ready")
        ssh = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[0]
        os.kill(int(ssh), signal.SIGKILL)
        assert process.wait(120) == 125
        assert "the link to lab has dropped" in process.stderr.read()
    wait_until(lambda: not lab.far_processes())


def test_a_link_that_falls_silent(lab: Lab, there: Warpglass) -> None:
    with there.start("run", "sh", "-c", WAITER, env={"WARPGLASS_LINK_TIMEOUT": "5"}) as process:
        read_until(process, "ready")
        with lab.firewall("drop"):
            assert process.wait(120) == 125
            assert "has dropped: nothing came over it for 5 seconds" in process.stderr.read()
            wait_until(lambda: not lab.far_processes())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "--remote", "nobody-here@lab", "true"], "`warpglass doctor nobody-here@lab` says"),
        (["run", "--remote=-oProxyCommand=x", "true"], "--remote needs [USER@]HOST"),
        (["run", "--remote", "lab", "--copy", "absent", "true"], "no such file or folder to copy"),
        (["run", "--remote", "lab", "./absent"], "no such file"),
        (["run", "--remote", "ada@lab:2222", "true"], "Say `--remote ssh://ada@lab:2222`"),
        (["run", "--remote", "lab", "--gpu", "--device", "63", "true"], "warpglass: on "),
        (["run", "--copy", ".", "true"], "Add `--remote HOST`"),
        (["check", "--remote", "lab", "--json", "absent/r.json", "true"], "Make its folder first"),
        (["gdb", "--remote", "lab"], "has to know the program"),
    ],
)
def test_refusals(lab: Lab, words: list[str], message: str) -> None:
    done = lab.warpglass(*words)
    assert done.returncode == 125 and message in done.stderr
