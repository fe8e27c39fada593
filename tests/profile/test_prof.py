"""`warpglass prof`: its text, its files, and runs that end badly."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from made_up import csv_rows

from harness import marked_lines

SOURCE = Path(__file__).parent / "sample.cu"


def counts_in(path: Path) -> dict[str, dict[str, int]]:
    return {each["short_name"]: each["counts"] for each in json.loads(path.read_text())["kernels"]}


def test_the_overview(warpglass, sample) -> None:
    done = warpglass("prof", sample, "32", "3", cwd=SOURCE.parent)
    (line,) = marked_lines(SOURCE, "GATHER")
    assert (done.returncode, done.stdout) == (3, "done\n")
    assert "say nothing of a real GPU's" in done.stderr and " Time " not in done.stderr
    assert re.search(r"Name\n.* gather\n.* 3 .* image::scale<3>\n", done.stderr), done.stderr
    assert re.search(rf"Line\n.* sample.cu:{line}  out\[i\] = in", done.stderr), done.stderr
    assert re.search(
        rf"advice\[uncoalesced\]: .*\n  sample.cu:{line}  kernel gather\n", done.stderr
    )
    assert "uncoalesced" not in warpglass("prof", sample, "1").stderr
    assert "and 1 more" in warpglass("prof", "--print-limit", "1", sample).stderr


def test_every_line(warpglass, sample) -> None:
    assert "global_load_sectors=1024" in warpglass("prof", "--lines", sample).stderr
    heads, *rows = csv_rows(warpglass("prof", "--lines", "--csv", sample).stderr)
    (row,) = [dict(zip(heads, row, strict=True)) for row in rows if "GATHER" in row[3]]
    assert (row["global_load_sectors"], row["global_store_sectors"]) == ("1024", "128")


def test_a_saved_profile_needs_no_source(warpglass, tmp_path) -> None:
    source = tmp_path / "my été.cu"
    source.write_bytes(b"\xef\xbb\xbf// \xe9\n" + SOURCE.read_bytes().replace(b"\n", b"\r\n"))
    live = warpglass("prof", "--json", "p.json", "--log-file", "log", source.name, cwd=tmp_path)
    assert (live.returncode, live.stderr) == (0, "")
    source.unlink()
    text = warpglass("report", "p.json", cwd=tmp_path).stdout
    assert text == (tmp_path / "log").read_text() and "+ 1;  // GATHER\n" in text


def test_the_gate_on_real_runs(warpglass, sample, tmp_path) -> None:
    for name, words in [
        ("a", ["-j1", sample, "1"]),
        ("b", ["-j2", sample, "1"]),
        ("c", [sample, "2"]),
    ]:
        warpglass("prof", "--json", tmp_path / name, *words)
    assert warpglass("report", "--threshold=0", "a", "b", cwd=tmp_path).returncode == 0
    done = warpglass("report", "--threshold=10", "a", "c", cwd=tmp_path)
    assert (
        done.returncode == 1 and "global_load_sectors of gather grew from 128 to 256" in done.stdout
    )


def test_a_crash_leaves_a_profile(warpglass, sample, tmp_path) -> None:
    done = warpglass("prof", "--json", tmp_path / "p.json", sample, "32", "crash")
    assert done.returncode == -signal.SIGABRT
    assert "the profile is incomplete: the program was killed by signal 6" in done.stderr
    assert counts_in(tmp_path / "p.json")["gather"]["global_load_sectors"] == 1024


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_so_does_an_interruption(warpglass, sample, tmp_path, number) -> None:
    with warpglass.start("prof", "-o", tmp_path / "p.json", sample, "32", "wait") as process:
        assert process.stdout.readline() == "done\n"
        process.send_signal(number)
        assert process.wait(60) == -number
    profile = json.loads((tmp_path / "p.json").read_text())
    assert profile["incomplete"] == [f"the run was interrupted by {number.name}"]
    assert sum(kernel["launches"] for kernel in profile["kernels"]) == 4


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--html", "no/page.html"], "Make its folder first"),
        (["--log-file", "no/%p.log"], "Make its folder first"),
        (["--trace", "a", "--json", "./a"], "two outputs"),
        (["--json", SOURCE], "source code"),
        (["--json", "%x"], "stands for nothing"),
    ],
)
def test_a_bad_destination_is_found_first(warpglass, sample, tmp_path, words, message) -> None:
    done = warpglass("prof", *words, sample, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (125, "") and message in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_failed_write_keeps_the_old_file(warpglass, sample, tmp_path) -> None:
    warpglass("prof", "--json", tmp_path / "p.json", sample)
    (tmp_path / "old.html").write_text("old")
    done = subprocess.run(
        [warpglass.path, "report", "--html", "old.html", "p.json"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        cwd=tmp_path,
        capture_output=True,
    )
    assert done.returncode != 0 and (tmp_path / "old.html").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["old.html", "p.json"]


def test_no_cuda(warpglass, tmp_path) -> None:
    done = warpglass("prof", "--json", tmp_path / "p.json", "true")
    assert done.returncode == 0 and "is not a CUDA program" in done.stderr
    assert "no process used CUDA" in warpglass("report", tmp_path / "p.json").stdout


def test_each_process_gets_its_own_counts(warpglass, sample, tmp_path) -> None:
    script = 'STEP=one "$0" 1 && STEP=two "$0" 2'
    words = ["--json", "%q{STEP}.json", "-o", "both.json", "-s", "sh", "-c", script, sample]
    done = warpglass("prof", *words, cwd=tmp_path)
    assert done.returncode == 0 and done.stderr.count("Profiling result:") == 2
    for name, sectors in [("one", 128), ("two", 256), ("both", 384)]:
        assert counts_in(tmp_path / f"{name}.json")["gather"]["global_load_sectors"] == sectors


def test_each_process_gets_only_its_own_sources(warpglass, sample, compile_cuda, tmp_path) -> None:
    source = tmp_path / "other.cu"
    source.write_text("__global__ void other() {}\nint main() { other<<<1, 1>>>(); }\n")
    programs = [sample, compile_cuda(source, "-g", "-lineinfo", "-arch=sm_90")]
    script = 'STEP=sample "$0" && STEP=other "$1"'
    warpglass("prof", "--json", "%q{STEP}.json", "sh", "-c", script, *programs, cwd=tmp_path)
    for name in ("sample", "other"):
        sources = json.loads((tmp_path / f"{name}.json").read_text())["sources"]
        assert [Path(each).name for each in sources] == [f"{name}.cu"]


@pytest.mark.skipif(not shutil.which("orterun"), reason="Open MPI (openmpi-bin) is not installed")
@pytest.mark.parametrize("mpirun_is_outside", [True, False])
def test_open_mpi(warpglass, sample, tmp_path, mpirun_is_outside) -> None:
    mpirun = ["mpirun", "--oversubscribe", "--host", "localhost", "-n", "2"]
    mpirun += ["--allow-run-as-root"] * (os.getuid() == 0)
    prof = [warpglass.path, "prof", "-o", "%q{OMPI_COMM_WORLD_RANK}.json"]
    command = [*mpirun, *prof] if mpirun_is_outside else [*prof, *mpirun]
    environment = {**warpglass.environment, "OMPI_MCA_plm": "isolated"}
    subprocess.run([*command, sample], cwd=tmp_path, env=environment, check=True, timeout=120)
    merged = json.loads(warpglass("report", "--json=-", "0.json", "1.json", cwd=tmp_path).stdout)
    assert [each["rank"] for each in merged["processes"]] == [0, 1]
    assert sorted(each["launches"] for each in merged["kernels"]) == [2, 6]


@pytest.mark.unsanitized
def test_memory_grows_by_under_400_bytes_a_launch(warpglass, sample, tmp_path) -> None:
    """So a million take under 500 MB: to profile, to write in each format, and to read back."""
    launches = 100_000

    def peak(*words) -> int:
        files = [
            "--html",
            "page",
            "--trace",
            "trace",
            "--csv",
            "--print-gpu-trace",
            "--log-file",
            "log",
        ]
        with warpglass.start(words[0], *files, *words[1:], cwd=tmp_path) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss * 1024

    few = peak("prof", "-j1", "--json", "p.json", sample), peak("report", "p.json")
    many = (
        peak("prof", "-j1", "--json", "p.json", sample, "1", "0", str(launches)),
        peak("report", "p.json"),
    )
    assert (tmp_path / "log").read_text().count("image::scale") == launches
    assert max(many) - min(few) < 400 * launches and min(few) < 100e6
