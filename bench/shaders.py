"""Times Vulkan frames under `warpglass gdb` with no breakpoint, and the way to a 1080p pixel.

The peer of a frame is the same frame with no Warpglass, on the same driver. The two take turns,
and each figure is the best of several runs' medians.
"""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ROOT / "tests/shaders/sources"
CLOCK = "python import time; print('clock', time.monotonic())"
# Width, height, draws in a frame, and frames.
CASES = ((1920, 1080, 2, 20), (256, 256, 100, 20), (8, 8, 2000, 20))


def script(width: int, height: int, draws: int) -> str:
    """For tests/shaders/scene.cc. Each draw binds a pipeline, a set and push constants."""
    return f"""buffer name=b data=bytes
image name=c format=37 size={width},{height} usage=16
pass colours=c
draw vertex=cover.vert fragment=tint.frag bind=6:b push=bytes times={draws}
end
"""


def output_of(command: list[str | Path], folder: Path) -> str:
    environment = {**os.environ, "XDG_RUNTIME_DIR": str(folder)}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=True
    ).stdout


def debugged(warpglass: Path, commands: list[str], program: list[str | Path]) -> list[str | Path]:
    words = [word for command in commands for word in ("-ex", command)]
    return [warpglass, "gdb", "-nx", "-batch", *words, "--args", *program]


def seconds(label: str, output: str) -> list[float]:
    return [float(each) for each in re.findall(rf"^{label} ([\d.]+)$", output, re.MULTILINE)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build-dir", type=Path, default=ROOT / "build")
    parser.add_argument("--runs", type=int, default=6)
    args = parser.parse_args()
    warpglass = args.build_dir.resolve() / "bin/warpglass"
    program: list[str | Path] = [args.build_dir.resolve() / "tests/shaders/vulkan_scene", "script"]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "bytes").write_bytes(bytes(64))
        for source in ("cover.vert", "tint.frag"):
            output_of(["glslangValidator", "-V", "-gVS", SOURCES / source, "-o", source], folder)

        print(f"{'milliseconds':36}{'alone':>10}{'under gdb':>10}{'ratio':>8}")
        for width, height, draws, frames in CASES:
            (folder / "script").write_text(script(width, height, draws) + f"frames count={frames}")
            pair = (program, debugged(warpglass, ["run"], program))
            outputs = [output_of(command, folder) for command in pair * args.runs]
            for part in ("frame", "recording"):
                times = [1000 * seconds(part, output)[0] for output in outputs]
                alone, under = min(times[::2]), min(times[1::2])
                label = f"{draws} draws of {width} by {height}: {part}"
                print(f"{label:36}{alone:10.3f}{under:10.3f}{under / alone:8.3f}")

        (folder / "script").write_text(script(1920, 1080, 2) + "submit")
        commands = ["set breakpoint pending on", "tbreak vkQueueSubmit", "run"]
        commands += ["shader pixel 960 540", "break tint.frag:9", CLOCK, "continue", CLOCK]
        times = []
        for _ in range(args.runs):
            output = output_of(debugged(warpglass, commands, program), folder)
            if "pixel (960,540)" not in output.partition("clock")[2]:
                raise SystemExit(f"gdb did not stop at the pixel:\n{output}")
            before, after = seconds("clock", output)
            times.append(after - before)
        print(f"from vkQueueSubmit to a breakpoint in a pixel of 1920 by 1080: {min(times):.2f} s")


if __name__ == "__main__":
    main()
