"""The folders in which one test's commands work, and what may be found there afterwards."""

import json
import shlex
import uuid
from dataclasses import dataclass
from pathlib import Path

from harness import Warpglass, marked_processes, wait_until
from remote.lab import write_script

SOURCE = Path(__file__).parent / "busy.cu"
OLDER = "an older result"

# Stands in for nvcc, at a hundredth of its cost. Like nvcc, it leaves a file if it is stopped.
NVCC = """\
case " $* " in *" -M "*) echo "busy.o : $1"; exit ;; esac
echo "$1" >>{log}
cp {program} "$TMPDIR/part" && sleep 0.1 && mv "$TMPDIR/part" "$3"\
"""


def is_whole(file: Path) -> bool:
    text = file.read_text()
    return text.rstrip().endswith("</html>") if file.suffix == ".html" else bool(json.loads(text))


@dataclass
class Place:
    root: Path
    warpglass: Warpglass
    mark: str  # In the environment of every process.

    @classmethod
    def make(cls, root: Path, warpglass: Warpglass, program: Path) -> "Place":
        for name in ("work", "tmp", "cache"):
            (root / name).mkdir()
        (root / "work/busy").symlink_to(program)
        (root / "work/busy.cu").write_text("// The stand-in for nvcc does not read this.\n")
        paths = {"log": shlex.quote(str(root / "compiled")), "program": shlex.quote(str(program))}
        mark = uuid.uuid4().hex
        variables = {
            "MARK": mark,
            "TMPDIR": str(root / "tmp"),
            "XDG_CACHE_HOME": str(root / "cache"),
            "NVCC": str(write_script(root / "nvcc", NVCC.format(**paths))),
        }
        return cls(root, Warpglass(warpglass.path, {**warpglass.environment, **variables}), mark)

    @property
    def work(self) -> Path:
        return self.root / "work"

    def put_older(self, *names: str) -> None:
        for name in names:
            (self.work / name).write_text(OLDER)

    def assert_tidy(self, *results: str) -> None:
        """No process or temporary file is left, and each result is the older one or a whole one."""
        wait_until(lambda: not marked_processes(self.mark))
        assert {file.name for file in self.work.iterdir()} == {"busy", "busy.cu", *results}
        assert list((self.root / "tmp").iterdir()) == []
        assert list((self.root / "cache").rglob("*scratch*")) == []
        for file in (self.work / name for name in results):
            assert file.read_text() == OLDER or is_whole(file), file
