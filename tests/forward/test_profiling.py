"""`prof --gpu` joins true times with the counts of one launch of each kernel."""

import json
from pathlib import Path

from machine import CHAIN, Machine, at


def profile_of(gpu: Machine, scenes: Path, out: Path, *options: str) -> tuple[dict, str]:
    words: list[str | Path] = [scenes, "chain"]
    variables = {}
    if gpu.prefix:
        # The software GPU has no CUPTI, so a second process makes up the times.
        others = gpu.warpglass.path.parents[1] / "tests" / "gpu" / "stand_in"
        script = (
            '"$0" chain; LD_PRELOAD= LD_LIBRARY_PATH="$1/cuda" "$1/actor" init "$3" repeat=3 "$2"'
        )
        words = ["sh", "-c", script, scenes, others, "launch=_Z5scalePK3Jobi", "launch=_Z6numberPi"]
        variables = {"WARPGLASS_CUPTI": str(others / "cupti" / "libcupti.so.13")}
    done = gpu("prof", "--gpu", "--json", out, *options, *words, **variables)
    assert (done.returncode, done.stdout) == (0, CHAIN), done.stderr
    return json.loads(out.read_text()), done.stderr


def test_one_launch_is_counted(gpu: Machine, scenes: Path, tmp_path: Path) -> None:
    profile, text = profile_of(gpu, scenes, tmp_path / "p.json")
    (kernel,) = (each for each in profile["kernels"] if each["short_name"] == "scale")
    assert (profile["clock"], kernel["launches"], kernel["counted_launches"]) == ("gpu", 3, 1)
    assert kernel["counts"]["global_atomic_requests"] == 4
    (warmed,) = (each for each in profile["kernels"] if each["short_name"] == "number")
    assert warmed["counts"]["global_store_requests"] == 4
    assert "Hottest lines" in text and "atomicAdd(job->total, 1);" in text
    assert int(at("scale").split(":")[1]) in [line["place"]["line"] for line in kernel["lines"]]


def test_the_counting_is_not_in_the_profile(gpu: Machine, scenes: Path, tmp_path: Path) -> None:
    counted, _ = profile_of(gpu, scenes, tmp_path / "counted.json")
    plain, _ = profile_of(gpu, scenes, tmp_path / "plain.json", "--no-counts")
    assert not any(kernel["counted_launches"] for kernel in plain["kernels"])
    assert sorted(counted["activities"]["kind"]) == sorted(plain["activities"]["kind"])
