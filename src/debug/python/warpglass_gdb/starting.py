"""Sends the stub what the remote protocol loses of `run`: see remote/start_command.h."""

from __future__ import annotations

import os
import re

import gdb

from . import hooks, stub

_sent_arguments = ""


def _setting(name: str) -> str:
    """gdb.parameter gives an old value for the settings that belong to an inferior."""
    text: str = gdb.execute(f"show {name}", to_string=True)
    return text[text.index('"') + 1 : text.rindex('"')]


def _program() -> str:
    """As it was named: the Python of a virtual environment is a link, and has to stay one."""
    resolved: str = gdb.current_progspace().filename or ""
    now = stub.current()
    if not resolved or now is None or now.is_far():
        return resolved
    row = gdb.execute(f"info inferiors {gdb.selected_inferior().num}", to_string=True).rstrip()
    names = (row[found.end() :] for found in re.finditer(" (?=/)", row))
    return next((name for name in names if os.path.realpath(name) == resolved), resolved)


def _before_run() -> None:
    global _sent_arguments
    if gdb.selected_inferior().connection is not None and not stub.is_connected():
        return  # Another kind of server.
    _sent_arguments = _setting("args")
    stub.ask(
        "start",
        _program(),
        _setting("inferior-tty"),
        _sent_arguments,
        *gdb.string_to_argv(_sent_arguments),
    )


def _needs_shell(arguments: str) -> bool:
    """Whether the words alone, without their quotes, would mean something else."""
    quoted = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\."""
    if re.search(r"""(^|\s)\d?['"\\]\d?[<>]""", arguments):
        return True
    if any(
        re.search(r"(?<!\\)[$`]", text) for text in re.findall(quoted, arguments) if text[0] == '"'
    ):
        return True
    return re.search(r"[$`*?\[~|;]|[^\s\d<>][<>]", re.sub(quoted, "x", arguments)) is not None


def _splits_arguments() -> bool:
    try:
        setting = gdb.execute("show remote single-inferior-argument-feature", to_string=True)
    except gdb.error:  # An older gdb.
        return True
    return "enabled" not in setting


def _after_start(event: gdb.ContinueEvent) -> None:
    global _sent_arguments
    if gdb.selected_inferior().was_attached:
        return  # gdb could not take a command in the middle of attaching.
    arguments = _setting("args")
    if arguments != _sent_arguments and _needs_shell(arguments) and _splits_arguments():
        stub.tell_user(
            "gdb does not pass the arguments of `run ARGS` through a shell. "
            "Type `run` alone to start again with the same ones, through a shell."
        )
    _sent_arguments = arguments


def _on_new_objfile(event: gdb.NewObjFileEvent) -> None:
    """The stub needs the program's name even if a later `define hook-run` has replaced ours."""
    if gdb.selected_inferior().pid == 0 and stub.is_connected():
        _before_run()


def install() -> None:
    gdb.events.new_objfile.connect(_on_new_objfile)
    for command in ("run", "start", "starti"):
        hooks.define(f"hook-{command}", _before_run)
    gdb.events.cont.connect(_after_start)
