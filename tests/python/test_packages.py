"""The real Numba, CuPy and Triton. docs/python.md says how to install them."""

import os
from pathlib import Path

import pytest

from harness.findings import marked_lines, named_lines
from harness.timelines import Timeline

PROGRAMS = Path(__file__).parent / "programs"
each_package = pytest.mark.parametrize("package", ["numba", "cupy", "triton"])


def activated(package):
    variable = f"WARPGLASS_TEST_{package.upper()}"
    if variable not in os.environ:
        pytest.skip(f"{variable} does not name an environment with {package}")
    prefix = os.environ[variable]
    return {"CONDA_PREFIX": prefix, "PATH": f"{prefix}/bin:{os.environ['PATH']}"}


@each_package
def test_the_tour_runs(warpglass, package):
    tour = PROGRAMS / f"{package}_tour.py"
    done = warpglass.run("python", tour, env=activated(package), timeout=800)
    assert done.returncode == 0 and "passed" in done.stdout, done.stderr


@each_package
def test_the_tour_has_no_findings(warpglass, package):
    tour = PROGRAMS / f"{package}_tour.py"
    checked = warpglass.check("python", tour, env=activated(package), timeout=800)
    assert (checked.returncode, checked.findings) == (0, []), checked.stderr


@pytest.mark.parametrize("arch", ["sm_90", "sm_120"])
def test_tritons_products_run_and_have_no_findings(warpglass, arch):
    program, env = PROGRAMS / "triton_matmul.py", activated("triton")
    checked = warpglass.check("python", program, options=["--arch", arch], env=env, timeout=800)
    assert (checked.stdout, checked.findings) == ("passed\n", []), checked.stderr


@each_package
def test_a_profile_names_the_tours_lines(warpglass, package, tmp_path):
    tour, saved = PROGRAMS / f"{package}_tour.py", tmp_path / "profile.json"
    done = warpglass("prof", "--json", saved, "python", tour, env=activated(package), timeout=800)
    assert done.returncode == 0, done.stderr
    timeline = Timeline(saved)
    first = next(each for each in timeline.of("kernel") if each.name.split("::")[-1] == "add")
    assert tour.read_text().splitlines()[timeline.call_of(first).line - 1].startswith("add")


@each_package
def test_an_overrun_is_reported_at_its_line(warpglass, package):
    source = PROGRAMS / f"{package}_overrun.py"
    checked = warpglass.check("python", source, env=activated(package), timeout=800)
    [finding] = checked.findings
    assert finding["kind"] == "out-of-bounds"
    assert {finding["locations"][0]["line"]} == marked_lines(source, "access")
    for role in "allocation", "launch":
        assert named_lines(finding, source, role) == marked_lines(source, role)


@pytest.mark.parametrize(
    ("package", "condition", "expression"),
    [
        ("numba", "i == 21", "doubled"),
        ("cupy", "i == 21", "2 * values[i]"),
        ("triton", "threadIdx.x == 21", "2 * threadIdx.x"),
    ],
)
def test_gdb_stops_at_a_line_and_prints_a_value(warpglass, package, condition, expression):
    source = PROGRAMS / f"{package}_overrun.py"
    [line] = marked_lines(source, "access")
    commands = [f"break {source.name}:{line} if {condition}", "run", f"print {expression}"]
    words = [word for command in commands for word in ("-ex", command)]
    words += ["--args", "python", source]
    done = warpglass("gdb", "-nx", "-batch", *words, env=activated(package), timeout=800)
    assert "$1 = 42\n" in done.stdout, done.stdout + done.stderr
