"""A project as people have it: with spaces, accents, CRLF and links, and moved since its build."""

import contextlib
import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from faults.place import SOURCE
from harness import CudaCompiler, Warpglass, marked_lines
from remote.lab import Lab
from ui.client import Server

[LINE] = marked_lines(SOURCE, "OVERRUN")
TEXT = SOURCE.read_text().splitlines()[LINE - 1]
NAME = "mes sources/noyau é.cu"


@pytest.fixture(scope="module")
def built(compile_cuda: CudaCompiler, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("files") / "mon projet à"
    (folder / NAME).parent.mkdir(parents=True)
    (folder / NAME).write_text(SOURCE.read_text(), encoding="utf-8-sig", newline="\r\n")
    command = [compile_cuda.nvcc, "-g", "-G", folder / NAME, "-o", folder / "mon app"]
    subprocess.run(command, check=True)
    return folder


@pytest.fixture(params=["in place", "through links", "moved"])
def project(request: pytest.FixtureRequest, built: Path, tmp_path: Path):
    """The folder in which the user is, with `./mon app` and its source."""
    if request.param == "in place":
        yield built
    elif request.param == "through links":
        (tmp_path / "lien ü").symlink_to(built)
        (tmp_path / "mon app").symlink_to("lien ü/mon app")
        (tmp_path / "mes sources").symlink_to(built / "mes sources")
        yield tmp_path
    else:
        yield built.rename(tmp_path / "déplacé")
        (tmp_path / "déplacé").rename(built)


def test_run_quotes_the_line(warpglass: Warpglass, project: Path) -> None:
    done = warpglass.run("./mon app", cwd=project)
    assert f"{NAME}:{LINE}  in overrun()" in done.stderr and f"{LINE} | {TEXT}\n" in done.stderr


def test_check_and_its_files(warpglass: Warpglass, project: Path, tmp_path: Path) -> None:
    sarif, rules = tmp_path / "résultat 1.sarif", tmp_path / "règles 1"
    options = ["--sarif", sarif, "--gen-suppressions", rules]
    [error] = warpglass.check("./mon app", options=options, cwd=project).errors
    place = error["locations"][0]
    assert (place["line"], place["source"]) == (LINE, TEXT)
    assert Path(place["file"]).samefile(project / NAME)
    assert "`values`" in error["message"]  # The name comes from the host's source line.
    [result] = json.loads(sarif.read_text())["runs"][0]["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert uri.endswith(quote(NAME))
    again = warpglass.check("./mon app", options=["--suppressions", rules], cwd=project)
    assert (again.returncode, again.summary["suppressed"]) == (0, 1)


def test_prof_carries_the_source(warpglass: Warpglass, project: Path, tmp_path: Path) -> None:
    saved, page = tmp_path / "profil é.json", tmp_path / "page é.html"
    done = warpglass("prof", "--lines", "--json", saved, "--html", page, "./mon app", cwd=project)
    assert TEXT.strip()[:20] in done.stderr and "\r" not in done.stderr
    sources = json.loads(saved.read_text())["sources"]
    [text] = (text for name, text in sources.items() if name.endswith(NAME))
    assert text.splitlines()[LINE - 1] == TEXT
    assert page.stat().st_size > 0


def test_gdb_stops_there(warpglass: Warpglass, project: Path) -> None:
    commands = ["-ex", f"break 'noyau é.cu':{LINE}", "-ex", "run"]
    done = warpglass("gdb", "-nx", "-batch", *commands, "./mon app", cwd=project)
    assert "CUDA thread hit Breakpoint" in done.stdout and f"{LINE}\t{TEXT}\n" in done.stdout, done


def test_the_workbench_opens_it(warpglass: Warpglass, project: Path, tmp_path: Path) -> None:
    with contextlib.closing(Server(warpglass, tmp_path, "./mon app", cwd=project)) as server:
        main = server.reload()["project"]["main"]
        assert server.call("read", path=main)["text"].splitlines()[LINE - 1] == TEXT
        server.call("breakpoints", breakpoints=[{"file": main, "line": LINE, "condition": ""}])
        frame = server.debug()["frame"]
        assert (frame["file"], frame["line"]) == (main, LINE)


def test_remote_quotes_the_line(lab: Lab, project: Path) -> None:
    [error] = lab.warpglass.check("./mon app", options=["--remote", "lab"], cwd=project).errors
    assert error["locations"][0]["source"] == TEXT


def test_init_names_the_program(warpglass: Warpglass, project: Path) -> None:
    assert warpglass("init", "vscode", "mon app", cwd=project).returncode == 0
    settings = (project / ".vscode/launch.json").read_text()
    shutil.rmtree(project / ".vscode")
    assert '"program": "${workspaceFolder}/mon app"' in settings


def test_a_moved_source_is_found_from_a_build_folder(
    warpglass: Warpglass, built: Path, tmp_path: Path
) -> None:
    moved = built.rename(tmp_path / "moved")
    try:
        (tmp_path / "moved/build").mkdir()
        (moved / "build/noyau é.cu").write_text("another file of that name\n" * 99)
        [error] = warpglass.check("../mon app", cwd=moved / "build").errors
        assert error["locations"][0]["source"] == TEXT
    finally:
        shutil.rmtree(moved / "build")
        moved.rename(built)
