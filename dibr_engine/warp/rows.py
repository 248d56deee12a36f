"""The warp between rectified cameras, where every pixel stays in its row."""

import numpy as np

from dibr_engine.arrays import Array, Depth, Planes, Real
from dibr_engine.compiled import helper, kernel
from dibr_engine.warp.geometry import EMPTY, HALF, ONE, real
from dibr_engine.warp.ghosts import fade_row_ghosts
from dibr_engine.warp.sampling import TAPS, cubic_weights, gather_taps, locate, pack_row, to_code, weigh
from dibr_engine.warp.surface import OVERLAP, covered, edge_depth, grow_row


@kernel
def warp_rows(
    color: Planes,
    depth: Depth,
    parallax: Real,
    offset: Real,
    grow: Real,
    tear: Real,
    peak: Real,
    line: Array,
    out_color: Planes,
    out_depth: Depth,
) -> None:
    """Move depth forward and fetch colour backward, one row at a time so that the work stays in the cache."""
    height, width = depth.shape
    surface = np.empty(width + 2, np.float32)
    first, count = np.empty(width, np.uint32), np.empty(width, np.uint32)
    start, slope = np.empty(width, np.float32), np.empty(width, np.float32)
    fraction, taps = np.empty(width, np.float32), np.empty(TAPS * width, line.dtype)
    for y in range(height):
        grow_row(depth, y, grow, surface)
        _place_cells(surface, parallax, offset, tear, first, count, start, slope)
        _draw_cells(first, count, start, slope, out_depth[y])
        seen = out_depth[y]
        for x in range(width):
            first[x], fraction[x] = locate(real(x) - (parallax * seen[x] + offset), real(width - 1))
        pack_row(color, y, line)
        gather_taps(line, first, taps)
        _interpolate(taps, fraction, peak, out_color[0, y], out_color[1, y], out_color[2, y])
        if grow < -EMPTY:
            fade_row_ghosts(out_color, seen, y, tear, peak)


@helper
def _place_cells(
    surface: Array, parallax: Real, offset: Real, tear: Real, first: Array, count: Array, start: Array, slope: Array
) -> None:
    """For each source pixel: the first target pixel that it covers, how many, the depth there, and its slope."""
    width = real(first.size)
    for x in range(first.size):
        depth = surface[x + 1]
        left, right = edge_depth(depth, surface[x], tear), edge_depth(depth, surface[x + 2], tear)
        low, high = real(x) - HALF + (parallax * left + offset), real(x) + HALF + (parallax * right + offset)
        begin, end = covered(low, high, width)
        gradient = (right - left) / max(high - low, OVERLAP)
        visible = (begin < end) & (depth > EMPTY)
        first[x] = np.int32(min(begin, width - ONE))
        count[x] = np.int32(end - begin if visible else ONE)
        start[x] = depth + gradient * (begin - (real(x) + (parallax * depth + offset))) if visible else EMPTY
        slope[x] = gradient


@helper
def _draw_cells(first: Array, count: Array, start: Array, slope: Array, nearest: Array) -> None:
    for x in range(nearest.size):
        nearest[x] = EMPTY
    for x in range(first.size):
        at, depth = first[x], start[x]
        nearest[at] = max(nearest[at], depth)
        k = 1
        while k < count[x]:
            nearest[at + k] = max(nearest[at + k], depth + slope[x] * real(k))
            k += 1


@helper
def _interpolate(taps: Array, fraction: Array, peak: Real, a: Array, b: Array, c: Array) -> None:
    for x in range(a.size):
        weights = cubic_weights(fraction[x])
        values = weigh(taps, x, weights, 0, a), weigh(taps, x, weights, 1, a), weigh(taps, x, weights, 2, a)
        a[x], b[x], c[x] = to_code(values[0], peak), to_code(values[1], peak), to_code(values[2], peak)
