"""Holes cut into pieces, each of which lies before one surface and is trusted or not as a whole."""

from typing import NamedTuple

import numpy as np

from dibr_engine import Array, Context, Real, View, helper, kernel
from dibr_fillers.hidden import hidden_background
from dibr_fillers.spans import OUTSIDE, Spans

CELLS = 16  # Along the picture's longer side.
LEAST_CELL = 16
LAYER = 4  # In pixels of parallax, like the next three.
# What is recalled may lie this far before the rim's surface, and further by SLANT for each pixel of the span. It stays
# behind the middle between that surface and the occluder.
LEAST_MARGIN, MARGIN, SLANT = 1.0, 3.0, 0.1
RIM_POINTS = 48
GOLDEN = 40503  # 0.618 of 2**16.


class Pieces(NamedTuple):
    """A point is x, y, the inverse depth that is expected there, and the nearest that is accepted."""

    points: Array  # (N, 4) float32: the hole pixels, piece by piece. Those that are still open come first in each.
    starts: Array  # (P,)
    open: Array  # (P,): how many.
    rims: Array  # (P, RIM_POINTS, 4): places beside each piece, where a source may show its surface.
    fronts: Array  # (P,): the inverse depth of the occluder.
    widths: Array  # (P,): its parallax against the rim's surface, in pixels.

    @classmethod
    def of(cls, view: View, context: Context) -> "Pieces":
        disoccluded, step = bool(view.holes.any()), context.depth_step
        view = view.transposed() if context.vertical else view
        view = View(view.color, view.space, view.inverse_depth, view.camera, view.depth_holes, view.depth_holes)
        spans = Spans.of(view)
        (first, second), lengths = spans.depths.T, spans.ends[:, 1] - spans.ends[:, 0] - 1
        level = np.minimum(first, second)
        if disoccluded:
            hidden = hidden_background(view, spans, context)[..., 3]
            level = np.minimum(level, np.minimum(hidden[:, 0], hidden[:, 1]))
        # A disocclusion is as wide as the parallax of its occluder. A sensor's hole is not.
        gap = lengths if disoccluded else np.abs(first - second).clip(0, 100 * step) / step
        margin = np.minimum(MARGIN + SLANT * lengths, gap / 2).clip(LEAST_MARGIN) * step
        cell = max(max(view.size) // CELLS, LEAST_CELL)
        rim = np.where(first < second, spans.ends[:, 0], spans.ends[:, 1])
        layer = (level.clip(None, 1e6 * step) // (LAYER * step)).astype(int) % 4096
        keys = ((spans.y // cell).astype(int) * 4096 + (rim + 1) // cell) * 4096 + layer
        order = np.flatnonzero(level < OUTSIDE)
        order = order[np.argsort(keys[order], kind="stable")]
        firsts = np.append(np.flatnonzero(np.diff(keys[order], prepend=-1)), len(order))
        front = np.maximum(first, second)
        front = np.where(front < OUTSIDE, front, level + gap * step)
        table = np.stack([*spans.ends.T, spans.y, level, level + margin], axis=1, dtype=np.float32)[order]
        starts = np.append(0, lengths[order].cumsum())[firsts]
        points, rims = np.empty((starts[-1], 4), np.float32), np.empty((len(starts) - 1, RIM_POINTS, 4), np.float32)
        _spread(table, firsts, max(cell // 6, 4), rim_clearance(view), int(context.vertical), points, rims)
        fronts, gaps = (np.maximum.reduceat(each[order], firsts[:-1]) for each in (front, front - level))
        return cls(points, starts[:-1], np.diff(starts), rims, fronts.astype(np.float32), gaps / step)


def rim_clearance(view: View) -> int:
    """How many pixels beside a silhouette are left out of a rim, since they hold some of its colour."""
    return max(round(max(view.size) / 400), 1)


@helper
def probe(pieces: Pieces, piece: int, k: int) -> tuple[Real, Real, Real, Real]:
    """The `k`th of a series of open points. The golden ratio scatters them over the rows and along them."""
    point = pieces.points[pieces.starts[piece] + ((k * GOLDEN & 0xFFFF) * pieces.open[piece] >> 16)]
    return point[0], point[1], point[2], point[3]


@kernel
def _spread(spans: Array, firsts: Array, reach: int, clear: int, across: int, points: Array, rims: Array) -> None:
    """From rows of both ends, y and both depths. `across` is the place of x in a point: 1 to undo a transposition."""
    n = 0
    for i in range(len(spans)):
        for x in range(int(spans[i, 0]) + 1, int(spans[i, 1])):
            points[n, across], points[n, 1 - across] = x, spans[i, 2]
            points[n, 2], points[n, 3], n = spans[i, 3], spans[i, 4], n + 1
    for piece in range(len(rims)):
        rows = firsts[piece + 1] - firsts[piece]
        for k in range(RIM_POINTS):  # Scattered beyond both ends in turn.
            i, side, away = firsts[piece] + k * rows // RIM_POINTS, k % 2, clear + (k // 2 * 7 % 16) * reach // 16
            rims[piece, k, across] = spans[i, side] + (2 * side - 1) * away
            rims[piece, k, 1 - across] = spans[i, 2] + k % 5 - 2
            rims[piece, k, 2], rims[piece, k, 3] = spans[i, 3], spans[i, 4]
