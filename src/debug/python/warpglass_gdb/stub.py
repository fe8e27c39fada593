"""Requests to the stub. script_service.cc says what each takes and gives."""

from __future__ import annotations

import os
from dataclasses import dataclass

import gdb

# As in symbols/address_map.h.
CODE = range(0x8000_0000_0000, 0x8100_0000_0000)


@dataclass(frozen=True)
class Stub:
    """The one that gdb is connected to. `target remote` leads to another."""

    connection: int
    version: str
    program: str  # The one that `warpglass serve` was given, or empty.
    mirror: str  # Under --remote, the far folder that stands for our root. Else empty.
    checks: str  # Empty unless it has --check.

    def is_far(self) -> bool:
        return bool(self.program or self.mirror)


_stubs: dict[int, Stub | None] = {}  # By connection.
_remembered: dict[str, tuple[str | int, ...]] = {}


def _send(verb: str, *fields: str | int) -> tuple[str, list[bytes]]:
    texts = (field if isinstance(field, str) else f"{field:x}" for field in fields)
    packet = f"qWarpglass:{verb};" + "".join(f"{os.fsencode(text).hex()};" for text in texts)
    # Another kind of server gives no reply to a packet that it does not know.
    answer = gdb.selected_inferior().connection.send_packet(packet) or b""
    status, *reply = answer.decode().split(";")
    return status, [bytes.fromhex(field) for field in reply]


def current() -> Stub | None:
    """None if gdb is not connected, or has a server that is not Warpglass's."""
    connection = gdb.selected_inferior().connection
    if not isinstance(connection, gdb.RemoteTargetConnection):
        return None
    if connection.num not in _stubs:
        status, fields = _send("hello")
        _stubs[connection.num] = None
        if status == "ok":
            _stubs[connection.num] = Stub(connection.num, *map(os.fsdecode, [*fields, b""][:4]))
            first, now = next(iter(_stubs.values())), _stubs[connection.num]
            if first and now and first.checks and not now.checks:
                tell_user(
                    "nothing will be checked, because that server was started without --check."
                )
            for verb, told in _remembered.items():
                _send(verb, *told)
    return _stubs[connection.num]


def is_connected() -> bool:
    return current() is not None


def ask(verb: str, *fields: str | int) -> list[bytes]:
    """Raises gdb.GdbError with the stub's message if it refuses.

    gdb drops its cached frames, so do not call this while gdb is printing one.
    """
    if not is_connected():
        raise gdb.GdbError("gdb has no software GPU now. Start warpglass gdb again.")
    status, results = _send(verb, *fields)
    if status != "ok":
        raise gdb.GdbError(os.fsdecode(results[0]) if results else f"The stub refused {verb}.")
    return results


def ask_rows(verb: str, numbers: int, *fields: str | int) -> list[tuple[list[int], str]]:
    """For view_requests.cc's replies, whose rows have that many numbers and then a text."""
    rows = (row.decode(errors="replace").split(" ", numbers) for row in ask(verb, *fields))
    return [([int(word, 16) for word in words[:numbers]], words[numbers]) for words in rows]


def remember(verb: str, *fields: str | int) -> None:
    """Tells this stub, and each later one, until the same verb is told again."""
    if is_connected():
        ask(verb, *fields)
    _remembered[verb] = fields


def tell_user(message: str) -> None:
    gdb.write(f"warpglass: {message}\n", gdb.STDERR)
