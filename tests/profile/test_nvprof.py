"""In nvprof's place: its layouts, its options and its name."""

import json
import re

import pytest
from made_up import SAMPLE, as_real_gpus, csv_rows, save

GATHER = "gather(float const*, float*)"

SUMMARY = """\
======== Profiling result:
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
 GPU activities:   87.50%  350.00us         2  175.00us  140.00us  210.00us  gather(float const*, float*)
                   12.50%  50.000us         1  50.000us  50.000us  50.000us  [CUDA memcpy HtoD]
      API calls:   63.04%  365.00us         1  365.00us  365.00us  365.00us  cudaDeviceSynchronize
                   19.00%  110.00us         2  55.000us  20.000us  90.000us  cudaMalloc
                   12.09%  70.000us         1  70.000us  70.000us  70.000us  cudaMemcpy
                    5.87%  34.000us         2  17.000us  4.0000us  30.000us  cudaLaunchKernel

======== NVTX result:
========   Thread "<unnamed>" (id = 4242)
========     Domain "<unnamed>"
========       Range "rounds"
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
          Range:  100.00%  420.00us         1  420.00us  420.00us  420.00us  rounds
 GPU activities:  100.00%  350.00us         2  175.00us  140.00us  210.00us  gather(float const*, float*)
      API calls:   91.48%  365.00us         1  365.00us  365.00us  365.00us  cudaDeviceSynchronize
                    8.52%  34.000us         2  17.000us  4.0000us  30.000us  cudaLaunchKernel
"""  # noqa: E501

TRACE = """\
   Start  Duration            Grid Size      Block Size     Regs*    SSMem*    DSMem*      Size  Throughput  SrcMemType  DstMemType           Device   Context    Stream  Name
130.00us  50.000us                    -               -         -         -         -  128.00KB  2.4414GB/s    Pageable      Device  NVIDIA H100 80G         1         7  [CUDA memcpy HtoD]
240.00us  210.00us              (4 1 1)       (256 1 1)        10        0B        0B         -           -           -           -  NVIDIA H100 80G         1         7  gather(float const*, float*) [4]
"""  # noqa: E501


@pytest.fixture
def timed(saved, tmp_path):
    return save(as_real_gpus(saved), tmp_path / "gpu.json")


def test_summary_and_traces(nvprof, timed) -> None:
    done = nvprof("-i", timed)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", SUMMARY)
    assert TRACE in nvprof("--print-gpu-trace", "-i", timed).stderr
    calls = nvprof("--print-api-trace", "-i", timed).stderr
    assert "   Start  Duration  Name\n1.0000us  90.000us  cudaMalloc\n" in calls
    assert "API calls" not in nvprof("--print-gpu-summary", "-i", timed).stderr
    assert "GPU activities" not in nvprof("--print-api-summary", "-i", timed).stderr
    assert "API calls" not in nvprof("--profile-api-trace", "none", "-i", timed).stderr
    assert "GPU activities" not in nvprof("--trace", "api", "-i", timed).stderr
    assert 'HBM3 (0)"\n' in nvprof("--print-summary-per-gpu", "-i", timed).stderr
    assert "  _Z6gatherPKfPf\n" in nvprof("--demangling", "off", "-i", timed).stderr


def test_csv_and_units(nvprof, timed) -> None:
    assert nvprof("--csv", "--log-file", "%1", "-i", timed).stdout.splitlines()[1:4] == [
        '"Type","Time(%)","Time","Calls","Avg","Min","Max","Name"',
        ",%,us,,us,us,us,",
        f'"GPU activities",87.500000,350.000000,2,175.000000,140.000000,210.000000,"{GATHER}"',
    ]
    done = nvprof("--csv", "-u", "ms", "--print-gpu-trace", "-i", timed)
    heads, *rows = csv_rows(done.stderr)
    units, copy, kernel, _ = (dict(zip(heads, row, strict=True)) for row in rows)
    assert (units["Start"], units["Size"], units["Throughput"]) == ("ms", "KB", "GB/s")
    assert (copy["Duration"], copy["Size"], copy["Grid X"]) == ("0.050000", "128.000000", "")
    assert (kernel["Block X"], kernel["Name"], kernel["Correlation_ID"]) == ("256", GATHER, "4")
    assert re.search(r" ns +ns +ns +\n.* 350000.000000 ", nvprof("-u", "ns", "-i", timed).stderr)


