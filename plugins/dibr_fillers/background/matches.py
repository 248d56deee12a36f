"""For each tile, the places on its background that look like its samples."""

import numpy as np

from dibr_engine import Array, ColorSpace, Mask, Real, helper, kernel
from dibr_fillers.background.rays import Canvas, on_surface, same_surface
from dibr_fillers.background.tiles import RADIUS, SAMPLES, Tiles

# The search is rough at first: one channel, in bytes, on every third row. The best rows then get a closer look.
COLUMNS, UP_AND_DOWN, ROW_STEP = 256, 96, 3
MATCHES = 6
UNFIT = 255  # More than any rough mismatch.
NO_MATCH = 0, 0, UNFIT
# A tile's matches count as much as the smooth guess when they leave this share of the variance unexplained.
EVEN = np.float32(0.8)
NOISE = np.float32(0.008)  # Of the peak. No match is better than that.
SUREST = np.float32(10)  # Times the smooth guess. A tile that outweighed it further would end in a hard edge.


def find_matches(canvas: Canvas, tiles: Tiles, space: ColorSpace) -> tuple[Array, Array]:
    """(N, MATCHES, 2) offsets as y and x, and their (N, MATCHES) weights beside the smooth guess's 1."""
    planes = canvas.color.reshape(3, -1)
    gray = planes[space.bright] if space.bits == 8 else (planes[space.bright] >> space.bits - 8).astype(np.uint8)
    found = np.full((len(tiles.depths), MATCHES, 3), NO_MATCH, np.int32)
    weights = np.empty(found.shape[:2], np.float32)
    row = np.empty(np.clip(canvas.holes.shape[1] - 2 * RADIUS, 0, COLUMNS), np.uint8)
    _search(canvas, planes, gray, tiles, row, found, weights)
    return found[..., :2].copy(), weights


@helper
def _difference(a: Real, b: Real) -> Real:
    """Limited, so that the sum of four fits a byte."""
    return min(np.uint8(max(a, b) - min(a, b)), np.uint8(63))


@helper
def rough_share(ours: tuple[Real, ...], theirs: tuple[Real, ...]) -> Real:
    """What four samples add to a rough mismatch."""
    pair = _difference(ours[0], theirs[0]) + _difference(ours[1], theirs[1])
    return np.uint8(pair + _difference(ours[2], theirs[2]) + _difference(ours[3], theirs[3])) // (SAMPLES // 4)


@helper
def _screen_row(gray: Array, samples: Array, offset: int, row: Array) -> None:
    """The rough mismatch at `offset` and at each one after it."""
    for x in range(row.size):
        row[x] = 0
    for i in range(0, SAMPLES, 4):
        p, q, r, s = samples[i], samples[i + 1], samples[i + 2], samples[i + 3]
        ours = gray[p], gray[q], gray[r], gray[s]
        p, q, r, s = np.uint32(p + offset), np.uint32(q + offset), np.uint32(r + offset), np.uint32(s + offset)
        for x in range(row.size):
            row[x] += rough_share(ours, (gray[p + x], gray[q + x], gray[r + x], gray[s + x]))


@helper
def _least_on_background(row: Array, depths: Array, holes: Mask, depth: Real, tolerance: Real) -> Real:
    """The least of `row`, after the places that do not lie on the background have become UNFIT."""
    for x in range(row.size):
        row[x] |= UNFIT * (holes[x] | (not same_surface(depths[x], depth, tolerance)))
    least = np.uint8(UNFIT)
    for x in range(row.size):
        least = min(least, row[x])
    return least


@helper
def search_window(shape: tuple[int, ...], y: int, x: int, columns: int) -> tuple[int, int, int]:
    """Its top, bottom and left, for a tile's centre."""
    left = max(min(x - columns // 2, shape[1] - RADIUS - columns), RADIUS)
    return max(y - UP_AND_DOWN, RADIUS + 1), min(y + UP_AND_DOWN, shape[0] - RADIUS - 1), left


@helper
def enlist(found: Array, worst: int, dy: int, dx: int, rough: int) -> int:
    """Put a match in place of the worst. Returns which is the worst then."""
    found[worst, 0], found[worst, 1], found[worst, 2] = dy, dx, rough
    for k in range(MATCHES):
        worst = k if found[k, 2] > found[worst, 2] else worst
    return worst


@helper
def _shortlist(canvas: Canvas, gray: Array, tiles: Tiles, i: int, row: Array, found: Array) -> None:
    """List the best place of each of the best rows: its offset and its rough mismatch."""
    width, y, x, worst = canvas.holes.shape[1], tiles.centers[i, 0], tiles.centers[i, 1], 0
    start, stop, left = search_window(canvas.holes.shape, y, x, row.size)
    for top in range(start, stop, ROW_STEP):
        _screen_row(gray, tiles.samples[i], (top - y) * width + left - x, row)
        depths, holes = canvas.depth[top][left:], canvas.holes[top][left:]
        least, at = _least_on_background(row, depths, holes, tiles.depths[i], canvas.tolerance), 0
        if least < found[worst, 2]:
            while row[np.uint32(at)] != least:
                at += 1
            worst = enlist(found, worst, top - y, left + at - x, least)


@helper
def mismatch(planes: Array, samples: Array, offset: int) -> Real:
    """The mean squared difference between the samples and the pixels at an offset, summed over the channels."""
    total = np.int64(0)
    for at in samples:
        for channel in range(3):
            difference = np.int32(planes[channel, at]) - np.int32(planes[channel, np.uint32(np.int64(at) + offset)])
            total += np.int64(difference) * difference
    return np.float32(total) / np.float32(SAMPLES)


@helper
def closest(canvas: Canvas, planes: Array, tiles: Tiles, i: int, match: Array) -> tuple[int, Real]:
    """The best offset down among a rough match's row and the two beside it, and its mismatch: huge for no match."""
    rough, dx = int(match[0]), int(match[1])
    best, least = rough, np.float32(1e15)
    for dy in range(rough - 1, rough + 2):
        x, y = np.float32(tiles.centers[i, 1] + dx), np.float32(tiles.centers[i, 0] + dy)
        if match[2] < UNFIT and on_surface(canvas, x, y, tiles.depths[i]):
            error = mismatch(planes, tiles.samples[i], dy * canvas.holes.shape[1] + dx)
            if error < least:
                best, least = dy, error
    return best, least


@helper
def weigh_matches(values: Array, variance: Real, peak: Real) -> None:
    """Turn a tile's mismatches into weights."""
    total = np.float32(0)
    for k in range(MATCHES):
        ratio = EVEN * variance / (values[k] + NOISE * NOISE * peak * peak)
        values[k] = ratio * ratio / np.float32(MATCHES)
        total += values[k]
    for k in range(MATCHES):
        values[k] /= np.float32(1) + total / SUREST


@kernel
def _search(canvas: Canvas, planes: Array, gray: Array, tiles: Tiles, row: Array, found: Array, out: Array) -> None:
    for i in range(len(found)):
        _shortlist(canvas, gray, tiles, i, row, found[i])
        for k in range(MATCHES):
            found[i, k, 0], out[i, k] = closest(canvas, planes, tiles, i, found[i, k])
        weigh_matches(out[i], tiles.variances[i], canvas.peak)
