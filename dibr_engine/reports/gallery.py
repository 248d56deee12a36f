"""The worst frames so far. Pictures are kept of these alone."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from dibr_engine.quality.figures import FIGURES
from dibr_engine.quality.history import Entry
from dibr_engine.reports.snapshot import Snapshot

# How many frames each figure chooses, the most telling first.
_CHOICES = {
    "psnr_y": 4,
    "depth_rmse": 4,
    "guessed_fraction": 2,
    "fill_flicker": 2,
    "hole_fraction": 1,
    "largest_hole": 1,
    "disparity_range": 1,
}
MOST_FRAMES = 6
_STRETCHES = 20  # Frames that are closer than this part of the job show the same trouble.


@dataclass(frozen=True)
class _Chosen:
    badness: float
    snapshot: Snapshot


class Gallery:
    def __init__(self, length: int) -> None:
        self._gap = max(length // _STRETCHES, 1)
        self._chosen: dict[str, list[_Chosen]] = {key: [] for key in _CHOICES}

    def offer(self, entries: Sequence[Entry]) -> None:
        """`entries` are one view of one frame, by each filler. Their mean counts."""
        first, snapshot = entries[0], functools.cache(lambda: Snapshot.of(entries))
        for key, chosen in self._chosen.items():
            values = [value for entry in entries if (value := entry.metrics[key]) is not None]
            if not (first.evidence and values) or (key == "disparity_range" and not first.metrics["over_comfort"]):
                continue
            badness = FIGURES[key].worse * fmean(values)
            near = [each for each in chosen if self._is_near(each.snapshot, first)]
            rivals = near or chosen[_CHOICES[key] - 1 :]
            if all(badness > rival.badness for rival in rivals):
                chosen[:] = [*(each for each in chosen if each not in rivals), _Chosen(badness, snapshot())]
                chosen.sort(key=lambda each: -each.badness)

    def _is_near(self, snapshot: Snapshot, entry: Entry) -> bool:
        return snapshot.scene == entry.scene and abs(snapshot.frame - entry.frame) < self._gap

    @property
    def worst(self) -> dict[Snapshot, list[str]]:
        """Each with the figures that chose it."""
        reasons: dict[Snapshot, list[str]] = {}
        for key, chosen in self._chosen.items():
            figure = FIGURES[key]
            for each in chosen:
                reasons.setdefault(each.snapshot, []).append(
                    f"{figure.label} {figure.text(figure.worse * each.badness)}"
                )
        return dict(list(reasons.items())[:MOST_FRAMES])
