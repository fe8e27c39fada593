"""Files that have no name at any time, so that no kill can leave one behind."""

from __future__ import annotations

import tempfile
from typing import IO


def new_file() -> IO[bytes]:
    # To choose a folder itself, Python would try it with a file that has a name.
    return tempfile.TemporaryFile(dir="/tmp")
