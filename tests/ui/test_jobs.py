"""Building, running and stopping."""

import json
import shutil
from pathlib import Path

import pytest

from harness.processes import wait_until
from ui.client import ACTOR, Refused, line_of

TESTS = Path(__file__).resolve().parents[1]


@pytest.mark.parametrize("action", ["run", "check", "debug"])
def test_arguments_and_typed_input(serve, actor, action):
    server = serve(actor, "echo", "a b", "", "it's", "$HOME;*", "<b>é")
    server.start(action)
    server.see("[a b]\n[]\n[it's]\n[$HOME;*]\n[<b>é]\n")
    server.call("input", text="one\n")
    server.see("got one\n")
    with pytest.raises(Refused, match="^413: A line"):
        server.call("input", text="x" * 5000)
    server.call("input", text="two", end=True)
    assert server.finish()["status"] == 9 and server.output().endswith("got two")


def test_a_compilers_errors_have_their_lines(serve, folder):
    (folder / "part.h").write_text("\nint part() { return missing; }\n")
    (folder / "a (1).cu").write_text('#include "part.h"\n\nint main() { 1 == 2; }\n')
    server = serve("a (1).cu", cwd=folder)
    assert server.do("run")["outcome"] == "build-failed"
    found = [(Path(d["file"]).name, d["line"], d["severity"]) for d in server.state["diagnostics"]]
    assert found == [("part.h", 2, "error"), ("a (1).cu", 3, "warning")]
    assert server.state["diagnostics"][0]["message"] == 'identifier "missing" is undefined'
    assert "missing" in server.output("build") and server.output() == ""


def test_a_folder_is_built_by_its_makefile(serve, folder, actor):
    (folder / "sub").mkdir()
    (folder / "sub/host.c").write_text("int f(void) {\n  return missing;\n}\n")
    (folder / "sub/Makefile").write_text("all: host.o\n")
    (folder / "Makefile").write_text("all:\n\t$(MAKE) -C sub\n\tcp .built sub/app\n")
    shutil.copy(actor, folder / ".built")
    server = serve(folder)
    assert server.do("run")["outcome"] == "build-failed"
    (error,) = server.state["diagnostics"]
    assert (error["file"], error["line"], error["column"]) == (str(folder / "sub/host.c"), 2, 10)

    (folder / "sub/host.c").write_text("")
    assert server.do("run")["status"] == 0 and server.output() == "first 631\n"
    assert server.state["diagnostics"] == [] and "./sub/app" in server.output("note")


def test_a_shaders_errors_stand_at_their_lines(serve, folder):
    (folder / "a b.comp").write_text("#version 450\nvoid main() {\n  missing = 1;\n}\n")
    server = serve("--build", "glslangValidator -V 'a b.comp'", folder)
    assert server.do("run")["outcome"] == "build-failed"
    error = server.state["diagnostics"][0]
    assert (error["file"], error["line"]) == (str(folder / "a b.comp"), 3)
    assert "'missing' : undeclared identifier" in error["message"]


def test_results_name_a_header_as_the_editor_does(serve, folder):
    (folder / "real").mkdir()
    (folder / "linked").symlink_to("real")
    header = folder / "real/fill.cuh"
    header.write_text("__global__ void fill(int* a) {\n  a[32 * threadIdx.x] = 1;\n}\n")
    (folder / "main.cu").write_text(
        "#include <fill.cuh>\n"
        "int main() { int* a; cudaMalloc(&a, 3968); fill<<<1, 32>>>(a); cudaFree(a); }\n"
    )
    server = serve("--nvcc-flags=-Ireal/../linked", "main.cu", cwd=folder)
    server.do("profile")
    assert server.call("profile")["advice"][0]["place"] == {"file": str(header), "line": 2}
    assert str(header) in server.call("profile")["sources"]
    assert server.call("read", path=str(header))["path"] == str(header)
    server.do("check")
    assert server.call("findings")["findings"][0]["locations"][0]["file"] == str(header)


def test_a_folder_with_no_program_says_so(serve, folder):
    job = serve(folder).do("run")
    assert job["outcome"] == "failed" and "no CUDA program" in job["message"]


