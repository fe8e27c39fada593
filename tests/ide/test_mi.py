"""gdb's machine interface with cuda-gdb's additions, through the `cuda-gdb` link."""

import os
import re
import shutil
import tty
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import pytest
from clients import SOURCE, Channel, Mi, line, started

from harness import Warpglass


def fields_in(text: str) -> dict[str, str]:
    return dict(re.findall(r'(\w+)="(.*?)"', text))


def focus_in(record: str) -> dict[str, str]:
    found = re.search(r",CudaFocus=\{(.*?)\}", record)
    return fields_in(found[1]) if found else {}


def break_at(name: str) -> str:
    return f'-break-insert -f "{SOURCE}:{line(name)}"'


@pytest.fixture
def mi(cuda_gdb: Warpglass, program: Path) -> Iterator[Mi]:
    # With these, gdb crashes at once if our scripts make it use memory that it has freed.
    strict = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    command = [cuda_gdb.path, "--interpreter=mi2", "-nx"]
    with started(command, {**cuda_gdb.environment, **strict}) as channel:
        session = Mi(channel)
        session(f'-file-exec-and-symbols "{program}"')
        yield session


def test_cuda_gdb_takes_gdbs_arguments(cuda_gdb: Warpglass, program: Path) -> None:
    version = cuda_gdb("--version")
    assert version.stdout.startswith("GNU gdb ") and (version.returncode, version.stderr) == (0, "")
    done = cuda_gdb("--seed", "1", "-nx", "-batch", "-ex", "break square", "-ex", "run", program)
    assert "CUDA thread hit Breakpoint 1" in done.stdout


@pytest.mark.parametrize("is_async", ["on", "off"])
def test_stops_in_device_code_carry_the_focus(mi: Mi, is_async: str) -> None:
    mi(f"-gdb-set mi-async {is_async}")
    mi("-target-select native")
    mi(f'-break-insert -c "i == 101" "{SOURCE}:{line("call")}"')
    mi(break_at("report"))
    stop = mi.stop_after("-exec-run")
    assert 'reason="breakpoint-hit"' in stop
    assert focus_in(stop) == {
        **{"device": "0", "sm": "1", "warp": "1", "lane": "5", "kernel": "0", "grid": "1"},
        **{"blockIdx": "(1,0,0)", "threadIdx": "(37,0,0)"},
    }
    assert focus_in(mi.stop_after("-exec-step")) == focus_in(stop)
    finish = mi.stop_after("-exec-finish")
    assert 'return-value="10201"' in finish and focus_in(finish) == focus_in(stop)
    # NVIDIA's extension changes the focus with the command line's own words.
    assert focus_in(mi.stop_after("cuda block (1, 0, 0) thread (38, 0, 0)"))["lane"] == "6"
    host = mi.stop_after("-exec-continue")
    assert 'func="main"' in host and not focus_in(host)
    assert mi.printed == "last half 63.5\n"


def test_focus_commands(mi: Mi) -> None:
    assert mi("-cuda-focus-query") == "^done"
    assert "Focus is not set" in mi.attempt("-cuda-focus-switch block 1")
    mi(break_at("cell"))
    stop = mi.stop_after("-exec-run")
    assert focus_in(mi("-cuda-focus-query kernel block thread")) == focus_in(stop)
    mi.stop_after("-exec-next")
    mi("-var-create watched @ i")

    moved = mi("-cuda-focus-switch block (1, 0, 0) thread (7, 0, 0)")
    assert (focus_in(moved)["blockIdx"], focus_in(moved)["threadIdx"]) == ("(1,0,0)", "(7,0,0)")
    assert f'fullname="{SOURCE}",line="{line("cell")}"' in moved
    assert 'name="watched",value="71"' in mi("-var-update --all-values *")
    assert 'name="CUDA block (1,0,0) thread (7,0,0)"' in mi("-thread-info")

    mi("-thread-select 1")
    assert mi("-cuda-focus-query") == "^done"
    assert focus_in(mi("-cuda-focus-switch sm 1 warp 1 lane 2"))["threadIdx"] == "(34,0,0)"
    for words, message in (("thread 64", "Invalid"), ("", "needs"), ("lame 1", "lame")):
        assert message in mi.attempt(f"-cuda-focus-switch {words}")
    assert "takes no numbers" in mi.attempt("-cuda-focus-query block 0")
    assert f'line="{line("call")}"' in mi.stop_after("-exec-next")
    assert mi.value("cell.index") == "98"


