"""The worst frames so far. Pictures are kept of these alone."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from dibr_engine.quality.figures import FIGURES
from dibr_engine.quality.history import Entry
from dibr_engine.reports.snapshot import Recorded, Snapshot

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


@dataclass(frozen=True, eq=False)
class _Chosen:
    badness: Mapping[str | None, float]  # By filler.
    snapshot: Snapshot


class _Selection:
    """The frames that each figure chooses, by its mean over some fillers."""

    def __init__(self, fillers: Set[str | None], gap: int) -> None:
        self.fillers, self._gap = fillers, gap
        self.chosen: dict[str, list[_Chosen]] = {key: [] for key in _CHOICES}

    def mean(self, badness: Mapping[str | None, float]) -> float:
        return fmean([value for filler, value in badness.items() if filler in self.fillers] or [-math.inf])

    def offer(self, key: str, badness: Mapping[str | None, float], entry: Entry, shoot: Callable[[], Snapshot]) -> None:
        chosen, mean = self.chosen[key], self.mean(badness)
        near = [each for each in chosen if self._is_near(each.snapshot, entry)]
        rivals = near or chosen[_CHOICES[key] - 1 :]
        if mean > max((self.mean(rival.badness) for rival in rivals), default=-math.inf):
            self._keep(key, [*(each for each in chosen if each not in rivals), _Chosen(badness, shoot())])

    def of(self, fillers: Set[str | None]) -> "_Selection":
        """The same frames, judged by other fillers."""
        selection = _Selection(fillers, self._gap)
        for key, chosen in self.chosen.items():
            selection._keep(key, chosen)
        return selection

    def _keep(self, key: str, chosen: Sequence[_Chosen]) -> None:
        defined = (each for each in chosen if self.fillers & each.badness.keys())
        self.chosen[key] = sorted(defined, key=lambda each: -self.mean(each.badness))

    def _is_near(self, snapshot: Snapshot, entry: Entry) -> bool:
        return snapshot.scene == entry.scene and abs(snapshot.frame - entry.frame) < self._gap


class Gallery:
    """A filler that fails has no say in it.

    By then the pictures of earlier frames are gone, so for each filler there is a spare selection made without it.
    """

    def __init__(self, length: int) -> None:
        self._selection = _Selection(set(), max(length // _STRETCHES, 1))
        self._spares: dict[str | None, _Selection] = {}

    def offer(self, entries: Sequence[Entry]) -> None:
        """`entries` are one view of one frame, by each filler that has not failed. Their mean counts."""
        first = entries[0]
        shoot = first.snapshot if isinstance(first, Recorded) else first.evidence and partial(Snapshot.of, entries)
        if (fillers := {entry.filler for entry in entries}) != self._selection.fillers:
            self._go_on_with(fillers)
        if not shoot:
            return
        shoot = functools.cache(shoot)
        for key in _CHOICES:
            if key == "disparity_range" and not first.metrics["over_comfort"]:
                continue
            values = ((entry.filler, entry.metrics[key]) for entry in entries)
            badness = {filler: FIGURES[key].worse * value for filler, value in values if value is not None}
            for selection in (self._selection, *self._spares.values()) if badness else ():
                selection.offer(key, badness, first, shoot)

    def _go_on_with(self, fillers: Set[str | None]) -> None:
        spare = next((each for filler, each in self._spares.items() if filler not in fillers), self._selection)
        self._selection = spare.of(fillers)
        self._spares = {
            filler: self._spares.get(filler, spare).of(fillers - {filler}) for filler in sorted(fillers, key=str)
        }

    @property
    def worst(self) -> dict[Snapshot, list[str]]:
        """Each with the figures that chose it."""
        reasons: dict[Snapshot, list[str]] = {}
        for key, chosen in self._selection.chosen.items():
            figure = FIGURES[key]
            for each in chosen:
                text = f"{figure.label} {figure.text(figure.worse * self._selection.mean(each.badness))}"
                reasons.setdefault(each.snapshot, []).append(text)
        return dict(list(reasons.items())[:MOST_FRAMES])

    @property
    def snapshots(self) -> list[Snapshot]:
        """All that may yet be among the worst."""
        selections = (self._selection, *self._spares.values())
        return [each.snapshot for selection in selections for chosen in selection.chosen.values() for each in chosen]

    @property
    def fillers(self) -> int:
        """How many the means are of."""
        return len(self._selection.fillers)
