"""The frames of one source camera that are kept, and where each lies against the others.

Frames are kept as they came, so whatever is recalled has been resampled once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dibr_engine import Array, View
from dibr_fillers.temporal.motion import Tracker

FADING = 0.8  # What is left of a snapshot's use after one frame.
USEFUL = 2e-5  # Of the picture's pixels. A snapshot that has given this many is one of those that are held.
OLDEST_LOSS = 1.0  # The oldest snapshot bounds no gap. It goes when any other's would be longer than its age.


@dataclass(eq=False)
class Snapshot:
    number: int
    view: View
    from_anchor: Array = field(default_factory=lambda: np.eye(4))  # On (x, y, 1, inverse depth).
    exposure: float = 1  # Against the anchor's.
    stretch: int = 0  # The number of the frame from which on the background was tracked without a break.
    used: float = 0  # The pixels that it gave lately.


class Memory:
    def __init__(self, capacity: int) -> None:
        self._capacity, self._tracker = capacity, Tracker()
        self._snapshots: list[Snapshot] = []  # In order of time.
        self._index = -1

    @property
    def now(self) -> Snapshot:
        return self._snapshots[self._index]

    @property
    def others(self) -> list[Snapshot]:
        """All earlier snapshots, and later ones at growing intervals: 1, 2, 3, 4, 6, 8, 12, 16 and the last."""
        later = self._snapshots[self._index + 1 :]
        chosen = [each for n, each in enumerate(later, 1) if n // (n & -n) <= 3 or n == len(later)]
        return self._snapshots[: self._index] + chosen

    def advance(self, window: Sequence[tuple[int, View]]) -> None:
        """Take in the present frame and those after it, by number."""
        if self._snapshots and self.now.number == window[0][0]:
            return
        for number, view in window:
            if not self._snapshots or number > self._snapshots[-1].number:
                self._append(Snapshot(number, view))
        self._index = [snapshot.number for snapshot in self._snapshots].index(window[0][0])
        for snapshot in self._snapshots:
            snapshot.used *= FADING
        while self._index > self._capacity:
            del self._snapshots[self._most_spare()]
            self._index -= 1

    def _append(self, new: Snapshot) -> None:
        new.from_anchor, new.exposure, tracked, anchored = self._tracker.follow(new.view)
        new.stretch = self._snapshots[-1].stretch if tracked else new.number
        self._snapshots.append(new)
        if anchored:
            old_from_new, exposure = np.linalg.inv(new.from_anchor), new.exposure
            for snapshot in self._snapshots:
                snapshot.from_anchor, snapshot.exposure = (
                    snapshot.from_anchor @ old_from_new,
                    snapshot.exposure / exposure,
                )

    def _most_spare(self) -> int:
        """The snapshot whose loss leaves the least gap for its age, so that the past thins out evenly.

        The most used are held however old they are: they show what is behind someone who has stopped.
        """
        past = self._snapshots[: self._index - 1]
        numbers = np.array([snapshot.number for snapshot in self._snapshots[: self._index]])
        gaps = numbers[1:] - np.append(0, numbers[:-2])
        losses = gaps / (self.now.number - numbers[:-1])
        losses[0] = OLDEST_LOSS
        used = np.array([snapshot.used for snapshot in past])
        held = np.argsort(-used, kind="stable")[: self._capacity // 2]
        losses[held[used[held] > USEFUL * self.now.view.holes.size]] = np.inf
        return int(losses.argmin())
