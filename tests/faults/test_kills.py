"""A signal, at a random moment, for any process of any command. Nothing hangs or is left behind.

WARPGLASS_TEST_KILLS sets how many there are in all, and WARPGLASS_TEST_SEED chooses others.
"""

import contextlib
import fcntl
import http.client
import json
import os
import random
import re
import shutil
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from faults.place import OLDER, Place
from harness import Warpglass, marked_processes, wait_until
from remote.lab import Lab
from ui.client import Server

VICTIMS = {"warpglass", "exe", "busy", "gdb", "gdbserver", "ssh", "nvcc"}  # "exe" is ui's child.
SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT)
CAUSE = re.compile(
    r"killed|SIG(KILL|TERM|INT)|interrupted|has dropped|gdbserver has ended|Quit"
    r"|Remote (connection closed|communication error)|Connection (refused|reset)|KeyboardInterrupt"
)
# Its handler can crash in turn, before it has asked for a report.
GDBS_CRASH = re.compile(r"<https://www.gnu.org/software/gdb/bugs/>|Fatal signal: .*\n-+ Backtrace")
GDB = ["-nx", "-batch", "-ex", "break overrun"]
GO_ON = ["-ex", "next", "-ex", "delete", "-ex", "continue"]
CHECK = ["check", "--json", "out.json", "--sarif", "out.sarif"]
PROF = ["prof", "--json", "out.json", "--html", "out.html"]
COMMANDS = {
    "run": ["run", "./busy"],
    "compile": ["run", "busy.cu"],
    "check": [*CHECK, "./busy"],
    "prof": [*PROF, "./busy"],
    "gdb": ["gdb", *GDB, "-ex", "run", *GO_ON, "--args", "./busy"],
}
SCENES = [*COMMANDS, "serve", "ui check", "ui debug", "remote check", "remote prof", "remote gdb"]
KILLS = int(os.getenv("WARPGLASS_TEST_KILLS", len(SCENES)))


def signal_marked(pid: int, mark: str, sent: signal.Signals) -> bool:
    """Its number may have gone to a stranger meanwhile, so it is held and then looked at."""
    with contextlib.suppress(OSError), open(os.pidfd_open(pid), "rb") as held:
        if f"{mark}\0".encode() in Path(f"/proc/{pid}/environ").read_bytes():
            signal.pidfd_send_signal(held.fileno(), sent)
            return True
    return False


@dataclass
class Attack:
    chance: random.Random
    seconds: float | None = None  # That an undisturbed round takes, once that is known.
    hits: list[str] = field(default_factory=list)
    last: str = ""  # This round's hit, if it has one.

    def __call__(self, *marks: str, group: int | None = None) -> None:
        self.last = ""
        if self.seconds is None:
            return
        time.sleep(self.chance.uniform(0, self.seconds))
        found: dict[str, list[tuple[int, str]]] = {}
        for pid, mark in [(each, own) for own in marks for each in marked_processes(own)]:
            with contextlib.suppress(OSError):
                name = Path(f"/proc/{pid}/comm").read_text().strip()
                if name in VICTIMS:
                    found.setdefault(name, []).append((pid, mark))
        if not found:
            return
        sent = self.chance.choice(SIGNALS)
        name = self.chance.choice(sorted(found) + ["group"] * bool(group))
        if name == "group":
            os.killpg(group, sent)
        elif not signal_marked(*self.chance.choice(found[name]), sent):
            return
        self.last = f"{sent.name} for {name}"
        self.hits.append(self.last)
        print(self.last)


def assert_explained(status: int, output: str, attack: Attack) -> None:
    """A shell names the signal that a command dies by. Any other early end needs a message."""
    # gdb takes SIGTERM for `quit`. It can also crash on one, or on losing its target, and says so.
    if attack.last in ("SIGTERM for gdb", "SIGTERM for group") and status == 0:
        return
    if attack.last and GDBS_CRASH.search(output):
        return
    assert "done\n" in output or -status in SIGNALS or CAUSE.search(output), (status, output)
    assert status >= 0 or -status in SIGNALS, (status, output)
    assert "internal error" not in output and "terminate called" not in output, output


