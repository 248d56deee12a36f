"""The figures that set a view against its frame before."""

from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from dibr_engine.arrays import Array, Mask
from dibr_engine.compiled import kernel, reduction
from dibr_engine.quality.figures import KEYS, Metrics
from dibr_engine.quality.metrics import Evidence


@dataclass(frozen=True, eq=False)
class Entry:
    """One row of a report. There is no evidence where nothing was measured."""

    frame: int
    time: Fraction
    shot: int
    view: str
    metrics: Metrics
    evidence: Evidence | None
    filler: str | None = None
    scene: str | None = None

    @property
    def series(self) -> tuple[str | None, str, str | None]:
        return self.scene, self.view, self.filler

    @property
    def scored(self) -> bool:
        """Whether it had a truth."""
        return bool(self.evidence and self.evidence.truth)

    @property
    def row(self) -> dict[str, str | float | None]:
        names = {"view": self.view, "filler": self.filler} | ({"scene": self.scene} if self.scene else {})
        return {"frame": self.frame, "time": float(self.time), **names, **self.metrics}


def every_figure(metrics: Metrics) -> Metrics:
    """In the order of a report's columns, with None for those that are missing."""
    return dict.fromkeys(KEYS) | metrics


class History:
    def __init__(self) -> None:
        self._last: dict[Hashable, tuple[int, Array, Array | None, Mask | None]] = {}

    def add(self, entry: Entry) -> None:
        """Complete the entry's metrics. Each view's entries must come in order."""
        now, metrics = entry.evidence, entry.metrics
        last = self._last.get(entry.series)
        metrics["cut"] = last is not None and last[0] != entry.shot
        if now is None:
            return
        self._last[entry.series] = entry.shot, now.level, now.error, now.holes
        if last is None or last[1].shape != now.level.shape:
            return
        _, level, error, holes = last
        if error is not None and now.error is not None:
            mask = np.zeros(error.shape, bool) if now.holes is None else now.holes
            metrics["flicker"], metrics["flicker_holes"] = _mean_change(error, now.error, mask)
        if holes is not None and now.holes is not None and level.dtype == now.level.dtype and not metrics["cut"]:
            metrics["fill_flicker"] = _mean_change(level, now.level, holes & now.holes)[1]


def _mean_change(before: Array, after: Array, mask: Mask) -> tuple[float, float | None]:
    """Over the picture, and inside the mask."""
    (everywhere, inside), count = _change(before, after, mask), int(np.count_nonzero(mask))
    return everywhere / mask.size, inside / count if count else None


@kernel
def _change(before: Array, after: Array, mask: Mask) -> tuple[float, float]:
    everywhere = inside = 0.0
    for y in range(len(mask)):
        row, masked = _row_change(before[y], after[y], mask[y])
        everywhere, inside = everywhere + float(row), inside + float(masked)
    return everywhere, inside


@reduction
def _row_change(before: Array, after: Array, mask: Mask) -> tuple[np.float32, np.float32]:
    everywhere = inside = np.float32(0)
    for x in range(mask.size):
        change = abs(np.float32(after[x]) - np.float32(before[x]))
        everywhere += change
        inside += change if mask[x] else np.float32(0)
    return everywhere, inside
