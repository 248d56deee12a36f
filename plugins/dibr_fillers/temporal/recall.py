"""Filling a view's pieces from other frames of one source."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dibr_engine import Array, Mask, View
from dibr_fillers.temporal.fixtures import find_fixtures
from dibr_fillers.temporal.memory import Snapshot
from dibr_fillers.temporal.paint import ANY_DEPTH, Canvas, paint
from dibr_fillers.temporal.pieces import Pieces, rim_clearance
from dibr_fillers.temporal.rim import AGREES, SILENT, Rims
from dibr_fillers.temporal.sight import Sight
from dibr_fillers.temporal.trust import GLIMPSED, judge

# At first, nothing is recalled from this close to an occluder, as a share of the picture's side. Real depth edges
# wobble about the colour's by so much, and would else uncover the occluder's own outline.
CLEARANCE = 1 / 128
MOST_GAIN = 3  # A frame that is darker or brighter than this has lost too much to noise or clipping.


class _Witness(NamedTuple):
    """A frame, and for each piece its verdict and the offsets of `check_rim`."""

    sight: Sight
    verdicts: Array
    offsets: Array
    same_instant: bool


class Recall:
    def __init__(self, view: View, pieces: Pieces, now: Snapshot, others: Sequence[Snapshot], pixel: float) -> None:
        self.now, self._space, self._pieces, self._pixel = now, view.space, pieces, np.float32(pixel)
        self._black, self._peak = view.space.black.astype(np.float32), np.float32(view.space.peak)
        self._clearance, self._close = max(round(CLEARANCE * max(now.view.size)), 1), rim_clearance(now.view)
        self._canvas = Canvas(view.color, view.inverse_depth, view.holes, view.depth_holes, bool(view.holes.any()))
        self._anchor_from_view = np.linalg.solve(now.from_anchor, _between(now.view, view))
        self._rims = Rims.read(pieces.rims, self._witness(now.view, now.from_anchor, now).sight, self._close)
        self._all, self._anywhere = np.ones(len(pieces.open), bool), np.full(len(pieces.open), ANY_DEPTH)
        # A hole that is narrower than the wobble may be all outline, and is easily guessed. It gets no second chance.
        self._wide = pieces.widths > self._clearance
        self.others = {each: self._witness(each.view, each.from_anchor, each) for each in others if self._is_lit(each)}

    def take_fixtures(self) -> None:
        """Fill the open pixels where something stands before the rim's surface."""
        others = [each for each in self.others if each.stretch == self.now.stretch]
        if not (others and self._canvas.colorless and self._wide.any()):
            return
        others.sort(key=lambda each: abs(each.number - self.now.number))
        sights, numbers = [self.others[each].sight for each in others], np.array([each.number for each in others])
        found = find_fixtures(self._pieces, self._wide, self._rims.now, sights, numbers, self._close)
        for other, depths in zip(others, found, strict=True):
            other.used += self._paint(self.others[other], depths > ANY_DEPTH, depths, self._close)

    def take(self, other: Snapshot) -> None:
        """Fill the open pixels that `other` shows well clear of occluders, where its rim agrees."""
        other.used += self._take(self.others[other], self._all, self._clearance, AGREES)

    def glean(self, other: Snapshot) -> None:
        """Fill those that it shows at all, where its rim does not object. Unbroken tracking then vouches for it."""
        worst = SILENT if other.stretch == self.now.stretch else AGREES
        other.used += self._take(self.others[other], self._wide, self._close, worst)

    def follow(self, shown: View, source: Snapshot, share: float) -> None:
        """Move the pixels that were guessed toward a view that was filled at the time of `source`."""
        if self._is_lit(source):
            witness = self._witness(shown, _between(shown, source.view) @ source.from_anchor, source)
            self._take(witness, self._all, 0, AGREES, share)

    def _take(self, witness: _Witness, wanted: Mask, clearance: int, worst: int, share: float = 1) -> int:
        sight, verdicts, offsets, same_instant = witness
        haunted = self._canvas.colorless and not same_instant
        if judge(self._pieces, wanted, self._rims, sight, verdicts, offsets, clearance, haunted, same_instant) > worst:
            return 0
        return self._paint(witness, wanted & (verdicts <= worst), self._anywhere, clearance, share)

    def _paint(self, witness: _Witness, chosen: Mask, depths: Array, clearance: int, share: float = 1) -> int:
        if not chosen.any():
            return 0
        sight, _, offsets, _ = witness
        return paint(self._canvas, self._pieces, chosen, sight, offsets, depths, clearance, np.float32(share))

    def _is_lit(self, other: Snapshot) -> bool:
        return 1 / MOST_GAIN < self.now.exposure / other.exposure < MOST_GAIN

    def _witness(self, frame: View, from_anchor: Array, when: Snapshot) -> _Witness:
        planes = frame.space.convert(frame.color, self._space), frame.inverse_depth, frame.depth_holes
        color, depth, unknown = map(np.ascontiguousarray, planes)
        matrix, gain = (from_anchor @ self._anchor_from_view).astype(np.float32), self.now.exposure / when.exposure
        sight = Sight(color, depth, unknown, matrix, np.float32(gain), self._black, self._peak, self._pixel)
        count = len(self._pieces.open)
        return _Witness(sight, np.full(count, GLIMPSED), np.zeros((count, 4), np.float32), when is self.now)


def _between(to: View, start: View) -> Array:
    return to.camera.pixel_from_world @ np.linalg.inv(start.camera.pixel_from_world)
