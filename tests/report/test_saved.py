"""`warpglass report`. The files in stored/ stand for those of users, and may never change."""

import json
from pathlib import Path

import pytest

from harness import Warpglass

STORED = Path(__file__).parent / "stored" / "version-1.json"


def finding(*frames, **fields):
    locations = [
        {"role": "write", "file": file, "line": line, "function": function, "place": 0}
        for function, file, line in frames
    ]
    return {"kind": "race", "severity": "error", "message": "m", "locations": locations, **fields}


def save(path: Path, *findings) -> Path:
    path.write_text(json.dumps({"version": 1, "findings": findings}))
    return path


def test_saved_report_gives_the_same_text(warpglass: Warpglass, bugs: Path, tmp_path: Path) -> None:
    saved, again = tmp_path / "saved.json", tmp_path / "again.json"
    live = warpglass("check", "-j1", "--json", saved, bugs, "race", "overrun", "api", "leak")
    shown = warpglass("report", saved, "--json", again)
    assert (shown.returncode, shown.stdout, shown.stderr) == (0, live.stderr, "")
    assert again.read_text() == saved.read_text()


def test_version_1_opens(warpglass: Warpglass, tmp_path: Path) -> None:
    done = warpglass("report", "--error-exitcode", "3", "--json", "-", STORED)
    assert done.returncode == 3
    assert json.loads(done.stdout)["findings"] == json.loads(STORED.read_text())["findings"]
    assert "(1 out-of-bounds, 1 leak, 1 uninitialized, 1 race, 1 api) in 3 launches" in done.stderr
    windows = tmp_path / "windows.json"
    windows.write_bytes(b"\xef\xbb\xbf" + STORED.read_bytes().replace(b"\n", b"\r\n"))
    assert warpglass("report", windows).stdout == done.stderr


def test_merging(warpglass: Warpglass, tmp_path: Path) -> None:
    first, second = [finding(("f", "a.cu", line))["locations"][0] for line in (1, 2)]
    one = finding(locations=[first, {**second, "place": 1}], count=2)
    reversed_places = finding(locations=[second, {**first, "place": 1}], count=3, message="n")
    a = save(tmp_path / "a", one)
    b = save(tmp_path / "b", reversed_places, finding(("f", "a.cu", 1)))
    merged = json.loads(warpglass("report", "--json=-", a, b, a).stdout)
    assert [each["count"] for each in merged["findings"]] == [5, 1]


def test_findings_are_bounded(warpglass: Warpglass, tmp_path: Path) -> None:
    many = save(tmp_path / "many", *(finding(("f", "a.cu", line + 1)) for line in range(10_005)))
    text = warpglass("report", many).stdout
    assert text.count("error[race]") == 100
    assert "not kept, past the first 10000 findings: 5 errors" in text


def test_library_frames_are_folded(warpglass: Warpglass, tmp_path: Path) -> None:
    library = [(f"cub::f{n}", "/cuda/targets/x86_64-linux/include/cub.cuh", n) for n in (1, 2, 3)]
    mixed = finding(*library[:2], ("mine", "a.cu", 5), *library)
    inside = finding(*library)
    inside["locations"].append({"role": "launch", "file": "a.cu", "line": 9, "function": "main"})
    first, second, _ = warpglass("report", save(tmp_path / "r", mixed, inside)).stdout.split("\n\n")
    assert first.splitlines()[1:] == [
        "  a.cu:5  in mine()  write",
        "  inside its call of cub::f2()",
        "  called through 3 library functions, the outermost cub::f3()",
    ]
    assert second.splitlines()[1] == "  a.cu:9  in main()  launch"


def test_text_cannot_steer_a_terminal(warpglass: Warpglass, tmp_path: Path) -> None:
    odd = finding(("f\x1b[2J", "é\n.cu", 1), message="a\x9b\x07b", notes=["c\rd"])
    odd["locations"][0]["source"] = "\x1b]0;title\x07"
    text = warpglass("report", save(tmp_path / "r", odd)).stdout
    assert text.startswith(
        "error[race]: ab\n  é.cu:1  in f[2J()  write\n      1 | ]0;title\n  cd\n"
    )


