"""Debian's vkcube, whose shaders have no lines, on a display of its own."""

import dataclasses
import os
import re
import subprocess

import pytest
from scenes import comparisons, debug

CUBE = ("vkcube", "--c", "3", "--width", "200", "--height", "200")


@pytest.fixture(scope="module")
def displayed(on_lavapipe):
    ours, theirs = os.pipe()
    command = [
        "Xvfb",
        "-displayfd",
        str(theirs),
        "-noreset",
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        "320x240x24",
    ]
    with subprocess.Popen(command, pass_fds=[theirs], stderr=subprocess.DEVNULL) as server:
        os.close(theirs)
        with os.fdopen(ours) as told:
            environment = {**on_lavapipe.environment, "DISPLAY": f":{told.readline().strip()}"}
        yield dataclasses.replace(on_lavapipe, environment=environment)
        server.terminate()


def colour_in(text):
    return [float(part) for part in re.search(r"\((\S+), (\S+), (\S+), (\S+)\)", text).groups()]


def test_a_pixel_is_stepped_to_the_colour_that_lavapipe_drew(displayed):
    commands = ("tbreak vertex_shader", "run", "shader vertex 5", "print ubuf.position[5]")
    commands += ("shader frame 1 pixel 100 110", "break fragment_shader", "continue")
    commands += ("watch uFragColor.a", "continue", "print uFragColor", "delete", "continue")
    out = debug(displayed, CUBE, (*commands, "shader history"))
    assert "vertex 0, in draw 0 of frame 0" in out[1] and "focus to vertex 5" in out[2]
    assert colour_in(out[3]) == [-1, -1, -1, 1]
    assert re.search(r"pixel \(100,110\) of primitive \d+, in draw 0 of frame 1", out[6])
    stepped = colour_in(out[9])
    drawn = colour_in(out[12].partition("attachment 0 is")[2])
    assert stepped == pytest.approx(drawn, abs=2 / 255) and drawn[:3] != [0.2] * 3


def test_its_frames_are_checked_and_match_and_stay_valid(displayed):
    checked = displayed.check(*CUBE, "--validate", env={"WARPGLASS_VULKAN_COMPARE": "1"})
    print(checked.stderr)
    assert (checked.returncode, checked.findings, checked.summary["launches_checked"]) == (0, [], 6)
    assert "VUID" not in checked.stdout + checked.stderr
    frames = comparisons(checked.stderr)
    assert len(frames) == 3 and all(frame.different < 40 for frame in frames)
