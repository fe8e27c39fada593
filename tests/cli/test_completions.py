"""The manual page and the shells' completions, as man and the shells themselves read them."""

import contextlib
import os
import pty
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from harness import Warpglass
from harness.help import helps, long_options

Completer = Callable[[str], set[str]]


def tool(name: str) -> str:
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=60, check=True)
    assert done.stderr == ""
    return done.stdout


def bash(share: Path, folder: Path, line: str) -> set[str]:
    """Stands in for readline, which falls back on the names of files."""
    script = """source "$0"; compopt() { files=; }; files=yes
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _warpglass warpglass "${!#}"
        if ((${#COMPREPLY[@]})); then echo "${COMPREPLY[@]}"
        elif [[ $files ]]; then compgen -f -- "${!#}"; fi; true"""
    file = share / "bash-completion/completions/warpglass"
    return set(output_of("bash", "-c", script, file, *line.split(" "), cwd=folder).split())


def fish(share: Path, folder: Path, line: str) -> set[str]:
    file = share / "fish/vendor_completions.d/warpglass.fish"
    script = "source $argv[1]; complete -C $argv[2]"
    listing = output_of(tool("fish"), "--no-config", "-c", script, file, line, cwd=folder)
    return {row.split("\t")[0] for row in listing.splitlines()}


def zsh(share: Path, folder: Path, line: str) -> set[str]:
    """Types the line into an interactive zsh, with a key that inserts all that could follow."""
    (folder / ".zshrc").write_text(f"""
        fpath=('{share}/zsh/site-functions' $fpath); autoload compinit; compinit -u -d ./.dump
        zle -C all complete-word _generic; bindkey '^A' all
        zstyle ':completion:all:*' completer _all_matches _complete
        zstyle ':completion:all:*' insert true
        warpglass() {{ print -r -- "$@" > .typed; exit }}""")
    ours, theirs = pty.openpty()
    environment = {"ZDOTDIR": str(folder), "TERM": "dumb", "PATH": os.defpath}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = ["timeout", "60", "setsid", "--ctty", "--wait", tool("zsh"), "--no-globalrcs", "-i"]
    with subprocess.Popen(command, env=environment, cwd=folder, **pipes):
        os.close(theirs)
        os.read(ours, 4096)
        os.write(ours, line.encode() + b"\x01\n")
        with contextlib.suppress(OSError):  # That is how a terminal's text ends.
            while os.read(ours, 4096):
                pass
    os.close(ours)
    return set((folder / ".typed").read_text().split()[line.count(" ") - 1 :])


@pytest.fixture(params=[bash, fish, zsh])
def complete(request: pytest.FixtureRequest, warpglass: Warpglass, tmp_path: Path) -> Completer:
    (tmp_path / "kernel.cu").touch()
    return lambda line: request.param(warpglass.path.parents[1] / "share", tmp_path, line)


def test_completions(complete: Completer, warpglass: Warpglass) -> None:
    texts = helps(warpglass)
    assert complete("warpglass ") - {"--help", "--version"} == set(texts)
    assert {word.rstrip("=") for word in complete("warpglass check --")} == long_options(
        texts["check"]
    )
    assert complete("warpglass run -j 2 --color a") == {"auto", "always"}
    assert complete("warpglass check --nan k") == {"kernel.cu"}
    assert complete("warpglass init vs") == {"vscode"}


def test_manual_page(warpglass: Warpglass) -> None:
    page = warpglass.path.parents[1] / "share/man/man1/warpglass.1"
    text = output_of(tool("man"), "--warnings", "--encoding=UTF-8", "--local-file", page)
    sections = dict(re.findall(r"(?ms)^warpglass (\w+)\n(.*?)(?=^\S)", text))
    for command, help_text in helps(warpglass).items():
        listed = long_options(re.sub(r"(?m)^ {7}", "  ", sections[command]))
        assert listed >= long_options(help_text) - {"--help"}
