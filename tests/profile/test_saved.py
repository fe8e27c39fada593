"""Saved profiles: reading, converting, merging, and refusing those that are damaged."""

import base64
import copy
import gzip
import json
import random
import re
import sqlite3
from pathlib import Path

import pytest
from made_up import (
    CALL,
    RANGE,
    SAMPLE,
    as_real_gpus,
    random_profile,
    rows_of,
    save,
    without_derived,
)

EVERY_VIEW = ["-s", "--print-gpu-trace", "--print-api-trace", "--trace", "/dev/null"]


def reread(warpglass, *words):
    done = warpglass("report", "--quiet", "--json", "-", *words)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_sample_of_version_1_is_read(warpglass, saved) -> None:
    again = reread(warpglass, SAMPLE)
    (kernel,) = again["kernels"]
    assert again["activities"] == saved["activities"]
    assert kernel["counts"].items() >= saved["kernels"][0]["counts"].items()
    assert kernel["derived"] == saved["kernels"][0]["derived"]
    assert (again["shapes"], again["totals"]) == (saved["shapes"], saved["totals"])
    assert again.keys() >= saved.keys()

    text = warpglass("report", SAMPLE).stdout
    assert "say nothing of a real GPU's" in text
    assert re.search(r"100% +2 +1,024 +100% +72.0 KiB +0.028 +100% +350 us +gather\n", text), text
    assert "advice[uncoalesced]: " in text and "      5 |   out[i] = 2 * in[32 * i];\n" in text


@pytest.mark.parametrize("seed", range(25))
def test_any_profile_comes_back_whole(warpglass, tmp_path, seed) -> None:
    profile = random_profile(seed)
    path = save(profile, tmp_path / "any.json")
    again = without_derived(reread(warpglass, path))
    known = profile["kernels"][0]["counts"]
    for holder in (each for kernel in again["kernels"] for each in (kernel, *kernel["lines"])):
        holder["counts"] = {name: holder["counts"][name] for name in known}
    assert again == profile

    for view in ([], ["--csv", *EVERY_VIEW], EVERY_VIEW):
        done = warpglass("report", *view, path)
        assert done.returncode == 0 and "\x1b" not in done.stdout, done.stderr
    assert json.loads(warpglass("report", "--trace", "-", path).stdout)["traceEvents"]


def test_damage_by_chance_never_crashes(warpglass, tmp_path) -> None:
    chance = random.Random(1)
    text = SAMPLE.read_text()
    numbers = [found.span() for found in re.finditer(r"(?<=[\[:,])(-?\d+|null)", text)]
    statuses = set()
    for _ in range(100):
        start, end = chance.choice(numbers[:60] + numbers[-170:])
        other = chance.choice(["0", "9", "-1", "4294967295", "1e300", "0.5", "null", "[]", '"x"'])
        (tmp_path / "bad.json").write_text(text[:start] + other + text[end:])
        view = chance.choice([[], EVERY_VIEW])
        statuses.add(warpglass("report", *view, tmp_path / "bad.json").returncode)
    assert statuses == {0, 125}