def command_round(
    place: Place, warpglass: Warpglass, words: list[str], attack: Attack, *marks: str
) -> float:
    results = [word for word in words if word.startswith("out.")]
    place.put_older(*results)
    shutil.rmtree(place.root / "cache/warpglass", ignore_errors=True)
    start = time.monotonic()
    with warpglass.start(*words, "work", cwd=place.work) as process:
        attack(place.mark, *marks, group=process.pid)
        output = "".join(process.communicate(timeout=120))
    seconds = time.monotonic() - start
    assert_explained(process.returncode, output, attack)
    assert attack.seconds or "done\n" in output, output
    wait_until(lambda: not any(map(marked_processes, marks)))
    place.assert_tidy(*results)
    if (
        results
        and "done\n" not in output
        and (text := (place.work / results[0]).read_text()) != OLDER
    ):
        saved = json.loads(text)
        assert saved.get("summary", saved)["incomplete"]
    return seconds


def serve_round(place: Place, attack: Attack) -> float:
    with place.warpglass.start("serve", ":0", "./busy", "work", cwd=place.work) as server:
        target = "target remote " + re.search(r"127.0.0.1:\d+", server.stderr.readline())[0]
        words = [
            "gdb",
            *GDB,
            "-ex",
            "set sysroot /",
            "-ex",
            "set tcp auto-retry off",
            "-ex",
            target,
        ]
        start = time.monotonic()
        with place.warpglass.start(
            *words, "-ex", "continue", *GO_ON, "busy", cwd=place.work
        ) as gdb:
            attack(place.mark)
            output = "".join(gdb.communicate(timeout=120))
        seconds = time.monotonic() - start
        server.terminate()
        output += "".join(server.communicate(timeout=120))
    assert_explained(gdb.returncode, output, attack)
    assert attack.seconds or "done\n" in output, output
    place.assert_tidy()
    return seconds


def ui_round(place: Place, action: str, attack: Attack) -> float:
    server = Server(place.warpglass, place.root, "./busy", "work", cwd=place.work)
    with contextlib.closing(server):
        start = time.monotonic()
        server.start(action)
        attack(server.mark)
        try:
            server.until(
                lambda: (
                    server.has_ended() or (server.state["debug"] or {}).get("state") == "stopped"
                )
            )
        except (ConnectionError, http.client.HTTPException):
            server.process.wait(60)  # It was the victim.
        seconds = time.monotonic() - start
    place.assert_tidy()
    return seconds


def remote_round(place: Place, lab: Lab, command: str, attack: Attack) -> float:
    variables = {**place.warpglass.environment, "PATH": lab.warpglass.environment["PATH"]}
    words = [command, "--remote", "lab", *COMMANDS[command][1:]]
    seconds = command_round(
        place, Warpglass(lab.warpglass.path, variables), words, attack, lab.mark
    )
    assert lab.far_copies(".warpglass-*") == lab.far_copies("part[0-9]*") == []
    return seconds


def round_of(scene: str, place: Place, request: pytest.FixtureRequest) -> Callable[[Attack], float]:
    way, _, command = scene.rpartition(" ")
    if way == "ui":
        return lambda attack: ui_round(place, command, attack)
    if way == "remote":
        return lambda attack: remote_round(place, request.getfixturevalue("lab"), command, attack)
    if command == "serve":
        return lambda attack: serve_round(place, attack)
    return lambda attack: command_round(place, place.warpglass, COMMANDS[command], attack)


@pytest.mark.parametrize("scene", SCENES)
def test_random_kills(scene: str, place: Place, request: pytest.FixtureRequest) -> None:
    play = round_of(scene, place, request)
    attack = Attack(random.Random(scene + os.getenv("WARPGLASS_TEST_SEED", "")))
    attack.seconds = play(attack)
    while len(attack.hits) < len(range(SCENES.index(scene), KILLS, len(SCENES))):
        before = len(attack.hits)
        play(attack)
        if len(attack.hits) == before:  # It had ended, so rounds are shorter than was thought.
            attack.seconds *= 0.8


def test_a_signal_ends_a_save_that_is_stuck(place: Place) -> None:
    os.mkfifo(place.root / "pipe")
    words = ("prof", "--html", place.root / "pipe", "./busy")
    with (
        place.warpglass.start(*words, cwd=place.work) as process,
        (place.root / "pipe").open("rb", buffering=0) as reader,
    ):
        fcntl.fcntl(reader, fcntl.F_SETPIPE_SZ, 4096)
        assert reader.read(1) == b"<"
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
