"""The driver API under each command."""

import subprocess
from pathlib import Path

import pytest

from harness.findings import marked_lines, named_lines
from harness.timelines import Timeline

CALLS = Path(__file__).parent / "calls.cu"
KERNELS = Path(__file__).parent / "kernels.cu"
CORRECT = [
    "modules",
    "libraries",
    "launches",
    "links",
    "both_apis",
    "copies",
    "entry_points",
    "compressible_memory",
    "mappings",
    "exported_mapping",
    "stream_signals_stream",
    "host_signals_stream",
    "kernel_signals_batch",
    "source_read_in_the_call",
    "synchronous_memory",
]
OTHERS = ["reservations_stay_apart", "wrong_contexts", "wrong_arguments", "wrong_values"]


@pytest.fixture
def calls(compile_cuda):
    stubs = f"-L{compile_cuda.libraries}/stubs"
    return compile_cuda(CALLS, "-std=c++20", "-arch=sm_90", "-g", stubs, "-lcuda")


@pytest.fixture
def kernels(compile_cuda):
    def make(*flags):
        return {"KERNELS": str(compile_cuda(KERNELS, "-arch=sm_90", *flags))}

    return make


@pytest.fixture
def ptx(kernels):
    return kernels("-ptx", "-lineinfo")


@pytest.mark.parametrize("name", CORRECT + OTHERS)
def test_scenario(warpglass, calls, ptx, name):
    done = warpglass.run(calls, name, env=ptx)
    assert (done.returncode, done.stdout) == (0, "PASS\n"), done.stderr


@pytest.mark.parametrize("name", CORRECT)
def test_check_finds_nothing_in_a_correct_scenario(warpglass, calls, ptx, name):
    checked = warpglass.check(calls, name, env=ptx)
    assert (checked.returncode, checked.stdout, checked.findings) == (0, "PASS\n", [])


@pytest.mark.parametrize("flags", [["-fatbin"], ["-cubin", "-lineinfo"]], ids=" ".join)
def test_other_forms_of_module(warpglass, calls, kernels, flags):
    done = warpglass.run(calls, "modules", env=kernels(*flags))
    assert (done.returncode, done.stdout, done.stderr) == (0, "PASS\n", "")


def test_link_takes_an_archive_of_objects(warpglass, calls, kernels, tmp_path):
    archive = tmp_path / "libkernels.a"
    subprocess.run(["ar", "rc", archive, kernels("-dc")["KERNELS"]], check=True)
    done = warpglass.run(calls, "links", env={"KERNELS": str(archive)})
    assert (done.returncode, done.stdout, done.stderr) == (0, "PASS\n", "")


def test_ptx_as_windows_saves_it(warpglass, calls, ptx, tmp_path):
    saved = tmp_path / "my kérnels.ptx"
    saved.write_bytes(b"\xef\xbb\xbf" + Path(ptx["KERNELS"]).read_bytes().replace(b"\n", b"\r\n"))
    done = warpglass.run(calls, "launches", env={"KERNELS": str(saved)})
    assert (done.returncode, done.stdout, done.stderr) == (0, "PASS\n", "")


def test_machine_code_alone_is_refused(warpglass, calls, kernels):
    done = warpglass.run(calls, "launches", env=kernels("-cubin"))
    assert done.returncode == 125
    assert "kernels holds machine code for sm_90 only" in done.stderr


def test_unsupported_calls_name_themselves(warpglass, calls):
    done = warpglass.run(calls, "refused")
    assert (done.returncode, done.stdout) == (125, "PASS\n")
    assert "cuDestroyExternalMemory is not supported" in done.stderr
    assert "calls calls cuGetExportTable, which is not supported" in done.stderr


def test_findings_speak_the_drivers_names(warpglass, calls, ptx):
    checked = warpglass.check(calls, "bugs", env=ptx)
    found = {finding["kind"]: finding for finding in checked.errors}
    assert set(found) == {"out-of-bounds", "invalid-free", "use-after-free", "api", "leak"}
    stray = found["out-of-bounds"]
    assert "the cuMemAlloc allocation `values`" in stray["message"]
    assert named_lines(stray, KERNELS) == marked_lines(KERNELS, "add")
    assert named_lines(stray, CALLS) >= marked_lines(CALLS, "launch")
    assert found["invalid-free"]["message"].startswith("cuMemFree of")
    assert "the cuMemMap mapping" in found["use-after-free"]["message"]
    assert "cuMemsetD32 failed with CUDA_ERROR_INVALID_VALUE" in found["api"]["message"]
    assert "release it with cuMemFree" in checked.stderr


def test_a_value_orders_only_the_streams_that_wait_for_it(warpglass, calls, ptx):
    checked = warpglass.check(calls, "signal_without_a_wait", env=ptx)
    assert [finding["kind"] for finding in checked.errors] == ["race"]
    assert "wait for a value" in warpglass.check(calls, "kernel_signals_batch", env=ptx).stderr


def test_wait_for_a_value_that_nothing_writes(warpglass, calls):
    done = warpglass.run(calls, "endless_wait")
    assert (done.returncode, done.stdout) == (125, "PASS\n")
    assert "a stream would wait for ever for a value" in done.stderr


def test_profile_has_the_drivers_calls(warpglass, calls, ptx, tmp_path):
    done = warpglass("prof", "--json", tmp_path / "out.json", calls, "launches", env=ptx)
    assert done.returncode == 0, done.stderr
    timeline = Timeline(tmp_path / "out.json")
    assert [timeline.call_of(each).name for each in timeline.of("kernel")] == [
        "cuLaunchKernel",
        "cuLaunchKernelEx",
        "cuLaunchCooperativeKernel",
    ]


def test_gdb_stops_in_a_loaded_kernel(warpglass, calls, kernels):
    [line] = marked_lines(KERNELS, "add")
    commands = ["set breakpoint pending on", f"break kernels.cu:{line}", "run", "print count"]
    words = [word for command in commands for word in ("-ex", command)]
    env = kernels("-ptx", "-G")
    done = warpglass("gdb", "-batch", "-nx", *words, "--args", calls, "launches", env=env)
    assert "$1 = 299" in done.stdout, done.stdout + done.stderr