def test_as_other_tools_rewrite_it(warpglass, saved, tmp_path) -> None:
    saved["note"] = {"from": [{"a": "later release"}]}
    saved["activities"]["colour"] = ["red"]
    saved["activities"]["bytes"] = [float(size) for size in saved["activities"]["bytes"]]
    text = "\ufeff" + json.dumps(saved, indent=2, sort_keys=True).replace("\n", "\r\n")
    (tmp_path / "é a.JSON").write_text(text, newline="")
    assert reread(warpglass, tmp_path / "é a.JSON") == reread(warpglass, SAMPLE)
    piped = warpglass("report", "/dev/stdin", stdin=SAMPLE.read_text())
    assert piped.stdout == warpglass("report", SAMPLE).stdout


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-200], "is damaged: parse error at line"),
        (lambda text: text.replace('"version":1', '"version":2'), "of version 2, and this"),
        (
            lambda text: text.replace('"tracks":[', '"tracks":[7,').replace(
                '"version":1', '"version":3'
            ),
            "of version 3",
        ),
        (lambda text: text.replace('"shapes"', '"forms"'), "`shapes` is missing"),
        (lambda text: text.replace('"track":[0', '"track":[2'), "entry 2 of `tracks`, which has 2"),
        (lambda text: text.replace('"to":[0,', '"to":['), "`to` has 9 entries of 10"),
        (lambda text: text.replace('"pid":4242', '"pid":"x"'), "in `processes`, `pid` is not"),
        (lambda text: text.replace('"names":', '"names":' + "[" * 100_000), "more than 32 deep"),
        (lambda text: "", "is not a profile"),
        (lambda text: '{"version": 1, "findings": []}', "a report of `warpglass check`"),
    ],
)
def test_a_bad_file_is_refused(warpglass, tmp_path, change, message) -> None:
    (tmp_path / "bad.json").write_text(change(SAMPLE.read_text()))
    (tmp_path / "old.html").write_text("old")
    done = warpglass("report", "--html", "old.html", "bad.json", cwd=tmp_path)
    assert done.returncode == 125 and done.stderr.startswith("warpglass: bad.json is ")
    assert message in done.stderr
    assert (tmp_path / "old.html").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_other_kinds_of_file_are_named(warpglass, nvprof, tmp_path) -> None:
    with sqlite3.connect(tmp_path / "old.nvvp") as database:
        database.execute("create table StringTable (value)")
    assert "as NVIDIA's nvprof saves" in nvprof("-i", tmp_path / "old.nvvp").stderr
    warpglass("report", "--html", "a.html", "--trace", "a.trace", SAMPLE, cwd=tmp_path)
    for name, sign in [("old.nvvp", "SQLite"), ("a.html", "a page"), ("a.trace", "Perfetto")]:
        done = warpglass("report", tmp_path / name)
        assert done.returncode == 125 and sign in done.stderr
    findings = save({"version": 1, "findings": []}, tmp_path / "findings.json")
    assert "is a profile, not a report" in warpglass("report", findings, SAMPLE).stderr
    assert "a profile has none" in warpglass("report", "--sarif", "-", SAMPLE).stderr


def test_the_page_holds_the_json_and_none_of_its_text(warpglass, saved, tmp_path) -> None:
    saved["kernels"][0]["name"] = 'k<float, "</script><b>marked">(float*)'
    path = save(saved, tmp_path / "p.json")
    page = warpglass("report", "--html", "-", path).stdout
    (packed,) = re.findall(r"H4sI[A-Za-z0-9+/]+=*", page)
    assert json.loads(gzip.decompress(base64.b64decode(packed))) == reread(warpglass, path)
    assert "<b>marked" not in page


def test_the_trace(warpglass, saved, tmp_path) -> None:
    saved["activities"]["duration"][4] = 20_000  # The range now ends inside a call.
    trace = json.loads(warpglass("report", "--trace", "-", save(saved, tmp_path / "p.json")).stdout)
    events = trace["traceEvents"]
    assert "software GPU's times" in events[0]["args"]["name"]
    slices = [each for each in events if each["ph"] == "X"]
    kernels = [each for each in slices if each["name"] == "gather"]
    assert [(each["ts"], each["dur"]) for each in kernels] == [(240, 210), (460, 140)]
    overlapping = [(each["ph"], each["ts"]) for each in events if each["ph"] in "be"]
    assert overlapping == [("b", 200), ("e", 230)] and len(slices) == 9
    (cause,) = [e for e in slices if e.get("flow_out") and e["bind_id"] == kernels[1]["bind_id"]]
    assert (cause["name"], cause["ts"]) == ("cudaLaunchKernel", 235)


def ranks_of(saved, folder: Path, count: int) -> list[Path]:
    """Each starts 0.1 ms before the last, and numbers its names the other way round."""
    paths = []
    for rank in range(count):
        saved["processes"][0].update(rank=rank, host=f"node{rank}")
        saved["start"]["nanoseconds"] -= 100_000
        saved["names"].reverse()
        saved["activities"]["subject"] = [
            len(saved["names"]) - 1 - row["subject"] if row["kind"] else row["subject"]
            for row in rows_of(saved)
        ]
        paths.append(save(saved, folder / f"{rank}.json"))
    return paths


