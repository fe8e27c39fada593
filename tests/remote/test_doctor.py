"""`warpglass doctor`: each diagnosis, with its cause set up for real."""

import ctypes
import shutil
import socket
import struct
import subprocess
from pathlib import Path

import pytest
from lab import FAR, NEAR, Lab, tool, write_script

from debug.debugger import LESSON, Debugger
from harness import CudaCompiler, Warpglass

TUNNEL = "ssh -N -L 2345:localhost:2345 far"


def problems(warpglass: Warpglass, *words: str | Path, **options: object) -> list[str]:
    """Each with its fix."""
    done = warpglass("doctor", *words, **options)
    print(done.stdout, done.stderr)
    found = f"\n{done.stdout}".split("\nproblem  ")[1:]
    assert done.returncode == (1 if found else 0) and all("fix: " in each for each in found)
    return found


def test_this_machine(warpglass: Warpglass) -> None:
    done = warpglass("doctor")
    assert done.returncode == 0
    for topic in ("gdb 1", "gdbserver 1", "nvcc 13", "driver", "GPU", "ptrace lets"):
        assert topic in done.stdout


def test_missing_and_unfit_tools(warpglass: Warpglass, tmp_path: Path) -> None:
    write_script(tmp_path / "gdb", "echo 'GNU gdb (GDB) 12.1'")
    old, missing = problems(warpglass, env={"PATH": str(tmp_path)})
    assert "gdb 12.1 is too old" in old and "apt install gdbserver" in missing
    write_script(tmp_path / "gdb", "[ $1 = --version ] && echo 'GNU gdb (GDB) 13.1'")
    assert "no working Python" in problems(warpglass, env={"PATH": str(tmp_path)})[0]


def test_ptrace_is_refused(warpglass: Warpglass) -> None:
    def forbid_ptrace() -> None:
        """As a container's seccomp rules may: load the call's number, and refuse that one."""
        rules = [(0x20, 0, 0, 0), (0x15, 0, 1, 101), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in rules))
        no_new_privileges, set_seccomp = 38, 22
        prctl = ctypes.CDLL(None).prctl
        prctl(no_new_privileges, 1, 0, 0, 0)
        prctl(set_seccomp, 2, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0)

    done = subprocess.run([warpglass.path, "doctor"], capture_output=True, preexec_fn=forbid_ptrace)
    assert done.returncode == 1 and b"ptrace is refused" in done.stdout


def test_a_sound_program(warpglass: Warpglass, vecadd: Path, with_library: Path) -> None:
    done = warpglass("doctor", vecadd)
    assert done.returncode == 0 and "note" not in done.stdout
    for fact in ("has PTX for compute_", "1 kernel\n", "(-G)", "(-g)", "no unsupported feature"):
        assert fact in done.stdout
    assert "l.so has PTX" in warpglass("doctor", with_library).stdout


def test_unsupported_features(warpglass: Warpglass, flawed: Path) -> None:
    instruction, call = problems(warpglass, flawed)
    assert "vadd.u32.u32.u32.sat, in video(" in instruction
    assert call.split("fix:")[0].split(":")[1].split() == ["cudaDestroyExternalMemory"]
    assert "has lines, but no variables" in warpglass("doctor", flawed).stdout


def test_programs_that_cannot_run(
    warpglass: Warpglass, compile_cuda: CudaCompiler, vecadd: Path, tmp_path: Path
) -> None:
    subprocess.run(["strip", shutil.copy(vecadd, tmp_path)], check=True)
    assert "is stripped" in problems(warpglass, "vecadd", cwd=tmp_path)[0]
    without_ptx = compile_cuda(LESSON, "-gencode", "arch=compute_90,code=sm_90")
    assert "code=compute_90" in problems(warpglass, without_ptx)[0]
    assert "no such file" in problems(warpglass, "./absent")[0]


def test_a_host_that_is_fit_for_ssh(lab: Lab) -> None:
    with lab.serve(":0", "true") as (_, port, _):
        done = lab.warpglass("doctor", "lab")
    assert done.returncode == 0 and "ssh to lab works" in done.stdout
    assert f"listens on 127.0.0.1:{port}" in done.stdout
    assert "ssh-copy-id" in problems(lab.warpglass, "nobody-here@lab")[0]


