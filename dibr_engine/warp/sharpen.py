"""Steps in place of the ramps that a depth estimator draws at silhouettes. A ramp would warp into a rubber sheet."""

import numpy as np

from dibr_engine.arrays import Array, Depth, Planes, Real
from dibr_engine.compiled import helper, kernel
from dibr_engine.view import View
from dibr_engine.warp.geometry import ZERO
from dibr_engine.warp.surface import TEAR_PIXELS

# A ramp stretches or squeezes the picture by more than this share.
_STRETCH = 0.2
# Anything wider, as a share of the picture's width, is a slanted surface.
_WIDEST = 0.02
# Where a ramp is cut, from its far end (0) to its near end (1). The true outline lies somewhere in the ramp, and
# background carried along with the foreground shows less than foreground left behind.
CUT = np.float32(0.25)
# Compression and resizing make a ramp overshoot by up to this share of its height. Left there, the overshoot would
# tear away from its surface.
RINGING = np.float32(0.3)
# The colour's own edge has ended where it changes by less than this share of the peak from pixel to pixel.
_SETTLED = 0.015


def sharpen_edges(view: View, pixel: float) -> None:
    """Sharpen the depth along the rows, in place. `pixel` is the inverse depth of one pixel of parallax."""
    widest = max(round(_WIDEST * view.size[0]), 4)
    slope, height, settled = map(np.float32, (_STRETCH * pixel, TEAR_PIXELS * pixel, _SETTLED * view.space.peak))
    _sharpen(view.inverse_depth, view.color, slope, height, settled, widest)


@helper
def _past_ringing(row: Array, end: int, other_end: int) -> int:
    """Where the surface beyond one end of a ramp has come back from its overshoot."""
    settled, height, step = end, row[end] - row[other_end], 1 if end > other_end else -1
    for x in range(end + step, min(max(2 * end - other_end, -1), row.size), step):
        if (row[end] - row[x]) / height > RINGING:  # No overshoot, but the other side of something thin.
            return end
        if (row[settled] - row[x]) / height > 0:
            settled = x
    return settled


@helper
def _edge_goes_on(color: Planes, y: int, x: int, outward: int, settled: Real) -> bool:
    """Whether the colour changes from `x` outward in the way that it changed on the way to `x`."""
    along = length = ZERO
    for channel in range(3):
        here = np.float32(color[channel, y, x])
        before, after = (
            here - np.float32(color[channel, y, x - outward]),
            np.float32(color[channel, y, x + outward]) - here,
        )
        along, length = along + before * after, length + before * before
    return bool(along > settled * np.sqrt(length))


@helper
def _cut_ramp(row: Array, color: Planes, y: int, first: int, last: int, settled: Real) -> None:
    """Make the ramp a step, with all of the colour's edge on its near side."""
    length = last - first
    first, last = _past_ringing(row, first, last), _past_ringing(row, last, first)
    far, near = min(row[first], row[last]), max(row[first], row[last])
    for x in range(first + 1, last):
        row[x] = near if row[x] > far + CUT * (near - far) else far
    x, outward = (last, -1) if row[last] > row[first] else (first, 1)
    while first <= x <= last and row[x] == near:
        x += outward
    for _ in range(length // 2):
        if not (0 < x < row.size - 1 and row[x] < near and _edge_goes_on(color, y, x, outward, settled)):
            break
        row[x] = near
        x += outward


@kernel
def _sharpen(depth: Depth, color: Planes, slope: Real, height: Real, settled: Real, widest: int) -> None:
    width = depth.shape[1]
    # -1, 0 or 1 for each pair of neighbours. Most are 0, so the scan reads them eight at a time.
    words = np.zeros(width // 8 + 1, np.int64)
    signs = words.view(np.int8)
    for y in range(depth.shape[0]):
        row = depth[y]
        for x in range(width - 1):
            rise = row[x + 1] - row[x]
            signs[x] = np.int8(rise > slope) - np.int8(rise < -slope)
        x = 0
        while x < width - 1:
            if words[x >> 3] == 0:
                x = (x | 7) + 1
                continue
            first, sign = x, signs[x]
            x += 1
            while sign != 0 and signs[x] == sign:
                x += 1
            if sign != 0 and 1 < x - first <= widest and abs(row[x] - row[first]) > height:
                _cut_ramp(row, color, y, first, x, settled)