@pytest.mark.parametrize(
    "view", [["-s"], ["--print-gpu-trace"], ["--metrics", "gld_efficiency"], ["--lines"]]
)
@pytest.mark.parametrize(
    ("name", "cell"),
    [('k<float, "</script>">', 'k<float, "</script>">'), ("=SUM(1,2)\n", "'=SUM(1,2)")],
)
def test_names_stay_text_in_csv(warpglass, saved, tmp_path, view, name, cell) -> None:
    saved["kernels"][0]["name"] = name
    rows = csv_rows(warpglass("report", "--csv", *view, save(saved, tmp_path / "p.json")).stdout)
    assert any(cell in row for row in rows) and len({len(row) for row in rows}) == 1


@pytest.mark.parametrize("view", [[], ["--csv"], ["--print-gpu-trace"], ["--print-api-trace"]])
def test_software_times_are_labelled(nvprof, view) -> None:
    assert "Warning: Times are the software GPU's" in nvprof(*view, "-i", SAMPLE).stderr


def test_a_run_by_that_name(nvprof, sample) -> None:
    done = nvprof("--unified-memory-profiling", "off", "--profile-child-processes", sample, "1")
    assert (done.returncode, done.stdout) == (0, "done\n")
    assert re.match(r"==(\d+)== NVPROF is profiling process \1, command: .*sample 1\n", done.stderr)
    assert re.search(r"% +\S+ +3 +.* void image::scale<3>\(float\*\)\n", done.stderr)
    assert "[CUDA memset]" in done.stderr and "cudaMemcpy" in done.stderr
    assert nvprof("--quiet", sample).stderr == ""
    assert nvprof("-V").stdout.startswith("warpglass ")