def test_findings_outlive_a_reload(server):
    assert server.do("check", "stray")["status"] == 0
    assert server.reload()["findings"] > 0
    lines = {f["kind"]: f["locations"][0]["line"] for f in server.call("findings")["findings"]}
    assert lines == {k: line_of(k.upper()) for k in ("race", "leak")} | {
        "out-of-bounds": line_of("STRAY")
    }


def test_a_saved_report_opens_only_sources(serve, folder):
    for name in ("bugs.cu", "key"):
        (folder / name).write_text("text")
    report = json.loads((TESTS / "report/stored/version-1.json").read_text())
    for place, name in zip(report["findings"][0]["locations"], ("bugs.cu", "key"), strict=False):
        place["file"] = str(folder / name)
    (folder / "saved.json").write_text(json.dumps(report))
    server = serve(folder / "saved.json")
    assert len(server.call("findings")["findings"]) == len(report["findings"])
    file = server.call("read", path=server.state["project"]["main"])
    assert (file["text"], file["writable"]) == ("text", False)
    with pytest.raises(Refused, match="^403"):
        server.call("read", path=str(folder / "key"))
    with pytest.raises(Refused, match="^403"):
        server.call("save", path=file["path"], text="", stamp=file["stamp"])
    with pytest.raises(Refused, match="no program to run"):
        server.call("start", action="run")


def test_what_cannot_be_opened_is_named(warpglass, folder):
    (folder / "notes.txt").write_text("notes")
    for name in ("notes.txt", "missing", "missing.cu"):
        done = warpglass("ui", "--no-browser", folder / name)
        assert (done.returncode, done.stdout) == (125, "") and name in done.stderr


@pytest.mark.parametrize(
    ("action", "part"), [("run", "spin"), ("run", "stubborn"), ("debug", "stubborn")]
)
def test_stop_ends_an_endless_kernel(server, action, part):
    server.break_at("READ")
    server.start(action, part)
    server.see("spinning")
    server.call("stop")
    assert server.finish()["outcome"] == "stopped"
    wait_until(lambda: server.processes() == [server.process.pid])
    assert server.do("run", "reverse")["status"] == 0


def test_stop_ends_a_build(serve, folder):
    server = serve("--build", "mktemp; sleep 600 & echo started; wait", folder)
    server.start("run")
    server.until(lambda: "\nstarted" in server.output("build"))
    server.call("stop")
    assert server.finish()["outcome"] == "stopped"


@pytest.mark.parametrize("action", ["run", "debug"])
@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_nothing_is_left_when_the_server_ends(server, action, how):
    server.break_at("READ")
    server.start(action, "stubborn")
    server.see("spinning")
    assert len(server.processes()) > 3
    getattr(server.process, how)()
    wait_until(lambda: not server.processes())
    assert not list(server.temporary.iterdir())


def test_a_flood_keeps_its_end(server):
    assert server.do("run", "flood 300000")["status"] == 0
    server.reload()
    assert server.has_skipped and 100_000 < len(server.output().encode()) <= 512 << 10
    lines = server.output().splitlines()[1:]
    assert lines == [f"é line {n}" for n in range(300_000 - len(lines), 300_000)]


def test_an_endless_flood_can_be_stopped(server):
    server.start("run", "flood -1")
    server.see("line")
    server.until(lambda: server.reload() and server.has_skipped)
    assert server.call("read", path=str(ACTOR))["text"]
    server.call("stop")
    assert server.finish()["outcome"] == "stopped"


def test_a_folders_way_of_building_is_kept(serve, folder, tmp_path):
    stored = (TESTS / "ui/stored/folders-v1.json").read_text()
    (tmp_path / "state/warpglass").mkdir(parents=True)
    (tmp_path / "state/warpglass/folders.json").write_text(
        stored.replace("/src/project", str(folder))
    )
    serve(folder).call("settings", program="other", arguments="once")
    kept = {"build": "make debug", "nvccFlags": "-DN=64", "program": "other", "arguments": ""}
    assert serve(folder).state["settings"] == kept
    assert serve("--build", "", folder).state["settings"] == {**kept, "build": ""}


def test_a_saved_profile_brings_its_sources(serve):
    saved = TESTS / "profile/saved/software-v1.json"
    server = serve(saved)
    ((name, text),) = json.loads(saved.read_text())["sources"].items()
    assert server.call("profile")["format"] == "warpglass-profile"
    assert (server.state["project"]["main"], server.state["findings"]) == (name, 0)
    assert server.call("read", path=name)["text"] == text
