"""`warpglass report BEFORE AFTER`, and its gate for CI."""

import re

import pytest
from made_up import KERNEL, SAMPLE, as_real_gpus, csv_rows, rows_of, save


@pytest.fixture
def grown(saved, tmp_path):
    """Its loads touch a quarter more, on a line that has moved down."""
    (kernel,) = saved["kernels"]
    for holder in (kernel, kernel["lines"][2]):
        holder["counts"]["global_load_sectors"] = 2560
    for line in kernel["lines"]:
        line["place"]["line"] += 1
    saved["sources"] = {name: "// New.\n" + text for name, text in saved["sources"].items()}
    return save(saved, tmp_path / "grown.json")


def test_the_difference(warpglass, grown) -> None:
    done = warpglass("report", SAMPLE, grown)
    assert done.returncode == 0 and "instructions" not in done.stdout
    assert len(re.findall(r"2,048 +2,560 +\+25.0% +global_load_sectors\n", done.stdout)) == 2
    assert "No difference" in warpglass("report", SAMPLE, SAMPLE).stdout
    rows = csv_rows(warpglass("report", "--csv", grown, SAMPLE).stdout)
    assert ["", "global_load_sectors", "2560", "2048", "-20.000000", "0"] in rows


@pytest.mark.parametrize(
    ("thresholds", "status"),
    [
        (["25%"], 0),
        (["24.9"], 1),
        (["global_load_sectors=10%"], 1),
        (["instructions=0"], 0),
        (["global_load_sectors=30", "bytes_moved=30", "0"], 0),
    ],
)
def test_thresholds(warpglass, grown, thresholds, status) -> None:
    options = [f"--threshold={each}" for each in thresholds]
    done = warpglass("report", *options, SAMPLE, grown)
    assert (done.returncode, "error[threshold]" in done.stdout) == (status, bool(status))
    assert warpglass("report", *options, grown, SAMPLE).returncode == 0


def test_the_gate_names_the_line(warpglass, grown) -> None:
    options = ["--threshold", "global_load_sectors=5%", "--error-exitcode", "7"]
    done = warpglass("report", *options, SAMPLE, grown)
    assert done.returncode == 7
    assert done.stdout.endswith(
        "error[threshold]: global_load_sectors of gather grew from 2,048 to 2,560 (+25.0%), "
        "and 5% is allowed\n"
        "  /home/user/demo/gather.cu:6  grew most\n"
        "      6 |   out[i] = 2 * in[32 * i];\n"
    )


def test_a_renamed_kernel_passes_but_cannot_hide_growth(warpglass, saved, tmp_path) -> None:
    saved["kernels"][0]["name"] = "collect(float const*, float*)"
    done = warpglass("report", "--threshold=0", SAMPLE, save(saved, tmp_path / "p.json"))
    assert done.returncode == 0 and " is new." in done.stdout and " is gone." in done.stdout
    saved["kernels"][0]["counts"]["shared_load_conflicts"] = 1
    done = warpglass("report", "--threshold=50", SAMPLE, save(saved, tmp_path / "p.json"))
    assert done.returncode == 1 and "of the whole program grew from 0 to 1" in done.stdout


def test_registers_are_judged_only_by_name(warpglass, saved, tmp_path) -> None:
    saved["shapes"][0]["registers"] += 1
    after = save(saved, tmp_path / "after.json")
    done = warpglass("report", "--threshold=0", SAMPLE, after)
    assert done.returncode == 0 and "+10.0%  registers" in done.stdout
    assert warpglass("report", "--threshold=registers=0", SAMPLE, after).returncode == 1


def test_a_gate_that_cannot_see_does_not_pass(warpglass, saved, tmp_path) -> None:
    crashed = save({**saved, "incomplete": ["the program was killed"]}, tmp_path / "crashed.json")
    timed = save(as_real_gpus(saved), tmp_path / "gpu.json")
    for words, message in [
        (["5", SAMPLE, crashed], "is incomplete"),
        (["5", timed, timed], "no counts to judge"),
        (["time=5", SAMPLE, SAMPLE], "the software GPU's times"),
        (["5", "--kernels", "absent", SAMPLE, SAMPLE], "no counted launch"),
        (["5", SAMPLE], "compare two profiles"),
        (["sectors=5", SAMPLE, SAMPLE], "there is no count `sectors`"),
        (["nan", SAMPLE, SAMPLE], "needs a percentage"),
        (["5", "--json", "-", SAMPLE, SAMPLE], "Add --merge"),
    ]:
        done = warpglass("report", "--threshold", *words)
        assert done.returncode == 125 and message in done.stderr, done.stderr


def test_a_real_gpus_time_is_judged_only_by_name(warpglass, saved, tmp_path) -> None:
    before = save(as_real_gpus(saved), tmp_path / "before.json")
    saved["activities"]["duration"][-1] += 35_000
    after = save(saved, tmp_path / "after.json")
    assert warpglass("report", "--threshold=time=11", before, after).returncode == 0
    done = warpglass("report", "--threshold=time=9", before, after)
    assert done.returncode == 1 and "time of gather grew from 350 us to 385 us" in done.stdout


def test_unknown_registers_are_not_fewer_registers(warpglass, saved, tmp_path) -> None:
    saved["shapes"][0]["registers"] = None
    after = save(saved, tmp_path / "after.json")
    assert "No difference" in warpglass("report", SAMPLE, after).stdout
    done = warpglass("report", "--threshold=registers=0", SAMPLE, after)
    assert done.returncode == 125 and "knows no kernel's registers" in done.stderr


@pytest.mark.parametrize(
    ("clock", "threshold"),
    [("software", "0"), ("software", "registers=0"), ("gpu", "launches=0"), ("gpu", "time=0")],
)
def test_only_the_chosen_kernels_are_judged(warpglass, saved, tmp_path, clock, threshold) -> None:
    saved["clock"] = clock
    saved["kernels"].append({**saved["kernels"][0], "symbol": "other", "name": "other"})
    saved["shapes"].append({**saved["shapes"][0], "kernel": 1})
    before = save(saved, tmp_path / "before.json")
    saved["shapes"][1]["registers"] += 1
    launch = next(row for row in rows_of(saved) if row["kind"] == KERNEL)
    for column, value in {**launch, "subject": 1}.items():
        saved["activities"][column].append(value)
    after = save(saved, tmp_path / "after.json")
    for name, status in [("gather", 0), ("other", 1), ("absent", 125)]:
        done = warpglass("report", "--threshold", threshold, "--kernels", name, before, after)
        assert done.returncode == status, done.stdout + done.stderr