def test_tables(mi: Mi) -> None:
    def rows(command: str, name: str) -> list[dict[str, str]]:
        result = mi(f"-cuda-info-{command}")
        found = re.fullmatch(
            rf'\^done,{name}=\{{nr_rows="(\d+)",nr_cols="\d+",hdr=\[(.*)\],body=\[(.*)\]\}}', result
        )
        assert found
        body = [fields_in(row) for row in found[3].split("},{") if row]
        assert len(body) == int(found[1])
        assert all(list(row) == re.findall(r'col_name="(\w+)"', found[2]) for row in body)
        return body

    assert rows("kernels", "InfoCudaKernelsTable") == []
    # What NVIDIA's extension sends for `breakOnLaunch` and `onAPIError`.
    mi("set cuda break_on_launch application")
    mi("set cuda api_failures stop")
    assert focus_in(mi.stop_after("-exec-run"))["threadIdx"] == "(0,0,0)"

    (device,) = rows("devices", "InfoCudaDevicesTable")
    assert (device["current"], device["sm_type"]) == ("*", "sm_90")
    assert device["name"] and device["description"]
    (kernel,) = rows("kernels", "InfoCudaKernelsTable")
    assert (kernel["gridDim"], kernel["blockDim"]) == ("(2,1,1)", "(64,1,1)")
    (threads,) = rows("threads block (1, 0, 0)", "CoalescedInfoCudaThreadsTable")
    assert (threads["count"], threads["filename"]) == ("64", str(SOURCE))
    assert len(rows("lanes", "InfoCudaLanesTable")) == 32
    for topic in [
        "sms",
        "warps",
        "blocks",
        "barriers",
        "contexts",
        "allocations",
        "line",
        "launch-trace",
    ]:
        assert rows(topic, r"\w+Table")
    assert rows("managed", r"\w+Table") == rows("launch-children", r"\w+Table") == []
    assert rows("clusters", r"\w+Table") == []
    assert "lame" in mi.attempt("-cuda-info-warps lame 1")


def test_watching_and_going_backwards(mi: Mi) -> None:
    mi("-gdb-set mi-async on")
    mi(break_at("cell"))
    mi.stop_after("-exec-run")
    mi("-break-delete")
    assert '"reverse"' in mi("-list-target-features")
    mi.stop_after("-exec-next")
    assert f'line="{line("cell")}"' in mi.stop_after("-exec-next --reverse")
    mi("-break-watch out[100]")
    for command, change in (
        ("-exec-continue", 'new="10000"'),
        ("-exec-continue --reverse", 'old="10000"'),
    ):
        stop = mi.stop_after(command)
        assert change in stop and focus_in(stop)["threadIdx"] == "(36,0,0)"


def test_a_kernel_may_share_a_name_with_our_own_code(mi: Mi) -> None:
    """The client library has a `fill` too."""
    mi("-break-insert -f --function fill")
    mi("-break-insert -f cudaMemcpy")
    for _ in range(2):
        assert f'line="{line("first")}"' in mi.stop_after("-exec-run")
        assert 'bkptno="2"' in mi.stop_after("-exec-continue")


