"""Writes scripts for scene.cc, and runs them on lavapipe under Warpglass."""

import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).parent / "sources"
MARK = "~~~~\n"

# Vulkan's numbers: of descriptors, formats and uses of images.
SAMPLER, COMBINED, SAMPLED, STORAGE_IMAGE, UNIFORM, STORAGE, DYNAMIC_STORAGE = 0, 1, 2, 3, 6, 7, 9
RGBA8, SRGBA8, RGBA16F, R32UI, RG32F, RGBA32F = 37, 43, 97, 98, 103, 109
D16, D32, D24S8, BC1 = 124, 126, 129, 133
TEXTURE, WRITABLE, COLOUR, DEPTH = 2 | 4, 2 | 8, 16 | 4, 32 | 4


def words(*numbers):
    return struct.pack(f"<{len(numbers)}I", *(number & 0xFFFFFFFF for number in numbers))


def floats(*numbers):
    return struct.pack(f"<{len(numbers)}f", *numbers)


def line_of(source, mark):
    """The number of the line of sources/SOURCE that ends in `// @MARK`."""
    lines = (SOURCES / source).read_text().splitlines()
    (number,) = (at for at, text in enumerate(lines, 1) if text.endswith(f"// @{mark}"))
    return number


def at(source, mark):
    return f"{source}:{line_of(source, mark)}"


@dataclass(frozen=True)
class Compared:
    resource: str
    same: int
    close: int
    different: int


def comparisons(output):
    pattern = r"compared .*?: (.*) has (\d+) \w+ the same, (\d+) close and (\d+) different"
    return [Compared(name, *map(int, rest)) for name, *rest in re.findall(pattern, output)]


def debug(warpglass, program, commands, cwd=None, options=()):
    """What gdb printed on both its outputs for each command."""
    given = [word for each in commands for word in ("-ex", "echo ~~~~\\n", "-ex", each)]
    output = subprocess.run(
        [warpglass.path, "gdb", *options, "-nx", "-batch", *given, "--args", *program],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=warpglass.environment,
        cwd=cwd,
        timeout=240,
    ).stdout
    print(output)
    assert "Python Exception" not in output and "Traceback" not in output
    parts = output.split(MARK)[1:]
    assert len(parts) == len(commands)
    return parts


class Scene:
    def __init__(self, warpglass, program, folder):
        self.warpglass = warpglass
        self.folder = folder
        self._program = program
        self._lines = []
        self._files = 0

    def _file(self, data, suffix=""):
        self._files += 1
        (self.folder / f"f{self._files}{suffix}").write_bytes(data)
        return f"f{self._files}{suffix}"

    def _text(self, value):
        if isinstance(value, bytes):
            return self._file(value)
        if isinstance(value, (list, tuple)):
            return ("," if isinstance(value, list) else ":").join(map(self._text, value))
        return str(value)

    def add(self, verb, **settings):
        """A list has commas between its items, a tuple colons, and bytes become a file."""
        items = (f"{key}={self._text(value)}" for key, value in settings.items())
        self._lines.append(" ".join((verb, *items)))

    def shader(self, name, *flags, text=None, detail="-gVS -Od"):
        """The SPIR-V of sources/NAME, or of the text under that name."""
        source = SOURCES / name
        if text is not None:
            source = self.folder / name
            source.write_text(text)
        output = self.folder / "compiled.spv"
        command = ["glslangValidator", "-V", "--target-env", "vulkan1.2", *detail.split(), *flags]
        if name.endswith(".hlsl"):
            command += ["-e", "main", "--target-env", "spirv1.3"]
        done = subprocess.run([*command, source, "-o", output], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
        return output.read_bytes()

    def command(self, *printed):
        script = [*self._lines, "submit", *(f"print name={name}" for name in printed)]
        (self.folder / "script").write_text("\n".join(script))
        return self._program, "script"

    def compare(self, *printed):
        """Each written resource against lavapipe's, and the words of the printed buffers."""
        environment = {"WARPGLASS_VULKAN_COMPARE": "1"}
        done = self.warpglass.run(*self.command(*printed), env=environment, cwd=self.folder)
        print(done.stderr)
        assert done.returncode == 0 and "not run" not in done.stderr
        return comparisons(done.stderr), [int(word) for word in done.stdout.split()]

    def check(self, *options, printed=(), env=None):
        command = self.command(*printed)
        checked = self.warpglass.check(*command, options=options, cwd=self.folder, env=env)
        print(checked.stderr)
        return checked

    def debug(self, *commands, options=()):
        return debug(self.warpglass, self.command(), commands, self.folder, options)
