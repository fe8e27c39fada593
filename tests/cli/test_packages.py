"""What CPack makes, and the CMake package that users' projects find in it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import CudaCompiler, Warpglass

HERE = Path(__file__).parent
ROOT = HERE.parents[1]

pytestmark = pytest.mark.skipif(
    not (shutil.which("dpkg-shlibdeps") and shutil.which("file")),
    reason="dpkg-dev and file are not installed",
)


def output_of(*command: str | Path, check: bool = True) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=280, check=False)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def deb(warpglass: Warpglass, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("packages")
    settings = warpglass.path.parents[1] / "CPackConfig.cmake"
    quickly = "-DCPACK_DEBIAN_COMPRESSION_TYPE=none"
    output_of("cpack", "--config", settings, "-G", "DEB", "-B", folder, quickly)
    return next(folder.glob("warpglass_*_amd64.deb"))


@pytest.fixture(scope="module")
def tree(deb: Path) -> Path:
    """The tarball holds the same, so this one is moved too."""
    output_of("dpkg-deb", "--extract", deb, deb.parent / "root")
    return (deb.parent / "root/usr").rename(deb.parent / "mes outils é")


def test_needs_only_the_c_library(deb: Path) -> None:
    assert re.fullmatch(r"libc6 \(>= [\d.]+\)\n", output_of("dpkg-deb", "-f", deb, "Depends"))
    assert "gdbserver" in output_of("dpkg-deb", "-f", deb, "Recommends")


def test_runs_checks_debugs_and_profiles(tree: Path, compile_cuda: CudaCompiler) -> None:
    lesson = compile_cuda(HERE / "lesson" / "vecadd.cu", "-g", "-G")
    said = output_of(ROOT / "scripts/try-lesson", tree / "bin/warpglass", lesson)
    assert re.findall(r"(?m)^ok +(\w+)", said) == ["run", "check", "gdb", "prof", "report"]


def test_holds_no_program_of_others(tree: Path) -> None:
    files = [path for path in tree.rglob("*") if path.is_file() and not path.is_symlink()]
    binaries = [path.name for path in files if path.read_bytes().startswith(b"\x7fELF")]
    # Our stand-ins for cuBLAS have its names, and no code.
    others = {name.split(".")[0] for name in binaries if "warpglass" not in name}
    assert others == {"libcublas", "libcublasLt"}
    assert all(path.stat().st_size < 2**20 for path in tree.rglob("libcublas*"))


def test_each_linked_library_has_its_notice(warpglass: Warpglass, tree: Path) -> None:
    notices = (tree / "share/doc/warpglass/copyright").read_text()
    commands = output_of("ninja", "-C", warpglass.path.parents[1], "-t", "commands", "warpglass")
    archives = set(re.findall(r"/usr/lib/x86_64-linux-gnu/lib[\w-]+\.a", commands))
    archives -= {f"/usr/lib/x86_64-linux-gnu/lib{name}.a" for name in ("dl", "rt", "pthread")}
    packages = re.findall(r"(?m)^[\w.+-]+", output_of("dpkg-query", "--search", *archives))
    assert "libdw-dev" in packages
    titles = " ".join(re.findall(r"(?m)^=+\n(.*)\n=+$", notices))
    for name in [*packages, "cpp-httplib", "preact", "@codemirror/view", "Lesser General"]:
        assert name in titles


def test_a_project_checks_its_tests(
    tree: Path, lesson: Path, compile_cuda: CudaCompiler, tmp_path: Path
) -> None:
    flags = ("-w", "-arch=compute_90", "-g", "-lineinfo", "-DBUG")  # As test_cases.py has them.
    leaking = compile_cuda(min(HERE.glob("cases/leak_*.cu")), *flags)
    settings = [f"-DCMAKE_PREFIX_PATH={tree}", f"-DGOOD={lesson}", f"-DBAD={leaking}"]
    output_of("cmake", "-S", HERE / "project", "-B", tmp_path, *settings)

    def verdicts(folder: Path) -> dict[str, str]:
        said = output_of("ctest", "--test-dir", folder, "--output-on-failure", check=False)
        assert said.count("error[leak]") == 3
        return dict(re.findall(r"Test +#\d+: (\w+) [. *]+(\w+)", said))

    failing = dict.fromkeys(("bad", "bad_in_a_script", "bad_with_right_output"), "Failed")
    assert verdicts(tmp_path / "nested") == failing
    assert (
        verdicts(tmp_path) == dict.fromkeys(("good", "host_only", "arguments"), "Passed") | failing
    )
