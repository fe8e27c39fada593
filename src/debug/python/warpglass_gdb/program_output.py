"""Keeps the program off the streams on which gdb and an IDE talk.

Unless the IDE gives the program a terminal, it gets one of ours. What it prints there goes to the
IDE as MI's target records or DAP's output events, and it finds its input at an end.
"""

from __future__ import annotations

import codecs
import contextlib
import os
import select
import signal
import termios
import threading
import tty
from collections.abc import Callable

import gdb

from . import hooks, interpreters, mi_stops

CHUNK = 1 << 12
MOST_CHUNKS = 32  # More than a terminal holds. A child that prints without end must not hold gdb.
ESCAPES = {ord("\n"): r"\n", ord("\t"): r"\t", ord('"'): r"\"", ord("\\"): r"\\"}

_decoder = codecs.getincrementaldecoder("utf-8")("replace")


def _send_by_mi(data: bytes) -> None:
    # An IDE decodes each record by itself, so none may end within a character.
    text = "".join(
        ESCAPES.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}")
        for byte in _decoder.decode(data).encode()
    )
    mi_stops.write_all(1, f'@"{text}"\n'.encode())


def _send_by_dap(data: bytes) -> None:
    from gdb.dap.server import send_event  # gdb 13 has none.

    send_event("output", {"category": "stdout", "output": _decoder.decode(data)})


class _Terminal:
    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send
        # The program's end stays open here too, so that ours never reads a hang-up.
        self._ours, programs = os.openpty()
        self.name = os.ttyname(programs)
        os.set_blocking(self._ours, False)
        tty.setraw(programs)
        settings = termios.tcgetattr(programs)
        settings[tty.CC][termios.VMIN] = 0  # A read gives nothing at once, as at a file's end.
        termios.tcsetattr(programs, termios.TCSANOW, settings)
        self._is_drained = threading.Event()

    def drain(self, event: object = None) -> None:
        """On gdb's own thread, which is then between two records."""
        with contextlib.suppress(BlockingIOError):
            for _ in range(MOST_CHUNKS):
                self._send(os.read(self._ours, CHUNK))
        self._is_drained.set()

    def watch(self) -> None:
        while select.select([self._ours], [], []):
            self._is_drained.clear()
            gdb.post_event(self.drain)
            self._is_drained.wait()


def start_thread(work: Callable[[], None]) -> threading.Thread:
    """gdb's signals must reach its own thread."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    signal.pthread_sigmask(signal.SIG_SETMASK, before)
    return thread


def install() -> None:
    send = {"mi": _send_by_mi, "dap": _send_by_dap}.get(interpreters.MAIN)
    if send is None:
        return
    terminal = _Terminal(send)
    gdb.execute(f"set inferior-tty {terminal.name}")
    # What was printed before a stop or the end is shown before it.
    hooks.define("hook-stop", terminal.drain)
    getattr(gdb.events, "thread_exited", gdb.events.exited).connect(terminal.drain)
    start_thread(terminal.watch)
