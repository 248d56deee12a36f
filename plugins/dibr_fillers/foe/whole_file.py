"""Files that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dibr_engine import about


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    with about(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".dibr-unfinished-", dir=path.parent) as folder:
            with (staged := Path(folder) / path.name).open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            staged.replace(path)
