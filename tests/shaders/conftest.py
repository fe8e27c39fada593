import dataclasses
from pathlib import Path

import pytest
from scenes import Scene

from harness import Warpglass

LAVAPIPE = Path("/usr/share/vulkan/icd.d/lvp_icd.x86_64.json")


@pytest.fixture(scope="session")
def on_lavapipe(warpglass: Warpglass) -> Warpglass:
    """Whatever other drivers the machine has."""
    (driver,) = LAVAPIPE.parent.glob("lvp_icd*json") if not LAVAPIPE.exists() else (LAVAPIPE,)
    settings = {"VK_ICD_FILENAMES": str(driver), "XDG_RUNTIME_DIR": "/nonexistent"}
    return dataclasses.replace(warpglass, environment={**warpglass.environment, **settings})


@pytest.fixture
def scene(on_lavapipe: Warpglass, pytestconfig: pytest.Config, tmp_path: Path) -> Scene:
    program = pytestconfig.getoption("build_dir").resolve() / "tests/shaders/vulkan_scene"
    return Scene(on_lavapipe, program, tmp_path)
