"""The commands that the docs and the help show.

Each is parsed. Those in blocks and in the help are also run, unless they need a GPU, another
machine, a window or a person. The lesson's vector addition stands in for whatever program they
name, apart from those in examples/, whose sessions have to print what the page shows.
"""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from docs.pages import PAGES, ROOT, blocks, spans
from harness import CudaCompiler, Warpglass
from harness.help import helps

# It may follow a prompt, a key of YAML, or what only starts it. Two blanks start a comment.
COMMAND = re.compile(
    r"^ *(?:\w*\$ |run: )?(?:\w+=\S+ |mpirun -n \d+ |timeout [-\w ]+? )*"
    r"((?:warpglass (?:(?:run|gdb|prof) +|ui +(?=-))?|nvprof |compute-sanitizer ).*?)"
    r"(?:  .*| &)?$",
    re.MULTILINE,
)
PLACEHOLDER = re.compile(r"\[|\.\.\.|\b[A-Z]{3,}\b")
NEEDS_MORE = re.compile(r" --gpu|remote| -p | (ui|serve) | ui$| mpirun | vkcube|bench/|tests/")


def commands_in(texts: list[str]) -> list[str]:
    found = {" ".join(command.split()) for text in texts for command in COMMAND.findall(text)}
    return sorted(command for command in found if "[" not in command)


@pytest.fixture(scope="module")
def shown(warpglass: Warpglass) -> list[str]:
    texts = [block for page in PAGES for block in blocks(page)]
    for text in [*helps(warpglass).values(), warpglass("--help").stdout]:
        texts.append(text.partition("Examples:")[2])
    return commands_in(texts)


def test_each_command_parses(warpglass: Warpglass, shown: list[str]) -> None:
    in_prose = [span for page in PAGES for span in spans(page) if span.startswith("warpglass ")]
    whole = [text for text in in_prose if not PLACEHOLDER.search(text.replace("HOST", "lab"))]
    parser = warpglass.path.parents[1] / "tests/docs/parse_only"
    refused = []
    for command in {*shown, *whole}:
        words = shlex.split(command.partition(" | ")[0])
        said = subprocess.run([parser, *words], capture_output=True, text=True, check=False).stderr
        # A sentence may name a command or an option alone.
        if said and (command in shown or "has no option" in said or "not a command" in said):
            refused.append(f"{command}: {said}")
    assert not refused, "\n".join(refused)


@pytest.fixture
def stage(warpglass: Warpglass, compile_cuda: CudaCompiler, tmp_path: Path) -> Path:
    """A folder with the files that the commands name."""
    lesson = compile_cuda(ROOT / "tests/cli/lesson/vecadd.cu", "-g", "-G")
    for folder in ("build", "tools"):
        (tmp_path / folder).mkdir()
    for folder in (tmp_path, tmp_path / "build"):
        shutil.copy(lesson, folder / "app")
        (folder / "CTestTestfile.cmake").write_text(f"add_test(app {lesson})")
    (tmp_path / "tools/python").symlink_to(lesson)
    (tmp_path / "known.supp").write_text("warpglass-suppressions 1\n")
    warpglass("check", "--json", "bugs.json", lesson, cwd=tmp_path)
    warpglass("prof", "--json", "profile.json", lesson, cwd=tmp_path)
    return tmp_path


def staged(command: str, stage: Path) -> list[str]:
    """Its words, with each input that it names put in place."""
    words = shlex.split(command)
    is_of_findings = "--sarif" in words or "bugs.json" in words
    for at, word in enumerate(words):
        if word.startswith("./") or word.endswith(".cu"):
            words[at] = "./app"
        elif word.endswith(".wgcap"):
            words[at] = str(ROOT / "tests/forward/stored/scale-1.wgcap")
        elif word.endswith(".json") and words[1] == "report" and words[at - 1] != "--json":
            words[at] = f"{at}.json"
            shutil.copy(
                stage / ("bugs.json" if is_of_findings else "profile.json"), stage / words[at]
            )
    if "--nvcc-flags" in words:
        at = words.index("--nvcc-flags")
        del words[at : at + 2]
    return words


def can_run(command: str) -> bool:
    if command.startswith("warpglass doctor "):
        return " ./" in command  # Any other word may name a host.
    return not NEEDS_MORE.search(command)


def test_commands_run(warpglass: Warpglass, shown: list[str], stage: Path) -> None:
    runnable = [command for command in shown if can_run(command) and "examples/" not in command]
    assert len(runnable) > 40
    variables = {
        "PATH": f"{stage / 'tools'}:{warpglass.environment['PATH']}",
        "OMPI_COMM_WORLD_RANK": "0",
    }
    failed = []
    for command in runnable:
        name, *words = staged(command, stage)
        if name == "nvprof":
            words.insert(0, "--software-gpu")
        link = warpglass.path.parents[1] / "libexec/warpglass/compat" / name
        tool = warpglass if name == "warpglass" else Warpglass(link, warpglass.environment)
        done = tool(*words, cwd=stage, env=variables)
        if done.returncode != 0:
            failed.append(f"{command}: {done.stderr}")
    assert not failed, "\n".join(failed)


def test_sessions_with_the_examples(warpglass: Warpglass, shown: list[str]) -> None:
    pattern = re.compile(r"\$ (warpglass .*examples/.*)\n((?s:.*))")
    found = [pattern.fullmatch(block) for page in PAGES for block in blocks(page)]
    sessions = dict.fromkeys(filter(can_run, (text for text in shown if "examples/" in text)), "")
    sessions |= {match[1]: match[2] for match in found if match}
    assert sum(map(bool, sessions.values())) >= 5
    for command, session in sessions.items():
        typed = "".join(re.findall(r"(?m)^\(gdb\) (.*\n)", session))
        done = warpglass(*shlex.split(command)[1:], stdin=typed, cwd=ROOT)
        said = done.stdout + done.stderr
        assert done.returncode == (1 if " check " in command else 0), said
        for line in session.splitlines():
            assert line.startswith("(gdb) ") or line.strip() == "..." or line in said, command
