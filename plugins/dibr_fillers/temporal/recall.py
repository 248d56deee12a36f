"""Filling a view's pieces from other frames of one source."""

from dataclasses import replace

import numpy as np

from dibr_engine import Array, Depth, Mask, Planes, Real, View, helper, kernel
from dibr_fillers.temporal.memory import Snapshot
from dibr_fillers.temporal.pieces import Pieces, clearance
from dibr_fillers.temporal.rim import check_rim, read_rims
from dibr_fillers.temporal.sight import HALF, ZERO, Sight, find, sample

PROBES = 8  # A frame that shows none of this many open pixels of a piece is passed over.
MOST_GAIN = 3  # A frame that is darker or brighter than this has lost too much to noise or clipping.
SAME_COLOR = np.float32(0.06)  # Of the peak. Where only depth is missing, the recalled colour must be this close.


class Recall:
    def __init__(self, view: View, pieces: Pieces, now: Snapshot, pixel: float) -> None:
        self.now, self._view, self._pieces, self._pixel = now, view, pieces, pixel
        self._clearance, self._colorless = clearance(now.view), bool(view.holes.any())
        source_from_view = _between(now.view, view)
        self._anchor_from_view = np.linalg.solve(now.from_anchor, source_from_view)
        self._rims = read_rims(pieces.rims, self._sight(now.view, source_from_view, 1, self._clearance))

    def take(self, other: Snapshot) -> int:
        """Fill the open pixels that `other` shows and is trusted for. Returns their number."""
        return self._run(other.view, other.from_anchor, other, self._clearance, 1)

    def follow(self, shown: View, source: Snapshot, share: float) -> None:
        """Move the pixels that were guessed toward a view that was filled at the time of `source`."""
        self._run(shown, _between(shown, source.view) @ source.from_anchor, source, 0, share)

    def _run(self, frame: View, from_anchor: Array, when: Snapshot, clear: int, share: float) -> int:
        gain, view = self.now.exposure / when.exposure, self._view
        if not (1 / MOST_GAIN < gain < MOST_GAIN and self._pieces.open.any()):
            return 0
        sight = self._sight(frame, from_anchor @ self._anchor_from_view, gain, clear)
        planes, peak = (view.color, view.inverse_depth, view.holes, view.depth_holes), np.float32(view.space.peak)
        return _recall(self._pieces, *self._rims, sight, *planes, peak, np.float32(share), self._colorless)

    def _sight(self, frame: View, matrix: Array, gain: float, clear: int) -> Sight:
        frame = replace(frame, color=frame.space.convert(frame.color, self._view.space), space=self._view.space)
        return Sight.of(frame, matrix, gain, self._pixel, clear)


def _between(to: View, start: View) -> Array:
    return to.camera.pixel_from_world @ np.linalg.inv(start.camera.pixel_from_world)


@helper
def _any_seen(points: Array, sight: Sight) -> bool:
    step = max(len(points) // PROBES, 1)
    for i in range(step // 2, len(points), step | 1):
        if find(sight, points[i, 0], points[i, 1], points[i, 2], points[i, 3])[0]:
            return True
    return False


@kernel
def _recall(
    pieces: Pieces,
    rims: Array,
    counts: Array,
    sight: Sight,
    color: Planes,
    depth: Depth,
    holes: Mask,
    depth_holes: Mask,
    peak: Real,
    share: Real,
    colorless: bool,
) -> int:
    pairs, (offset, value), total = np.empty((rims.shape[1], 2, 4), np.float32), np.empty((2, 4), np.float32), 0
    for piece in range(len(rims)):
        points, left = pieces.points[pieces.starts[piece] :][: pieces.open[piece]], 0
        if not (_any_seen(points, sight) and check_rim(rims[piece, : counts[piece]], sight, peak, pairs, offset)):
            continue
        for point in points:
            x, y = np.uint32(point[0]), np.uint32(point[1])
            seen, u, v, found = find(sight, point[0], point[1], point[2] - offset[3], point[3] - offset[3])
            if seen:
                sample(sight, u, v, value)
                for channel in range(3):
                    old = np.float32(color[channel, y, x])
                    change = value[channel] + offset[channel] - old
                    if colorless:
                        color[channel, y, x] = min(max(old + share * change + HALF, ZERO), peak)
                    else:
                        seen &= abs(change) <= SAME_COLOR * peak
            if seen:
                depth[y, x] += share * (found + offset[3] - depth[y, x])
                holes[y, x] = depth_holes[y, x] = False
            else:
                for k in range(4):
                    points[left, k] = point[k]
                left += 1
        total, pieces.open[piece] = total + len(points) - left, left
    return total
