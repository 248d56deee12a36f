"""Filling a view's pieces from other frames of one source."""

from typing import NamedTuple

import numpy as np

from dibr_engine import Array, Depth, Mask, Planes, Real, View, helper, kernel
from dibr_fillers.temporal.memory import Snapshot
from dibr_fillers.temporal.pieces import Pieces, rim_clearance
from dibr_fillers.temporal.rim import check_rim, read_rims
from dibr_fillers.temporal.sight import HALF, ZERO, Sight, find, place, sample

# A frame serves a piece only if it shows this many of some open pixels. Slivers from many frames would not match.
LEAST_SEEN, PROBES = 3, 8
CHANCE = 2  # So many of them may have the occluder's colour by chance.
# Nothing is recalled from this close to an occluder, as a share of the picture's side. Real depth edges wobble about
# the colour's by so much, and would else uncover the occluder's own outline.
CLEARANCE = 1 / 128
MOST_GAIN = 3  # A frame that is darker or brighter than this has lost too much to noise or clipping.
SAME_COLOR = np.float32(0.06)  # Of the peak. Where only depth is missing, the recalled colour must be this close.


class Canvas(NamedTuple):
    color: Planes
    depth: Depth
    holes: Mask
    depth_holes: Mask
    peak: Real
    colorless: bool  # Whether the holes lack their colour too. A sensor's do not.


class Recall:
    def __init__(self, view: View, pieces: Pieces, now: Snapshot, pixel: float) -> None:
        self.now, self._view, self._pieces, self._pixel = now, view, pieces, np.float32(pixel)
        self._black = view.space.black.astype(np.float32)
        self._clearance, peak = max(round(CLEARANCE * max(now.view.size)), 1), np.float32(view.space.peak)
        self._canvas = Canvas(
            view.color, view.inverse_depth, view.holes, view.depth_holes, peak, bool(view.holes.any())
        )
        source_from_view = _between(now.view, view)
        self._anchor_from_view = np.linalg.solve(now.from_anchor, source_from_view)
        self._present = self._sight(now.view, source_from_view, 1, rim_clearance(now.view))
        self._rims = read_rims(pieces.rims, self._present)

    def take(self, other: Snapshot) -> int:
        """Fill the open pixels that `other` shows and is trusted for. Returns their number."""
        return self._run(other.view, other.from_anchor, other, self._clearance, 1)

    def follow(self, shown: View, source: Snapshot, share: float) -> None:
        """Move the pixels that were guessed toward a view that was filled at the time of `source`."""
        self._run(shown, _between(shown, source.view) @ source.from_anchor, source, 0, share)

    def _run(self, frame: View, from_anchor: Array, when: Snapshot, clear: int, share: float) -> int:
        gain = self.now.exposure / when.exposure
        if not (1 / MOST_GAIN < gain < MOST_GAIN and self._pieces.open.any()):
            return 0
        sight = self._sight(frame, from_anchor @ self._anchor_from_view, gain, clear)
        return _recall(
            self._pieces, *self._rims, self._present, sight, self._canvas, np.float32(share), when is self.now
        )

    def _sight(self, frame: View, matrix: Array, gain: float, clear: int) -> Sight:
        planes = frame.space.convert(frame.color, self._view.space), frame.inverse_depth, frame.depth_holes
        color, depth, unknown = map(np.ascontiguousarray, planes)
        return Sight(
            color, depth, unknown, matrix.astype(np.float32), np.float32(gain), self._black, self._pixel, clear
        )


def _between(to: View, start: View) -> Array:
    return to.camera.pixel_from_world @ np.linalg.inv(start.camera.pixel_from_world)


@helper
def _probe(k: int, count: int) -> int:
    """The golden ratio scatters the probes over the rows and along them."""
    return int(k * 0.618034 % 1 * count)


@helper
def _mostly_seen(points: Array, sight: Sight) -> bool:
    seen = 0
    for k in range(PROBES):
        point = points[_probe(k, len(points))]
        seen += find(sight, point[0], point[1], point[2], point[3], sight.clearance)[0]
        if seen >= LEAST_SEEN or k + 1 - seen > PROBES - LEAST_SEEN:
            break
    return seen >= LEAST_SEEN


@helper
def _shows_occluder(points: Array, sight: Sight, now: Sight, rim_mean: Array, peak: Real, value: Array) -> bool:
    """Whether the frame has the very colours that hide the piece now. Then only its depth differs, and is wrong."""
    count = 0
    for k in range(PROBES):
        point = points[_probe(k, len(points))]
        seen, u, v, _ = find(sight, point[0], point[1], point[2], point[3], sight.clearance)
        inside, x, y, _ = place(now, point[0], point[1], point[2])
        if seen and inside:
            sample(sight, u, v, value)
            from_occluder = from_rim = ZERO
            for channel in range(3):
                from_occluder += abs(value[channel] - np.float32(now.color[channel, int(y + HALF), int(x + HALF)]))
                from_rim += abs(value[channel] - rim_mean[channel])
            count += int(from_occluder < min(HALF * from_rim, 3 * SAME_COLOR * peak))
    return count > CHANCE


@helper
def _paint(points: Array, sight: Sight, offset: Array, share: Real, canvas: Canvas, value: Array) -> int:
    """Fill the points that the frame shows. The others move to the front, and their number is returned."""
    left = 0
    for point in points:
        x, y = np.uint32(point[0]), np.uint32(point[1])
        seen, u, v, found = find(sight, point[0], point[1], point[2] - offset[3], point[3] - offset[3], sight.clearance)
        if seen:
            sample(sight, u, v, value)
            for channel in range(3):
                old = np.float32(canvas.color[channel, y, x])
                change = value[channel] + offset[channel] - old
                if canvas.colorless:
                    canvas.color[channel, y, x] = min(max(old + share * change + HALF, ZERO), canvas.peak)
                else:
                    seen &= abs(change) <= SAME_COLOR * canvas.peak
        if seen:
            canvas.depth[y, x] += share * (found + offset[3] - canvas.depth[y, x])
            canvas.holes[y, x] = canvas.depth_holes[y, x] = False
        else:
            for k in range(4):
                points[left, k] = point[k]
            left += 1
    return left


@kernel
def _recall(
    pieces: Pieces,
    rims: Array,
    counts: Array,
    now: Sight,
    sight: Sight,
    canvas: Canvas,
    share: Real,
    same_instant: bool,
) -> int:
    """A view of the same instant needs no test of trust, and the occluder usually hides the rim from it."""
    pairs, (offset, value), total = np.empty((rims.shape[1], 2, 4), np.float32), np.zeros((2, 8), np.float32), 0
    for piece in range(len(rims)):
        points = pieces.points[pieces.starts[piece] :][: pieces.open[piece]]
        if not (len(points) and _mostly_seen(points, sight)):
            continue
        if same_instant or (
            check_rim(rims[piece, : counts[piece]], sight, canvas.peak, pairs, offset)
            and not (canvas.colorless and _shows_occluder(points, sight, now, offset[4:], canvas.peak, value))
        ):
            pieces.open[piece] = _paint(points, sight, offset, share, canvas, value)
            total += len(points) - pieces.open[piece]
    return total
