"""The warp between rectified cameras, where every pixel stays in its row."""

import numpy as np

from dibr_engine.arrays import Array, Depth, Planes, Real
from dibr_engine.compiled import helper, kernel
from dibr_engine.warp.geometry import EMPTY, HALF, ONE, real
from dibr_engine.warp.ghosts import fade_row_ghosts
from dibr_engine.warp.lanes import BATCH, LANES, consecutive, copy_lanes
from dibr_engine.warp.sampling import TAPS, Four, cubic_weights, gather_taps, gathered, locate, pack_row, to_code, weigh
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
    fraction, taps = np.empty(width, np.float32), np.empty(TAPS * BATCH, line.dtype)
    for y in range(height):
        grow_row(depth, y, grow, surface)
        _place_cells(surface, parallax, offset, tear, first, count, start, slope)
        _draw_cells(first, count, start, slope, out_depth[y])
        seen = out_depth[y]
        for x in range(width):
            first[x], fraction[x] = locate(real(x) - (parallax * seen[x] + offset), real(width - 1))
        pack_row(color, y, line)
        for x in range(0, width, BATCH):
            gather_taps(line, first[x : x + BATCH], 1, 0, taps)
            _interpolate(taps, fraction[x:], peak, out_color[0, y][x:], out_color[1, y][x:], out_color[2, y][x:])
        if grow < -EMPTY:
            fade_row_ghosts(out_color, seen, y, tear, peak)


@helper
def row_cell(
    x: Real, west: Real, depth: Real, east: Real, parallax: Real, offset: Real, tear: Real, width: Real
) -> Four:
    """For a source pixel: the first target pixel that it covers, how many, the depth there, and its slope.

    One that covers nothing puts EMPTY on one pixel.
    """
    left, right = edge_depth(depth, west, tear), edge_depth(depth, east, tear)
    low, high = x - HALF + (parallax * left + offset), x + HALF + (parallax * right + offset)
    begin, end = covered(low, high, width)
    slope = (right - left) / max(high - low, OVERLAP)
    visible = (begin < end) & (depth > EMPTY)
    start = depth + slope * (begin - (x + (parallax * depth + offset)))
    return min(begin, width - ONE), end - begin if visible else ONE, start if visible else EMPTY, slope


@helper
def _place_cells(
    surface: Array, parallax: Real, offset: Real, tear: Real, first: Array, count: Array, start: Array, slope: Array
) -> None:
    for x in range(first.size):
        cell = row_cell(real(x), surface[x], surface[x + 1], surface[x + 2], parallax, offset, tear, real(first.size))
        first[x], count[x], start[x], slope[x] = np.int32(cell[0]), np.int32(cell[1]), cell[2], cell[3]


@helper
def _one_to_one(first: Array, count: Array, x: int) -> bool:
    """Whether LANES cells cover as many adjacent pixels, one each."""
    if not consecutive(first, x):
        return False
    counts = 0
    for i in range(LANES):
        counts |= count[np.uint64(x + i)]
    return counts == 1


@helper
def _draw_cells(first: Array, count: Array, start: Array, slope: Array, nearest: Array) -> None:
    for x in range(nearest.size):
        nearest[x] = EMPTY
    untouched = 0  # From this pixel on, there is nothing to compare with.
    for lane in range(0, first.size, LANES):
        at = first[np.uint64(lane)]
        if at >= untouched and _one_to_one(first, count, lane):
            copy_lanes(start, lane, nearest, at)
            untouched = at + LANES
            continue
        for i in range(lane, min(lane + LANES, first.size)):
            cell = np.uint64(i)
            at, depth, k = first[cell], start[cell], 1
            nearest[at] = max(nearest[at], depth)
            while k < count[cell]:
                nearest[at + k] = max(nearest[at + k], depth + slope[cell] * real(k))
                k += 1
            untouched = max(untouched, at + k)


@helper
def _interpolate(taps: Array, fraction: Array, peak: Real, a: Array, b: Array, c: Array) -> None:
    for i in range(min(a.size, BATCH)):
        words, weights = gathered(taps, 0, i), cubic_weights(fraction[i])
        values = weigh(words, weights, 0, a), weigh(words, weights, 1, a), weigh(words, weights, 2, a)
        a[i], b[i], c[i] = to_code(values[0], peak), to_code(values[1], peak), to_code(values[2], peak)