GOOD = '{"version": 1,\n"findings": [\n{"kind": "race",\n"severity": "error", "message": "m",\n'
GOOD += '"locations": [{"role": "read",\n"line": 3\n}]}]}\n'


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("", 1, "it is cut short"),
        (GOOD[:40], 3, "it is cut short"),
        (GOOD.replace('"m",', '"m",,'), 4, "this is not JSON"),
        (GOOD.replace('"race"', '"rice"'), 3, "there is no kind `rice`"),
        (GOOD.replace('"severity": "error",', ""), 3, "a finding has no `severity`"),
        (GOOD.replace("3", "-3"), 6, "`line` should hold 0 to"),
        (GOOD.replace('"m"', "[]"), 4, "`message` should hold text"),
        (GOOD.replace('"line"', '"role"'), 6, "`role` comes twice"),
        (GOOD.replace("1", "2"), 1, "this report is of version 2"),
        ("\n[]", 2, "the report should be an object"),
        ("[" * 100_000, 1, "it is nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_damaged_report(warpglass, tmp_path, text, line, message) -> None:
    (tmp_path / "bad").write_text(text)
    (tmp_path / "out").write_text("kept")
    done = warpglass("report", "--log-file", "out", STORED, "bad", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "out").read_text()) == (125, "kept")
    assert done.stderr.startswith(f"warpglass: bad:{line}: {message}")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "which report?"),
        (["absent"], "cannot read absent: No such file"),
        (["."], "cannot read .: Is a directory"),
        (["huge"], "larger than 256 MiB"),
        (["--json", "huge", "huge"], "an input of this command"),
    ],
)
def test_bad_input(warpglass, tmp_path, words, message) -> None:
    with (tmp_path / "huge").open("w") as huge:
        huge.truncate(1 << 30)
    done = warpglass("report", *words, cwd=tmp_path)
    assert done.returncode == 125
    assert message in done.stderr


def test_sarif(warpglass: Warpglass, tmp_path: Path) -> None:
    race = finding(("f", f"{tmp_path}/src/my é#.cu", 4), ("k", "/else/k.cu", 8), help="h", count=2)
    race["locations"].append({"role": "read", "file": "/else/k.cu", "line": 9, "function": "k"})
    saved = save(tmp_path / "r", race, finding(("g", "", 0), severity="warning", kind="leak"))
    log = json.loads(warpglass("report", "--sarif", "-", saved, cwd=tmp_path).stdout)
    [run] = log["runs"]
    first, second = run["results"]
    assert (log["version"], first["level"], second["level"]) == ("2.1.0", "error", "warning")
    assert run["tool"]["driver"]["rules"][second["ruleIndex"]]["id"] == second["ruleId"] == "leak"
    assert run["originalUriBaseIds"]["SRCROOT"]["uri"] == tmp_path.as_uri() + "/"
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "src/my%20%C3%A9%23.cu", "uriBaseId": "SRCROOT"},
        "region": {"startLine": 4},
    }
    [related] = first["relatedLocations"]
    assert related["physicalLocation"]["artifactLocation"] == {"uri": "file:///else/k.cu"}
    assert len(first["stacks"][0]["frames"]) == 2
    assert "physicalLocation" not in second["locations"][0]


def test_long_names_of_the_host_are_shortened_in_text(warpglass: Warpglass, tmp_path: Path) -> None:
    template = "launch_all<" + ", ".join(["std::vector<float>"] * 20) + ">"
    closure = "run(" + ", ".join(["float const*"] * 30) + ")::{lambda()#1}::operator()"
    long = finding(("blur", "/a.cu", 1))
    long["locations"] += [
        {"role": "launch", "file": "/a.cu", "line": line, "function": function, "place": 1}
        for line, function in enumerate([template, closure, closure, closure], 2)
    ]
    again = tmp_path / "again.json"
    shown = warpglass("report", save(tmp_path / "long.json", long), "--json", again).stdout
    [line] = [each for each in shown.splitlines() if "launched" in each]
    assert line.startswith(
        "  launched at /a.cu:2 in launch_all<...>(), called from /a.cu:3 in run("
    )
    assert line.endswith("::{lambda()#1}::operator()()")
    assert len(line) < 200
    assert template in again.read_text()