def test_the_program_keeps_off_the_stream(mi: Mi) -> None:
    mi("-exec-arguments noise")
    assert mi.stop_after("-exec-run") == '*stopped,reason="exited-normally"'
    assert mi.printed == (
        '*stopped,reason="exited"\n^error\n(gdb) \nContent-Length: 9\r\n\r\n\\ \ufffd\n'
        + "".join(f"été {number}\n" for number in range(20000))
        + "input -1, no line endlast half 63.5\nlast square 16129\n"
    )


def test_the_program_starts_in_the_ides_folder(mi: Mi, tmp_path: Path) -> None:
    mi("-file-exec-and-symbols /bin/pwd")
    for command, folder in (
        (f'-environment-cd "{tmp_path}"', tmp_path),
        (f'-environment-cd "{Path.cwd()}"', Path.cwd()),
        ("-gdb-set cwd /usr", "/usr"),
        (f'-environment-cd "{tmp_path}"', "/usr"),
    ):
        mi(command)
        mi.printed = ""
        mi.stop_after("-exec-run")
        assert mi.printed == f"{folder}\n"


def test_clions_server_and_debugger(warpglass: Warpglass, program: Path, tmp_path: Path) -> None:
    """What the settings ask CLion to do."""
    shutil.copy(program, tmp_path / "my app")
    assert warpglass("init", "clion", cwd=tmp_path).returncode == 0
    debugger, server = (
        ElementTree.parse(next(tmp_path.glob(f".idea/*/*({part}).xml"))).getroot()[0]
        for part in ("debugger", "server")
    )
    address = debugger.attrib["remoteCommand"]
    script = ["sh", "-c", f"{server[0].get('value')} 2>&1"]
    gdb = [str(debugger.findtext("debugger")), "--interpreter=mi2", "-nx"]
    environment = warpglass.environment
    with started(script, environment, tmp_path) as terminal, started(gdb, environment) as channel:
        while f"istening on {address}" not in terminal.read_line():
            pass
        mi = Mi(channel)
        mi("-gdb-set mi-async on")
        mi(f'-file-exec-and-symbols "{tmp_path}/my app"')
        mi(break_at("call"))
        assert "frame=" in mi.stop_after(f"-target-select remote {address}")
        assert focus_in(mi.stop_after("-exec-continue"))["lane"] == "0"
        assert focus_in(mi.stop_after('-interpreter-exec console "cuda lane 9"'))["lane"] == "9"
        assert mi.value("cell.half") == "4.5"
        assert "exited-normally" in mi.stop_after("-exec-continue")
        while terminal.read_line() != "last square 16129":
            pass


def test_non_stop_is_refused(mi: Mi) -> None:
    mi("-gdb-set non-stop on")
    assert "does not support non-stop mode" in mi.attempt("-exec-run")


def test_mi_and_the_program_on_terminals_of_their_own(cuda_gdb: Warpglass, program: Path) -> None:
    """As Eclipse has them, beside a console."""
    (ours, gdbs), (output, programs) = os.openpty(), os.openpty()
    tty.setraw(gdbs)
    words = ["--interpreter", "mi2", "--nx", "-q", "--interpreter", "console"]
    command = [cuda_gdb.path, *words, "-ex", f"new-ui mi {os.ttyname(gdbs)}"]
    with started(command, cuda_gdb.environment):
        mi = Mi(Channel(ours, ours))
        mi("-gdb-set mi-async on")
        mi(f'-file-exec-and-symbols --thread-group i1 "{program}"')
        mi(f"-inferior-tty-set --thread-group i1 {os.ttyname(programs)}")
        mi(break_at("cell"))
        assert focus_in(mi.stop_after("-exec-run --thread-group i1"))["lane"] == "0"
        assert focus_in(mi.stop_after('-interpreter-exec console "cuda lane 9"'))["lane"] == "9"
        assert mi.value("i") == "9"
        assert "exited-normally" in mi.stop_after("-exec-continue")
        assert Channel(output, output).read_line() == "last half 63.5"
    for descriptor in (ours, gdbs, output, programs):
        os.close(descriptor)
