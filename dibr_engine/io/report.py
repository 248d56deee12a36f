"""The JSON Lines report: a header, a row for each frame and view, and a summary."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dibr_engine.errors import DibrError
from dibr_engine.io.names import Pattern

FORMAT_VERSION = 1
_LIBRARIES = ("dibr-engine", "numpy", "numba", "av")
Row = Mapping[str, Any]


class Summary:
    """The mean of each figure for each view, over the frames where it is defined. It keeps no rows."""

    def __init__(self) -> None:
        self._frames: Counter[str] = Counter()
        self._blind: Counter[str] = Counter()  # Frames that are all hole, which a mean would hide.
        self._sums: dict[str, dict[str, tuple[float, int]]] = defaultdict(dict)

    def add(self, view: str, figures: Mapping[str, float | None]) -> None:
        self._frames[view] += 1
        self._blind[view] += figures["hole_fraction"] == 1
        for name, value in figures.items():
            total, count = self._sums[view].get(name, (0, 0))
            self._sums[view][name] = (total, count) if value is None else (total + value, count + 1)

    @property
    def views(self) -> dict[str, dict[str, float | None]]:
        return {
            view: {"frames": self._frames[view], "all_hole_frames": self._blind[view]}
            | {name: total / n if n else None for name, (total, n) in sums.items()}
            for view, sums in self._sums.items()
        }


def require_report_name(path: Path) -> None:
    if path.suffix.lower() != ".jsonl" or Pattern.parse(path):
        raise DibrError(f"{path}: a report is one file whose name ends in .jsonl")


def header(settings: Row) -> Row:
    versions = {name: version(name) for name in _LIBRARIES}
    return {"type": "header", "format_version": FORMAT_VERSION, "versions": versions, **settings}


def line(row: Row) -> str:
    return json.dumps(row, allow_nan=False, default=str) + "\n"