def test_a_url_as_remote_takes_it(lab: Lab) -> None:
    url = f"ssh://lab:{lab.ssh_port}"
    done = lab.warpglass("doctor", url)
    assert done.returncode == 0 and f"ssh to {url} works" in done.stdout


def test_a_server_that_answers_and_one_that_is_not_ours(lab: Lab) -> None:
    with lab.serve(f"{lab.address}:0", "true") as (_, port, _):
        assert not problems(lab.warpglass, f"{lab.address}:{port}")
    assert "not warpglass serve" in problems(lab.warpglass, f"{lab.address}:{lab.ssh_port}")[0]


def test_a_closed_port_of_this_machine(lab: Lab) -> None:
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        found = problems(lab.warpglass, f"127.0.0.1:{reserved.getsockname()[1]}")
    # Without namespaces, another test's server may be seen.
    assert "nothing is listening" in found[0] or (not lab.far and "another port" in found[0])


@pytest.mark.parametrize(
    ("target", "diagnosis", "fix"),
    [
        ("absent.invalid:2345", "name not found: absent.invalid", "spelling"),
        ("absent.invalid", "name not found: absent.invalid", "spelling"),
        ("lab:2345", "Only your ssh config knows that name", f"target remote {FAR}:2345"),
        ("198.51.100.1:2345", "no route to 198.51.100.1 (Network is unreachable)", "VPN"),
        ("192.0.2.99", "no route to 192.0.2.99 (No route to host)", "the machine is on"),
        ("far:2345", "nothing is listening on port 2345 of far\n", "warpglass serve :2345"),
    ],
)
def test_a_host_without_a_server(lab: Lab, target: str, diagnosis: str, fix: str) -> None:
    lab.require_namespaces("a failing name or route")
    (problem,) = problems(lab.warpglass, target)
    assert diagnosis in problem and fix in problem


@pytest.mark.parametrize(
    ("action", "diagnosis"),
    [
        ("reject with icmp host-prohibited", "rejects port 2345 (No route to host)"),
        ("reject with tcp reset", "rejects port 2345 (Connection refused)"),
        ("drop", "drops connections to port 2345"),
    ],
)
def test_a_firewall(lab: Lab, action: str, diagnosis: str) -> None:
    with lab.firewall(f"tcp dport 2345 {action}"), lab.serve("0.0.0.0:2345", "true"):
        (problem,) = problems(lab.warpglass, "far:2345")
    assert problem.startswith(f"a firewall {diagnosis}") and "while ssh works" in problem
    assert TUNNEL in problem and "--remote far" in problem and NEAR in problem


def test_a_host_that_drops_everything(lab: Lab) -> None:
    with lab.firewall("drop"):
        assert "even on ssh's port" in problems(lab.warpglass, "far")[0]


def test_a_server_elsewhere_is_found_without_a_scan(lab: Lab) -> None:
    with lab.firewall("tcp dport != { 22, 2345 } counter"), lab.serve(f"{FAR}:2346", "true"):
        (problem,) = problems(lab.warpglass, "far:2345")
        counters = subprocess.check_output([*lab.far, tool("nft"), "list", "ruleset"], text=True)
    assert "a server is on another port" in problem and f"target remote {FAR}:2346" in problem
    assert "counter packets 0 " in counters


def test_a_server_on_loopback_only(lab: Lab) -> None:
    lab.require_namespaces("a port that only the far side can reach")
    with lab.serve(":2345", "true"):
        (problem,) = problems(lab.warpglass, "far:2345")
    assert "loopback only" in problem and "ssh -N -L 2345:127.0.0.1:2345 far" in problem


@pytest.mark.parametrize("target", ["remote", "extended-remote"])
def test_a_failed_target_command_gives_the_same_advice(lab: Lab, target: str) -> None:
    with lab.firewall("tcp dport 2345 reject with icmp host-prohibited"):
        advice = lab.warpglass("doctor", "far:2345").stdout
        (output,) = Debugger(lab.warpglass, Path("/bin/true"))(f"target {target} far:2345")
    assert "a firewall rejects" in advice and "No route to host.\n" in output and advice in output
