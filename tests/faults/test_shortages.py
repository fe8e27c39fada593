"""A full disk, and too little memory. The limits hold for the test's own processes alone."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from faults.place import OLDER, Place
from harness import Result, Warpglass
from remote.lab import Lab, read_until, started, write_script


def after(place: Place, setup: str, *prefix: str) -> Warpglass:
    """A warpglass that starts after that shell command."""
    command = f'{setup} && exec {shlex.quote(str(place.warpglass.path))} "$@"'
    words = shlex.join([*prefix, "sh", "-c", command, "sh"])
    script = write_script(place.root / "limited", f'exec {words} "$@"')
    return Warpglass(script, place.warpglass.environment)


def require_mounts() -> None:
    trial = ["unshare", "--mount", "mount", "-t", "tmpfs", "none", "/mnt"]
    if subprocess.run(trial, capture_output=True).returncode != 0:
        pytest.skip("mount namespaces are not allowed here")


@contextlib.contextmanager
def small_disk(place: Place, folder: Path) -> Iterator[tuple[Warpglass, Path]]:
    """A warpglass for which the folder holds 64 KiB, and the way by which the test reaches it."""
    require_mounts()
    setup = 'mount -t tmpfs -o size=64k none "$0"; echo ready; exec cat'
    with started("unshare", "--mount", "sh", "-ec", setup, folder) as holder:
        read_until(holder, "ready")
        enter = ("nsenter", f"--target={holder.pid}", "--mount")
        yield (
            after(place, f"cd {shlex.quote(str(place.work))}", *enter),
            Path(f"/proc/{holder.pid}/root{folder}"),
        )


def fill(disk: Path) -> None:
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(1 << 17))


def assert_refused(done: Result, message: str) -> None:
    assert done.returncode == 125 and message in done.stderr, (done.returncode, done.stderr)


@pytest.mark.parametrize(
    "words",
    [
        ("check", "--json"),
        ("check", "--sarif"),
        ("check", "--gen-suppressions"),
        ("prof", "--json"),
        ("prof", "--html"),
        ("prof", "--trace"),
    ],
    ids=" ".join,
)
def test_a_full_disk_keeps_the_older_result(place: Place, words: tuple[str, str]) -> None:
    with small_disk(place, place.root / "tmp") as (warpglass, disk):
        (disk / "out").write_text(OLDER)
        fill(disk)
        done = warpglass(*words, "../tmp/out", "./busy")
        assert_refused(done, "cannot write ../tmp/out: No space left on device")
        assert "overrun" in done.stderr  # The text has still come.
        assert {file.name for file in disk.iterdir()} == {"out", "filler"}
        assert (disk / "out").read_text() == OLDER


def test_a_full_disk_under_the_log(place: Place) -> None:
    with small_disk(place, place.root / "tmp") as (warpglass, disk):
        fill(disk)
        done = warpglass("check", "--log-file", "../tmp/log", "--json", "out.json", "./busy")
    assert_refused(done, "cannot write ../tmp/log: No space left on device")
    assert json.loads((place.work / "out.json").read_text())["summary"]["errors"] == 1


def test_a_full_disk_under_the_cache(place: Place) -> None:
    with small_disk(place, place.root / "cache") as (warpglass, disk):
        assert_refused(
            warpglass("run", "busy.cu"), f"The disk of {place.root}/cache/warpglass is full"
        )
        assert list((disk / "warpglass").iterdir()) == []


def test_a_result_from_afar_that_does_not_fit(place: Place, lab: Lab) -> None:
    place.put_older("out.html")
    place.warpglass = Warpglass(lab.warpglass.path, lab.warpglass.environment)
    words = ("prof", "--remote", "lab", "--html", "out.html", "./busy")
    done = after(place, "ulimit -f 8")(*words, cwd=place.work)
    assert_refused(done, "out.html: File too large.\n  Until the next run, it is at lab:")
    place.assert_tidy("out.html")
    assert (place.work / "out.html").read_text() == OLDER


def test_a_limit_on_the_size_of_files(place: Place) -> None:
    place.warpglass("prof", "--json", "out.json", "./busy", cwd=place.work)
    place.put_older("out.html")
    limited = after(place, "ulimit -f 8")
    done = limited("report", "--html", "out.html", "out.json", cwd=place.work)
    assert_refused(done, "cannot write out.html: File too large")
    assert (place.work / "out.html").read_text() == OLDER
    assert_refused(limited("run", "./busy", cwd=place.work), "is `ulimit -f` set?")
    place.assert_tidy("out.json", "out.html")


@pytest.mark.parametrize("command", ["run", "check", "prof"])
@pytest.mark.unsanitized
def test_too_little_memory(place: Place, command: str) -> None:
    """Each limit is met at another step, until one is enough."""
    results = [] if command == "run" else ["out.json"]
    words = [command, "-j2", *(f"--json={name}" for name in results), "./busy", "large"]
    for mebibytes in range(4, 400, 4):
        place.put_older(*results)
        done = after(place, f"ulimit -d {mebibytes << 10}")(*words, cwd=place.work)
        place.assert_tidy(*results)
        if done.returncode == 0:
            break
        said = (mebibytes, done.returncode, done.stderr)
        assert done.returncode in (3, 125) and "out of memory" in done.stderr, said
    assert done.stdout == "done\n" and mebibytes > 4


@pytest.mark.unsanitized
def test_too_little_address_space(place: Place) -> None:
    done = after(place, "ulimit -v 500000")("run", "-j2", "./busy", cwd=place.work)
    assert_refused(done, "is `ulimit -v` set?")
    place.assert_tidy()


@pytest.mark.parametrize("victim", ["Warpglass", "sh"])
@pytest.mark.parametrize("is_short", [True, False])
def test_a_kill_for_memory_is_named(place: Place, victim: str, is_short: bool) -> None:
    """The test plays Linux: it counts the kill in a /proc/vmstat of its own, and sends it."""
    require_mounts()
    counts = place.root / "vmstat"
    counts.write_text("pgfault 9\noom_kill 4\n")
    setup = f"mount --bind {shlex.quote(str(counts))} /proc/vmstat"
    warpglass = after(place, setup, "unshare", "--mount")
    with warpglass.start("run", "sh", "-c", "echo $$; exec sleep 600") as process:
        program = int(process.stdout.readline())
        counts.write_text(f"pgfault 12\noom_kill {4 + is_short}\n")
        os.kill(program if victim == "sh" else process.pid, signal.SIGKILL)
        said = process.stderr.read()
    assert (f"{victim} was killed, probably because" in said) == is_short, said
