"""A machine with a GPU: a real one, or the software GPU standing in for its driver."""

import re
import subprocess
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from harness import CudaCompiler, Warpglass
from harness.runner import Result

SCENES = Path(__file__).parent / "scenes.cu"
LESSON = Path(__file__).parents[1] / "cli" / "lesson" / "vecadd.cu"
# Made on an H100 by `warpglass run --gpu --capture scale --capture-skip 1 ./scenes chain`.
STORED = Path(__file__).parent / "stored" / "scale-1.wgcap"
CHAIN = (
    "round 0 follows 0\nround 1 follows 1\nround 2 follows 2\ntotal 117568, last 2, launches 3\n"
)
MARK = "~~~~\n"


def at(name: str) -> str:
    """The line of scenes.cu that ends in `// @name`."""
    lines = SCENES.read_text().splitlines()
    (number,) = (at for at, text in enumerate(lines, 1) if text.endswith(f"// @{name}"))
    return f"scenes.cu:{number}"


def value(output: str) -> str:
    found = re.search(r"\$\d+ = (.*)", output)
    assert found, output
    return found[1]


@dataclass(frozen=True)
class Machine:
    warpglass: Warpglass
    compile: CudaCompiler
    prefix: tuple[str | Path, ...] = ()  # Between `warpglass` and the command that is tested.

    def __call__(self, *words: str | Path, cwd: Path | None = None, **variables: str) -> Result:
        return self.warpglass(*self.prefix, *words, cwd=cwd, env=variables)

    def start(self, *words: str | Path) -> AbstractContextManager["subprocess.Popen[str]"]:
        return self.warpglass.start(*self.prefix, *words)

    def debug(self, words: list[str | Path], *commands: str, options: str = "--gpu") -> list[str]:
        """What was printed on both outputs for each command. `words` are gdb's last."""
        script = [word for each in commands for word in ("-ex", "echo ~~~~\\n", "-ex", each)]
        start = [self.warpglass.path, *self.prefix, "gdb", *options.split(), "-nx", "-batch"]
        output = subprocess.run(
            [*start, *script, *words],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=self.warpglass.environment,
            timeout=180,
        ).stdout
        print(output)
        assert "Python Exception" not in output and "Traceback" not in output
        first, *parts = output.split(MARK)
        assert len(parts) == len(commands)
        return [first + parts[0], *parts[1:]]
