"""What `warpglass --help` and each command's help say."""

import re

from harness.runner import Warpglass


def helps(warpglass: Warpglass) -> dict[str, str]:
    """The help of each command, by its name."""
    listing = warpglass("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    texts = {
        name: warpglass(name, "--help").stdout for name in re.findall(r"(?m)^  (\w+)", listing)
    }
    assert "check" in texts
    return texts


def long_options(text: str) -> set[str]:
    """Those that a help lists."""
    return set(re.findall(r"--[\w-]+", " ".join(re.findall(r"(?m)^  (-\S+)", text))))
