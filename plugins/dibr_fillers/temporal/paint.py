"""Copying what another frame shows into the open pixels of some pieces."""

from typing import NamedTuple

import numpy as np

from dibr_engine import Array, Depth, Mask, Planes, Real, kernel
from dibr_fillers.spans import OUTSIDE
from dibr_fillers.temporal.pieces import MARGIN, Pieces
from dibr_fillers.temporal.sight import HALF, SAME_COLOR, ZERO, Sight, find, sample

ANY_DEPTH = -OUTSIDE


class Canvas(NamedTuple):
    color: Planes
    depth: Depth
    holes: Mask
    depth_holes: Mask
    colorless: bool  # Whether the holes lack their colour too. A sensor's do not, and what is recalled must match it.


@kernel
def paint(
    canvas: Canvas,
    pieces: Pieces,
    chosen: Mask,
    sight: Sight,
    offsets: Array,
    depths: Array,
    clearance: int,
    share: Real,
) -> int:
    """Move the open pixels of the `chosen` pieces by `share` toward the frame's. Returns how many it showed.

    For each piece, `offsets` are added to the frame's colour and depth. The surface that is taken lies near the piece's
    entry in `depths`, or else for ANY_DEPTH on its rim's surface or behind that.
    """
    value, margin, total = np.empty(3, np.float32), np.float32(MARGIN) * sight.pixel, 0
    for piece in range(len(chosen)):
        if not chosen[piece]:
            continue
        points, offset, left = pieces.points[pieces.starts[piece] :], offsets[piece], 0
        for i in range(pieces.open[piece]):
            point = points[i]
            start, limit = max(point[2] - offset[3], depths[piece]), max(point[3] - offset[3], depths[piece] + margin)
            _, seen, u, v, found = find(sight, point[0], point[1], start, limit, clearance)
            x, y, seen = np.uint32(point[0]), np.uint32(point[1]), seen and found > depths[piece] - margin
            if seen:
                sample(sight, u, v, value)
                for channel in range(3):
                    old = np.float32(canvas.color[channel, y, x])
                    change = value[channel] + offset[channel] - old
                    if canvas.colorless:
                        canvas.color[channel, y, x] = min(max(old + share * change + HALF, ZERO), sight.peak)
                    else:
                        seen &= abs(change) <= SAME_COLOR * sight.peak
            if seen:
                canvas.depth[y, x] += share * (found + offset[3] - canvas.depth[y, x])
                canvas.holes[y, x] = canvas.depth_holes[y, x] = False
            else:
                for k in range(4):
                    points[left, k] = point[k]
                left += 1
        total += pieces.open[piece] - left
        pieces.open[piece] = left
    return total
