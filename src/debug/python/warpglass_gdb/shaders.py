"""The `shader` command, which chooses among a Vulkan program's invocations."""

from __future__ import annotations

import re

import gdb

from . import commands, focus, shader_values, stub

# With the least and the most numbers that each takes.
NAMES = {
    "frame": (1, 1),
    "draw": (1, 1),
    "dispatch": (1, 1),
    "pixel": (2, 2),
    "vertex": (1, 1),
    "invocation": (1, 3),
    "primitive": (1, 1),
    "instance": (1, 1),
}
_PLACES = ("pixel", "vertex", "invocation")

_chosen: dict[str, list[int]] = {}


def _parse(text: str) -> dict[str, list[int]]:
    """A name that is followed by `any` gets no numbers."""
    wanted: dict[str, list[int]] = {}
    words = re.findall(r"[^\s(),]+", text)
    while words:
        name = words.pop(0)
        if name not in NAMES:
            raise gdb.GdbError(f'"{name}" is not one of {", ".join(NAMES)}. See "help shader".')
        numbers = wanted[name] = []
        if words[:1] == ["any"]:
            del words[0]
            continue
        while words and re.fullmatch(r"[0-9]{1,9}", words[0]):
            numbers.append(int(words.pop(0)))
        least, most = NAMES[name]
        if not least <= len(numbers) <= most:
            count = ("a whole number", "two whole numbers", "up to three whole numbers")[most - 1]
            raise gdb.GdbError(f'"{name}" takes {count}, or "any".')
    return wanted


def _send() -> None:
    command = _chosen.get("draw") or _chosen.get("dispatch")
    parts = (_chosen.get("frame"), command, *map(_chosen.get, _PLACES))
    parts += (_chosen.get("primitive"), _chosen.get("instance"))
    stub.remember("shader-focus", *(",".join(f"{n:x}" for n in it or ()) or "-" for it in parts))


def choose_only(wanted: dict[str, list[int]]) -> None:
    """For the workbench. It prints nothing, and does not move the focus."""
    nothing: dict[str, list[int]] = {}
    for choice in (nothing, wanted):  # With no pixel, the stub drops its history.
        _chosen.clear()
        _chosen.update(choice)
        _send()


def _choice_text() -> str:
    def text(numbers: list[int]) -> str:
        return str(numbers[0]) if len(numbers) == 1 else f"({','.join(map(str, numbers))})"

    parts = [f"{name} {text(_chosen[name])}" for name in NAMES if name in _chosen]
    if not parts:
        return "Breakpoints in shaders stop in every invocation.\n"
    return f"Breakpoints in shaders stop only in {', '.join(parts)}.\n"


def _choose(text: str) -> None:
    wanted = _parse(text)
    for name, numbers in wanted.items():
        for replaced in ("draw", "dispatch") if name in ("draw", "dispatch") else (name,):
            _chosen.pop(replaced, None)
        if numbers:
            _chosen[name] = numbers
    _send()
    gdb.write(_choice_text())
    now = focus.current()
    if now is None or not now.invocation or not any(map(wanted.get, _PLACES)):
        return
    if found := stub.ask("shader-find"):
        block, thread = (int(number, 16) for number in found)
        if (block, thread) == (now.block, now.thread) and now.is_selected():
            gdb.write("The focus is on an invocation that these choices allow, and stays there.\n")
            return
        try:
            commands.move_focus(
                f"block {now.grid_size.place_of(block)} thread {now.block_size.place_of(thread)}"
            )
            return
        except gdb.GdbError:
            pass  # It has finished.
    gdb.write(
        'That is not among the invocations that are running; "continue" goes on to it, '
        "which may be in a later draw or frame.\n"
    )


def _show_history() -> None:
    if "pixel" not in _chosen:
        raise gdb.GdbError('Choose a pixel first, with "shader pixel X Y".')
    lines = stub.ask("shader-history")
    if not lines:
        gdb.write("No render pass since the pixel was chosen has had it inside its targets.\n")
    for line in lines:
        gdb.write(line.decode(errors="replace") + "\n")


def global_symbols() -> list[gdb.Symbol]:
    if not focus.required().invocation:
        raise gdb.GdbError("The focus is not in a shader.")
    variables = (each for each in gdb.selected_frame().block().static_block if each.is_variable)
    return sorted(variables, key=lambda each: str(each.name))


def _show_globals() -> None:
    for symbol in global_symbols():
        gdb.write(f"{symbol.name} = {symbol.value(gdb.selected_frame())}\n")


class _Shader(gdb.Command):  # type: ignore[misc]
    """Choose the invocations of a Vulkan program's shaders in which breakpoints stop.
    Usage: shader [frame N] [draw N | dispatch N] [pixel X Y] [vertex N] [invocation X [Y [Z]]]
                  [primitive N] [instance N]
           shader any       stop in every invocation again
           shader history   tell what each draw did to the chosen pixel
           shader globals   print the shader's inputs, outputs and resources

    "any" in place of the numbers drops one choice.  If the invocation is running,
    the focus moves to it.  With no words, the focus and the choice are printed."""

    def __init__(self) -> None:
        super().__init__("shader", gdb.COMMAND_RUNNING)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        text = argument.strip()
        if text == "history":
            _show_history()
        elif text == "globals":
            _show_globals()
        elif text:
            _choose(" ".join(f"{name} any" for name in NAMES) if text == "any" else text)
        else:
            if (now := focus.current()) is not None and now.invocation:
                gdb.write(f"The focus is on {now.invocation}.\n")
            gdb.write(_choice_text())

    def complete(self, text: str, word: str | None) -> list[str]:
        words = (*NAMES, "any", "history", "globals")
        return [name for name in words if name.startswith(word or "")]


def install() -> None:
    _Shader()
    shader_values.install()