def test_export_and_import(nvprof, sample, tmp_path) -> None:
    done = nvprof("-o", "a.nvvp", sample, cwd=tmp_path)
    assert re.fullmatch(rf"==\d+== Generated result file: {tmp_path}/a.nvvp\n", done.stderr)
    first = (tmp_path / "a.nvvp").read_bytes()
    done = nvprof("-o", "a.nvvp", sample, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (125, "") and "--force-overwrite" in done.stderr
    assert (tmp_path / "a.nvvp").read_bytes() == first
    assert "GPU activities" in nvprof("-f", "-s", "-o", "a.nvvp", sample, cwd=tmp_path).stderr
    assert (tmp_path / "a.nvvp").read_bytes() != first
    done = nvprof("-i", "a.nvvp", "-m", "gld_transactions", cwd=tmp_path)
    assert re.search(r"Global Load Transactions +1024 +1024 +1024\n", done.stderr)


def test_a_late_clash_of_exports_loses_neither(nvprof, sample, tmp_path) -> None:
    done = nvprof("-o", "a", "sh", "-c", 'echo old > a; "$0"', sample, cwd=tmp_path)
    (beside,) = tmp_path.glob("a.*")
    assert done.returncode == 125 and f"profile is in {beside.name}" in done.stderr
    assert (tmp_path / "a").read_text() == "old\n" and json.loads(beside.read_text())["kernels"]


def test_it_takes_a_real_gpu_unless_counts_are_wanted(nvprof, sample, pytestconfig) -> None:
    stand_ins = pytestconfig.getoption("build_dir").resolve() / "tests/gpu/stand_in"
    machine = {
        "LD_LIBRARY_PATH": str(stand_ins / "cuda"),
        "WARPGLASS_CUPTI": str(stand_ins / "cupti/libcupti.so.13"),
        "CUDA_VISIBLE_DEVICES": "0",
    }
    words = [stand_ins / "actor", "init", "launch=k"]
    text = nvprof(*words, env=machine).stderr
    assert re.search(r"GPU activities: .*  k\n +API calls", text) and "software" not in text
    assert "API calls" not in nvprof("--profile-api-trace", "none", *words, env=machine).stderr
    assert "12.50%" in nvprof("-m", "gld_efficiency", sample, env=machine).stderr
    assert "software GPU's" in nvprof("--software-gpu", sample, env=machine).stderr


def metrics_of(nvprof, *words):
    done = nvprof("--csv", *words)
    assert done.returncode == 0, done.stderr
    rows = [row for row in csv_rows(done.stderr) if row[0] != "Device"]
    return {(re.search(r"(\w+)[<(]", row[1])[1], row[3]): (int(row[2]), *row[-3:]) for row in rows}


def test_metrics(nvprof, sample) -> None:
    found = metrics_of(nvprof, "-m", "all", "-e", "warps_launched", sample)
    assert found["gather", "gld_efficiency"] == (1, *["12.500000%"] * 3)
    assert found["gather", "gld_transactions_per_request"] == (1, *["32.000000"] * 3)
    assert found["gather", "flop_count_sp"] == (1, *["1024"] * 3)
    assert found["scale", "gst_transactions"] == (3, "4", "16", "9")
    assert found["scale", "warps_launched"] == (3, "4", "2", "7")
    listed = re.findall(r"(\w+):  ", nvprof("--query-metrics").stdout)
    assert {name for _, name in found} == {*listed, "warps_launched"}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--kernels image::scale -m gst_transactions", {"scale": (3, "4")}),
        ("-m gst_transactions --kernels ^gat", {"gather": (1, "128")}),
        ("--kernels ::image::scale<3>:2 -m gst_transactions", {"scale": (1, "8")}),
        ("--kernels :::[13] -m gst_transactions", {"gather": (1, "128"), "scale": (2, "4")}),
        (
            "--kernels gather -m flop_count_dp --kernels scale -m gst_transactions",
            {"gather": (1, "0"), "scale": (3, "4")},
        ),
        ("--kernels :999:: -m gst_transactions", {}),
        ("--profile-from-start off -m gst_transactions", {"scale": (3, "4")}),
    ],
)
def test_choosing_launches(nvprof, sample, words, expected) -> None:
    found = metrics_of(nvprof, *words.split(), sample)
    assert {kernel: values[:2] for (kernel, _), values in found.items()} == expected
    assert len(found) == len(expected)


def test_an_unset_variable_is_refused(nvprof, sample, tmp_path) -> None:
    done = nvprof("-o", "%q{NO_SUCH}.json", sample, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (125, "") and "NO_SUCH" in done.stderr
    nvprof("-o", "%q{RANK}.%p%%", sample, cwd=tmp_path, env={"RANK": "r"})
    (path,) = tmp_path.iterdir()
    assert path.name == f"r.{json.loads(path.read_text())['processes'][0]['pid']}%"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--metrics gld_efficiency,achieved_occupancy true", "the metric `achieved_occupancy`"),
        ("--metrics warps_launched true", "Ask for it with --events"),
        ("--events elapsed_cycles_sm true", "the event `elapsed_cycles_sm`"),
        ("--analysis-metrics true", "nvprof's `--analysis-metrics`"),
        ("--cpu-profiling on true", "nvprof's `--cpu-profiling on`"),
        ("-t 5 true", "nvprof's `--timeout`"),
        ("-m all --print-gpu-trace true", "metrics for each launch"),
        ("--gpu --kernels k true", "--kernels is for the software GPU"),
        ("-u hours true", "one of auto|col|s|ms|us|ns"),
        ("--kernels a:b true", "does not have four parts"),
        ("--kernels :main:k:1 true", "only a number can name"),
        ("-i p.json true", "runs nothing"),
        ("--fast true", "no option `--fast`"),
        ("-s", "which program"),
    ],
)
def test_refusals(nvprof, words, message) -> None:
    done = nvprof(*words.split())
    assert done.returncode == 125 and message in done.stderr, done.stderr
