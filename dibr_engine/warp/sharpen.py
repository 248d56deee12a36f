"""Steps in place of the ramps that a depth estimator draws at silhouettes. A ramp would warp into a rubber sheet."""

from functools import singledispatch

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
# The odds of the true outline lying beyond the cut. Background that is carried along with the foreground shows less
# than foreground that is left behind.
CUT = np.float32(0.4)
EDGE = np.float32(4)  # A change of colour of so many times _SETTLED doubles the likelihood of an outline.
# Compression and resizing make a ramp overshoot by up to this share of its height. Left there, the overshoot would
# tear away from its surface.
RINGING = np.float32(0.3)
# The colour's own edge has ended where it changes by less than this share of the peak from pixel to pixel.
_SETTLED = 0.015


def sharpen_edges(view: View, pixel: float, vague: int = 0) -> None:
    """Sharpen the depth along the rows, in place. `pixel` is the inverse depth of one pixel of parallax.

    Depth that was enlarged has steps already, but they may be `vague` pixels short of the end of the colour's edge.
    """
    widest = max(round(_WIDEST * view.size[0]), 4)
    slope, height, settled = map(np.float32, (_STRETCH * pixel, TEAR_PIXELS * pixel, _SETTLED * view.space.peak))
    sharpened(view.inverse_depth, view.color, slope, height, settled, widest, vague)


@singledispatch
def sharpened(depth: Depth, color: Planes, slope: Real, height: Real, settled: Real, widest: int, vague: int) -> None:
    _sharpen(depth, color, slope, height, settled, widest, vague)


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
def _likelihood(row: Array, color: Planes, y: int, x: int, other: int, settled: Real) -> Real:
    """That the outline lies between two neighbours: where the ramp is steep and, above all, the colour changes."""
    change = ZERO
    for channel in range(3):
        change += (np.float32(color[channel, y, x]) - np.float32(color[channel, y, other])) ** 2
    return np.float32(abs(row[x] - row[other]) * ((EDGE * settled) ** 2 + change))


@helper
def _outline(row: Array, color: Planes, y: int, far: int, near: int, settled: Real) -> int:
    """The last pixel of the far surface, on the way from one end of a ramp to the other."""
    inward, total = 1 if near > far else -1, ZERO
    for x in range(far, near, inward):
        total += _likelihood(row, color, y, x, x + inward, settled)
    left = CUT * total
    for x in range(far, near, inward):
        left -= _likelihood(row, color, y, x, x + inward, settled)
        if left < 0:
            return x
    return far


@helper
def _cut_ramp(row: Array, color: Planes, y: int, first: int, last: int, settled: Real, vague: int) -> None:
    """Make the ramp a step, with all of the colour's edge on its near side."""
    length, outward = last - first, -1 if row[last] > row[first] else 1
    x = _outline(row, color, y, first if outward < 0 else last, last if outward < 0 else first, settled)
    first, last = _past_ringing(row, first, last), _past_ringing(row, last, first)
    far, near = min(row[first], row[last]), max(row[first], row[last])
    for each in range(first + 1, last):
        row[each] = far if (each - x) * outward >= 0 else near
    for _ in range(max(length // 2, vague)):
        if not (0 < x < row.size - 1 and row[x] < near and _edge_goes_on(color, y, x, outward, settled)):
            break
        row[x] = near
        x += outward


@helper
def direction(rise: Real, slope: Real) -> Real:
    return np.int8(rise > slope) - np.int8(rise < -slope)


@helper
def cut_ramps(
    row: Array, color: Planes, y: int, signs: Array, words: Array, height: Real, settled: Real, widest: int, vague: int
) -> None:
    """`signs` has the direction between each pair of neighbours. Most are 0, and `words` is 0 for eight such."""
    x = 0
    while x < row.size - 1:
        if words[x >> 3] == 0:
            x = (x | 7) + 1
            continue
        first, sign = x, signs[x]
        x += 1
        while sign != 0 and signs[x] == sign:
            x += 1
        if sign != 0 and (vague or x - first > 1) and x - first <= widest and abs(row[x] - row[first]) > height:
            _cut_ramp(row, color, y, first, x, settled, vague)


@kernel
def _sharpen(depth: Depth, color: Planes, slope: Real, height: Real, settled: Real, widest: int, vague: int) -> None:
    words = np.zeros(depth.shape[1] // 8 + 1, np.int64)
    signs = words.view(np.int8)
    for y in range(depth.shape[0]):
        row = depth[y]
        for x in range(row.size - 1):
            signs[x] = direction(row[x + 1] - row[x], slope)
        cut_ramps(row, color, y, signs, words, height, settled, widest, vague)