@pytest.mark.parametrize("count", [2, 3])
def test_ranks_merge_into_one_timeline(warpglass, saved, tmp_path, count) -> None:
    one = copy.deepcopy(saved)
    merged = reread(warpglass, *ranks_of(saved, tmp_path, count))
    assert [each["rank"] for each in merged["processes"]] == list(range(count))
    assert merged["start"] == saved["start"]
    assert merged["activities"]["start"] == sorted(merged["activities"]["start"])

    def on_threads(profile, process: int, shift: int):
        return [
            (row["start"] + shift, profile["names"][row["subject"]])
            for row in rows_of(profile)
            if row["kind"] in (CALL, RANGE)
            and profile["tracks"][row["track"]]["process"] == process
        ]

    for rank in range(count):
        assert on_threads(merged, rank, 0) == on_threads(one, 0, (count - 1 - rank) * 100_000)
    (kernel,) = merged["kernels"]
    assert kernel["launches"] == kernel["counted_launches"] == 2 * count
    assert kernel["lines"][2]["counts"]["global_load_sectors"] == 2048 * count
    assert kernel["metrics"]["gld_transactions"] == {
        "least": 1024,
        "most": 1024,
        "sum": 2048 * count,
    }
    assert len(merged["devices"]) == len(merged["shapes"]) == 1


def test_two_clocks_do_not_merge(warpglass, saved, tmp_path) -> None:
    done = warpglass("report", "--merge", SAMPLE, save(as_real_gpus(saved), tmp_path / "gpu.json"))
    assert done.returncode == 125 and "cannot share a timeline" in done.stderr


def test_long_names_keep_what_tells_them_apart(warpglass, saved, tmp_path) -> None:
    saved["kernels"][0]["name"] = (
        "void at::native::vectorized_elementwise_kernel<4, at::native::(anonymous namespace)::"
        "CUDAFunctor_add<float>, std::array<char*, 3ul> >(int, std::array<char*, 3ul>)"
    )
    (kernel,) = reread(warpglass, save(saved, tmp_path / "p.json"))["kernels"]
    assert kernel["short_name"] == (
        "vectorized_elementwise_kernel<4, CUDAFunctor_add<float>, array<char*, 3ul> >"
    )


def test_a_real_gpus_overview(warpglass, saved, tmp_path) -> None:
    text = warpglass("report", save(as_real_gpus(saved), tmp_path / "gpu.json")).stdout
    assert "on NVIDIA H100 80GB HBM3" in text and "Software time" not in text
    assert re.search(r"88% +350 us +2 +175 us +100% +gather\n", text), text
    assert re.search(r"1 +128 KiB +50.0 us +2.44 GiB/s +\[CUDA memcpy HtoD\]\n", text), text
    assert re.search(r"365 us +1 +365 us +cudaDeviceSynchronize\n", text), text


def test_a_real_gpus_counts_are_shown_again(warpglass, saved, tmp_path) -> None:
    counted = save({**saved, "clock": "gpu"}, tmp_path / "counted.json")
    assert "global_load_sectors=2048" in warpglass("report", "--lines", counted).stdout
    assert "gld_efficiency" in warpglass("report", "-m", "gld_efficiency", counted).stdout
    assert "One launch of each" in warpglass("report", "--kernels", "gather", counted).stdout
    assert "One launch of each" not in warpglass("report", "--kernels", "absent", counted).stdout
    done = warpglass("report", "--lines", save(as_real_gpus(saved), tmp_path / "timed.json"))
    assert done.returncode == 125 and "with no counts" in done.stderr


def test_lines_may_come_in_any_order(warpglass, saved, tmp_path) -> None:
    """As those of two files do whose names differ first in a byte that is no UTF-8."""
    saved["kernels"][0]["lines"].reverse()
    assert reread(warpglass, save(saved, tmp_path / "p.json")) == reread(warpglass, SAMPLE)
