import resource
import subprocess

import pytest

from harness import is_sanitized

MOST_BYTES = 1 << 30
MOST_SECONDS = 10


@pytest.fixture(scope="session")
def folder(pytestconfig):
    return pytestconfig.getoption("build_dir").resolve() / "tests/fuzz"


@pytest.fixture(scope="session")
def replay(folder, pytestconfig):
    """Gives files to a target, and returns what became of each. Sanitizers get no caps."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))

    def run(target, paths):
        done = subprocess.run(
            [folder / "fuzz_replay", target, *paths],
            preexec_fn=None if is_sanitized(pytestconfig) else cap,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=600,
        )
        assert done.returncode == 0, done.stdout[-300:] + done.stderr
        return [line.split(": ", 1)[1] for line in done.stdout.split("\n")[:-1]]

    return run
